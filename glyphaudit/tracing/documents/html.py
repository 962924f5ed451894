"""Headings, tables and prose in HTML: a whole page, or the blocks inside a Markdown file."""

from contextlib import suppress
from html.parser import HTMLParser

from msgspec import Struct, field

from glyphaudit.tracing.documents.structure import (
    Cell,
    Document,
    MergedCell,
    split_lines,
    subscript,
    superscript,
    unmerge,
)

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
_HIDDEN = {"script", "style", "pre", "svg", "template", "title"}
_BREAKS = {"br", "p", "div", "li"}


class StyledText(Struct):
    """Collects text while following the tags that change what a number means."""

    text: str = ""
    bold: bool = False
    _bold_depth: int = 0
    _scripts: list[int] = field(default_factory=list)
    _struck: list[int] = field(default_factory=list)

    def open(self, tag: str) -> None:
        if tag in ("b", "strong"):
            self._bold_depth += 1
        elif tag in ("sub", "sup"):
            self._scripts.append(len(self.text))
        elif tag in ("s", "del", "strike"):
            self._struck.append(len(self.text))
        elif tag in _BREAKS:
            self.text += " "

    def close(self, tag: str) -> None:
        if tag in ("b", "strong"):
            self._bold_depth -= 1
        elif tag in ("sub", "sup") and self._scripts:
            start = self._scripts.pop()
            before, script = self.text[:start], self.text[start:]
            self.text = before + (subscript if tag == "sub" else superscript)(before[-20:], script)
        elif tag in ("s", "del", "strike") and self._struck:
            self.text = self.text[: self._struck.pop()]

    def add(self, text: str) -> None:
        self.bold |= self._bold_depth > 0 and bool(text.strip()) and not self.text.strip()
        self.text += text

    @property
    def plain(self) -> str:
        return " ".join(self.text.split())


class _OpenCell(Struct):
    line: int
    offset: int
    is_header: bool
    columns: int
    rows: int
    content: StyledText = field(default_factory=StyledText)

    def finished(self) -> MergedCell:
        cell = Cell(self.content.plain, self.line, self.offset, self.content.bold)
        return MergedCell(cell, self.columns, self.rows)


class _OpenTable(Struct):
    lead_in: str
    rows: list[list[_OpenCell]] = field(default_factory=lambda: [[]])
    caption: StyledText = field(default_factory=StyledText)
    cell: _OpenCell | None = None


def _span(attributes: dict[str, str | None], name: str) -> int:
    value = (attributes.get(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 6 else 1


class HtmlReader(HTMLParser):
    """Adds HTML to a document, piece by piece: in Markdown, a blank line splits a table into blocks."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._tables: list[_OpenTable] = []
        self._heading: StyledText | None = None
        self._hidden = 0
        self._first_line = 1

    @property
    def in_cell(self) -> bool:
        return bool(self._tables and self._tables[-1].cell)

    def read(self, text: str, first_line: int = 1) -> None:
        self.reset()
        self._first_line = first_line
        with suppress(AssertionError):  # how html.parser refuses a malformed <![ section
            # html.parser would search the rest of the text again for each tag that never closes.
            closed, bracket, rest = text.rpartition(">")
            self.feed(closed + bracket + rest.replace("<", "&lt;"))
            self.close()

    def finish(self) -> None:
        while self._tables:
            self._close_table()

    @property
    def _line(self) -> int:
        return self._first_line + self.getpos()[0] - 1

    @property
    def _content(self) -> StyledText | None:
        if self._tables:
            table = self._tables[-1]
            return table.cell.content if table.cell else table.caption
        return self._heading

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN:
            self._hidden += 1
        elif tag == "table":
            self._tables.append(_OpenTable(self.document.lead_in(self._line)))
        elif tag == "tr" and self._tables:
            self._tables[-1].rows.append([])
        elif tag in ("td", "th") and self._tables:
            table, attributes = self._tables[-1], dict(attrs)
            spans = _span(attributes, "colspan"), _span(attributes, "rowspan")
            table.cell = _OpenCell(self._line, self.getpos()[1], tag == "th", *spans)
            table.rows[-1].append(table.cell)
        elif tag in _HEADING_LEVELS and not self._tables:
            self._heading = StyledText()
        elif content := self._content:
            content.open(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN:
            self._hidden = max(0, self._hidden - 1)
        elif tag == "table" and self._tables:
            self._close_table()
        elif tag in ("td", "th", "tr") and self._tables:
            self._tables[-1].cell = None
            if tag == "tr":
                self._tables[-1].rows.append([])  # as in a browser, the next cell needs no <tr>
        elif tag in _HEADING_LEVELS and self._heading:
            self.document.add_heading(_HEADING_LEVELS[tag], self._heading.plain, self._line)
            self._heading = None
        elif content := self._content:
            content.close(tag)

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        if self.in_cell and (cell := self._tables[-1].cell) and data.strip() and not cell.content.plain:
            line = self._line + data[: len(data) - len(data.lstrip())].count("\n")
            cell.line, cell.offset = line, self.getpos()[1] if line == self._line else 0
        if content := self._content:
            content.add(data)
        else:
            self._add_prose(data)

    def _add_prose(self, data: str) -> None:
        prose = self.document.prose
        for line, text in enumerate(data.split("\n"), self._line):
            if prose and prose[-1][0] == line and line not in self.document.outline:
                prose[-1] = line, prose[-1][1] + text
            elif text.strip():
                prose.append((line, text))

    def _close_table(self) -> None:
        table = self._tables.pop()
        rows = [row for row in table.rows if row]
        headers = next((i for i, row in enumerate(rows) if not all(cell.is_header for cell in row)), 1)
        headers = max(headers, *(cell.rows for cell in rows[0])) if rows else 1
        cells = unmerge([cell.finished() for cell in row] for row in rows)
        self.document.add_table(
            cells, headers if headers < len(rows) else 1, table.caption.plain or table.lead_in
        )


def read(content: str) -> Document:
    document = Document(split_lines(content))
    reader = HtmlReader(document)
    reader.read("\n".join(document.lines))
    reader.finish()
    return document
