"""A Word document, read as the HTML that it converts to."""

import io
import re
import zipfile

from glyphaudit.model import ReadError
from glyphaudit.storage import extras, limits
from glyphaudit.tracing.documents import html
from glyphaudit.tracing.documents.structure import Document

_BLOCK_END = re.compile(r"</(?:h\d|li|tr|table)>|</p>(?!</t[dh]>)")


def read(data: bytes) -> Document:
    """A Word file as a document. Line numbers count its paragraphs and the rows of its tables."""
    mammoth = extras.need("mammoth", "documents", "Reading a Word document")
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        limits.within(markup, 8 * limits.DOCUMENT_BYTES, "bytes once expanded")
        converted = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda _: [])
    except ReadError:
        raise
    except Exception as error:  # a damaged file raises errors of many kinds
        raise ReadError(f"is not a Word document: {error}", remedy="Save it again as .docx.") from error
    return html.read(_BLOCK_END.sub("\\g<0>\n", converted.value))
