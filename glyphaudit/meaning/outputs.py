"""What one variant's table measures: scores, predictions, generated text, likelihoods or votes."""

from dataclasses import dataclass, field, replace

from msgspec import structs

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import (
    likelihoods,
    measured,
    profile,
    ratios,
    run_tables,
    text_columns,
    titles,
    votes,
)
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.measured import NAMELESS, Columns
from glyphaudit.meaning.variants import Rows
from glyphaudit.meaning.views import View
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table


@dataclass(frozen=True)
class Outputs:
    """The titles of the columns that hold a variant's results. Exactly one of the first six is set."""

    scores: dict[str | None, str] = field(default_factory=dict)
    """The column of each metric. The key None stands for scores that have no name."""
    prediction: str | None = None
    classes: tuple[str, ...] = ()
    """A column of probabilities for each class."""
    text: str | None = None
    likelihood: tuple[str, str] | None = None
    """The summed log-likelihood, and the length that it is summed over."""
    winner: str | None = None
    success: str | None = None
    """Where the scores are words: the one that counts 1. The others count 0."""
    label: str | None = None
    class_scores: str | None = None
    """The column, or the pattern of columns, behind the predicted classes."""
    are_probabilities: bool = False
    others: tuple[str, ...] = ()
    """Further results, which must not contradict a claim that names no metric."""
    answers: tuple[str, str] | None = None
    """A label and a prediction beside a column of scores."""
    variant: str | None = None
    """The variant's name, where the table turned out to hold columns for several."""

    @property
    def results(self) -> list[str]:
        """The columns that the audited scores come from."""
        single = (self.prediction, self.text, self.winner)
        return [*self.scores.values(), *self.classes, *(self.likelihood or ()), *filter(None, single)]


def of_runs(
    view: View, key: Key, metric: str | None, may_hold_variants: bool, pair_named: bool
) -> list[Outputs]:
    """The columns of scores in a table of runs: one `Outputs` for each variant that the table holds."""
    table = view.table
    if view.scores:
        return [Outputs(scores={_name(title, metric): view.real(title) for title in view.scores.values()})]
    wanted = view.plan.results.metrics
    if wanted and not view.plan.results.score and (titled := [name for name in wanted if table.has(name)]):
        return [Outputs(scores={canonical(title): view.real(title) for title in titled})]
    chosen = [NAMELESS] if NAMELESS in view.titles else _declared_score(table, view.plan)
    chosen = chosen or run_tables.score_columns(table, key, view.plan, may_hold_variants, pair_named)
    variants, shared = (
        measured.split_titles(chosen) if len(chosen) > 1 else (chosen, _name(chosen[0], metric))
    )
    if len(wanted) == 1 and not metric:
        shared = measured.renamed(shared, wanted[0], bool(view.plan.results.score), table.path, Diagnostics())
    return [
        Outputs(scores={shared: view.real(title)}, variant=name if may_hold_variants else None)
        for name, title in zip(variants, chosen, strict=True)
    ]


def _name(title: str, metric: str | None) -> str | None:
    return metric or (None if title == NAMELESS else canonical(title))


def _declared_score(table: Table, plan: Plan) -> list[str]:
    """The column that the format calls its main score; none if an option asks for another."""
    found = [title for title, role in table.declared.roles.items() if role == "score" and table.has(title)]
    wanted = [name for name in plan.results.metrics if not registry.over_attempts([name])]
    measures = [
        title for title, role in table.declared.roles.items() if role == "measure" and table.has(title)
    ]
    is_unsaid = not (found or plan.results.score or plan.results.prediction or plan.results.metrics)
    sentences = [claim for claim in plan.claims if isinstance(claim, Claim) and claim.sentence]
    if is_unsaid and len(measures) > 1 and any(claim.metric is None for claim in sentences):
        raise Question(
            f"{table.path} holds several metrics. Name one in the claim, or give --metric, "
            f"with {listing(measures, 20, 'or')}.",
            [{"metric": title} for title in measures],
        )
    return [] if plan.results.score or plan.results.prediction or any(map(table.has, wanted)) else found[:1]


def of_samples(
    view: View, rows: Rows, key: Key, metric: str | None, may_hold_variants: bool, notes: Diagnostics
) -> list[Outputs]:
    """The columns of results in a table of samples: one `Outputs` for each variant that it holds.

    `metric` is the metric's name, where a column of the table gives it.
    """
    table = view.table
    named = {_name(title, metric): view.real(title) for title in view.scores.values()}
    if named and not view.plan.results.metrics and all(claim.metric for claim in view.plan.claims):
        notes.infer("the score is the column " + listing(f'"{title}"' for title in named.values()))
        return [Outputs(scores=named)]
    plan = _without_attempts(ratios.of_columns(view.plan, table), table, metric)
    if winner := votes.winner_column(table, plan):
        return [Outputs(winner=winner)]
    if likelihood := likelihoods.columns(table, plan):
        return [Outputs(likelihood=likelihood)]
    if texts := text_columns.output_columns(table, plan):
        if len(texts) > 1 and not may_hold_variants:
            raise UsageError("To compare several prediction columns, give their file and no other.")
        label = plan.results.label and view.real(plan.results.label)
        return [
            Outputs(text=view.real(title), label=label, variant=title if len(texts) > 1 else None)
            for title in texts
        ]
    if declared := _declared_score(table, plan):
        columns = Columns(declared, given=True)
    elif NAMELESS in view.titles and not plan.results.score:
        columns = Columns([NAMELESS])
    else:
        columns = measured.measured_columns(table, plan, "+".join(key.parts), may_hold_variants, notes)
    if columns.scores:
        found = _of_scores(view, rows, columns, plan, metric, may_hold_variants, notes)
        pair = None if columns.given else titles.answer_columns(table)
        answers = (view.real(pair[0]), view.real(pair[1])) if pair else None
        others = tuple(map(view.real, columns.others))
        return [replace(one, scores=one.scores | named, others=others, answers=answers) for one in found]
    others = tuple(dict.fromkeys([*map(view.real, columns.others), *named.values()]))
    return [
        replace(one, others=others) for one in _of_predictions(view, columns, plan, may_hold_variants, notes)
    ]


def _without_attempts(plan: Plan, table: Table, metric: str | None) -> Plan:
    """The plan without metrics such as pass@K, which are computed later and name no column."""
    held = [one.name for one in map(registry.of_column, table.header) if one]
    computed = [name for name in registry.over_attempts(plan.results.metrics) if canonical(name) not in held]
    if metric or not computed:
        return plan
    rest = tuple(name for name in plan.results.metrics if name not in computed)
    return structs.replace(plan, results=structs.replace(plan.results, metric=rest))


def _of_scores(
    view: View,
    rows: Rows,
    columns: Columns,
    plan: Plan,
    metric: str | None,
    may_hold_variants: bool,
    notes: Diagnostics,
) -> list[Outputs]:
    """The outputs where the chosen columns hold scores: several metrics, or one for each variant."""
    chosen, wanted = columns.scores, plan.results.metrics

    def name_of(title: str | None) -> str | None:
        title = None if title == NAMELESS else title
        if wanted and title == rows.name and not registry.of_column(rows.name):
            title = None  # a Series that is named after its model
        own = metric if metric and (title is None or not _is_specific(title)) else title
        if len(wanted) != 1 or (metric and own == metric):
            return own and canonical(own)
        return measured.renamed(own, wanted[0], columns.given, view.table.path, notes)

    is_graded = len(chosen) == 1 and chosen[0] in measured.grade_columns(view.table, Plan(version=1))
    if is_graded or (
        len(chosen) == 1 and plan.results.positive and measured.holds_words(view.table, chosen[0])
    ):
        if is_graded and str(plan.results.positive) not in profile.values(view.table, chosen[0]):
            raise measured.which_success(view.table, chosen)
        notes.use("positive")
        notes.relax(f'"{plan.results.positive}" is taken as a success')
        name = wanted[0] if len(wanted) == 1 and not view.table.has(wanted[0]) else "accuracy"
        return [Outputs(scores={name: view.real(chosen[0])}, success=str(plan.results.positive))]
    if len(chosen) == 1:
        return [Outputs(scores={name_of(chosen[0]): view.real(chosen[0])})]
    if not may_hold_variants or measured.are_metrics(chosen):
        return [Outputs(scores={canonical(title): view.real(title) for title in chosen})]
    shared = name_of(measured.split_titles(chosen)[1])
    return [Outputs(scores={shared: title}, variant=title) for title in chosen]


def _is_specific(title: str) -> bool:
    metric = registry.of_column(title)
    return metric is not None and metric.name != "score"


def _of_predictions(
    view: View, columns: Columns, plan: Plan, may_hold_variants: bool, notes: Diagnostics
) -> list[Outputs]:
    """The outputs where the chosen columns hold predictions, with their column of true labels."""
    table, label = view.table, plan.results.label
    if (
        not label
        and not plan.truth.path
        and (titles.matching(table, titles.LABEL) or not plan.samples.metadata)
    ):
        label = measured.label_column(table, plan, [*columns.predictions], notes)
    base = Outputs(label=label and view.real(label))
    if columns.of_classes:
        return [replace(base, classes=tuple(columns.predictions))]
    if len(columns.predictions) == 1:
        is_probability = bool(titles.PROBABILITY.fullmatch(canonical(columns.class_scores or "")))
        class_scores = columns.class_scores and view.real(columns.class_scores)
        prediction = view.real(columns.predictions[0])
        return [
            replace(base, prediction=prediction, class_scores=class_scores, are_probabilities=is_probability)
        ]
    if not may_hold_variants:
        raise UsageError(
            "To compare several prediction columns, give their file and no other. If they are the scores of "
            "classes, give a pattern such as --prediction 'p_*'."
        )
    return [replace(base, prediction=title, variant=title) for title in columns.predictions]
