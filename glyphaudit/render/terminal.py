"""The pieces that the text report is built from: words, paragraphs and tables, as Rich draws them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from glyphaudit.model.words import visible
from glyphaudit.render import phrases, tables

_STYLES = {"good": "bold green", "bad": "bold red", "quiet": "dim", "open": "bold yellow"}


def word(status: str) -> Text:
    return Text(status, _STYLES[phrases.tone(status)])


def plain(text: str, style: str = "") -> Text:
    """Rich text that is never read as markup. Paths inside the working folder are made relative to it."""
    here = re.escape(f"{Path.cwd()}{os.sep}")
    return Text(visible(re.sub(rf"(?<![^\s(=]){here}(?=\S)", "", text)), style, overflow="fold")


def labelled(rows: Iterable[tuple[Text, Text]], indent: int = 0) -> RenderableType:
    found = Table.grid(padding=(0, 2))
    found.add_column(no_wrap=True)
    found.add_column(overflow="fold")
    for row in rows:
        found.add_row(*row)
    return Padding(found, (0, 0, 0, indent), expand=False)


def drawn(content: tables.TextTable) -> Table:
    found = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim"
    )
    for i, title in enumerate(content.header):
        numeric = i >= content.names
        found.add_column(plain(title), overflow="fold", no_wrap=numeric, min_width=None if numeric else 6)
    for row in content.rows:
        found.add_row(*map(plain, row))
    return found


def grid(header: list[str], rows: list[list[str]], names: int = 1) -> Table:
    """A table whose first `names` columns hold text, and the rest numbers."""
    return drawn(tables.table("", header, rows, names))


def heading(text: str) -> Iterator[RenderableType]:
    yield Text()
    yield plain(text, "bold")
