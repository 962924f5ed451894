"""Simulated annotations and detectors, for the coverage study and the detection benchmark."""

import numpy as np

from glyphaudit.predictions.detections.objects import Objects

WIDTH, HEIGHT = 640, 480


def _objects(image, category, boxes, scores, crowd=None):
    crowd = np.zeros(len(image), bool) if crowd is None else crowd
    return Objects(image, category, boxes, boxes[:, 2] * boxes[:, 3], crowd, scores)


def _boxes(rng, n):
    sides = np.exp(rng.normal(4.1, 0.8, (n, 1)) + rng.normal(0, 0.25, (n, 2))).clip(4, [WIDTH, HEIGHT])
    return np.hstack([rng.random((n, 2)) * ([WIDTH, HEIGHT] - sides), sides])


def _classes(rng, n, classes):
    """Class k is k times as rare as the first."""
    shares = 1 / np.arange(1, classes + 1)
    return rng.choice(classes, n, p=shares / shares.sum()) + 1


def annotations(rng, objects, classes):
    """`objects` is each image's expected number. One in a hundred is a crowd."""
    image = np.repeat(np.arange(len(objects)), rng.poisson(objects))
    n = len(image)
    return _objects(image, _classes(rng, n, classes), _boxes(rng, n), np.ones(n), rng.random(n) < 0.01)


def detector(rng, truth, skill, classes, attempts=1, strays=3):
    """`skill` is a logit for each image. A better box gets a higher score, and strays get low ones."""
    aimed = truth.select(np.repeat(np.arange(len(truth)), attempts))
    quality = 1 / (1 + np.exp(-skill[aimed.image] - rng.normal(size=len(aimed))))
    boxes = aimed.boxes + 0.2 * (1 - quality[:, None]) * rng.normal(size=(len(aimed), 4)) * np.tile(
        aimed.boxes[:, 2:], 2
    )
    boxes[:, 2:] = boxes[:, 2:].clip(1)
    scores = quality * rng.uniform(0.6, 1, len(aimed)) / (1 + np.arange(len(aimed)) % attempts) ** 2
    seen = rng.random(len(aimed)) < 0.5 + quality / 2
    image = np.repeat(np.arange(len(skill)), strays)
    return _objects(
        np.r_[aimed.image[seen], image],
        np.r_[aimed.category[seen], _classes(rng, len(image), classes)],
        np.vstack([boxes[seen], _boxes(rng, len(image))]),
        np.r_[scores[seen], rng.beta(1, 8, len(image))],
    )
