"""COCO annotations, and COCO results: a list of detections, each with a box or a mask, and a score."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from glyphaudit.model import ReadError, UsageError
from glyphaudit.readers.detections.objects import MOST_OBJECTS, ObjectList
from glyphaudit.readers.registry import InputFile, Reader
from glyphaudit.readers.table import from_records
from glyphaudit.storage import limits, parsing

T = TypeVar("T")
_EVERY_OBJECT = b'"category_id"'
_Category = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31)]


class _Object(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: _Category
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    area: float | None = None
    iscrowd: bool | int | None = 0
    id: int | str | None = None
    segmentation: msgspec.Raw = msgspec.Raw()
    keypoints: msgspec.Raw = msgspec.Raw()


class _Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    not_exhaustive_category_ids: list[int] | None = None


class _Class(msgspec.Struct, gc=False):
    id: _Category
    name: str | int | None = None


class _Dataset(msgspec.Struct):
    annotations: list[_Object]
    images: list[_Image] = []
    categories: list[_Class] = []


class _ImageRecords(msgspec.Struct):
    images: list[dict[str, Any]]


def _matches(file: InputFile) -> bool:
    if file.records:
        return False
    if parsing.is_json_list(file.data):
        keys = set(re.findall(rb'"(image_id|category_id|bbox|segmentation)"\s*:', file.data[: 2**20]))
        return {b"image_id", b"category_id"} < keys and bool(
            re.search(rb'"(score|conf|confidence)"', file.data)
        )
    if b'"annotations"' not in file.data or b'"category_id"' not in file.data:
        return False
    # Only a whole file can show that the sections are its own, and not part of a log's samples.
    try:
        sections = msgspec.json.decode(parsing.text(file.data), type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return bool(re.search(rb'"annotations"\s*:\s*\[', file.data))
    return "annotations" in sections


def read(data: bytes) -> ObjectList:
    """The objects in a COCO annotation file, which may have scores, or in a list of results."""
    return _results(data) if parsing.is_json_list(data) else _dataset(data)


def _dataset(data: bytes) -> ObjectList:
    dataset = _decode(data, _Dataset, "COCO annotation file")
    objects, order = dataset.annotations, _image_order(dataset.images)
    images = [dataset.images[position] for position in order]
    positions = {str(image.id): position for position, image in enumerate(images)}
    image = np.array([positions.get(str(one.image_id), -1) for one in objects], np.intp)
    if (image < 0).any():
        unlisted = objects[image.argmin()].image_id
        raise ReadError(f'annotates the image {unlisted}, which its "images" do not list')
    boxes = _boxes(objects, "annotation")
    areas = np.array([one.area for one in objects], float)
    scores = np.array([one.score for one in objects], float)
    category = np.array([one.category_id for one in objects], np.int64)
    names = {one.id: str(one.name or "") for one in dataset.categories}
    records = _decode(data, _ImageRecords, "COCO annotation file").images
    return ObjectList(
        image_ids=list(positions),
        image=image,
        category=category,
        boxes=boxes,
        areas=np.where(np.isnan(areas), boxes[:, 2] * boxes[:, 3], areas),
        crowd=np.array([bool(one.iscrowd) for one in objects], bool),
        scores=scores if np.isfinite(scores).all() else None,
        segmentations=_segmentations(objects),
        categories=names or dict.fromkeys(np.unique(category).tolist(), ""),
        file_names=[image.file_name or "" for image in images],
        image_sizes=np.array([(image.width or 0, image.height or 0) for image in images], float),
        images=from_records([records[position] for position in order], (one + 1 for one in order), "image"),
        has_id_zero=any(one.id == 0 for one in objects),
    )


def _results(data: bytes) -> ObjectList:
    objects = _decode(data, list[_Object], "COCO results file")
    if objects and len(objects[0].keypoints) > len(b"null"):
        raise UsageError("These are keypoint results. glyphaudit scores boxes and masks, not keypoints.")
    scores = np.array([one.score for one in objects], float)
    if not np.isfinite(scores).all():
        raise ReadError(
            f'has no finite "score" for detection {np.isfinite(scores).argmin() + 1:,}',
            remedy="AP ranks detections by their scores: export one with each.",
        )
    segmentations = _segmentations(objects) if b'"segmentation"' in data else None
    has_boxes = segmentations is None or bool(objects[0].bbox)
    boxes = _boxes(objects, "detection") if has_boxes else np.full((len(objects), 4), np.nan)
    written = [one.image_id for one in objects]
    positions: dict[str, int] = {}
    numbers = {one: positions.setdefault(str(one), len(positions)) for one in dict.fromkeys(written)}
    return ObjectList(
        image_ids=list(positions),
        image=np.fromiter(map(numbers.__getitem__, written), np.intp),
        category=np.array([one.category_id for one in objects], np.int64),
        boxes=boxes,
        areas=boxes[:, 2] * boxes[:, 3],
        crowd=np.zeros(len(objects), bool),
        scores=scores,
        segmentations=segmentations,
        has_boxes=has_boxes,
    )


def _decode(data: bytes, layout: type[T], what: str) -> T:
    if len(data) > MOST_OBJECTS * len(_EVERY_OBJECT):
        limits.within(data.count(_EVERY_OBJECT), MOST_OBJECTS, "objects")
    source = parsing.text(data)
    decoder = msgspec.json.Decoder(layout, strict=False)
    try:
        try:
            return decoder.decode(source)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, RecursionError):
            # The standard parser names the fault. If there is none, the file holds NaN, which becomes null.
            return decoder.decode(msgspec.json.encode(parsing.parse_json(source, hook=dict)))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise parsing.invalid(what, error) from error


def _image_order(images: list[_Image]) -> list[int]:
    """The images' positions sorted by id, which is how COCO breaks ties between equal scores."""
    if not images:
        raise ReadError('lists no "images"', remedy="Give the whole annotation file.")
    if images[0].not_exhaustive_category_ids is not None:
        raise UsageError("These are LVIS annotations, whose federated evaluation glyphaudit does not follow.")
    repeated, times = Counter(str(image.id) for image in images).most_common(1)[0]
    if times > 1:
        raise ReadError(f"gives {times} images the id {repeated}", remedy="Give each image its own id.")
    are_numbers = all(isinstance(image.id, int) for image in images)
    ids: list[Any] = [image.id if are_numbers else str(image.id) for image in images]
    return sorted(range(len(ids)), key=ids.__getitem__)


def _boxes(objects: Sequence[_Object], noun: str) -> NDArray[np.float64]:
    boxes = [one.bbox or () for one in objects]
    if set(map(len, boxes)) - {4}:
        whole = np.array([len(box) == 4 for box in boxes])
    else:
        numbers = np.fromiter(chain.from_iterable(boxes), float, 4 * len(boxes)).reshape(-1, 4)
        if (finite := np.abs(numbers) < 1e12).all():
            return numbers
        whole = finite.all(axis=1)
    raise ReadError(
        f'has no "bbox" of four finite numbers for {noun} {whole.argmin() + 1:,}',
        remedy="A COCO box is [left, top, width, height] in pixels.",
    )


def _segmentations(objects: Sequence[_Object]) -> list[msgspec.Raw] | None:
    segmentations = [one.segmentation for one in objects]
    return segmentations if max(map(len, segmentations), default=0) > len(b"null") else None


READER = Reader("COCO", (".json",), lambda file: [read(file.data)], _matches, gives_tables=False)
