"""One variant's rows, once the role of every column is known."""

from dataclasses import dataclass

from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.outputs import Outputs
from glyphaudit.meaning.variants import Rows


@dataclass(frozen=True, eq=False)
class Sheet:
    """One variant's rows, with what every column is."""

    rows: Rows
    key: Key
    outputs: Outputs
    roles: dict[str, Part]
    """By title. Where each variant has its own column of results, the others' may be left out."""
    task: str | None = None
    """Set where the claims are about several metrics of a long table, each of which has its own rows."""
