"""Optional libraries, whose absence gives the install command."""

import shlex
import sys
from importlib import import_module
from typing import Any

from glyphaudit.model import UsageError


def need(module: str, extra: str, purpose: str) -> Any:
    """The imported module. If it is missing, raises UsageError with the command that installs the extra."""
    try:
        return import_module(module)
    except ImportError as error:
        # This interpreter's pip finds glyphaudit installed, however it came, and adds only the extra.
        command = f'{shlex.quote(sys.executable)} -m pip install "glyphaudit[{extra}]"'
        raise UsageError(f"{purpose} needs {module.split('.')[0]}. Install it with: {command}") from error
