"""Read a report, in any of its formats."""

import csv
import io
from importlib import import_module
from pathlib import PurePosixPath

from glyphaudit.model import ReadError
from glyphaudit.storage import limits, parsing
from glyphaudit.tracing.documents.structure import Cell, Document, ReportTable, split_lines

__all__ = ["FORMATS", "Cell", "Document", "ReportTable", "most_bytes", "read_document", "read_report"]

FORMATS = {
    **{".md": "markdown", ".markdown": "markdown", ".tex": "latex"},
    **{".html": "html", ".htm": "html", ".csv": "csv", ".tsv": "csv"},
    **{".pdf": "pdf", ".docx": "word"},
}
_BINARY = ("pdf", "word")


def _read_leaderboard(content: str) -> Document:
    """A CSV report as a document of one table.

    Cells are kept as they were typed, since the number of digits is what gets checked.
    """
    document = Document(split_lines(content))
    delimiter = max(",;\t", key=document.lines[0].count)
    reader = csv.reader(io.StringIO(content, newline=None), delimiter=delimiter)
    rows = []
    try:
        for texts in reader:
            line, offset, cells = reader.line_num, 0, []
            for text in texts:
                offset = max(offset, document.lines[line - 1].find(text, offset))
                cells.append(Cell(text.strip(), line, offset))
                offset += len(text)
            rows.append(cells)
    except csv.Error as error:
        raise ReadError(f"is not valid CSV: {error}") from error
    document.add_table(rows)
    return document


def most_bytes(path: str) -> int:
    """The size limit of a report. A PDF or a Word document holds its pictures too."""
    return limits.SOURCE_BYTES if _format(path) in _BINARY else limits.DOCUMENT_BYTES


def _format(path: str) -> str:
    return FORMATS.get(PurePosixPath(path).suffix.lower(), "markdown")


def read_report(path: str, data: bytes) -> Document:
    if _format(path) not in _BINARY:
        return read_document(path, parsing.text(data))
    document: Document = import_module(f"{__name__}.{_format(path)}").read(data)
    return document


def read_document(path: str, content: str) -> Document:
    """A report that is text. One with an unknown suffix is read as Markdown."""
    form = "markdown" if _format(path) in _BINARY else _format(path)
    if form == "csv":
        return _read_leaderboard(content)
    document: Document = import_module(f"{__name__}.{form}").read(content)
    return document
