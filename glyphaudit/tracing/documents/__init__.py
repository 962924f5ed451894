"""Read a report, in any of its formats."""

import csv
import io
from importlib import import_module
from pathlib import PurePosixPath

from glyphaudit.model import ReadError
from glyphaudit.tracing.documents.structure import Cell, Document, ReportTable, split_lines

__all__ = ["FORMATS", "Cell", "Document", "ReportTable", "read_document"]

FORMATS = {
    **{".md": "markdown", ".markdown": "markdown", ".tex": "latex"},
    **{".html": "html", ".htm": "html", ".csv": "csv", ".tsv": "csv"},
}


def _read_leaderboard(content: str) -> Document:
    """Cells are kept as they were typed, since the number of digits is what gets checked."""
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


def read_document(path: str, content: str) -> Document:
    """A file with another suffix is read as Markdown."""
    form = FORMATS.get(PurePosixPath(path).suffix.lower(), "markdown")
    if form == "csv":
        return _read_leaderboard(content)
    document: Document = import_module(f"{__name__}.{form}").read(content)
    return document
