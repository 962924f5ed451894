"""The text of a PDF with its layout kept, in which a table is aligned by spaces."""

import io
import logging

from glyphaudit.model import ReadError
from glyphaudit.storage import extras, limits
from glyphaudit.tracing.documents import aligned
from glyphaudit.tracing.documents.structure import Document, split_lines

_MOST_PAGES = 500


def _text(data: bytes) -> str:
    pypdf = extras.need("pypdf", "documents", "Reading a PDF")
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it logs each flaw that it works around
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        limits.within(len(pages), _MOST_PAGES, "pages")
        return "\n".join(page.extract_text(extraction_mode="layout") for page in pages if "/Contents" in page)
    except ReadError:
        raise
    except Exception as error:  # a damaged file raises errors of many kinds
        raise ReadError(f"is not a PDF that can be read: {error}", remedy="Export it again.") from error


def read(data: bytes) -> Document:
    """A PDF as a document. Line numbers count the lines of the extracted text, through all pages."""
    text = _text(data)
    if not text.strip():
        raise ReadError(
            "holds no text", remedy="If it is a scan, ask for the document that it was made from."
        )
    document = Document(split_lines(text))
    lines = list(enumerate(document.lines, 1))
    for rows in aligned.tables(lines):
        document.add_table(rows)
    in_tables = {row[0].line for table in document.tables for row in table.rows}
    document.prose = [(number, line) for number, line in lines if line.strip() and number not in in_tables]
    return document
