"""nnU-Net v2's summary.json: each case's voxel counts and scores by label or region, and their means."""

import re

import numpy as np
from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.words import count, listing, number
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.logs import BY_LABEL, Corpus, Headline, Log, Problem
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import from_records
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.inputs import Floats
from glyphaudit.storage import limits, parsing

_BACKGROUND = "0"
_METRICS = {"Dice": "dice", "IoU": "iou"}


class _Scores(Struct):
    TP: float
    FP: float
    FN: float
    TN: float
    Dice: float | None
    IoU: float | None = None
    n_pred: float | None = None
    n_ref: float | None = None


class _Case(Struct):
    metrics: dict[str, _Scores]
    reference_file: str
    prediction_file: str = ""


class _SummaryFile(Struct):
    metric_per_case: list[_Case]
    mean: dict[str, dict[str, float | None]] = {}
    foreground_mean: dict[str, float | None] = {}


def _is_summary(file: InputFile) -> bool:
    """Whether a file is an nnU-Net summary with voxel counts.

    Forks keep the layout with other metrics, and those files are read as plain nested records.
    """
    cases = file.json.get("metric_per_case") if isinstance(file.json, dict) and not file.records else None
    first = cases[0] if isinstance(cases, list) and cases else None
    labels = first.get("metrics") if isinstance(first, dict) else None
    return isinstance(labels, dict) and any(isinstance(one, dict) and "TP" in one for one in labels.values())


def _read(file: InputFile) -> list[Log]:
    summary = parsing.typed(file.json, _SummaryFile, "nnU-Net summary")
    cases = summary.metric_per_case
    labels = sorted(cases[0].metrics, key=lambda label: (len(label), label))
    limits.within(len(labels), limits.MASK_CLASSES, "labels")
    ids = [_case_id(case.reference_file) for case in cases]
    if odd := [name for name, case in zip(ids, cases, strict=True) if set(case.metrics) != set(labels)]:
        raise ReadError(f"gives {listing(odd)} other labels than {ids[0]}")
    stated = {
        key: np.array([[getattr(case.metrics[label], key) for label in labels] for case in cases], float)
        for key in _Scores.__struct_fields__
    }
    derived = _from_counts(stated, ids)
    shown = [{"reference": case.reference_file, "prediction": case.prediction_file} for case in cases]
    log = Log(
        model="",
        task=None,
        filter=None,
        main_metric="dice",
        ids=Texts(ids),
        fields=from_records(shown, range(1, len(cases) + 1), "case"),
        questions=Texts("" for _ in ids),
        true_sizes=Texts(_true_sizes(labels, row) for row in derived["n_ref"]),
    )
    _add_metrics(log, labels, derived)
    _check_cases(log, file.ref, labels, stated, derived)
    _check_means(log, file.ref, labels, derived, summary)
    return [log]


def _case_id(path: str) -> str:
    return pictures.stem(re.split(r"[\\/]", path)[-1])


def _suffix(label: str) -> str:
    """A label as the end of a metric's name: the region "(1, 2)" gives 1+2."""
    return "+".join(re.findall(r"\d+", label)) or label


def _true_sizes(labels: list[str], voxels: Floats) -> str:
    sizes = sorted(zip(map(_suffix, labels), voxels, strict=True))
    return ", ".join(f"{size:.0f} voxels of label {label}" for label, size in sizes)


def _from_counts(stated: dict[str, Floats], ids: list[str]) -> dict[str, Floats]:
    """Dice, IoU and both sizes, from the voxel counts.

    As in nnU-Net, a label that is neither true nor predicted in a case has no score there.
    """
    counts = np.hstack([stated[key] for key in ("TP", "FP", "FN", "TN")])
    if (wrong := ~(np.isfinite(counts) & (counts >= 0) & (counts == counts.round())).all(axis=1)).any():
        raise ReadError(f"gives {ids[wrong.argmax()]} a TP, FP, FN or TN that is not a count")
    tp, fp, fn = stated["TP"], stated["FP"], stated["FN"]
    with np.errstate(invalid="ignore"):
        dice, iou = 2 * tp / (2 * tp + fp + fn), tp / (tp + fp + fn)
    return {"Dice": dice, "IoU": iou, "n_pred": tp + fp, "n_ref": tp + fn}


def _foreground(labels: list[str]) -> list[int]:
    return [place for place, label in enumerate(labels) if label != _BACKGROUND] or [0]


def _add_metrics(log: Log, labels: list[str], derived: dict[str, Floats]) -> None:
    suffixes = [_suffix(label) for label in labels]
    for key, metric in _METRICS.items():
        columns = {metric: _foreground(labels)}
        if len(labels) > 1:
            columns |= {f"{metric}_{suffix}": [place] for place, suffix in enumerate(suffixes)}
        for name, places in columns.items():
            items = [{suffixes[place]: row[place] for place in places} for row in derived[key].tolist()]
            log.corpus[name] = Corpus(BY_LABEL, items)


def _check_cases(
    log: Log, path: str, labels: list[str], stated: dict[str, Floats], derived: dict[str, Floats]
) -> None:
    given = [key for key in derived if key == "Dice" or not np.isnan(stated[key]).all()]
    wrong = {key: ~np.isclose(stated[key], derived[key], rtol=0, atol=1e-6, equal_nan=True) for key in given}
    if not (keys := [key for key in given if wrong[key].any()]):
        return
    row, place = np.argwhere(wrong[keys[0]])[0]
    cases = log.ids[np.logical_or.reduce([wrong[key].any(axis=1) for key in keys])]
    cause = (
        f"gives {count(len(cases), 'case')} a value of {listing(keys, word='or')} "
        "that contradicts the TP, FP and FN "
        f"beside it: {log.ids[row]} has {keys[0]} "
        f"{number(stated[keys[0]][row, place])} for label {labels[place]}, "
        f"and its counts give {number(derived[keys[0]][row, place])}"
    )
    remedy = "Run nnU-Net's evaluation again."
    log.problems.append(Problem("counts", path, cause, remedy=remedy, samples=tuple(cases)))


def _label_means(scores: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(scores, axis=0) / (~np.isnan(scores)).sum(axis=0))


def _check_means(
    log: Log, path: str, labels: list[str], derived: dict[str, Floats], summary: _SummaryFile
) -> None:
    """Add the stated means to the log's headlines to be checked, unless its cases are already wrong."""
    for key, metric in () if log.problems else _METRICS.items():
        means = _label_means(derived[key])
        lines = [(metric, summary.foreground_mean.get(key), means[_foreground(labels)].mean())]
        for label, mean in zip(labels, means, strict=True):
            lines.append((f"{metric}_{_suffix(label)}", summary.mean.get(label, {}).get(key), mean))
        log.headlines += [
            Headline(path, name, said, float(own)) for name, said, own in lines if said is not None
        ]


READER = Reader("nnU-Net", (".json",), _read, _is_summary, gives_tables=False)
