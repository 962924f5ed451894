"""Tables that look like a score for each test sample, and are something else."""

import re
from collections.abc import Collection
from os.path import commonprefix

import numpy as np

from glyphaudit.core import Floats, Index, Metric
from glyphaudit.meaning import profile, prose, titles
from glyphaudit.meaning.titles import matching
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table
from glyphaudit.storage.files import attempt

_BOXES = (
    *({"bbox"}, {"box"}, {"segmentation"}, {"xmin", "ymax"}, {"x_min", "y_max"}, {"x1", "y2"}),
    *({"left", "top"}, {"x", "y", "w", "h"}, {"x", "y", "width"}, {"x_center"}, {"cx", "cy"}),
)
_RETRIEVED = re.compile(r"(doc|document|passage|p)_?(id|no)")
_TRAINING = frozenset({"train", "training"})
_SWEPT = re.compile(
    r"train(ing)?_(set_)?(sizes?|fraction)|n_train|param_.+|threshold|cut_?off"
    r"|lr|learning_rate|alpha|lambda|c|gamma|k|max_depth|n_estimators|n_neighbors"
)
_STEP_NAME = re.compile(rf"(({titles.STEP.pattern})[ _-]?)?(?P<number>\d{{1,18}})", re.IGNORECASE)
_FEWEST_STEPS = 10
_TREND = 0.7
"""The correlation of the scores' ranks with the order of the rows. Independent rows hardly ever reach it."""
_LOOKED_AT, _MOST_COLUMNS = 5000, 100
_FOLLOWS = 0.4
"""The correlation above which a score may be a prediction of another column."""


def refuse_model_outputs(table: Table) -> None:
    """A model's own score for each box or document is its confidence, which says nothing of its quality."""
    held = set(map(canonical, table.header))
    if not matching(table, titles.CONFIDENCE):
        return
    if any(columns <= held for columns in _BOXES):
        raise UsageError(
            f"{table.path} holds detections, one box a row. Their score is the detector's confidence, which "
            "says nothing of its quality: that takes the annotations (--truth) and average precision. "
            "Export them as COCO results or YOLO folders, or give a table of each image's score."
        )
    if "rank" in held and matching(table, _RETRIEVED):
        raise UsageError(
            f"{table.path} holds a ranking, one retrieved document a row. Its score is the system's own, "
            "which says nothing of its quality. Give a table of each query's score, "
            "as trec_eval -q prints it."
        )


def refuse_resamples(table: Table, id_name: str | None) -> None:
    """`id_name` is the sample id. Without one, or as a part of it, a column of resamples counts the rows."""
    for title in matching(table, titles.RESAMPLE):
        is_key = (
            id_name is None or title in id_name.split("+") or titles.ROW_NUMBER.fullmatch(canonical(id_name))
        )
        if is_key and profile.is_counter(table, title):
            raise UsageError(
                f'By the column "{title}", the rows of {table.path} come from resamples of one data set. '
                "They are not independent, and any difference looks certain once there are enough of them. "
                "Give each sample's result, or the results of K-fold cross-validation with --folds."
            )


def ask_if_curve(table: Table, id_name: str | None, given: Collection[str], of_runs: bool = False) -> None:
    """For one run's rows that have no id of their own. `given` are the columns that were named as scores."""
    if sign := _sign_of_curve(table, id_name, given, of_runs):
        rising = [
            title
            for title in table.header
            if profile.is_counter(table, title) and not titles.ROW_NUMBER.fullmatch(canonical(title))
        ]
        how = "--step with the column that counts the steps" if rising else "--pick last or --pick mean"
        raise Question(
            f"The rows of {table.path} seem to be steps of one training run or points of a curve, not "
            f"independent results: {sign}. Give {how}. If each row is "
            f"a {'run' if of_runs else 'test sample'} after all, "
            f"give it a column named {'seed' if of_runs else 'id'}.",
            [{key: title} for title in rising[:1] for key in (["step"] if of_runs else ["step", "id"])]
            or [{"pick": "last"}, {"pick": "mean"}],
        )


def _sign_of_curve(table: Table, id_name: str | None, given: Collection[str], of_runs: bool) -> str | None:
    is_time = {"time", "timestamp"} & set(registry.words(id_name or ""))
    is_counted = (
        id_name is None
        or titles.ROW_NUMBER.fullmatch(canonical(id_name))
        or titles.COUNTER.fullmatch(canonical(id_name))
    )
    if len(table) < 3 or not (is_counted or is_time):
        return None
    for title in matching(table, _SWEPT) if len(table) > 4 else ():
        values = profile.numbers(table, title)
        if values is not None and abs(np.sign(np.diff(values)).sum()) == len(table) - 1:
            return f'"{title}" rises or falls throughout'
    is_bare = len(set(table.header) - set(table.path_parts)) == 1
    scores = [
        t
        for t in table.header
        if (of_runs or is_bare or t in given or registry.of_column(t)) and t != id_name
    ]
    scores = [
        title
        for title in scores
        if table.is_numeric(title) and not (of_runs and profile.is_whole(table, title))
    ]
    splits = {title: set(registry.words(title)) & registry.SPLITS for title in scores}
    held_out = [title for title, own in splits.items() if own - _TRAINING]
    trained = [title for title, own in splits.items() if own & _TRAINING or canonical(title) == "loss"]
    if held_out and trained and not of_runs:
        return f'each row has both "{trained[0]}" and "{held_out[0]}"'
    if id_name and not is_time and scores:
        table = _in_step_order(table, id_name)  # it may since have been sorted by its score
    # A time or a cost drifts in any run, and says nothing of the rows.
    scores = [title for title in scores if title in given] or [t for t in scores if not _is_cost(t)]
    trending = next((title for title in scores if _trends(table, title) or _is_smooth(table, title)), None)
    return trending and f'"{trending}" moves steadily from row to row'


def _is_cost(title: str) -> bool:
    return (metric := registry.of_column(title)) is not None and metric.is_cost


def _in_step_order(table: Table, id_name: str) -> Table:
    """A spread of the rows whose ids could be steps, such as 12 and "epoch 12"."""
    table = table.take(np.arange(0, len(table), len(table) // 2000 + 1))
    found = enumerate(map(_STEP_NAME.fullmatch, table.names(id_name)))
    steps = {row: int(match["number"]) for row, match in found if match}
    return table.take(np.array(sorted(steps, key=steps.__getitem__), np.intp))


def _is_smooth(table: Table, title: str) -> bool:
    """Whether each score lies by the one before it, as on a curve. Independent results hardly ever do."""
    values = table.head(_LOOKED_AT).numbers(title)
    ranks = _ranks(values[~np.isnan(values)])
    return ranks is not None and _beyond_chance(np.corrcoef(ranks[1:], ranks[:-1])[0, 1], len(ranks))


def _trends(table: Table, title: str) -> bool:
    values = table.numbers(title)
    ranks = _ranks(values[~np.isnan(values)][:: len(values) // 2000 + 1])
    return ranks is not None and _beyond_chance(
        abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]), len(ranks)
    )


def _ranks(values: Floats) -> Index | None:
    """None where the values are too few to show a curve."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks if len(distinct) >= _FEWEST_STEPS else None


def _beyond_chance(correlation: float, rows: int) -> bool:
    by_chance = 4 / np.sqrt(rows)
    return bool(correlation > min(0.95, max(_TREND, by_chance)))


def ask_if_confidence(table: Table, numeric: list[str], known: dict[str, Metric]) -> None:
    """Numbers that a model gives beside a class are its confidence, which is no measure of quality."""
    classes = [*matching(table, titles.LABEL), *matching(table, titles.PREDICTED)]
    followed: list[str] = []
    if any(metric.name == "score" and is_soft(table, title) for title, metric in known.items()):
        classes += matching(table, titles.CHOSEN_CLASS)
        followed = [] if classes else _predicted_by_score(table, known)
        classes += followed
    classes = [title for title in classes if not prose.is_free_text(table, title)]
    results = [title for title in titles.of_quality(known) if title not in classes]
    if classes and [known[title].name for title in results] == ["score"]:
        truth = {"label": followed[0]} if followed else {}
        raise Question(
            f'{table.path} has a "{classes[0]}" and a "{results[0]}". Give --score {results[0]} if that '
            f"is each sample's result, or --prediction {results[0]} if it is the model's output.",
            [{"score": results[0]}, {"prediction": results[0]} | truth],
        )
    outputs = [title for title in numeric if title not in classes]
    shared = re.match(r".*[_ .]", commonprefix(outputs))  # noqa: RUF071 - by character, as is meant
    if matching(table, titles.LABEL) and len(outputs) > 1 and shared:
        raise Question(
            f"{table.path} has a label and the columns {listing(outputs)}. If they are class scores, "
            f"give --prediction '{shared[0]}*'; otherwise give --score or --prediction with one of them.",
            [{"prediction": f"{shared[0]}*"}],
        )


def is_soft(table: Table, title: str) -> bool:
    return profile.n_values(table.head(_LOOKED_AT), title) > 11


def _predicted_by_score(table: Table, known: dict[str, Metric]) -> list[str]:
    """The columns, such as is_fraud, that the "score" follows as a model's output follows its truth."""
    table = table.take(np.arange(0, len(table), len(table) // _LOOKED_AT + 1))
    score = attempt(table.numbers, next(title for title, metric in known.items() if metric.name == "score"))
    found = []
    for title in table.header[:_MOST_COLUMNS]:
        truth = _as_truth(table, title, title in known)
        if truth is None or not isinstance(score, np.ndarray):
            continue
        follows = profile.correlation(score, truth)
        if (follows if table.is_numeric(title) else abs(follows)) > _FOLLOWS:
            found.append(title)
    return found


def _as_truth(table: Table, title: str, is_metric: bool) -> Floats | None:
    """A column that could be a truth, as numbers."""
    name, values = canonical(title), attempt(table.numbers, title) if table.is_numeric(title) else None
    if isinstance(values, np.ndarray):
        is_flag = set(np.unique(values[np.isfinite(values)])) in ({0, 1}, {-1, 1})
        is_class = is_flag and not is_metric and not titles.SAMPLE_PROPERTY.fullmatch(name)
        return values if is_class or titles.GRADED_TRUTH.fullmatch(name) else None
    if not titles.TWO_CLASSES.fullmatch(name):
        return None
    codes, classes = table.labels(title).factorize()
    return codes.astype(np.float64) if len(classes) == 2 else None
