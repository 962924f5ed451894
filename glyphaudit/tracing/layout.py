"""The numbers of a table or of a stretch of prose, each with its row, its column and their labels."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from msgspec import Struct, field

from glyphaudit.tracing import stated
from glyphaudit.tracing.documents import Cell, Document, ReportTable
from glyphaudit.tracing.stated import Stated
from glyphaudit.tracing.vocabulary import CUES, RANK

SENTENCE_END = re.compile(r"[.!?](?:\s+(?=[^a-z\d\s])|\s*$)")


class Number(Struct, frozen=True, eq=False):
    written: Stated
    cell: Cell
    """In prose, the line that holds the number."""
    start: int
    """Where the number starts in the cell's text."""
    row: int
    column: int
    """A cell such as 0.91 ± 0.02 has a column for each of its numbers."""


class Column(Struct, frozen=True):
    label: str
    position: int = 0
    """Among the table's cells."""
    part: int = 0
    """0 for a cell's first number."""


class Layout(Struct, eq=False, dict=True):
    titles: tuple[str, ...]
    """The headings and the caption."""
    table: ReportTable | None
    """None for prose, which has a row for each number."""
    numbers: list[Number] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    """For each row of a table, the title row above it, if there is one."""
    sentences: list[str] = field(default_factory=list)
    """In prose, each number's sentence without the number."""
    bounds: set[int] = field(default_factory=set)
    """In prose, the rows whose number may be a bound or an approximation, as in "over 90%"."""

    def label(self, number: Number) -> str:
        return f"{self.rows[number.row]} {self.columns[number.column].label}"

    def is_label(self, number: Number) -> bool:
        """Whether the number stands in the first of several columns, where it tells its row from others."""
        is_grid = self.table and len(self.table.rows[0]) > 1 and len(self.rows) > 1
        return bool(is_grid and not self.columns[number.column].position)

    @cached_property
    def by_row(self) -> list[list[int]]:
        return self._grouped([number.row for number in self.numbers], len(self.rows))

    @cached_property
    def by_column(self) -> list[list[int]]:
        return self._grouped([number.column for number in self.numbers], len(self.columns))

    def _grouped(self, lines: list[int], count: int) -> list[list[int]]:
        groups: list[list[int]] = [[] for _ in range(count)]
        for position, line in enumerate(lines):
            groups[line].append(position)
        return groups


def header_and_body(table: ReportTable) -> tuple[list[str], list[list[Cell]]]:
    """The label of each column, and the rows below the header."""
    depth = table.header_rows
    # A pipe table has one header row, so a second one is written as the first row of its body.
    filled = [cell.text for cell in table.rows[depth][1:] if cell.text and not cell.copy]
    has_gaps = any(not cell.text or cell.copy for cell in table.rows[depth - 1][1:])
    if has_gaps and len(filled) > 1 and not any(map(stated.in_cell, filled)) and depth + 1 < len(table.rows):
        depth += 1
    levels = [[cell.text for cell in row] for row in table.rows[:depth]]
    for level in levels[:-1]:  # a blank cell continues the title on its left
        for position in range(2, len(level)):
            level[position] = level[position] or level[position - 1]
    labels = [" ".join(dict.fromkeys(filter(None, texts))) for texts in zip(*levels, strict=True)]
    return labels, table.rows[depth:]


def _is_rank(label: str, cells: list[Cell]) -> bool:
    ranks = [cell.text.rstrip(".") for cell in cells]
    is_numbered = "1" in ranks and all(rank.isdecimal() or not rank.isalnum() for rank in ranks)
    return is_numbered and label.lower() in RANK


def _sections(body: list[list[Cell]]) -> Iterator[str]:
    """The section title of each row. A row that holds one text and nothing else titles the rows below it."""
    section = ""
    for row in body:
        texts = {cell.text for cell in row} - {""}
        if len(texts) <= 1 and not any(map(stated.in_cell, texts)):
            section = max(texts, default="")
        yield section


def _row_labels(body: list[list[Cell]], first: int) -> Iterator[str]:
    """The first cell and every other one that holds text. A blank first cell repeats the one above."""
    above = ""
    for row, section in zip(body, _sections(body), strict=True):
        texts = [cell.text for cell in row[first + 1 :] if not stated.in_cell(cell.text)]
        above = row[first].text or (above if any(texts) else "")
        yield " ".join(dict.fromkeys(filter(None, [section, above, *texts])))


def of_table(table: ReportTable) -> Layout:
    labels, body = header_and_body(table)
    first = int(len(labels) > 1 and _is_rank(labels[0], [row[0] for row in body]))
    found = [[[] if cell.copy else stated.in_cell(cell.text) for cell in row] for row in body]
    layout = Layout((*table.headings, table.caption), table)
    layout.rows, layout.sections = list(_row_labels(body, first)), list(_sections(body))
    if len(body) == 1 and found[0][first]:  # a lone row needs no label, so its first number is a result
        layout.rows = [layout.rows[0].removeprefix(body[0][first].text).strip()]
    columns: dict[tuple[int, int], int] = {}
    units = list(map(stated.unit_of, labels))
    for row, (cells, numbers) in enumerate(zip(body, found, strict=True)):
        row_unit = stated.unit_of(cells[first].text)
        for position in range(first, len(cells)):
            for part, (start, written) in enumerate(numbers[position]):
                if (position, part) not in columns:
                    columns[position, part] = len(columns)
                    spread = " sd" if "±" in cells[position].text[:start] else ""
                    layout.columns.append(Column(labels[position] + spread, position, part))
                unit = units[position] or row_unit
                in_unit = replace(written, unit=unit) if unit and written.unit == 1 else written
                layout.numbers.append(Number(in_unit, cells[position], start, row, columns[position, part]))
    return layout


class _Passage(Struct, frozen=True):
    cell: Cell
    before: str = ""
    after: str = ""
    """What its sentences may continue from and into: the lines beside it, or a cell's labels."""


def _add_prose(layout: Layout, passage: _Passage) -> None:
    text = passage.cell.text
    for start, written in stated.in_prose(text):
        end = start + len(written.text)
        # The digit stands for the number, so that a full stop just before it ends nothing.
        before = SENTENCE_END.split(f"{passage.before[-300:]} {text[max(0, start - 300) : start]}0"[-300:])[
            -1
        ][:-1]
        after = SENTENCE_END.split(f"{text[end : end + 300]} {passage.after[:300]}")[0]
        nearby = f"{before[-120:].rpartition('; ')[2]} {re.split(r'[,;(]', after[:30])[0]}"
        layout.numbers.append(Number(written, passage.cell, start, len(layout.rows), 0))
        layout.rows.append(stated.DECIMAL.sub(" ", nearby))
        layout.sentences.append(f"{before} {after}")
        if CUES["inexact"].search(before):
            layout.bounds.add(len(layout.numbers) - 1)


def _passages(document: Document) -> Iterator[_Passage]:
    """The lines of prose, and remarks in tables. A line that starts in lower case continues the one above."""
    lines = dict(document.prose)
    starts_low = {line for line, text in lines.items() if re.match(r"\s*[a-z\d(]", text)}
    continuing = {line for line in starts_low if line - 1 not in document.outline}
    for line, text in document.prose:
        if re.search(r"\d", text):
            before = lines.get(line - 1, "") if line in continuing else ""
            yield _Passage(Cell(text, line), before, lines[line + 1] if line + 1 in continuing else "")
    for table in document.tables:
        labels, body = header_and_body(table)
        for row in body:
            for label, cell in zip(labels[1:], row[1:], strict=True):
                if not cell.copy and not stated.in_cell(cell.text):
                    yield _Passage(cell, f"{row[0].text} {label}")


def of_document(document: Document) -> list[Layout]:
    """The numbers of each table, and then those in the prose of each section."""
    sections: dict[tuple[str, ...], Layout] = {}
    for passage in _passages(document):
        titles = document.headings_at(passage.cell.line)
        _add_prose(sections.setdefault(titles, Layout(titles, None, columns=[Column("")])), passage)
    return [layout for layout in (*map(of_table, document.tables), *sections.values()) if layout.numbers]
