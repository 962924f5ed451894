"""Copy text. Some terminals ignore the escape code for it, and tmux drops it, so a program is asked too."""

import os
import shutil
import subprocess
from contextlib import suppress
from typing import Any

from textual.app import App

from glyphaudit.model import Finding
from glyphaudit.model.words import visible
from glyphaudit.render import phrases

_PROGRAMS = {
    "TMUX": ["tmux", "load-buffer", "-w", "-"],
    "WAYLAND_DISPLAY": ["wl-copy"],
    "DISPLAY": ["xclip", "-selection", "clipboard"],
    "TERM_PROGRAM": ["pbcopy"],
}
"""By the environment variable that shows where each one works."""


def finding_text(finding: Finding) -> str:
    lines = [
        f"{finding.severity}: {finding}",
        *(f"  {label}: {text}" for label, text in phrases.details(finding)),
    ]
    return "\n".join(map(visible, lines))


def copy(app: App[Any], text: str) -> None:
    app.copy_to_clipboard(text)
    for variable, command in _PROGRAMS.items():
        if os.environ.get(variable) and shutil.which(command[0]):
            with suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(
                    command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=1, check=False
                )
