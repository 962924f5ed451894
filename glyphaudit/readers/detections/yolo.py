"""YOLO text folders: a file an image, and a line an object.

A line is `class x y width height`, with the box's centre and size as fractions of the image. A detection adds
its confidence. An image with no object has an empty file, or none.
"""

import posixpath
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import ReadError, UsageError
from glyphaudit.readers.detections.objects import MOST_OBJECTS, ObjectList
from glyphaudit.readers.folders import common_folder
from glyphaudit.storage import limits, parsing, progress
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels", "obj.names")
"""The names under which labelling tools save the class names, a line each, beside the labels."""
IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+[-+]?[\d.]+(e[-+]?\d+)?){4,}[ \t]*(\r|\n|$)", re.I)


def is_folder(files: Files, refs: Sequence[str]) -> bool:
    """Whether these files are mostly YOLO text files. The images may lie beside them."""
    labels = _label_files(refs)
    others = sum(not ref.lower().endswith((".txt", *IMAGES)) for ref in refs)
    if len(labels) <= others or 4 * len(labels) < len(refs):
        return False
    first = next((ref for ref in labels if files.size(ref) > len(b"0 0 0 0")), None)
    return first is not None and bool(_LINE.match(files.read(first)))


def _label_files(refs: Sequence[str]) -> list[str]:
    texts = [ref for ref in refs if ref.lower().endswith(".txt")]
    return [ref for ref in texts if posixpath.basename(ref) not in CLASS_LISTS]


def read_folder(files: Files, refs: Sequence[str], *, scored: bool) -> ObjectList:
    """The boxes in a folder of YOLO text files.

    `scored` says that they are detections, with a confidence. An image's id is its file's path below the
    labels' folder, without ".txt".
    """
    labels = _label_files(refs)
    folder = len(common_folder(labels))
    tables: dict[str, NDArray[np.float64]] = {}
    total = 0
    for ref in progress.counted(labels, "reading labels"):
        with naming(ref):
            data = files.read(ref)
            total += data.count(b"\n")
            limits.within(total, MOST_OBJECTS, "objects in its folder")
            tables[ref[folder : -len(".txt")].lstrip("/")] = _table(ref, data, 6 if scored else 5)
    names: list[str] = []
    if class_list := next((ref for ref in refs if posixpath.basename(ref) in CLASS_LISTS), None):
        with naming(class_list):
            names = [line.strip() for line in parsing.text(files.read(class_list)).strip().splitlines()]
    image_ids = sorted(tables)
    rows = np.concatenate([np.empty((0, 6 if scored else 5)), *(tables[one] for one in image_ids)])
    if scored and _are_track_ids([table[:, 5] for table in tables.values()]):
        raise UsageError(
            f"The sixth field in {common_folder(labels) or labels[0]} holds whole numbers above 1, as track "
            "ids are. AP ranks detections by confidence: export it there, from 0 to 1, with save_conf=True."
        )
    category, centres, sides = rows[:, 0].astype(np.int64), rows[:, 1:3], rows[:, 3:5]
    return ObjectList(
        image_ids=image_ids,
        image=np.repeat(np.arange(len(image_ids)), [len(tables[one]) for one in image_ids]),
        category=category,
        boxes=np.hstack([centres - sides / 2, sides]),
        areas=sides.prod(axis=1),
        crowd=np.zeros(len(rows), bool),
        scores=rows[:, 5] if scored else None,
        yolo=True,
        categories=dict.fromkeys(np.unique(category).tolist(), "") | dict(enumerate(names)),
    )


def _are_track_ids(by_image: list[NDArray[np.float64]]) -> bool:
    """Whether the sixth field holds track ids, and not confidences in whole percent.

    Whole percentages would tie within some image, or stay above 1 and at most 100.
    """
    values = np.concatenate([np.empty(0), *by_image])
    if (values % 1).any() or values.max(initial=0) <= 1:
        return False
    never_tie = all(len(np.unique(own)) == len(own) for own in by_image)
    return bool(values.max() > 100 or (never_tie and values.min() <= 2))


def _table(path: str, data: bytes, width: int) -> NDArray[np.float64]:
    lines = [(number, line.split()) for number, line in enumerate(parsing.text(data).splitlines(), 1)]
    lines = [(number, cells) for number, cells in lines if cells]
    try:
        rows = np.array([cells for _, cells in lines], float).reshape(len(lines), width)
    except ValueError:
        raise next(filter(None, (_fault(path, number, cells, width) for number, cells in lines))) from None
    valid = (np.abs(rows) < 2**31).all(axis=1) & (rows[:, 0] == rows[:, 0].round())
    if not valid.all():
        line = lines[valid.argmin()][0]
        raise ReadError(
            f"has a class that is not a whole number, or a value that is not finite (line {line})"
        )
    return rows


def _fault(path: str, number: int, cells: list[str], width: int) -> Exception | None:
    """The error that says why a line cannot be read, or None if it can."""
    try:
        np.array(cells, float)
    except ValueError:
        return ReadError(
            f"has something other than numbers on line {number}",
            remedy="A YOLO line is a class number and a box, with decimal points and spaces between them.",
        )
    if len(cells) == width:
        return None
    if len(cells) < 5:
        return ReadError(f"is cut off: line {number} has {len(cells)} of {width} numbers")
    if len(cells) == 5:
        return UsageError(
            f"{path} has boxes with no confidence (line {number}), and AP ranks detections by it. "
            "Export them with save_conf=True, or give this folder as --truth if it holds the labels."
        )
    if len(cells) == 6:
        return UsageError(
            f"{path} has a confidence on line {number}, so it holds detections. Give --truth the labels."
        )
    return UsageError(
        f"{path} has {len(cells)} numbers on line {number}: a polygon, a rotated box or keypoints. "
        "glyphaudit reads YOLO boxes; for masks, export COCO JSON."
    )
