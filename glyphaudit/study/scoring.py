"""Score ready numbers, class predictions and regression values, sample by sample."""

from functools import partial

import numpy as np

from glyphaudit.metrics import classification
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.stream import naming
from glyphaudit.study import codings, known
from glyphaudit.study.records import Fault, Index, Labels, Measure, Metric, Notebook, Part, Rows

UNIT_RANGE = (0.0, 1.0)
CLASSIFICATION = ("accuracy", "macro_accuracy", "macro_f1", "auroc")
REGRESSION = ("mae", "rmse")
_IGNORE_INDEX = "-100"
_SMALL_CLASS = 4


def by_sample(rows: Rows, values: Floats, samples: int) -> Floats:
    """The mean of each sample's rows: NaN where it has none, or where one is blank."""
    held = rows.sample >= 0
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(rows.sample[held], values[held], samples) / rows.copies(samples))


def _mean_measure(metric: Metric, rows: Rows, values: Floats, samples: int) -> Measure:
    scores = by_sample(rows, values, samples)
    return Measure(metric, np.isfinite(scores), scores)


def score_numbers(part: Part, rows: Rows, plan: Plan, notebook: Notebook) -> dict[str, Measure]:
    measures = {}
    for name, values in rows.scores.items():
        everyone = [other.scores[name] for other in part.rows.values() if name in other.scores]
        higher = rows.run.higher_is_better.get(name) if rows.run else None
        metric = known.metric(name, everyone, plan, notebook, higher)
        measures[name] = _mean_measure(metric, rows, values, len(part.samples))
    return measures


def score_predictions(
    part: Part, rows: Rows, plan: Plan, wanted: set[str], notebook: Notebook
) -> dict[str, Measure]:
    labels = part.samples.label
    assert labels is not None
    true = Texts.where(rows.sample >= 0, labels[rows.sample.clip(0)], "")
    classes = set(labels.tolist()) - {""}
    if not classes:
        raise ReadError("has no true label for any sample", part.truth.path if part.truth else rows.path)
    if rows.class_scores is not None or rows.prediction is None:
        predicted = rows.prediction
        if plan.masks.threshold is not None and predicted is None and not part.masks:
            predicted = _thresholded(rows, plan, notebook)
        return _classify(part, rows, true, predicted, rows.class_scores, rows.classes, notebook)
    given = set(rows.prediction.tolist()) - {""}
    numeric = sum(map(cells.is_number, given)) * 2 > len(given) and all(map(cells.is_number, classes))
    binary = classes <= {"0", "1"} and not wanted & set(REGRESSION)
    if numeric and binary and (_has_fraction(given - classes) or plan.masks.threshold is not None):
        return _binary(part, rows, true, plan, wanted, notebook)
    # Every variant counts: a tree that predicts only whole numbers is still a regression beside a line.
    everyone = (
        set(other.prediction.tolist()) for other in part.rows.values() if other.prediction is not None
    )
    fractions = numeric and not binary and (_has_fraction(classes) or any(map(_has_fraction, everyone)))
    if wanted & set(REGRESSION) or (fractions and not wanted & set(CLASSIFICATION)):
        if not wanted:
            notebook.infer("the predictions are regression values")
        return _regress(part, rows, true)
    if (
        len(classes) == 2
        and not given & classes
        and _has_fraction(given)
        and all(map(cells.is_number, given))
    ):
        first, second = sorted(classes)
        raise UsageError(
            f"{rows.name} holds one score a row, and nothing says whether it is for {first} or {second}. "
            f"Write the labels as 0 and 1, or add columns p_{first} and p_{second} "
            "and give --prediction 'p_*'."
        )
    if given and not given & classes and len(given | classes) > 2:
        raise ReadError(
            f"predicts {listing(sorted(given), 4)}, "
            f"and none of these is a true label ({listing(sorted(classes), 4)})",
            rows.path,
            "Name the classes in the same way in the predictions and the truth.",
        )
    codings.refuse_near_twins(rows, classes, given)
    codings.compare_codings(part, rows, true, classes, notebook)
    if numeric and not wanted and _looks_ordinal(rows, true, classes):
        raise UsageError(
            f"The predictions of {rows.name} are whole numbers near the truth. "
            "Give --metric mae if they are values, or --metric accuracy if they are classes."
        )
    return _classify(part, rows, true, rows.prediction, None, None, notebook)


def _has_fraction(values: set[str]) -> bool:
    """One answer of 3.5 among whole ones does not make a regression."""
    return sum("." in value or "," in value for value in values) > len(values) / 4


def _thresholded(rows: Rows, plan: Plan, notebook: Notebook) -> Texts:
    scores = rows.class_scores
    assert scores is not None
    if scores.shape[1] != 2 or set(rows.classes or "01") != {"0", "1"}:
        raise UsageError(
            f"--threshold is for the probability of class 1 against 0, and {rows.name} has other classes. "
            "Leave it out, and the largest score is the prediction."
        )
    return _above(scores[:, ::-1] if rows.classes == ("1", "0") else scores, plan, notebook)


def _looks_ordinal(rows: Rows, true: Texts, classes: set[str]) -> bool:
    """Ages or counts: many values, seldom hit exactly, and missed by little."""
    if len(classes) < 15 or rows.prediction is None or np.mean(rows.prediction == true) > 0.5:
        return False
    both = np.flatnonzero(
        [bool(a and b) and cells.is_number(a) for a, b in zip(rows.prediction[:5000], true, strict=False)]
    )
    predicted, values = (
        _values(rows, rows.prediction[both], "prediction"),
        _values(rows, true[both], "true value"),
    )
    return bool(np.nanmean(np.abs(predicted - values)) < 0.5 * np.nanstd(values))


def _values(rows: Rows, column: Texts, what: str) -> Floats:
    table = rows.table
    with naming(rows.path):
        return cells.numbers(
            column,
            lambda row: f"as the {what} at {table.place(row) if table is not None else f'row {row}'}",
            table is not None and table.comma_is_decimal,
        )


def _regress(part: Part, rows: Rows, true: Texts) -> dict[str, Measure]:
    assert rows.prediction is not None
    errors = _values(rows, rows.prediction, "prediction") - _values(rows, true, "true value")
    mae = _mean_measure(Metric("mae", False), rows, np.abs(errors), len(part.samples))
    squares = np.nan_to_num(by_sample(rows, errors**2, len(part.samples)))
    rmse = Measure(Metric("rmse", False), mae.present, figure=lambda w: np.sqrt(w @ squares / w.sum(1)))
    return {"mae": mae, "rmse": rmse}


def _binary(
    part: Part, rows: Rows, true: Texts, plan: Plan, wanted: set[str], notebook: Notebook
) -> dict[str, Measure]:
    """One score a row, for class 1."""
    assert rows.prediction is not None
    values = _values(rows, rows.prediction, "prediction")
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 0 and (high <= 1 or 50 < high <= 100):
        scores = np.column_stack([(1 if high <= 1 else 100) - values, values])
        if high > 1:
            notebook.infer(f"the predictions of {rows.name} are percentages")
    elif low < 0:
        scores = np.column_stack([-values, values]) / 2
        notebook.infer(f"the predictions of {rows.name} are logits of class 1")
    elif wanted == {"auroc"}:
        scores = np.column_stack([-values, values])
        measures = _classify(part, rows, true, None, scores, ("0", "1"), notebook)
        part.labels.pop(rows.name, None)
        return {name: measure for name, measure in measures.items() if name in wanted}
    else:
        raise UsageError(
            f"{rows.name} scores class 1 from {low:g} to {high:g}, and nothing says where that class begins. "
            "Save probabilities or logits, or give --metric auroc, which needs only their order."
        )
    return _classify(part, rows, true, _above(scores, plan, notebook), scores, ("0", "1"), notebook)


def _above(scores: Floats, plan: Plan, notebook: Notebook) -> Texts:
    threshold = 0.5 if plan.masks.threshold is None else plan.masks.threshold
    notebook.cut(f"class 1 is predicted where its probability is above {threshold:g}", threshold)
    chances = classification.second_probability(scores)
    return Texts.where(np.isnan(chances), "", Texts.where(chances > threshold, "1", "0"))


def _class_columns(part: Part, rows: Rows, width: int, named: tuple[str, ...] | None) -> tuple[str, ...]:
    assert part.samples.label is not None
    columns = named or tuple(map(str, range(width)))
    if unknown := sorted(set(part.samples.label.tolist()) - {"", *columns}):
        raise UsageError(
            f"{rows.path} has class scores for {listing(columns)}, "
            f"but the truth also holds {listing(unknown)}. "
            "Number the labels from 0, or name a column after each class and give --prediction 'p_*'."
        )
    return columns


def _classify(
    part: Part,
    rows: Rows,
    true: Texts,
    predicted: Texts | None,
    scores: Floats | None,
    named: tuple[str, ...] | None,
    notebook: Notebook,
) -> dict[str, Measure]:
    samples, labels = len(part.samples), part.samples.label
    assert labels is not None
    if (labels == _IGNORE_INDEX).any():
        raise UsageError(
            f"The truth holds {_IGNORE_INDEX}, which PyTorch takes for no label. "
            f"Give --ignore-label {_IGNORE_INDEX} to leave those samples out, or else rename the class."
        )
    columns: tuple[str, ...] = ()
    if scores is not None:
        columns = _class_columns(part, rows, scores.shape[1], named)
        known_rows = ~np.isnan(scores).any(1) & np.isfinite(scores.max(1))
        best = Texts.where(known_rows, Texts(columns)[scores.argmax(1)], "")
        if predicted is not None and rows.spec.logits:
            _agree(part, rows, predicted, best, notebook)
        predicted = best if predicted is None else predicted
    assert predicted is not None
    right = np.where((predicted == "") | (true == ""), np.nan, predicted == true)
    accuracy = _mean_measure(Metric("accuracy", bounds=UNIT_RANGE), rows, right, samples)
    measures = {"accuracy": accuracy}
    if rows.copies(samples).max() > 1 or not accuracy.present.any():
        return measures
    first, present = rows.first_rows(samples), accuracy.present
    others = {*labels.tolist(), *predicted[first[present]].tolist()} - {"", *columns}
    classes = (
        *columns,
        *sorted(others, key=lambda name: (not name.isdigit(), len(name) * name.isdigit(), name)),
    )
    numbers = {name: number for number, name in enumerate(classes)}

    def coded(names: Texts) -> Index:
        return np.where(present, np.fromiter((numbers.get(name, 0) for name in names.tolist()), np.intp), 0)

    y, guess = coded(labels), coded(predicted[first])
    part.labels[rows.name] = Labels(classes, np.where(present, y, -1), np.where(present, guess, -1))
    figures = {
        "macro_accuracy": (partial(classification.macro_accuracy, y, guess), 1),
        "macro_f1": (partial(classification.macro_f1, y, guess), 1),
    }
    if scores is not None:
        chances = np.nan_to_num(classification.ranking(scores[first]))
        figures["auroc"] = (partial(classification.auroc, y, chances), len(columns))
    # A resample drops a small class or keeps it whole, so its spread hardly shows in the bootstrap.
    sizes = np.bincount(y[present])
    unfit = np.median(sizes[sizes > 0]) < _SMALL_CLASS
    reason = f"Most classes have fewer than {_SMALL_CLASS} samples, too few to resample." if unfit else None
    for name, (figure, cost) in figures.items():
        measures[name] = Measure(
            Metric(name, bounds=UNIT_RANGE, primary=False),
            present,
            figure=figure,
            cost=cost,
            no_interval=reason,
        )
    return measures


def _agree(part: Part, rows: Rows, predicted: Texts, best: Texts, notebook: Notebook) -> None:
    if (wrong := np.flatnonzero((predicted != best) & (rows.sample >= 0))).size:
        notebook.faults.append(
            Fault(
                "schema.derived.logits",
                f"{len(wrong)} of {rows.name}'s labels are not the largest of their logits",
                rows.path,
                (rows.name,),
                part.samples.names(rows.sample[wrong]),
                best[wrong[0]] or "finite logits",
                predicted[wrong[0]],
                "Export the labels and the logits from the same run.",
            )
        )
