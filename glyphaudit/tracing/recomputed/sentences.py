"""Numbers in prose whose sentence names a recomputed quantity, or one of the plan's settings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import UsageError, parse_relation
from glyphaudit.tracing import stated
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.recomputed.grids import Labeller
from glyphaudit.tracing.recomputed.judge import Checker
from glyphaudit.tracing.recomputed.labels import Meaning
from glyphaudit.tracing.sources.store import Origin
from glyphaudit.tracing.stated import Parts, Stated
from glyphaudit.tracing.vocabulary import CUES, is_about_other_data

_CLAUSE = re.compile(
    r"(?:^|[.;,!?] |\band )((?:(?!\band )[^.;,!?=])+?)\s*"
    r"(?:=|:|\b(?:is|was|of|reach|reaches|reached|achieves|achieved|scores|scored|gets|got|obtains)\b)\s*$"
)
_ARTICLE = re.compile(r"(^|[.!?] )\s*A (?=(?:mért|paired|mean|median|páros)\b)")
_CLAIM_ID = re.compile(r"^\s*(?:Claim )?[A-Z]+\d+[:.]\s")


def _settings(analysis: Analysis) -> Iterator[tuple[str, str, float | None]]:
    """Each with the kind of word that must stand beside it: a round number alone could be anything."""
    study, plan = analysis.study, analysis.study.plan
    for claim in plan.claims:
        yield "limit", "a claim's threshold", parse_relation(claim.claim).value
        yield "level", "an interval's level", claim.level
    for seeds in plan.seeds:
        yield "level", "a seed experiment's alpha", seeds.alpha
        yield "limit", "a seed experiment's margin", seeds.margin
    for threshold in (*study.stated_thresholds, plan.masks.threshold, plan.masks.truth_threshold):
        yield "limit", "the mask threshold", threshold
    tested = [test.estimate.level for claim, _ in analysis.claims for test in claim.tests]
    for level in (0.95, *tested, *(comparison.mean.level for comparison in analysis.comparisons)):
        yield "level", "an interval's level", level


class Sentences:
    def __init__(self, analysis: Analysis, judge: Checker, labeller: Labeller) -> None:
        self.analysis, self.judge, self.labeller = analysis, judge, labeller
        self.lexicon, self.catalogue = labeller.lexicon, judge.catalogue

    def outcome(self, layout: Layout, number: Number, voted: Trace) -> Trace:
        """The trace of a number in prose.

        `voted` is what matching by value found. Words that name a quantity overrule it.
        """
        if tied := self._tied(number):
            return tied
        if number.written.whole:
            return voted
        sentence = layout.sentences[number.row]
        under_other_title = any(map(self.labeller.is_elsewhere, layout.titles[-1:]))
        is_elsewhere = under_other_title or is_about_other_data(number.cell.text)
        is_plain = not is_elsewhere and number.row not in layout.bounds
        named = self._by_sentence(number.written, sentence) if is_plain else None
        named = named or self._by_clause(number)
        if named and not (is_elsewhere and named.caution and voted.status == "traced"):
            return named
        best = None if CUES["run"].search(sentence) else self._best_run(number.written, sentence)
        return self._setting(number.written, sentence) or best or voted

    def _tied(self, number: Number) -> Trace | None:
        """The trace of a number whose quantity the plan names, by the words before it; otherwise None."""
        text = number.cell.text
        for tie in self.catalogue.plan.report.figures:
            start = text.find(tie.after)
            after = (offset for offset, _ in stated.in_prose(text) if offset >= start + len(tie.after))
            if start >= 0 and next(after, None) == number.start:
                meaning = self.lexicon.read(tie.means)
                if not self.catalogue.resolve(meaning) and not self.analysis.study.waiting:
                    raise UsageError(
                        f'The plan ties a number to "{tie.means}", which names no recomputed quantity.'
                    )
                return next((outcome for _, outcome in self.judge.cell(Parts(number.written), meaning)), None)
        return None

    def _by_sentence(self, number: Stated, sentence: str) -> Trace | None:
        """The trace of a number whose sentence is wholly understood, and names a variant and a metric; or
        None.
        """
        meaning = self.lexicon.read(_CLAIM_ID.sub("", sentence))
        if not meaning.variants or not meaning.metric or meaning.bound:
            return None
        if meaning.difference == "gain":
            meaning = self._with_winner_first(meaning)
        quantities = self.catalogue.resolve(meaning)
        if quantities and abs(number.value) > 1 and quantities[0].is_fraction:
            meaning.percent = "yes"
        return self.judge.point(number, meaning, quantities) if quantities else None

    def _with_winner_first(self, meaning: Meaning) -> Meaning:
        """The meaning with its variants in the order of subtraction.

        In "B improves on A", the gain is B − A, or A − B if lower is better.
        """
        order = [kind for kind, _ in meaning.mentions if kind in ("variant", "difference")]
        quantities = self.catalogue.resolve(meaning)
        if order != ["variant", "difference", "variant"] or not quantities:
            return replace(meaning, ordered=False)
        higher = quantities[0].definition.higher_is_better
        variants = meaning.variants[::-1] if higher is False else meaning.variants
        return replace(meaning, variants=variants, ordered=higher is not None)

    def _by_clause(self, number: Number) -> Trace | None:
        """The trace of a number by the clause before it, or None if that names no quantity.

        The rest of the sentence may qualify the number, so a mismatch is only a caution.
        """
        before = number.cell.text[max(0, number.start - 200) : number.start]
        clause = _CLAUSE.search(_ARTICLE.sub(r"\1", before))
        meaning = self.lexicon.read(clause[1]) if clause else Meaning(understood=False)
        is_named = meaning.statistic or meaning.metric or meaning.variants
        if not is_named or not (quantities := self.catalogue.resolve(meaning)):
            return None
        outcome = self.judge.point(number.written, meaning, quantities)
        if outcome.status != "wrong" or outcome.source is None:
            return outcome
        caution = f"its words name {outcome.source.key}, which is {outcome.recomputed}"
        return replace(outcome, status="untraced", caution=caution)

    def _setting(self, number: Stated, sentence: str) -> Trace | None:
        for cue, name, value in _settings(self.analysis):
            if value is not None and number.fits(value) and CUES[cue].search(sentence):
                return Trace("traced", source=Origin("", name), recomputed=number.like(value))
        return None

    def _best_run(self, number: Stated, sentence: str) -> Trace | None:
        """A caution, where a sentence gives a configuration's best run without saying so."""
        variants = self.lexicon.read(sentence).variants
        for experiment in self.analysis.experiments:
            higher = all(s.higher_is_better for s in self.analysis.scores if s.part == experiment.name)
            for name, runs in experiment.runs.items():
                held = [value for value in runs if value is not None]
                if len(held) < 2 or (variants and name not in variants):
                    continue
                mean = sum(held) / len(held)
                if number.fits(max(held) if higher else min(held)) and not number.fits(mean):
                    caution = f"that is the best run of {name}, whose mean is {number.like(mean)}"
                    return Trace("untraced", caution=caution)
        return None
