"""The stated limits. Input past one is refused before it is loaded."""

from glyphaudit.model import ReadError

IN_MEMORY_BYTES = 2 * 2**30
"""Tables, JSON, logs, checkpoints, .npz members and Fortran-ordered arrays. Other arrays are streamed."""
DOCUMENT_BYTES = 4 * 2**20
"""Reports, model cards and plans."""
REPORT_CELLS = 500_000
"""Of all the tables in a report, with merged cells repeated and short rows filled."""
SOURCE_BYTES = 64 * 2**20
"""A result file that a report is traced to."""
SOURCE_VALUES = 2_000_000
"""The values of all those files together."""
ROWS = 20_000_000
RUNS = 10_000
"""Training runs below one path."""
COLUMNS = 20_000
SPARSE_CELLS = 4_000_000
"""Rows times columns, in a table whose file gives under a twentieth of those cells."""
NESTING = 100
SHEET_ROWS = 2**20
"""As in Excel."""
SHEET_RATIO = 200
MASK_CLASSES = 1000
OUTLINE_PIXELS = 10_000_000
"""The length of one polygon."""
PIXELS = 2**30
"""Of one image or volume. Each channel counts."""
ARCHIVE_BYTES = 64 * 2**30
ARCHIVE_ENTRIES = 1_000_000
ARCHIVE_RATIO = 1100
"""Deflate cannot pass 1032:1, and all-empty masks come close to that."""


def within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise ReadError(
            f"is past a limit: {amount:,} {what}, where the most is {limit:,}",
            remedy="Split the file, or keep only what the audit needs.",
        )


def expansion(packed: int, expanded: int, most: int = IN_MEMORY_BYTES, ratio: int = ARCHIVE_RATIO) -> None:
    """Refuse a small file that would unpack to a huge one. Both sizes are in bytes."""
    within(expanded, min(most, 64 * 2**20 + ratio * packed), "bytes once expanded")


def filled_enough(rows: int, columns: int, given: int) -> None:
    """Refuse a small file that would make a huge table of blanks. It gives at most `given` cells."""
    if rows * columns > max(SPARSE_CELLS, 20 * given):
        raise ReadError(
            f"is past a limit: its {rows:,} rows have {columns:,} different columns, nearly all blank",
            remedy='Give every row the same columns, such as "id" and "score".',
        )
