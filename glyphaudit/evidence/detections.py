"""One image's boxes as panels: the annotations, and each detector's hits, false positives and misses."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from glyphaudit.core import Floats
from glyphaudit.evidence.panels import Drawing, Panel, Passage, Pixels, Shown
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import count, number
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.detections.outcomes import MarkedBox
from glyphaudit.readers.arrays import images
from glyphaudit.readers.detections import yolo
from glyphaudit.readers.detections.objects import ObjectList
from glyphaudit.storage import limits, stream

_SIDE = 384
"""The longer side of a panel, in pixels."""


def draw(shown: list[Shown], _plane: int | None) -> Drawing:
    detectors = {one: one.predictions for one in shown if isinstance(one.predictions, Detections)}
    first, detections = next(iter(detectors.items()))
    truth, annotations = detections.truth, detections.outcomes.annotations(first.row)
    marked = {one: own.outcomes.boxes(one.row) for one, own in detectors.items()}
    size = _image_size(truth, first.row, [box for own in (annotations, *marked.values()) for box in own])
    photo, remark = _photo(first, truth)
    shape = (
        photo.shape if photo is not None else np.ceil(size[::-1] * _SIDE / size.max()).astype(int).tolist()
    )
    scale = np.tile(np.divide(shape[::-1], size), 2)

    def scaled(boxes: Sequence[MarkedBox]) -> list[MarkedBox]:
        return [replace(one, box=tuple(np.multiply(one.box, scale).tolist())) for one in boxes]

    caption = count(sum(box.status == "object" for box in annotations), "object")
    base = Panel("truth", "truth", np.zeros(shape, np.uint8), None, caption, None, photo, scaled(annotations))
    panels, passages = [base], list[Passage]()
    for one, boxes in marked.items():
        caption = detectors[one].view(one.row)["outcome"]
        over_truth = scaled([*annotations, *boxes])
        panels.append(replace(base, title=one.name, kind="overlay", caption=caption, boxes=over_truth))
        passages += _in_words(one.name, boxes)
    cutoffs = ", ".join(f"{number(own.outcomes.cutoff)} for {one.name}" for one, own in detectors.items())
    note = f"Matched at IoU 0.5, down to the score of the best F1: {cutoffs}. {remark}"
    return Drawing(panels, note.strip(), passages=passages, replaces=("outcome",))


def _in_words(variant: str, boxes: Sequence[MarkedBox]) -> Iterator[Passage]:
    for status in ("hit", "false positive", "miss"):
        if labels := Counter(one.label for one in boxes if one.status == status):
            told = ", ".join(label if n == 1 else f"{label} ×{n}" for label, n in labels.most_common())
            yield Passage(variant, status, [(told, "")])


def _image_size(truth: ObjectList, row: int, boxes: Sequence[MarkedBox]) -> Floats:
    """An image's width and height, in the boxes' unit; or the boxes' extent, if the truth gives none."""
    if truth.image_sizes is not None and (truth.image_sizes[row] > 0).all():
        return np.asarray(truth.image_sizes[row])
    return np.ones(2) if truth.yolo else np.max([(1.0, 1.0), *(one.box[2:] for one in boxes)], axis=0)


def _places(truth_path: str, truth: ObjectList, row: int) -> Iterator[str]:
    """Where COCO, Roboflow and Ultralytics keep an image, given where its annotations are."""
    if truth.yolo:
        # The truth's path is its first file, which may lie in a subfolder that its id names.
        own = (truth_path.removesuffix(f"{one}.txt") for one in truth.image_ids)
        folder = posixpath.dirname(min(own, key=len))
        before, labels, after = f"/{folder}/".rpartition("/labels/")
        folders = [f"{before}/images/{after}"[1:] if labels else folder, folder]
        names = [truth.image_ids[row] + suffix for suffix in yolo.IMAGES]
    else:
        folder, split = posixpath.dirname(truth_path), truth_path.removesuffix(".json").rpartition("_")[2]
        inside = [posixpath.basename(split), f"images/{posixpath.basename(split)}", "images"]
        bases = [folder, posixpath.dirname(folder)]
        folders = [folder, *(posixpath.join(base, name) for base, name in product(bases, inside))]
        names = truth.file_names[row : row + 1] if truth.file_names else []
    for folder, name in product(folders, names):
        # The name is the sender's, and must not lead to any other picture on this machine.
        if name and not {"", ".."} & set(name.replace("\\", "/").replace(":", "/").split("/")):
            yield posixpath.join(folder, name)


def _photo(shown: Shown, truth: ObjectList) -> tuple[Pixels | None, str]:
    """The image, if a file of the right size lies near the annotations, and a note about it."""
    stated = None if truth.image_sizes is None else truth.image_sizes[shown.row].tolist()
    for ref in _places(shown.truth_path, truth, shown.row):
        try:
            source = shown.files.source(shown.files.ref(ref))
        except ReadError:
            continue
        try:
            pixels, size = images.read_preview(stream.whole(source, limits.SOURCE_BYTES)[0], _SIDE)
        except (ReadError, UsageError) as error:
            return None, f"{ref} is not drawn: {error}"
        if truth.yolo or list(size) == stated:
            return pixels, "The audit does not check the image."
        return None, f"{ref} is not drawn: the annotations do not give it its size of {size[0]}×{size[1]}."
    return None, ""
