"""What a dialog asks: a choice, some lines to fill in, and an action that may refuse them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.console import RenderableType


@dataclass(frozen=True)
class Choice:
    label: str
    about: str = ""
    fills: str | None = None
    """What the first field holds for this choice, unless the user has typed there."""


@dataclass(frozen=True)
class Field:
    label: str
    value: str = ""
    hint: str = ""
    is_name: bool = False
    """Whether this is the reviewer's name, which Tab skips so that nobody types a reason into it."""


@dataclass(frozen=True)
class Form:
    title: str
    about: str
    submit: Callable[[int, list[str]], str]
    """Acts on the choice and the fields, and returns a message. A UsageError keeps the dialog open."""
    fields: Sequence[Field] = ()
    choices: Sequence[Choice] = ()
    chosen: int = 0
    shown: Callable[[int], RenderableType] | None = None
    """Draws what is shown under the choices, given the one that is chosen."""
