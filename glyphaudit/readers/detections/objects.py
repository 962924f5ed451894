"""What the COCO and YOLO readers return: the objects that were annotated or detected in a set of images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from glyphaudit.readers.table import Table

MOST_OBJECTS = 20_000_000


@dataclass(frozen=True, eq=False)
class ObjectList:
    """The annotations or detections of a set of images.

    The arrays have one entry an object, in the order of the file.
    """

    image_ids: list[str]
    image: NDArray[np.intp]
    """A position in `image_ids`."""
    category: NDArray[np.int64]
    boxes: NDArray[np.float64]
    """Left, top, width and height."""
    areas: NDArray[np.float64]
    crowd: NDArray[np.bool_]
    scores: NDArray[np.float64] | None = None
    """Each object's confidence, or None unless every object has one."""
    segmentations: Sequence[msgspec.Raw] | None = None
    """Each object's polygons or run-length encoding, as JSON that is parsed only if masks are scored."""
    has_boxes: bool = True
    """False for results that hold only masks, whose `boxes` and `areas` are then NaN."""
    yolo: bool = False
    """Whether boxes are fractions of the image, images go by their file's stem, and classes count from 0."""
    categories: Mapping[int, str] = field(default_factory=dict)
    file_names: list[str] | None = None
    image_sizes: NDArray[np.float64] | None = None
    """Each image's width and height; 0 where the file gives none."""
    images: Table | None = None
    """What the file says of each image, such as its video, to group or slice by."""
    unlabelled: frozenset[str] = frozenset()
    """Among YOLO labels, the images that have no file of their own."""
    has_id_zero: bool = False
    """Whether an annotation has the id 0, which pycocotools takes for "not matched"."""

    def __len__(self) -> int:
        """The number of images, since a run has one row for each."""
        return len(self.image_ids)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each image id."""
        return {image: position for position, image in enumerate(self.image_ids)}

    def describe(self) -> str:
        return "YOLO boxes" if self.yolo else "COCO objects"

    def select(self, rows: NDArray[np.intp]) -> Self:
        """A copy with only these objects, and still with all the images."""
        return replace(
            self,
            image=self.image[rows],
            category=self.category[rows],
            boxes=self.boxes[rows],
            areas=self.areas[rows],
            crowd=self.crowd[rows],
            scores=None if self.scores is None else self.scores[rows],
            segmentations=self.segmentations and [self.segmentations[row] for row in rows],
        )
