"""What one variant's table measures: scores, predictions, generated text, likelihoods or votes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import (
    likelihoods,
    measured,
    names,
    profile,
    ratios,
    run_tables,
    selection,
    text_columns,
    titles,
    votes,
)
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.measured import NAMELESS, Columns
from glyphaudit.meaning.prose import is_free_text
from glyphaudit.meaning.variants import Rows
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan
from glyphaudit.model.sentence import reworded
from glyphaudit.model.words import canonical, listing
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.predictions.values import Regressions
from glyphaudit.readers.table import Table

_MOST_COLUMNS = 50
_FOLLOWS = 0.5
"""The correlation above which a column may be the truth that a variant's column predicts."""


@dataclass(frozen=True)
class Outputs:
    """Titles of columns. Exactly one of the first six fields is set."""

    scores: dict[str | None, str] = field(default_factory=dict)
    """By metric; None stands for scores that have no name."""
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
    """Its name, where the table turned out to hold columns for several variants."""

    @property
    def results(self) -> list[str]:
        """The columns that the audited scores come from."""
        single = (self.prediction, self.text, self.winner)
        return [*self.scores.values(), *self.classes, *(self.likelihood or ()), *filter(None, single)]


@dataclass(frozen=True)
class View:
    """A variant's table under plain titles: prediction_bert is "prediction" in bert's view."""

    table: Table
    titles: dict[str, str]
    """The real title of each that was changed."""
    plan: Plan
    """With the claims' metrics as the options that would ask for them."""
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
    """`is_long` says that a column of the table has named the metric already."""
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
    scores = {name: title for name in asked if (title := _column_of(table, name, plan, claims))}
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
    if "prediction" in by_role and ("score" not in by_role or any(map(_is_computed, asked))):
        results = structs.replace(
            results, prediction=by_role["prediction"], label=results.label or by_role.get("label")
        )
    return structs.replace(plan, results=results)


def _is_computed(name: str) -> bool:
    """Whether a metric of this name can be computed from predictions and their truth."""
    return any(metric.kind not in (None, Precomputed) for metric in registry.named(name))


def _plain_titles(rows: Rows, plan: Plan, asked: list[str]) -> dict[str, str]:
    """The titles that say more than their role: the variant's name, or what is predicted."""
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
    if (wanted and all(map(_is_computed, wanted)) and not any(map(table.has, wanted))) or not (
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
        is_predicted = has_truth and all(map(_is_computed, wanted))
        is_said = plan.results.metric or (asked and names.matches(asked[0], rows.aliases))
        if not has_truth and not is_said and asked and all(map(_is_computed, asked)):
            _ask_if_predicted(rows, title, wanted[0])
        are_runs = titles.matching(table, titles.any_of(titles.SEED, titles.FOLD))
        is_asked = len(asked) == 1 and not table.has(asked[0]) and not plan.results.metric
        if is_asked and not has_truth and (is_said or are_runs or not registry.named(asked[0])):
            plain[title] = asked[0]
        else:
            plain[title] = "prediction" if is_predicted else NAMELESS
    return plain


def _around_a_stem(free: list[str]) -> dict[str, str]:
    """price beside price_pred, or active beside active_prob: the label, with what predicts it."""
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
    """true_price and predicted_price as the label and the prediction, where no title is plainer."""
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
    """A column under a model's name holds its scores or its predictions. Only predictions follow a truth."""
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
    """Bare values by id may be each sample's error or success, or what the model predicted for it."""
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


def _column_of(table: Table, name: str, plan: Plan, claims: Sequence[Claim]) -> str | None:
    """The column that a claim's metric names; None if it is to be computed, or nothing fits."""
    aliases = table.declared.aliases
    if plan.results.score or plan.results.prediction:
        return None
    numeric = [title for title in table.header if table.is_numeric(title) or title in table.declared.roles]
    numeric = [title for title in numeric if table.declared.roles.get(title, "score") in ("score", "measure")]
    whole = [title for title in numeric if names.closeness(name, title) < names.SOME_WORDS]
    whole = names.matches(name, whole) or [
        aliases[one] for one in aliases if names.closeness(name, one) < names.SOME_WORDS
    ]
    is_corpus = _is_computed(name) and not all(metric.is_mean for metric in registry.named(name))
    is_summary = all(measured.is_summary(table, title) for title in whole)
    if (not whole or is_corpus or is_summary) and _is_computed(name) and _has_predictions(table, plan):
        return None
    if registry.over_attempts([name]) and not whole:
        return None
    claim = next(claim for claim in claims if claim.metric == name)
    alike = list(dict.fromkeys([*whole, *selection.same_metric(name, numeric), *_in_part(name, numeric)]))
    found = whole or selection.same_metric(name, numeric)
    # A known metric's name may be a word of another quantity, as acc is of acc_drop.
    is_doubtful = not found and registry.of_column(name) is not None
    found = found or names.matches(name, numeric)
    if chosen := [t for t in alike if any(selection.mentions(t, value) for value in claim.on)]:
        found = [t for t in chosen if all(selection.mentions(t, value) for value in claim.on)] or chosen
        is_doubtful = False
    elif not selection.split_in(name) and not table.declared.source:
        found = _held_out(table, name, found, alike)
    if len(found) > 1 or (found and is_doubtful):
        raise Question(
            f'"{name}" could be the column {listing(found, 12, "or")} of {table.path}. Write it in full.',
            [{"claim": reworded(claim.written, name, title)} for title in found],
            is_complete=True,
        )
    return next(iter(found), None)


def _held_out(table: Table, name: str, found: list[str], alike: list[str]) -> list[str]:
    """Of the columns `found` for a metric whose split nobody named, those that are not of the training set.

    `alike` are all the columns of that metric. Beside val_acc, a bare acc is often the training accuracy.
    """
    splits = {title: selection.split_in(title) for title in (*alike, *found)}
    beside = [title for title in alike if splits[title] in ("test", "validation")]
    if len(found) == 1 and not splits[found[0]] and beside:
        offered = [*beside, *found]
        raise Question(
            f'In {table.path}, "{found[0]}" stands beside {listing(beside)}, so it may be of training. '
            f"Give --score with {listing(offered, 12, 'or')}.",
            [{"score": title} for title in offered],
            is_complete=True,
        )
    if found and not beside and all(splits[title] == "train" for title in found):
        raise Question(
            f"The only {name} in {table.path} is that of the training set. If the claim is about that, "
            f'write "{found[0]}" in it.',
            [],
        )
    return [title for title in found if splits[title] == "test"] or found


def _has_predictions(table: Table, plan: Plan) -> bool:
    outputs = titles.any_of(titles.OUTPUT_TEXT, titles.PROBABILITY, titles.CLASS_SCORE)
    has_truth = plan.results.label or plan.samples.metadata or titles.matching(table, titles.REFERENCE_TEXT)
    if not plan.truth.path and not has_truth:
        return False
    labels = titles.matching(table, titles.LABEL)
    if labels and titles.of_quality(table.header) and is_free_text(table, labels[0]):
        return text_columns.output_columns(table, plan) != []  # an answer may be right without being equal
    return bool(plan.truth.path or titles.matching(table, outputs))


def _in_part(name: str, held: list[str]) -> list[str]:
    """The titles that hold the name's words, other than those of another metric: dice_loss is no dice."""
    found = names.matches(name, held)
    return [title for title in found if not (registry.of_column(name) and registry.of_column(title))]


def of_runs(view: View, key: Key, metric: str | None, wide: bool, pair_named: bool) -> list[Outputs]:
    """The scores in a table of runs: of one variant or, if it may be `wide`, of several."""
    table = view.table
    if view.scores:
        return [Outputs(scores={_name(title, metric): view.real(title) for title in view.scores.values()})]
    wanted = view.plan.results.metrics
    if wanted and not view.plan.results.score and (titled := [name for name in wanted if table.has(name)]):
        return [Outputs(scores={canonical(title): view.real(title) for title in titled})]
    chosen = [NAMELESS] if NAMELESS in view.titles else _declared_score(table, view.plan)
    chosen = chosen or run_tables.score_columns(table, key, view.plan, wide, pair_named)
    variants, shared = (
        measured.split_titles(chosen) if len(chosen) > 1 else (chosen, _name(chosen[0], metric))
    )
    if len(wanted) == 1 and not metric:
        shared = measured.renamed(shared, wanted[0], bool(view.plan.results.score), table.path, Diagnostics())
    return [
        Outputs(scores={shared: view.real(title)}, variant=name if wide else None)
        for name, title in zip(variants, chosen, strict=True)
    ]


def _name(title: str, metric: str | None) -> str | None:
    return metric or (None if title == NAMELESS else canonical(title))


def _declared_score(table: Table, plan: Plan) -> list[str]:
    """The format's main score, where no option asks for another."""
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
    view: View, rows: Rows, key: Key, metric: str | None, wide: bool, notes: Diagnostics
) -> list[Outputs]:
    """What a table of samples measures: for one variant or, if it may be `wide`, for several.

    `metric` is what the table's own column of metrics says.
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
        if len(texts) > 1 and not wide:
            raise UsageError("Several prediction columns are variants of one file, so give that file alone.")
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
        columns = measured.measured_columns(table, plan, "+".join(key.parts), wide, notes)
    if columns.scores:
        found = _of_scores(view, rows, columns, plan, metric, wide, notes)
        pair = None if columns.given else titles.answer_columns(table)
        answers = (view.real(pair[0]), view.real(pair[1])) if pair else None
        others = tuple(map(view.real, columns.others))
        return [replace(one, scores=one.scores | named, others=others, answers=answers) for one in found]
    others = tuple(dict.fromkeys([*map(view.real, columns.others), *named.values()]))
    return [replace(one, others=others) for one in _of_predictions(view, columns, plan, wide, notes)]


def _without_attempts(plan: Plan, table: Table, metric: str | None) -> Plan:
    """pass@K names no column of this table, unless the table holds it: it is computed from the passes."""
    held = [one.name for one in map(registry.of_column, table.header) if one]
    computed = [name for name in registry.over_attempts(plan.results.metrics) if canonical(name) not in held]
    if metric or not computed:
        return plan
    rest = tuple(name for name in plan.results.metrics if name not in computed)
    return structs.replace(plan, results=structs.replace(plan.results, metric=rest))


def _of_scores(
    view: View, rows: Rows, columns: Columns, plan: Plan, metric: str | None, wide: bool, notes: Diagnostics
) -> list[Outputs]:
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
    if is_graded or (len(chosen) == 1 and plan.results.positive and not view.table.is_numeric(chosen[0])):
        if is_graded and str(plan.results.positive) not in profile.values(view.table, chosen[0]):
            raise measured.which_success(view.table, chosen)
        notes.use("positive")
        notes.relax(f'"{plan.results.positive}" is taken as a success')
        name = wanted[0] if len(wanted) == 1 and not view.table.has(wanted[0]) else "accuracy"
        return [Outputs(scores={name: view.real(chosen[0])}, success=str(plan.results.positive))]
    if len(chosen) == 1:
        return [Outputs(scores={name_of(chosen[0]): view.real(chosen[0])})]
    if not wide or measured.are_metrics(chosen):
        return [Outputs(scores={canonical(title): view.real(title) for title in chosen})]
    shared = name_of(measured.split_titles(chosen)[1])
    return [Outputs(scores={shared: title}, variant=title) for title in chosen]


def _is_specific(title: str) -> bool:
    metric = registry.of_column(title)
    return metric is not None and metric.name != "score"


def _of_predictions(
    view: View, columns: Columns, plan: Plan, wide: bool, notes: Diagnostics
) -> list[Outputs]:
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
        is_probability = bool(titles.PROBABILITY.fullmatch(canonical(columns.beside or "")))
        beside = columns.beside and view.real(columns.beside)
        prediction = view.real(columns.predictions[0])
        return [replace(base, prediction=prediction, class_scores=beside, are_probabilities=is_probability)]
    if not wide:
        raise UsageError(
            "Several prediction columns are variants of one file. For class scores, write a pattern: 'p_*'."
        )
    return [replace(base, prediction=title, variant=title) for title in columns.predictions]
