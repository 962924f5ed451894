"""Generate the GlyphLab data from a seed. A scene is one bar, seen in several noisy views."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NAME = "GlyphLab"
VERSION = "1.0"
"""Raise this whenever a seed would give other data."""

CLASSES = ("vertical", "horizontal", "diagonal")
SPLITS = ("train", "val", "test")
MIN_SIZE = 12
EMPTY_BOX = (-1, -1, -1, -1)

ANGLES = (90.0, 0.0, 45.0)
TILT = 5.0
"""A bar leans up to this many degrees from its class's angle."""
LENGTH = (0.4, 0.7)
"""The shortest and the longest bar, as a share of the image's width."""
THICKNESS = (2.0, 3.2)
BACKGROUND = (0.08, 0.2)
CONTRAST = (0.45, 0.75)
VIEW_NOISE = 0.08
CORRUPTION_NOISE = 0.15
CORRUPTION_GRADIENT = 0.3
"""The brightness added at the bright side of a corrupted image. The other side gets none."""


class Row(NamedTuple):
    """A row of metadata.csv, without its first column, which is the row's number."""

    scene_id: str
    view_id: int
    label: int
    split: str
    xmin: int
    ymin: int
    xmax: int
    ymax: int


@dataclass(frozen=True)
class Dataset:
    images: NDArray[np.float32]
    masks: NDArray[np.uint8]
    labels: NDArray[np.int64]
    rows: tuple[Row, ...]
    corrupted_test: NDArray[np.float32]

    def index(self, split: str) -> NDArray[np.int64]:
        """The split's rows in the arrays, in order."""
        return np.array([i for i, row in enumerate(self.rows) if row.split == split], dtype=np.int64)


def generate(
    seed: int, *, size: int = 24, scenes: tuple[int, int, int] = (120, 30, 30), views: int = 2
) -> Dataset:
    """Make the data set. `scenes` counts the train, val and test scenes over all classes."""
    if size < MIN_SIZE:
        raise ValueError(f"size must be at least {MIN_SIZE} for a bar to fit, not {size}")
    if views < 1:
        raise ValueError(f"a scene needs at least one view, not {views}")
    if any(count < 1 or count % len(CLASSES) for count in scenes):
        raise ValueError(f"each split needs a positive multiple of {len(CLASSES)} scenes, not {scenes}")

    # Separate streams, so that another corruption or number of views leaves the scenes as they are.
    splitting, drawing, viewing, corrupting = np.random.default_rng(seed).spawn(4)
    splits_of_a_class = np.repeat(SPLITS, [count // len(CLASSES) for count in scenes])
    images, masks, rows = [], [], []
    for label, angle in enumerate(ANGLES):
        for number, split in enumerate(splitting.permutation(splits_of_a_class)):
            mask = _bar(drawing, size, angle)
            for view in range(views):
                images.append(_view(viewing, mask))
                masks.append(mask)
                rows.append(Row(f"G{label}-{number:04d}", view, label, str(split), *box(mask)))

    clean = np.stack(images)[:, None]
    return Dataset(
        images=clean,
        masks=np.stack(masks)[:, None],
        labels=np.array([row.label for row in rows], dtype=np.int64),
        rows=tuple(rows),
        corrupted_test=corrupt(corrupting, clean[[row.split == "test" for row in rows]]),
    )


def corrupt(rng: np.random.Generator, images: NDArray[np.float32]) -> NDArray[np.float32]:
    """Add noise, and a brightness gradient that rises towards a random side of each image."""
    size = images.shape[-1]
    ramp = np.broadcast_to(np.linspace(0, CORRUPTION_GRADIENT, size), (size, size))
    gradients = np.stack([np.rot90(ramp, turns) for turns in rng.integers(4, size=len(images))])
    noise = rng.normal(0, CORRUPTION_NOISE, images.shape)
    return _pixels(images + gradients[:, None] + noise)


def box(mask: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    """The tightest box around a 2-D mask: xyxy, zero-based and half-open."""
    ys, xs = np.nonzero(mask)
    if not len(xs):
        return EMPTY_BOX
    return int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1


def _bar(rng: np.random.Generator, size: int, angle: float) -> NDArray[np.uint8]:
    """A rotated rectangle that lies wholly inside the image."""
    radians = np.deg2rad(angle + rng.uniform(-TILT, TILT))
    cos, sin = np.cos(radians), np.sin(radians)
    half_length, half_thickness = rng.uniform(*LENGTH) * size / 2, rng.uniform(*THICKNESS) / 2
    reach_x = half_length * abs(cos) + half_thickness * abs(sin)
    reach_y = half_length * abs(sin) + half_thickness * abs(cos)
    centres = np.arange(size) + 0.5
    x = centres[None, :] - rng.uniform(reach_x + 1, size - reach_x - 1)
    y = centres[:, None] - rng.uniform(reach_y + 1, size - reach_y - 1)
    inside = (np.abs(x * cos + y * sin) <= half_length) & (np.abs(y * cos - x * sin) <= half_thickness)
    return np.asarray(inside, dtype=np.uint8)


def _view(rng: np.random.Generator, mask: NDArray[np.uint8]) -> NDArray[np.float32]:
    lit = rng.uniform(*BACKGROUND) + rng.uniform(*CONTRAST) * mask.astype(np.float64)
    return _pixels(lit + rng.normal(0, VIEW_NOISE, mask.shape))


def _pixels(values: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.asarray(np.clip(values, 0, 1), dtype=np.float32)
