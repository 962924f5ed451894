"""Make text from files safe to draw, shorten it to fit, and give each status a sign as well as a colour."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from glyphaudit.model.words import visible

_STATES = {
    ("✓", "green"): "pass passed ok supported recomputed recorded attested traced accepted",
    ("✗", "red"): "fail failed error refuted wrong changed absent unreadable outside rejected",
    ("!", "yellow"): "warning warned unlisted void relaxed",
    ("?", "yellow"): "unproven unverified inconclusive missing untraced blocked",
}
_LOOKS = {word: look for look, words in _STATES.items() for word in words.split()}
_NUMBER = re.compile(r"[-+−#]?\d(?:[\d.,]*\d)?(?:[eE][-+]?\d+)?[%.,]?")
_DIGEST = re.compile(r"(?=\d*[a-f])[\da-f]{16,}")
_MARKS = {
    "traced": "green",
    "untraced": "bold yellow",
    "wrong": "bold reverse red",
    "value": "bold reverse",
    "extra": "bold underline yellow",
    "miss": "bold underline blue",
}


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style, overflow="fold")


def paragraphs(text: str, style: str = "") -> Text:
    """Text from a file, made safe to draw, with its line breaks kept."""
    return Text("\n".join(map(visible, text.split("\n"))), style, overflow="fold")


def _numbers(text: str) -> list[re.Match[str]]:
    """The numbers in a text. Digits inside a digest do not count, so it can be cut anywhere."""
    return list(_NUMBER.finditer(_DIGEST.sub(lambda digest: "x" * len(digest[0]), text)))


def _kept(text: str, end: int) -> int:
    """The length to cut the text to, at most `end`, so that no number is cut or looks as if it were."""
    for number in reversed(_numbers(text)):
        if number.start() < end <= number.end():
            end = number.start()
    return end


def resumed(text: str, start: int) -> int:
    """The first position from `start` at which text can resume after an ellipsis, outside any number."""
    for number in _numbers(text):
        if number.start() <= start < number.end():
            start = number.end()
    return start


def longest_number(text: str) -> int:
    return max((len(number[0]) for number in _numbers(text)), default=0)


def cut(text: Text, width: int) -> Text:
    """The text with its end cut off if it is too long. A number is kept whole or left out."""
    if cell_len(text.plain.rstrip()) <= width:
        return text
    fitting = len(set_cell_size(text.plain, max(0, width - 1)))
    return text[: _kept(text.plain, fitting)].append("…")


def squeeze(text: Text, width: int) -> Text:
    """The text with its middle cut out if it is too long, since paths and ids tend to differ at the ends."""
    if text.cell_len <= width:
        return text
    words, room = text.plain, max(0, width - 1)
    last = len(words.rpartition("/")[2]) + 1 if "/" in words else 0
    front = max(0, min(room // 3, room - last))
    start = len(words) - len(set_cell_size(words[::-1], room - front).rstrip())
    # A number that the end would begin in is taken whole, at the cost of the front, if it fits.
    earlier = _kept(words, start + 1) - 1
    if 0 < earlier < start and cell_len(words[earlier:]) <= room:
        start = earlier
    end = text[resumed(words, start) :]
    return Text.assemble(cut(text, width - end.cell_len), end)


class _Line(Text):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Segment]:
        yield from Text.__rich_console__(cut(self, options.max_width), console, options)


def one_line(*pieces: Text | str | tuple[str, str]) -> Text:
    """The parts as one line, which is cut instead of wrapped when it is drawn."""
    return _Line.assemble(*pieces, no_wrap=True, overflow="crop")


def hints(keys: Iterable[tuple[str, str]]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold cyan"), " ", words) for key, words in keys)


def sign(state: str) -> str:
    return _LOOKS.get(state, ("·", ""))[0]


def colour(state: str) -> str:
    return _LOOKS.get(state, ("", "dim"))[1]


def badge(state: str, word: str = "") -> Text:
    return plain(f"{sign(state)} {word or state}", colour(state))


def marked(pieces: Iterable[tuple[str, str]], style: str = "") -> Text:
    """Text from a file with its marked pieces highlighted, in a way that also shows without colour."""
    text = Text(style=style, overflow="fold")
    for piece, mark in pieces:
        signed = piece + sign(mark) if mark in _LOOKS else piece
        text.append_text(paragraphs(signed, _MARKS.get(mark, "")))
    return text


def labelled(rows: Iterable[tuple[str, str | Text | None]]) -> RenderableType:
    """Labels beside wrapped text. A row with no text is left out."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(max_width=24, overflow="fold")
    grid.add_column(overflow="fold")
    for label, text in rows:
        if text:
            grid.add_row(plain(label, "dim"), plain(text) if isinstance(text, str) else text)
    return grid


@dataclass(frozen=True)
class Fitted:
    """A drawing that is made once its width is known."""

    draw: Callable[[int], RenderableType]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.draw(options.max_width)
