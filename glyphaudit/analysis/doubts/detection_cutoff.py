"""A detector whose low scores were cut off, beside one whose low scores were kept.

AP gains from every further detection, so the same detector scores lower when it is exported with a threshold.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.core import Flags, Floats, Task
from glyphaudit.model.words import listing
from glyphaudit.predictions.detections import Detections
from glyphaudit.study.load import Study

if TYPE_CHECKING:
    from glyphaudit.predictions.detections.matching import Overlaps

_FEWEST = 10
_REMEDY = "Export every detector down to the same score, such as 0.001, or waive pairing.cutoff in a review."


def find(study: Study) -> Iterator[Doubt]:
    for task in study.evaluations:
        detectors = task.of_kind(Detections)
        for name, own in detectors.items():
            others = {other: one.main for other, one in detectors.items() if one is not own}
            if not (lower := [other for other, one in others.items() if _stops_short(own.main, one)]):
                continue
            score = float(own.main.detections.scores.min())
            message = (
                f"The detections of {name} stop at a score of {score:g}, and those of {listing(lower)} go "
                "lower. Cutting off low scores lowers AP"
            )
            finding = warning("pairing.cutoff.detections", message, _REMEDY, **about(task, name))
            yield Doubt(finding, (task.name,), f"every detector is cut at {score:g}", partial(_cut, score))


def _cut(score: float, task: Task) -> Task:
    return task.under({name: one.above(score) for name, one in task.of_kind(Detections).items()})


def _stops_short(cut: Overlaps, other: Overlaps) -> bool:
    """Whether `cut` ends at a threshold, below which the other detector still finds objects."""
    scores = np.sort(cut.detections.scores)
    if len(scores) < _FEWEST or not len(other.detections) or scores[0] == scores[-1]:
        return False
    below = other.detections.scores < scores[0]
    # If both detectors' scores ran equally low, this is the chance that none of `cut`'s would be there.
    if (1 - below.mean()) ** len(scores) > 1e-4 or not _finds_objects(other, below):
        return False
    # If its low scores find nothing, lower ones would add nothing.
    low = scores[min(max(len(scores) // 10, 50), len(scores) // 2)]
    return _finds_objects(cut, cut.detections.scores <= low) and _ends_abruptly(scores)


def _finds_objects(overlaps: Overlaps, detections: Flags) -> bool:
    matches = overlaps.matches()
    return bool(detections[matches.near[matches.hits[:, 0]]].any())


def _ends_abruptly(scores: Floats) -> bool:
    """Whether the sorted confidences seem cut at a threshold: they stay dense down to the lowest."""
    far = int(np.clip(len(scores) // 2, _FEWEST - 1, 150))
    near = max(3, far // 8)
    lowest_gaps, next_gaps = (scores[near] - scores[0]) / near, (scores[far] - scores[near]) / (far - near)
    past_round_number = scores[0] - np.floor(scores[0] * 20 + 1e-6) / 20
    is_round = past_round_number <= min(5 * next_gaps, 0.005)
    return bool(lowest_gaps <= (4 if is_round else 2) * next_gaps)
