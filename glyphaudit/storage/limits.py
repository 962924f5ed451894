"""The stated limits. Input past one is refused before it is loaded.

docs/generate.py lists each constant in the manual, by its docstring.
"""

from glyphaudit.model import ReadError

IN_MEMORY_BYTES = 2 * 2**30
"""A table, JSON or text file, log, database, checkpoint, .npz or Fortran-ordered array, once expanded."""
DOCUMENT_BYTES = 4 * 2**20
"""A report, model card, plan, record or run configuration."""
REPORT_CELLS = 500_000
"""Cells in a report's tables, with merged cells repeated."""
SOURCE_BYTES = 64 * 2**20
"""A report in PDF or Word, or a result file that trace reads."""
SOURCE_VALUES = 2_000_000
"""Values in all the result files that trace reads."""
ROWS = 20_000_000
"""Rows, lines, records or logged values in a file."""
RUNS = 10_000
"""Training runs below one path."""
COLUMNS = 20_000
"""Columns."""
SPARSE_CELLS = 4_000_000
"""Cells of a table or log that is over 95% blank."""
NESTING = 100
"""Levels of JSON or of folders."""
SHEET_ROWS = 2**20
"""Rows in a sheet, as in Excel."""
MASK_CLASSES = 1000
"""Classes of masks."""
OUTLINE_PIXELS = 10_000_000
"""Pixels in the outline of one polygon."""
PIXELS = 2**30
"""Values in one image or volume, counting each channel."""
ARCHIVE_BYTES = 64 * 2**30
"""An archive, once expanded."""
ARCHIVE_ENTRIES = 1_000_000
"""Entries in an archive."""
# Deflate cannot pass 1032:1, and all-empty masks come close to that.
ARCHIVE_RATIO = 1100
"""Times that a compressed file may expand, beyond 64 MiB."""
SHEET_RATIO = 200
"""Times that a workbook may expand, beyond 64 MiB."""


def within(amount: int, limit: int, what: str) -> None:
    """Raise ReadError if `amount` is over the limit. `what` names what it counts, such as "rows"."""
    if amount > limit:
        raise ReadError(
            f"is past a limit: {amount:,} {what}, where the most is {limit:,}",
            remedy="Split the file, or keep only what the audit needs.",
        )


def expansion(packed: int, expanded: int, most: int = IN_MEMORY_BYTES, ratio: int = ARCHIVE_RATIO) -> None:
    """Refuse a small file that would unpack to a huge one. Both sizes are in bytes."""
    within(expanded, min(most, 64 * 2**20 + ratio * packed), "bytes once expanded")


def filled_enough(rows: int, columns: int, given: int) -> None:
    """Refuse a small file that would make a huge table of blanks. At most `given` cells are filled."""
    if rows * columns > max(SPARSE_CELLS, 20 * given):
        raise ReadError(
            f"is past a limit: its {rows:,} rows have {columns:,} different columns, nearly all blank",
            remedy='Give every row the same columns, such as "id" and "score".',
        )
