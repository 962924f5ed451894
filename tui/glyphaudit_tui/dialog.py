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
    """The reviewer's name. It has a key of its own, so that no Tab sends a reason into it."""


@dataclass(frozen=True)
class Form:
    title: str
    about: str
    submit: Callable[[int, list[str]], str]
    """From the choice and the fields to what was done. A UsageError keeps the dialog open."""
    fields: Sequence[Field] = ()
    choices: Sequence[Choice] = ()
    chosen: int = 0
    shown: Callable[[int], RenderableType] | None = None
    """What stands under the choices, given the one that is chosen."""
