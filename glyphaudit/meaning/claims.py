"""The claims as they were written, and the variants that their names stand for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from msgspec import structs

from glyphaudit.core import Task
from glyphaudit.meaning import names, training
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import ClaimSpec, Plan
from glyphaudit.model.relation import is_plain_relation
from glyphaudit.model.sentence import Sentence, forms, parse_sentence, reworded
from glyphaudit.model.words import canonical, listing


class Claim(ClaimSpec, frozen=True, kw_only=True):
    """A claim whose `claim` is a bare relation, such as "mean better", however it was written."""

    written: str = ""
    sentence: Sentence | None = None
    """The parsed sentence; None for a claim without names, such as "mean better"."""

    @property
    def text(self) -> str:
        return self.written

    @property
    def on(self) -> tuple[str, ...]:
        return self.sentence.on if self.sentence else ()


def of_plan(plan: Plan) -> list[Claim]:
    """Each claim with its id and its parts. One that cannot be read stays as it is, with no sentence."""
    found = []
    for spec, claim_id in zip(plan.claims, plan.claim_ids, strict=True):
        claim = structs.replace(Claim(**structs.asdict(spec)), id=claim_id, written=spec.claim)
        if not is_plain_relation(spec.claim) and (sentence := parse_sentence(spec.claim)):
            if (
                sentence.metric
                and spec.metric
                and names.closeness(sentence.metric, spec.metric) == names.NO_MATCH
            ):
                raise UsageError(
                    f'The claim "{spec.claim}" names its metric, so --metric {spec.metric} contradicts it.'
                )
            metric = spec.metric or sentence.metric
            claim = structs.replace(claim, claim=sentence.relation, sentence=sentence, metric=metric)
        found.append(claim)
    return found


def as_titled(claim: Claim, titles: Sequence[str]) -> Claim:
    """The claim with "p95 latency" read as the column p95_latency, if there is such a column."""
    sentence = claim.sentence
    if sentence is None or sentence.statistic == "mean":
        return claim
    whole = f"{sentence.statistic} {sentence.metric}"
    own = [title for title in titles if set(names.words(whole)) <= set(names.words(title))]
    if not own or any(names.closeness(sentence.metric or "", title) < names.SOME_WORDS for title in titles):
        return claim
    sentence = replace(sentence, statistic="mean", metric=own[0] if len(own) == 1 else whole)
    return structs.replace(claim, sentence=sentence, claim=sentence.relation, metric=sentence.metric)


def is_readable(claim: Claim) -> bool:
    return claim.sentence is not None or is_plain_relation(claim.written)


def unreadable(claim: Claim, variants: Sequence[str], metrics: Sequence[str]) -> Question:
    """The question for a claim in no known form, which lists the forms with the files' own names."""
    lines = [
        f'The claim "{claim.written}" has none of these forms:',
        *(f"  {form}" for form in forms(variants, metrics)),
        'AMOUNT is 0.02, 2 points or 5%. A form may end with "on VALUE" to choose rows. '
        'Without names, write "mean better" or "mean >= 0.05".',
    ]
    return Question(lines, [])


def typed_names(claims: Sequence[Claim]) -> list[str]:
    """The variants' names that the sentences hold."""
    return list(dict.fromkeys(name for claim in claims if claim.sentence for name in claim.sentence.names))


def need_every_variant(claims: Sequence[Claim]) -> bool:
    """Whether some claim is about variants that it does not name. With no claim, all are shown."""
    return not claims or any(claim.sentence is None or claim.sentence.is_against_all for claim in claims)


def find_names(claims: Sequence[Claim], things: Mapping[str, Iterable[str]]) -> dict[str, str] | None:
    """The variant that each typed name stands for; None if one matches none. Asks where one matches several.

    `things` gives each variant with all the names that it goes by.
    """
    found = {typed: names.closest(typed, things) for typed in typed_names(claims)}
    if not all(found.values()):
        return None
    for typed, matches in found.items():
        if len(matches) > 1:
            raise _which(claims, typed, matches, f'"{typed}" matches several variants')
    denoted = {typed: matches[0] for typed, matches in found.items()}
    for sentence in (claim.sentence for claim in claims if claim.sentence and claim.sentence.baseline):
        if denoted[sentence.candidate] == denoted[sentence.baseline or ""]:
            raise UsageError(
                f'"{sentence.candidate}" and "{sentence.baseline}" both stand for '
                f"{denoted[sentence.candidate]}. The variants are {listing(things, 40)}."
            )
    return denoted


def unknown_name(claims: Sequence[Claim], things: Mapping[str, Iterable[str]]) -> Question:
    """The question for the first name that matches no variant."""
    found = {typed: names.closest(typed, things) for typed in typed_names(claims)}
    typed = next((typed for typed, matches in found.items() if not matches), next(iter(found)))
    taken = {matches[0] for other, matches in found.items() if other != typed and len(matches) == 1}
    offered = [name for name in things if name not in taken]
    offered.sort(key=lambda name: -SequenceMatcher(None, typed.casefold(), name.casefold()).ratio())
    return _which(claims, typed, offered, f'No variant is named "{typed}"', list(things))


def _which(
    claims: Sequence[Claim], typed: str, offered: list[str], why: str, shown: list[str] | None = None
) -> Question:
    written = next(claim.written for claim in claims if claim.sentence and typed in claim.sentence.names)
    return Question(
        f"{why}. The files have {listing(shown or offered, 40)}.",
        [{"claim": reworded(written, typed, name)} for name in offered],
    )


def with_variants(claim: Claim, denoted: Mapping[str, str]) -> Claim:
    """The claim with the variants that its sentence names."""
    if claim.sentence is None or not denoted.keys() >= set(claim.sentence.names):
        return claim
    baseline = denoted[claim.sentence.baseline] if claim.sentence.baseline else None
    return structs.replace(claim, baseline=baseline, candidate=denoted[claim.sentence.candidate])


def metrics_named(typed: str, task: Task) -> list[str]:
    """The task's metrics that a claim's name for one stands for, the likeliest first."""
    held = task.metrics
    tables = [run.table for run in task.runs.values() if run.table is not None]
    aliases = tables[0].declared.aliases if tables else {}
    titles = {
        canonical(typed),
        *(canonical(title) for alias, title in aliases.items() if canonical(alias) == canonical(typed)),
    }
    return (
        [name for name in held if canonical(name) == canonical(typed)]
        or [name for name in held if canonical(name) in titles]
        or [name for name in held if registry.same(name, typed)][:1]
        or ([held[0]] if len(held) == 1 and tables and task.first.roles.get(typed) == "score" else [])
        or training.metrics_named(
            typed, [name for name in held if all(one.precomputed for one in task.predictions.values())]
        )
    )
