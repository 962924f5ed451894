"""The rows and pixels behind a report, ready to draw."""

from glyphaudit.evidence.gather import Evidence
from glyphaudit.evidence.panels import (
    BACKGROUND,
    FALSE_POSITIVE,
    HIT,
    IGNORED,
    MISS,
    Box,
    Panel,
    Passage,
    Piece,
    window,
)
from glyphaudit.evidence.records import Listing, SampleView, Units
from glyphaudit.evidence.reports import Excerpt, lines_of, marked_line

__all__ = [
    "BACKGROUND",
    "FALSE_POSITIVE",
    "HIT",
    "IGNORED",
    "MISS",
    "Box",
    "Evidence",
    "Excerpt",
    "Listing",
    "Panel",
    "Passage",
    "Piece",
    "SampleView",
    "Units",
    "lines_of",
    "marked_line",
    "window",
]
