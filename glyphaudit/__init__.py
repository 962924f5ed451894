"""glyphaudit: do these files support this sentence?"""

from importlib import import_module
from typing import Any

from glyphaudit.api import audit, compare, seeds, trace
from glyphaudit.model import Question, Report, UsageError

__version__ = "0.1.0"
__all__ = ["Question", "Report", "UsageError", "audit", "compare", "seeds", "trace"]


def __getattr__(name: str) -> Any:
    # `glyphaudit.stats` loads NumPy, which `--help` must not pay for.
    if name == "stats":
        return import_module("glyphaudit.stats")
    raise AttributeError(name)
