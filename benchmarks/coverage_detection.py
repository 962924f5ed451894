"""The coverage of the jackknife for COCO's AP, on simulated boxes that go through the real matching."""

import zlib
from dataclasses import dataclass
from functools import cache

import detectors
import numpy as np

from glyphaudit.predictions.detections.curves import InterpolatedAP
from glyphaudit.predictions.detections.matching import Overlaps
from glyphaudit.stats import jackknife

CONTRASTS = np.array([[-1, 1], [0, 1]])
"""The difference of the two detectors, and the second alone."""
POPULATION = 20_000
"""The groups on which the true values are computed."""


@dataclass(frozen=True)
class Scenario:
    name: str
    classes: int
    images: int
    """In a group."""
    spread: float
    """Between the groups, of the logarithm of the number of objects."""


SCENARIOS = [
    Scenario("COCO AP, one class, single images", 1, 1, 0.3),
    Scenario("COCO AP, 3 classes, videos of 8 frames", 3, 8, 0.3),
    Scenario("COCO AP, 3 classes, some videos crowded", 3, 8, 1.0),
    Scenario("COCO AP, 20 classes, many rare, single images", 20, 1, 0.6),
]


def draw(rng, scenario, groups):
    """Two detectors' statistics. A group is easy or hard for both, and suits one of them more."""
    group = np.repeat(np.arange(groups), scenario.images)
    objects = 5 * np.exp(rng.normal(0, scenario.spread, groups))
    truth = detectors.annotations(rng, objects[group], scenario.classes)
    ease = rng.normal(0, 0.5, groups)
    skills = [(skill + ease + rng.normal(0, 0.3, groups))[group] for skill in (0.3, 0.7)]
    found = [detectors.detector(rng, truth, skill, scenario.classes) for skill in skills]
    return group, [InterpolatedAP(Overlaps(truth, one, len(group))) for one in found]


@cache
def true_values(scenario):
    runs = draw(np.random.default_rng(zlib.crc32(scenario.name.encode())), scenario, POPULATION)[1]
    return CONTRASTS @ [run.aggregate(np.ones((1, len(run.present))))[0] for run in runs]


def intervals(rng, scenario, groups):
    """Of one data set, for each of the contrasts."""
    group, runs = draw(rng, scenario, groups)
    # No image is in the last group, so leaving that out gives the value itself.
    each = CONTRASTS @ [run.without_each(group, groups + 1, np.ones(len(group))) for run in runs]
    shares = np.bincount(group, runs[0].sizes)
    options = {"samples": len(group), "discrete": True, "bounds": (0, 1)}
    return [
        jackknife(values[-1], values[:-1], shares, difference=difference, **options)
        for values, difference in zip(each, (True, False), strict=True)
    ]
