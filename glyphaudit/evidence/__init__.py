"""The rows and pixels behind a report, ready to draw."""

from glyphaudit.evidence.gather import Evidence

__all__ = ["Evidence"]
