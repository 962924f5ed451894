"""One variant's table under plain titles, such as "prediction" for prediction_bert."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct, structs

from glyphaudit.meaning import (
    measured,
    names,
    profile,
    titles,
)
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.meaning.metric_columns import column_of, is_computed
from glyphaudit.meaning.variants import Rows
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, listing
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.values import Regressions
from glyphaudit.readers.table import Table

_MOST_COLUMNS = 50
_FOLLOWS = 0.5
"""The correlation above which a column may be the truth that a variant's column predicts."""


class View(Struct, frozen=True):
    """A variant's table under plain titles: in bert's view, prediction_bert is "prediction"."""

    table: Table
    titles: dict[str, str]
    """The real title behind each plain one."""
    plan: Plan
    """The plan, with the claims' metrics added as if --metric had asked for them."""
    scores: dict[str, str]
    """The columns that the claims name, by the name that they use."""

    def real(self, title: str) -> str:
        return self.titles.get(title, title)

    @property
    def taken(self) -> frozenset[str]:
        """The columns that are already known to hold results."""
        results = self.plan.results
        given = measured.spelled_out(
            self.table, (*planned.names(results.score), *planned.names(results.prediction))
        )
        return frozenset({*self.titles.values(), *map(self.real, (*given, *self.scores.values()))})


def view_of(rows: Rows, plan: Plan, claims: Sequence[Claim], is_long: bool) -> View:
    """The variant's table under plain titles, without the other variants' columns.

    `is_long` says that a column of the table names each row's metric, so that no title has to.
    """
    asked = list(dict.fromkeys(claim.metric for claim in claims if claim.sentence and claim.metric))
    asked = [] if is_long else asked
    plan = _as_declared(rows.table, plan, asked)
    plain = _plain_titles(rows, plan, asked)
    foreign = set(rows.foreign_titles) - {plan.results.label}
    kept = [place for place, title in enumerate(rows.table.header) if title not in foreign]
    header = tuple(plain.get(rows.table.header[place], rows.table.header[place]) for place in kept)
    table = replace(rows.table, header=header, arrays=tuple(rows.table.arrays[place] for place in kept))
    if table.has(NAMELESS) and not (
        rows.own_titles or plan.results.metric or plan.results.score or plan.truth.path
    ):
        _ask_if_nameless_predictions(table, asked)
    scores = {name: title for name in asked if (title := column_of(table, name, plan, claims))}
    computed = [name for name in asked if name not in scores and name not in plan.results.metrics]
    results = structs.replace(plan.results, metric=(*plan.results.metrics, *computed))
    unasked = tuple(claim for claim in plan.claims if claim.metric not in scores)
    plan = structs.replace(plan, results=results, claims=unasked)
    return View(table, {new: old for old, new in plain.items()}, plan, scores)


def _as_declared(table: Table, plan: Plan, asked: list[str]) -> Plan:
    """The plan with the columns that the table's format gives, unless options name others."""
    results, roles = plan.results, table.declared.roles
    by_role = {role: title for title, role in reversed(list(roles.items())) if table.has(title)}
    if results.score or results.prediction:
        return plan
    if "prediction" in by_role and ("score" not in by_role or any(map(is_computed, asked))):
        results = structs.replace(
            results, prediction=by_role["prediction"], label=results.label or by_role.get("label")
        )
    return structs.replace(plan, results=results)


def _plain_titles(rows: Rows, plan: Plan, asked: list[str]) -> dict[str, str]:
    """The plain title for each that says more than its role: "label" for true_price, for example."""
    table, plain = rows.table, dict(rows.own_titles)
    if plan.results.score:
        return plain if set(planned.names(plan.results.score)) <= set(plain.values()) else {}
    if plan.results.prediction and not plain:
        return {}
    for title in table.header if not plain else ():
        rests = [names.without(word, title) for word in (rows.name, *names.words(rows.name))]
        rest = next(
            (one for one in rests if titles.any_of(titles.PREDICTED, titles.PROBABILITY).fullmatch(one)), None
        )
        if rest and rest != canonical(title) and not table.has(rest) and rest not in plain.values():
            plain[title] = rest
    free = [title for title in table.header if title not in (*plain, *rows.foreign_titles)]
    wanted = [*asked, *plan.results.metrics]
    if (wanted and all(map(is_computed, wanted)) and not any(map(table.has, wanted))) or not (
        wanted or titles.of_quality(free)
    ):
        plain |= _worded_pair(table, free, plain, plan)
    if "" in plain.values():
        [title] = plain.keys() & rows.own_titles.keys()
        has_truth = (
            plan.truth.path
            or plan.results.label
            or "label" in plain.values()
            or titles.matching(table, titles.LABEL)
        )
        is_predicted = has_truth and all(map(is_computed, wanted))
        is_said = plan.results.metric or (asked and names.matches(asked[0], rows.aliases))
        if not has_truth and not is_said and asked and all(map(is_computed, asked)):
            _ask_if_predicted(rows, title, wanted[0])
        are_runs = titles.matching(table, titles.any_of(titles.SEED, titles.FOLD))
        is_asked = len(asked) == 1 and not table.has(asked[0]) and not plan.results.metric
        if is_asked and not has_truth and (is_said or are_runs or not registry.named(asked[0])):
            plain[title] = asked[0]
        else:
            plain[title] = "prediction" if is_predicted else NAMELESS
    return plain


def _around_a_stem(free: list[str]) -> dict[str, str]:
    """Plain titles for a pair such as price and price_pred: "label" and "pred". Empty if none is there."""
    for stem in free:
        rests = {
            title: names.without(stem, title)
            for title in free
            if names.closeness(stem, title) == names.SOME_WORDS
        }
        outputs = titles.any_of(titles.PREDICTED, titles.PROBABILITY)
        if found := {title: rest for title, rest in rests.items() if outputs.fullmatch(rest)}:
            return {stem: "label", **found}
    return {}


def _worded_pair(table: Table, free: list[str], plain: dict[str, str], plan: Plan) -> dict[str, str]:
    """The plain titles "label" and "prediction" for a pair such as true_price and predicted_price."""
    found = _around_a_stem(free[:_MOST_COLUMNS])
    if found and not titles.matching(table, titles.any_of(titles.LABEL, titles.PREDICTED)):
        return found
    found = {}
    for role, exact, worded in (
        ("label", titles.LABEL, titles.TRUE_VALUE),
        ("prediction", titles.any_of(titles.PREDICTED, titles.PROBABILITY), titles.PREDICTED_VALUE),
    ):
        own = [title for title in free if worded.fullmatch(canonical(title))]
        is_known = any(exact.fullmatch(canonical(title)) for title in (*free, *plain.values()))
        if len(own) == 1 and not is_known and not (role == "label" and plan.results.label):
            found[own[0]] = role
    roles = {*found.values(), *plain.values()}
    has_output = roles & {"prediction", ""} or any(
        map(titles.PREDICTED.fullmatch, (*roles, *map(canonical, free)))
    )
    has_truth = (
        "label" in roles or plan.truth.path or plan.results.label or titles.matching(table, titles.LABEL)
    )
    return found if has_output and has_truth else {}


def _ask_if_predicted(rows: Rows, title: str, metric: str) -> None:
    """Raise a Question if a column titled with a model's name may hold predictions, not scores.

    It may if it follows another column, as predictions follow their truth.
    """
    table = profile.sample_of(rows.table)
    own, followed = profile.numbers(table, title), []
    for other in (one for one in table.header if one != title and one not in rows.named_titles):
        truth = profile.numbers(table, other)
        if own is None:
            if (table.labels(title) == table.labels(other)).mean() > 0.3:
                followed.append(other)
        elif truth is not None and len(own) > 10:
            followed += [other] if profile.correlation(own, truth) > _FOLLOWS else []
    if followed:
        raise Question(
            f'Does "{title}" of {table.path} hold each row\'s {metric}, or predictions of another column? '
            f"Give --label with {listing(followed, 8, 'or')} if it holds predictions, and otherwise "
            f"--metric {metric}.",
            [*({"label": other} for other in followed), {"metric": metric}],
        )


def _ask_if_nameless_predictions(table: Table, asked: list[str]) -> None:
    """Raise a Question if values without a title could be either scores or predictions."""
    if titles.matching(table, titles.LABEL) or titles.of_quality(table.header) or table.declared.source:
        return
    are_flags = set(map(str.casefold, profile.values(table.head(100), NAMELESS))) <= {"true", "false"}
    could_be = {Regressions} | ({Classifications} if profile.is_whole(table, NAMELESS) else set())
    for name in (
        name for name in asked if not are_flags and could_be & {one.kind for one in registry.named(name)}
    ):
        raise Question(
            f"The values of {table.path} have no name. If they are predictions, give --truth with the true "
            f"values. If each is a sample's {name}, give --metric {name}.",
            [{"metric": name}],
        )
