"""COCO's average precision and recall, of boxes and of masks."""

from collections.abc import Iterator

from msgspec import Struct

from glyphaudit.core import FRACTION, Metric, Statistics
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.detections.constants import MOST_DETECTIONS

_FEW_CLASSES = 10
_ULTRALYTICS_GAP = 0.005
"""How far an AP that Ultralytics printed may be from ours. Its current AP lay within 0.004 of COCO's.

It scores boxes before they are clipped and rounded for saving, so the files cannot give its last digit.
"""


class _Summary(Struct, frozen=True):
    """One line of the COCO evaluation."""

    recall: bool = False
    iou: float | None = None
    size: str = "all"
    most: int = MOST_DETECTIONS

    @property
    def is_in_ultralytics(self) -> bool:
        return not self.recall and self.size == "all"

    def statistics(self, detections: Detections, masks: bool) -> Statistics | None:
        overlaps = detections.masks if masks else detections.boxes
        if overlaps is None or (detections.truth.yolo and self.size != "all"):
            return None
        from glyphaudit.predictions.detections.curves import AverageRecall, InterpolatedAP
        from glyphaudit.predictions.detections.ultralytics import UltralyticsAP

        if detections.ultralytics and self.is_in_ultralytics:
            return UltralyticsAP(detections.ultralytics, overlaps, self.iou, detections.categories)
        found = (AverageRecall if self.recall else InterpolatedAP)(
            overlaps,
            thresholds=None if self.iou is None else [self.iou],
            size=self.size,
            most=self.most,
            categories=detections.categories,
            points=detections.points,
        )
        return found if found.has_objects else None

    def convention(self, masks: bool) -> str:
        parts = [
            f"COCO, {'masks' if masks else 'boxes'}",
            f"IoU {self.iou or '0.50:0.95'}",
            "" if self.size == "all" else f"{self.size} objects",
            "" if self.recall else "101 recall points",
            f"at most {self.most} detections of a class in an image",
        ]
        return ", ".join(filter(None, parts))


_SUMMARIES = {
    "ap map map50_95 ap50_95 map_50_95 ap@0.5:0.95 map@0.5:0.95 map@0.50:0.95 coco_ap": _Summary(),
    "ap50 map50 ap_50 map_50 ap@50 map@50 ap@0.5 map@0.5 ap@0.50 map@0.50": _Summary(iou=0.5),
    "ap75 map75 ap_75 map_75 ap@75 map@75 ap@0.75 map@0.75": _Summary(iou=0.75),
    "ap_small aps ap_s map_s map_small": _Summary(size="small"),
    "ap_medium apm ap_m map_m map_medium": _Summary(size="medium"),
    "ap_large apl ap_l map_l map_large": _Summary(size="large"),
    "ar mar ar100 ar@100 mar_100": _Summary(recall=True),
    "ar1 ar@1 mar_1": _Summary(recall=True, most=1),
    "ar10 ar@10 mar_10": _Summary(recall=True, most=10),
    "ar_small ar_s mar_small": _Summary(recall=True, size="small"),
    "ar_medium ar_m mar_medium": _Summary(recall=True, size="medium"),
    "ar_large ar_l mar_large": _Summary(recall=True, size="large"),
}
"""By the metric's name, followed by its aliases."""
_SHOWN = {"ap", "ap50", "ap75", "mask_ap", "mask_ap50", "mask_ap75"}


def _metric(names: list[str], summary: _Summary, masks: bool) -> Metric:
    prefixes = ("mask_", "segm_") if masks else ("", "box_", "bbox_")
    name, *aliases = (prefix + one for prefix in prefixes for one in names)
    is_main = summary == _Summary()
    return Metric(
        name=name,
        aliases=tuple(aliases),
        higher_is_better=True,
        range=FRACTION,
        is_mean=False,
        kind=Detections,
        statistics=lambda detections: summary.statistics(detections, masks),
        shown=lambda detections: name in _SHOWN and (masks or detections.main is detections.boxes),
        primary=is_main,
        by_class=summary.size == "all",
        classes_shown=lambda detections: is_main and len(detections.by_class()) <= _FEW_CLASSES,
        convention=summary.convention(masks),
        library_gap=_ULTRALYTICS_GAP if summary.is_in_ultralytics else 0,
    )


def _metrics() -> Iterator[Metric]:
    for masks in (False, True):
        for names, summary in _SUMMARIES.items():
            yield _metric(names.split(), summary, masks)


METRICS = list(_metrics())
