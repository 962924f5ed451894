"""Object detection: any number of scored boxes or masks an image. The samples are the truth's images."""

from glyphaudit.predictions.detections.detections import Detections
from glyphaudit.predictions.detections.joining import accepts, join, over_images
from glyphaudit.predictions.kind import Kind

KIND = Kind(accepts, join)

__all__ = ["KIND", "Detections", "over_images"]
