"""glyphaudit: do these files support this sentence?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphaudit.api import audit, compare, seeds, trace
    from glyphaudit.model import Question, Report, UsageError

__version__ = "0.1.0"
__all__ = ["Question", "Report", "UsageError", "audit", "compare", "seeds", "trace"]


def __getattr__(name: str) -> Any:
    # Nothing is loaded before it is used, so that the command line handles Ctrl-C from its start.
    if name in ("audit", "compare", "seeds", "trace"):
        return getattr(import_module("glyphaudit.api"), name)
    if name in ("Question", "Report", "UsageError"):
        return getattr(import_module("glyphaudit.model"), name)
    if name == "stats":
        return import_module("glyphaudit.stats")
    raise AttributeError(f"module 'glyphaudit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "stats", "__version__"]
