"""Doubts. Each module's `find` takes the study and yields them; the rule that a code names reports it."""

from collections.abc import Callable, Iterator
from importlib import import_module

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.study.load import Study

_MODULES = (
    *("independence", "conventions", "detection_cutoff", "tuned_cutoff", "hard_labels", "chance", "ratios"),
    *("copied_runs", "scale", "settings", "steps", "failures", "copies", "agreement", "perfect"),
)
FINDERS: list[Callable[[Study], Iterator[Doubt]]] = [
    import_module(f"{__name__}.{name}").find for name in _MODULES
]

__all__ = ["FINDERS", "Doubt"]
