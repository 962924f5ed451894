"""Whether one detector's low scores were cut off while another's were kept.

AP gains from every further detection, so the same detector scores lower when it is exported with a threshold.
"""

import numpy as np

from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.stats.units import Codes, Floats

_FEWEST = 10


def unequal_cutoff(cut: Overlaps, other: Overlaps) -> float | None:
    """The score at which `cut` stops short, if the other detector finds objects below it."""
    scores = np.sort(cut.detections.scores)
    if len(scores) < _FEWEST or not len(other.detections) or scores[0] == scores[-1]:
        return None
    lowest = float(scores[0])
    below = other.detections.scores < lowest
    # If both detectors' scores ran equally low, this is the chance that none of `cut`'s would be there.
    if (1 - below.mean()) ** len(scores) > 1e-4 or not below[_hits(other)].any():
        return None
    if not (cut.detections.scores[_hits(cut)] <= np.median(scores)).any():
        return None  # Its low scores find nothing, so lower ones would add nothing.
    return lowest if _ends_abruptly(scores) else None


def _hits(overlaps: Overlaps) -> Codes:
    matches = overlaps.matches()
    return matches.near[matches.hits[:, 0]]


def _ends_abruptly(scores: Floats) -> bool:
    """Left alone, sorted scores thin out towards their lowest. A threshold leaves them dense to the end."""
    far = int(np.clip(len(scores) // 8, _FEWEST - 1, 100))
    near = min(6, far // 2)
    lowest_gaps, next_gaps = (scores[near] - scores[0]) / near, (scores[far] - scores[near]) / (far - near)
    past_round_number = scores[0] - np.floor(scores[0] * 20 + 1e-6) / 20
    is_round = past_round_number <= min(3 * lowest_gaps, 0.005)
    return bool(lowest_gaps <= (5 if is_round else 2.6) * next_gaps)
