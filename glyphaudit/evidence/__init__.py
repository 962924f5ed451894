"""The rows and pixels behind a report, ready to draw."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphaudit.evidence.gather import Evidence

__all__ = ["Evidence"]


def __getattr__(name: str) -> Any:
    # A printed audit needs only `changes`, and none of the code that draws samples.
    if name == "Evidence":
        from glyphaudit.evidence.gather import Evidence

        return Evidence
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
