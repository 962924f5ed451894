"""Doubts. Every module here is imported, and its `find`, if it has one, takes the study and yields doubts.

A doubt is reported by the rule that its code starts with. A module declares a new one with `@doubt_rule`.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from pkgutil import iter_modules

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.analysis.doubts.rule import DOUBT_RULES
from glyphaudit.study.load import Study

# A claim lists its doubts in this order. Those of other modules follow, by the module's name.
_FIRST = (
    *("independence", "conventions", "detection_cutoff", "tuned_cutoff", "hard_labels", "chance", "ratios"),
    *("copied_runs", "scale", "settings", "steps", "failures", "copies", "agreement", "perfect"),
)


def _place(name: str) -> int:
    return _FIRST.index(name) if name in _FIRST else len(_FIRST)


_NAMES = sorted((module.name for module in iter_modules(__path__)), key=_place)
_MODULES = [import_module(f"{__name__}.{name}") for name in _NAMES]
FINDERS: list[Callable[[Study], Iterator[Doubt]]] = [one.find for one in _MODULES if hasattr(one, "find")]

__all__ = ["DOUBT_RULES", "FINDERS", "Doubt"]
