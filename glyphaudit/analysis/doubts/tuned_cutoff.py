"""Labels that were cut from their scores at the very cut-off that is best on the test rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.analysis.doubts.rule import doubt_rule
from glyphaudit.core import Flags, Floats, Task
from glyphaudit.core.diagnostics import USUAL_THRESHOLD
from glyphaudit.meaning import side_columns
from glyphaudit.model import ReadError
from glyphaudit.model.words import listing
from glyphaudit.predictions import class_scores
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.labels import Classifications
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study

_GRID = np.arange(1, 100) / 100
"""The cut-offs that anyone's search for the best one would have tried."""


class _Cut(Struct, frozen=True):
    """How a run's labels follow from its probabilities: `above` past any cut-off between `low` and `high`."""

    labels: Classifications
    probabilities: Floats
    known: Flags
    """The rows that have a label and a probability."""
    above: int
    low: float
    high: float

    def allows(self, cutoff: float) -> bool:
        return self.low <= cutoff <= self.high

    def __str__(self) -> str:
        return f"{USUAL_THRESHOLD if self.allows(USUAL_THRESHOLD) else self.high:.4g}"

    def moved_to(self, cutoff: float) -> Classifications:
        if self.allows(cutoff):
            return self.labels
        predicted = np.where(self.probabilities > cutoff, self.above, 1 - self.above)
        return replace(self.labels, predicted=np.where(self.known, predicted, self.labels.predicted))


@doubt_rule(
    "pairing.cutoff",
    "The variants' outputs were cut off at the same score",
    remedy="Export every variant with the same cut-off.",
    idle="no scores could have been cut off",
)
def examined(study: Study) -> int:
    """A variant loses to itself under a worse cut-off: a detector whose low scores were cut, labels cut at
    0.5 beside labels cut where the test rows score best, or hard labels beside probabilities under AUROC. A
    claim is tested again with every variant cut alike, and is inconclusive if the verdict differs.
    """
    variants = [
        len(task.of_kind(kind)) for task in study.evaluations for kind in (Detections, Classifications)
    ]
    return sum(n for n in variants if n > 1)


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        if len(task.scores) < 2:
            continue
        cuts = {n: cut for n in task.scores if n not in task.repairs and (cut := cut_of(task, n))}
        highest = max((cut.low for cut in cuts.values()), default=0)
        if len(cuts) == len(task.scores) and all(cut.allows(highest) for cut in cuts.values()):
            continue
        unusual = {name: cut for name, cut in cuts.items() if not cut.allows(USUAL_THRESHOLD)}
        tuned = {name: best for name, cut in unusual.items() if (best := _best_for(cut))}
        if not tuned:
            continue
        others = [cut for name, cut in cuts.items() if name not in tuned]
        common = others[0].high if others and not others[0].allows(USUAL_THRESHOLD) else USUAL_THRESHOLD
        told = listing(f"{name} at {cut}" for name, cut in cuts.items())
        bests = ". ".join(
            f"The cut-off of {n} gives the best {best} on these test rows" for n, best in tuned.items()
        )
        message = f"The labels are cut from the scores at different cut-offs: {told}. {bests}"
        remedy = "Choose each cut-off on validation data. If it was, waive pairing.cutoff in a review."
        finding = warning("pairing.cutoff.tuned", message, remedy, **about(task, *tuned))
        reread = partial(Task.under, changed={name: cut.moved_to(common) for name, cut in cuts.items()})
        yield Doubt(finding, (task.name,), f"every variant is cut at {common:.4g}", reread)


def cut_of(task: Task, variant: str) -> _Cut | None:
    labels = task.predictions[variant]
    if not isinstance(labels, Classifications) or len(labels.classes) != 2 or not labels.decided:
        return None
    if (probabilities := _probabilities(task, variant, labels)) is None:
        return None
    known = labels.present & np.isfinite(probabilities) & (task.runs[variant].sample >= 0)
    for above in (1, 0):
        over, under = (probabilities[known & (labels.predicted == one)] for one in (above, 1 - above))
        low, high = under.max(initial=0.0), over.min(initial=1.0)
        if low <= high and (over.size or low < 1) and (under.size or high > 0):
            return _Cut(labels, probabilities, known, above, float(low), float(high))
    return None


def _probabilities(task: Task, variant: str, labels: Classifications) -> Floats | None:
    """One class's probability in each row, from the class scores or a column beside the labels; or None."""
    if labels.scores is not None:
        return class_scores.second_probability(labels.scores)
    run = task.runs[variant]
    if run.table is None or not (title := side_columns.probability_beside(run)):
        return None
    scores = attempt(run.table.numbers, title)
    if isinstance(scores, ReadError) or len(np.unique(scores[:5000])) < 3:
        return None
    if (scores < 0).any():
        return class_scores.second_probability(np.column_stack([-scores, scores]) / 2)
    return None if (scores > 1).any() else scores


def _best_for(cut: _Cut) -> str | None:
    """The name of a usual criterion, such as F1, for which this cut-off is best and 0.5 is not."""
    positive, scores = cut.labels.true[cut.known] == cut.above, cut.probabilities[cut.known]
    for name, values in _criteria(positive, scores, np.r_[cut.high, USUAL_THRESHOLD, _GRID]).items():
        if values[0] >= values.max() - 1e-12 and values[0] > values[1]:
            return name
    return None


def _criteria(positive: Flags, scores: Floats, cutoffs: Floats) -> dict[str, Floats]:
    """Each criterion at each cut-off."""
    fn, tn = (np.searchsorted(np.sort(scores[side]), cutoffs).astype(float) for side in (positive, ~positive))
    tp, fp = positive.sum() - fn, (~positive).sum() - tn
    with np.errstate(invalid="ignore", divide="ignore"):
        f1, recall, specificity = 2 * tp / (2 * tp + fp + fn), tp / (tp + fn), tn / (tn + fp)
        found = {
            "F1": f1,
            "macro F1": f1 + 2 * tn / (2 * tn + fp + fn),
            "accuracy": tp + tn,
            "balanced accuracy (Youden's J)": recall + specificity,
            "geometric mean of recall and specificity": recall * specificity,
            "MCC": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        }
    return {name: np.nan_to_num(values) for name, values in found.items()}
