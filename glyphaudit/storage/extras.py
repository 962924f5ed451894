"""Optional libraries, whose absence gives the install command."""

from importlib import import_module
from typing import Any

from glyphaudit.model import UsageError


def need(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs {module.split('.')[0]}. "
            f'Install it from the glyphaudit checkout with: pip install ".[{extra}]"'
        ) from error
