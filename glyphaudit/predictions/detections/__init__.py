"""Object detection: any number of scored boxes or masks an image. The samples are the truth's images.

Every audit imports `Detections`, so the modules that match and score are imported where they are used.
"""

from glyphaudit.core import Run, Task
from glyphaudit.predictions.detections.detections import Detections
from glyphaudit.predictions.detections.images import Detected, over_images
from glyphaudit.predictions.kind import Joined, Kind, Setup


def _join(task: Task, setup: Setup, runs: list[Run]) -> Joined:
    from glyphaudit.predictions.detections.joining import join

    return join(task, setup, runs)


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Detected), _join)

__all__ = ["KIND", "Detections", "over_images"]
