"""Themes. Everything is drawn in the sixteen named colours, and a theme says what those look like."""

import os
from typing import Literal

from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

Depth = Literal["none", "sixteen", "full"]

# The greys are nearly neutral, since a terminal of 256 colours would round a tint to navy.
DARK = Theme(
    name="glyph-dark",
    primary="#6cb6ff",
    accent="#6cb6ff",
    foreground="#e0e2e5",
    background="#17191d",
    surface="#1f2227",
    panel="#2b2f36",
    success="#6bd089",
    warning="#e9bb55",
    error="#ff7b72",
)
LIGHT = Theme(
    name="glyph-light",
    primary="#0a5fc2",
    accent="#0a5fc2",
    foreground="#24262a",
    background="#fcfcfa",
    surface="#f1f2f2",
    panel="#e3e4e6",
    success="#17752f",
    warning="#8f5f00",
    error="#c4232d",
    dark=False,
)


def _palette(theme: Theme, magenta: str) -> TerminalTheme:
    named = [theme.background, theme.error, theme.success, theme.warning, theme.primary, magenta]
    named += [theme.primary, theme.foreground]
    colours = [(r, g, b) for r, g, b in (bytes.fromhex(str(one)[1:]) for one in named)]
    return TerminalTheme(colours[0], colours[-1], colours)


DARK_PALETTE, LIGHT_PALETTE = _palette(DARK, "#d2a8ff"), _palette(LIGHT, "#8047d6")


def colour_depth() -> Depth:
    if "NO_COLOR" in os.environ:
        return "none"
    terminal = os.environ.get("TERM", "")
    rich = os.environ.get("COLORTERM") in ("truecolor", "24bit") or not terminal
    return "full" if rich or terminal.endswith(("256color", "kitty")) else "sixteen"


def first_theme(depth: Depth) -> str:
    """The theme to start with. Without full colour it uses the terminal's own, which suit its background."""
    light = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
    if depth != "full":
        return "ansi-light" if light else "ansi-dark"
    return os.environ.get("TEXTUAL_THEME") or (LIGHT.name if light else DARK.name)
