"""The order of a column's cells: numbers by their value, then words, then empty cells."""

import re

_LEADING_NUMBER = re.compile(r"#?([-+]?\d[\d,]*(?:\.\d+)?(?:[eE][-+]?\d+)?)(?: ([kMGT])B|(?![\w.-]))")
_DIGITS = re.compile(r"\d+")
_BYTES = {None: 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_ROW_NUMBER = re.compile(r"#\d+ ")


def order(cells: list[str], descending: bool) -> list[int]:
    """The cells' positions in sorted order. Numbers come before words in either direction."""
    numbers: dict[int, float] = {}
    words: dict[int, str] = {}
    empty = []
    for position, cell in enumerate(cells):
        if (value := _value(cell)) is not None:
            numbers[position] = value
        elif cell.strip():
            # Padding puts seed_2 before seed_10.
            words[position] = _DIGITS.sub(lambda digits: digits[0].zfill(20), cell.casefold())
        else:
            empty.append(position)
    return [
        *sorted(numbers, key=numbers.__getitem__, reverse=descending),
        *sorted(words, key=words.__getitem__, reverse=descending),
        *empty,
    ]


def _value(cell: str) -> float | None:
    """The number that a cell starts with: of "0.5 [0.4, 0.6]", "1,024", "3.1 kB" or "#7 0.5"."""
    row_number = _ROW_NUMBER.match(cell)
    found = _LEADING_NUMBER.match(cell, row_number.end() if row_number else 0)
    return float(found[1].replace(",", "")) * _BYTES[found[2]] if found else None
