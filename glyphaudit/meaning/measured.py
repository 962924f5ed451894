"""What is measured: which columns hold the scores, or the label and the prediction."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from msgspec import Struct, field

from glyphaudit.core import Diagnostics, Metric
from glyphaudit.meaning import baseline, label_pairs, profile, titles
from glyphaudit.meaning.confidences import ask_if_confidence, is_soft
from glyphaudit.meaning.ids import declared_columns
from glyphaudit.meaning.paths import PATH_PART
from glyphaudit.meaning.prose import is_free_text
from glyphaudit.meaning.selection import split_in
from glyphaudit.meaning.titles import any_of, choose, matching
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan, Where, names, where_columns
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table

NAMELESS = "value"
"""The title that readers give to scores that have none."""
EQUAL = "equal_to_reference"
"""The name of the score that is 1 where a prediction equals its label."""
_MOST_GRADES = 6
_RESULTS = ("score", "measure", "label", "prediction")
_OR_PREDICTIONS = " (or --label and --prediction)"


class Columns(Struct, frozen=True):
    """The columns that were found to hold scores or predictions."""

    scores: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """Further columns that a registered name marks as a result."""
    given: bool = False
    """Whether an option named these columns."""
    class_scores: str | None = None
    """The column, or the pattern of columns, that may hold the scores behind the predicted classes."""
    of_classes: bool = False
    """Whether `predictions` are one variant's probabilities, a column for each class."""


def spelled_out(table: Table, given: Sequence[str]) -> list[str]:
    """The given titles, with "a,b" split in two unless a column has just that title."""
    return [part.strip() for name in given for part in ([name] if table.has(name) else name.split(","))]


def columns_like(table: Table, name: str) -> list[re.Match[str]]:
    """The titles that a pattern such as p_* matches, other than that of the predicted class."""
    pattern = re.compile(re.escape(name).replace(r"\*", "(.+)", 1), re.IGNORECASE)
    others = (title for title in table.header if not titles.PREDICTED.fullmatch(canonical(title)))
    return list(filter(None, map(pattern.fullmatch, others)))


def is_headline(metric: Metric) -> bool:
    """Whether the metric is an accuracy, an overlap or a plain score.

    Beside such a column, a loss or a distance is not taken as the result.
    """
    is_plain = metric.bounds is not None or registry.same(metric.name, "score")
    return bool(metric.higher_is_better) and is_plain


def measured_columns(
    table: Table, plan: Plan, id_name: str | None, may_hold_variants: bool, notes: Diagnostics
) -> Columns:
    """The columns of scores or of predictions, by the options or else by titles and content."""
    results = plan.results
    scores, predictions = (spelled_out(table, names(given)) for given in (results.score, results.prediction))
    refuse_choice_by_result(table, plan.samples.where, [*scores, *predictions, *names(results.metric)])
    if scores or predictions:
        return Columns(
            scores, predictions, given=True, class_scores=_class_scores_if_needed(table, plan, predictions)
        )
    wanted = names(results.metric)
    if wanted and all(table.has(name) and not is_summary(table, name) for name in wanted):
        return Columns(list(wanted))
    taken = declared_columns(plan) | {
        canonical(name) for name in (id_name or "", *(id_name or "").split("+"))
    }
    taken |= {canonical(title) for title in table.header if title.startswith(PATH_PART)}
    taken |= {canonical(title) for title, role in table.declared.roles.items() if role not in _RESULTS}
    free = [
        t for t in table.header if canonical(t) not in taken and not titles.ROW_NUMBER.fullmatch(canonical(t))
    ]
    numeric = [title for title in free if table.is_numeric(title)]
    numeric = numeric or [title for title in free if registry.of_column(title) and _is_blank(table, title)]
    known = {title: metric for title in numeric if (metric := registry.of_column(title))}
    if plan.truth.path and numeric == free and not known and _sum_to_one(table, numeric):
        notes.infer(f"the columns {listing(numeric)} are the probabilities of those classes")
        return Columns(predictions=numeric, of_classes=True)
    if found := _prediction_columns(table, plan, free, known):
        notes.infer(f'the prediction is the column "{found.predictions[0]}"')
        return found
    ask_if_confidence(table, numeric, known)
    found = _score_columns(table, plan, free, numeric, known, may_hold_variants)
    if found.scores != [NAMELESS]:
        notes.infer("the score is the column " + listing(f'"{title}"' for title in found.scores))
    return found


def is_summary(table: Table, title: str) -> bool:
    """Whether the column repeats one figure beside the predictions, and so is no sample's own score."""
    is_constant = len(table) > 1 and profile.n_values(profile.sample_of(table), title) == 1
    return is_constant and titles.answer_columns(table) is not None and not profile.is_whole(table, title)


def _sum_to_one(table: Table, columns: list[str]) -> bool:
    """Whether these columns sum to 1 in each row, as probabilities of classes do.

    False for titles such as p_0, which are read by their pattern.
    """
    if len(columns) < 2 or matching(table, titles.CLASS_SCORE):
        return False
    return bool(np.allclose(sum(map(table.head(1000).numbers, columns)), 1, atol=0.02))


def _is_blank(table: Table, title: str) -> bool:
    """Whether every cell is blank, as the scores of a run that failed throughout are."""
    return {value.strip().lower() for value in table.column(title).distinct()} <= cells.BLANKS


def refuse_choice_by_result(table: Table, where: Where, given: list[str]) -> None:
    """Raise UsageError if --where chooses rows by the audited result, which would support any claim.

    `given` names the columns of results, if they are known.
    """
    chosen = {canonical(column) for column in where_columns(where)}
    named = [title for title in given if table.has(title)]
    results = named or matching(table, titles.PREDICTED) or titles.of_quality(table.header)
    found = [title for title in results if canonical(title) in chosen]
    if found and (named or found == results):
        raise UsageError(
            f'--where chooses the rows of {table.path} by "{found[0]}", the very result that is audited. '
            "Choose them by another column, and leave the result of a failed row blank."
        )


def _class_scores_if_needed(table: Table, plan: Plan, predictions: list[str]) -> str | None:
    """The columns of scores behind the predicted classes, if a metric such as AUROC needs them."""
    is_class = len(predictions) == 1 and predictions[0] in matching(table, titles.PREDICTED)
    if not is_class or not any(_from_scores(plan)):
        return None
    free = [title for title in table.header if canonical(title) not in declared_columns(plan)]
    return _class_scores(table, free, matching(table, titles.PROBABILITY))


def _from_scores(plan: Plan) -> set[bool]:
    """For each metric that is asked for, whether it is computed from the scores of classes, as AUROC is."""
    return {metric.from_scores for name in plan.metrics for metric in registry.named(name)}


def _prediction_columns(
    table: Table, plan: Plan, free: list[str], known: dict[str, Metric]
) -> Columns | None:
    """The column of predictions among the `free` ones; None if the table holds scores instead."""
    hard = [title for title in matching(table, titles.PREDICTED) if title in free]
    hard = hard or (["response"] if table.has("row_ids+truth+response") else [])  # as mlr3 names it
    soft = [title for title in matching(table, titles.PROBABILITY) if title in free]
    if _from_scores(plan) == {True} and (len(hard) != 1 or len(soft) > 1):
        hard = soft or hard
    offered = hard or soft
    results = titles.of_quality(known)
    labels = matching(table, titles.LABEL)
    if not plan.truth.path and not plan.results.label:
        if not offered or not (labels or (plan.samples.metadata and not results)):
            return None
        if results and labels and is_free_text(table, labels[0]):
            return None  # an answer may be right without being equal to the reference
    # Beside a class, a "score" between 0 and 1 is the model's confidence in it.
    others = [t for t in results if known[t].name != "score" or not is_soft(table, t)]
    chosen = choose("prediction", "prediction", table, offered or free)
    others = [title for title in others if title != chosen]
    class_scores = (
        _class_scores(table, [t for t in free if t not in others], soft) if chosen not in soft else None
    )
    return Columns(predictions=[chosen], others=others, class_scores=class_scores)


def _class_scores(table: Table, free: list[str], soft: list[str]) -> str | None:
    """The column, or the pattern of columns, that holds the scores behind the predicted classes."""
    prefixes = [match[1] for title in free if (match := titles.CLASS_SCORE.fullmatch(title))]
    patterns = [f"{prefix}*" for prefix in dict.fromkeys(prefixes) if prefixes.count(prefix) > 1]
    confidences = [title for title in matching(table, titles.CONFIDENCE) if title in free]
    return next(iter(patterns or soft or confidences), None)


def _score_columns(
    table: Table,
    plan: Plan,
    free: list[str],
    numeric: list[str],
    known: dict[str, Metric],
    may_hold_variants: bool,
) -> Columns:
    """The column of scores among the `numeric` ones, or one for each of two variants. Asks if unclear."""
    fitting = fitting_columns(known, plan)
    same_metric = len({known[title].name for title in fitting}) == 1
    if may_hold_variants and len(fitting) == 2 and same_metric:
        variants = split_titles(fitting)[0]
        if first := baseline.named(variants):
            return Columns(fitting if first == variants[0] else fitting[::-1])
    headlines = [title for title in fitting if is_headline(known[title])] or fitting
    if headlines and not _has_namesake(headlines[0], numeric, known):
        others = [title for title in titles.of_quality(known) if title != headlines[0]]
        return Columns(headlines[:1], others=[] if plan.results.metric else others)
    outputs = matching(table, any_of(titles.PREDICTED, titles.PROBABILITY, titles.PREDICTED_VALUE))
    if outputs and set(numeric) <= set(outputs):
        raise UsageError(f"{table.path} holds predictions. Give the truth with --truth PATH or --label COL.")
    if not fitting:
        label_pairs.ask_which_pair(table, plan, [t for t in free if table.header.count(t) == 1])
    return _unnamed_score(table, plan, numeric, known)


def _unnamed_score(table: Table, plan: Plan, numeric: list[str], known: dict[str, Metric]) -> Columns:
    """The only column that could hold the scores, where no title says which does. Otherwise it asks."""
    roles = (titles.INDIVIDUAL, titles.ANY_ID, titles.FOLD, titles.SEED, titles.RUN, titles.STATUS)
    unexplained = [title for title in numeric if not any_of(*roles).fullmatch(canonical(title))]
    # A column that does not vary, such as a cut-off, describes the run.
    varying = [title for title in unexplained if profile.n_values(profile.sample_of(table), title) > 1]
    if not varying and (grades := grade_columns(table, plan)):
        raise which_success(table, grades)
    unexplained = varying or unexplained
    _refuse_unfit(table, plan, unexplained, known)
    outputs = [title for title in unexplained if title not in matching(table, titles.LABEL)]
    if _from_scores(plan) == {True} and 0 < len(outputs) < len(unexplained):
        raise Question(
            f"Which column of {table.path} is the model's output? "
            f"Give --prediction with {listing(outputs, 40, 'or')}.",
            [{"prediction": title} for title in outputs],
        )
    # The metric may also have to be computed, so answers that agree do not settle the question.
    is_complete = not label_pairs.computable(plan)
    return Columns([choose("score", "score", table, unexplained, _OR_PREDICTIONS, is_complete=is_complete)])


def _refuse_unfit(table: Table, plan: Plan, offered: list[str], known: dict[str, Metric]) -> None:
    """Raise UsageError if none of the `offered` columns can be the score, so that asking is useless.

    A class is no score, and Dice is no IoU.
    """
    if offered and offered == matching(table, titles.LABEL) and profile.is_whole(table, offered[0]):
        raise UsageError(
            f'"{offered[0]}" of {table.path} holds classes. If they are predictions, give the true ones with '
            f"--truth PATH. If they are scores, give --score {offered[0]}."
        )
    wanted = [name for name in plan.results.metrics if not fitting_columns(known, plan)]
    if (
        wanted
        and len(offered) > 1
        and all(title in known and known[title].name != "score" for title in offered)
    ):
        raise UsageError(f"{table.path} holds no {wanted[0]}. It has {listing(offered, 40)}.")


def grade_columns(table: Table, plan: Plan) -> list[str]:
    """The columns of a few words, each of which could say whether a sample was solved."""
    sample, taken = profile.sample_of(table), declared_columns(plan)
    words = [
        t
        for t in table.header
        if canonical(t) not in taken and table.header.count(t) == 1 and holds_words(table, t)
    ]
    return [
        title for title in words if 1 < profile.n_values(sample, title) <= min(_MOST_GRADES, len(sample) / 2)
    ]


def holds_words(table: Table, title: str) -> bool:
    """Whether the column holds words. It may count as numeric, if most are words such as "Correct"."""
    if not table.is_numeric(title):
        return True
    held = [
        one for one in profile.sample_of(table).column(title).distinct() if one.lower() not in cells.BLANKS
    ]
    return all(one.isalpha() for one in held) and not all(map(cells.is_number, held))


def which_success(table: Table, columns: list[str]) -> Question:
    """The question of which word in these columns means that a sample was solved."""
    held = {title: profile.values(table, title) for title in columns}
    shown = listing((f'"{title}" ({listing(own, _MOST_GRADES, "or")})' for title, own in held.items()), 4)
    return Question(
        f"The results in {table.path} may be words: {shown}. "
        "Give --score with the column, and --positive with the value that means success.",
        [{"score": title, "positive": value} for title, own in held.items() for value in own],
    )


def fitting_columns(known: dict[str, Metric], plan: Plan) -> list[str]:
    """The registered columns that suit the metric and the direction that the plan gives."""
    if wanted := names(plan.results.metric):
        return [title for title, metric in known.items() if registry.same(metric.name, wanted[0])]
    direction = plan.results.direction
    return [t for t in titles.of_quality(known) if direction(t) in (None, known[t].higher_is_better)]


def _has_namesake(title: str, numeric: list[str], known: dict[str, Metric]) -> bool:
    """Whether another column could as well be meant, as score_new beside score, or val_acc and test_acc."""
    for other in numeric:
        if other in known and other != title and known[other].name == known[title].name:
            return set(registry.words(other)) & set(registry.words(title)) != set()
        if other not in known and set(registry.words(title)) < set(registry.words(other)):
            return True
    return False


def label_column(table: Table, plan: Plan, taken: Sequence[str], diagnostics: Diagnostics) -> str:
    """The column of true labels, other than those that are `taken`. Asks if it is unclear."""
    if plan.results.label:
        return plan.results.label
    rest = [
        title
        for title in table.header
        if title not in taken and canonical(title) not in declared_columns(plan)
    ]
    found = matching(table, titles.LABEL)
    if len(found) > 1:
        found = [title for title in found if canonical(title) != "class"]
    found = found or matching(table, titles.ANSWER)
    if not found and len(rest) > 1:
        # Beside other ids and names, the one column of measurements is what is predicted.
        rest = [title for title in rest if profile.is_measurement(table, title)] or rest
    name = choose("true label", "label", table, found or (rest if len(rest) == 1 else []), among=rest)
    diagnostics.infer(f'the true label is the column "{name}"')
    return name


def are_metrics(columns: list[str]) -> bool:
    """Whether these columns are different metrics of one variant, as against one metric of several."""
    metrics = [registry.of_column(title) for title in columns]
    return len({metric.name for metric in metrics if metric}) == len(columns)


def split_titles(columns: list[str]) -> tuple[list[str], str | None]:
    """Each column's variant, and the metric that they share: A_acc and B_acc give A, B and acc."""
    words = [re.split(r"[\s_/]+", title) for title in columns]
    tail = _shared_words([title[:0:-1] for title in words])
    head = 0 if tail else _shared_words([title[:-1] for title in words])
    if head and not registry.of_column("_".join(words[0][:head])):
        head = 0
    if head or tail:
        metric = canonical("_".join(words[0][:head] + words[0][len(words[0]) - tail :]))
        return ["_".join(title[head : len(title) - tail]) for title in words], metric
    found = {metric.name if metric else None for metric in map(registry.of_column, columns)}
    return columns, found.pop() if len(found) == 1 else None


def _shared_words(columns: list[list[str]]) -> int:
    """How many words every title starts with."""
    places = zip(*columns, strict=False)
    return sum(1 for _ in takewhile(lambda words: len(set(map(str.casefold, words))) == 1, places))


def renamed(title: str | None, name: str, given: bool, path: str, diagnostics: Diagnostics) -> str:
    """`name`, if --metric may call this column of scores so. Otherwise it raises UsageError.

    It may say what a column holds, but never turns its mean into another metric. `title` is None where the
    scores have no name, and `given` says that an option chose the column.
    """
    if title and canonical(title) == canonical(name):
        return name
    own, other = registry.of_column(title) if title else None, registry.of_column(name)
    is_same_unit = not (own and own.is_cost) or set(registry.words(name)) <= set(registry.words(title or ""))
    is_same_split = split_in(name) in (None, split_in(title or ""))
    if own and other and own.name == other.name and is_same_unit and is_same_split:
        return name
    is_open = title is None or (own.name == "score" if own else given)
    is_mean = other is None or (other.is_mean and not re.search(r"[@^]|_at_", name))
    if not is_open or not is_mean or (other is None and title is not None and not given):
        column = f'The column "{title}"' if title else "The column of scores"
        raise UsageError(
            f"{column} of {path} does not hold {name}, and {name} cannot be computed from it. "
            "Name another metric, or give --score the column that holds it."
        )
    if title and other:
        diagnostics.relax(f'the column "{title}" is declared to be {name}')
    return name
