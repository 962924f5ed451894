"""Every sample's results side by side, as CSV in which a spreadsheet finds no formula."""

import io
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from glyphaudit.evidence.sample_table import sample_table
from glyphaudit.model import Report, UsageError
from glyphaudit.model.words import visible
from glyphaudit.readers import arrow
from glyphaudit.readers.texts import Flags, Texts

if TYPE_CHECKING:
    from glyphaudit.evidence import Evidence

_FORMULA = r"^(\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|[\t\r\n])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x{9f}]"


def render(report: Report, evidence: "Evidence | None" = None) -> str:
    if evidence is None:
        raise UsageError("The samples are not stored with a report. Run the audit again with --format csv.")
    table = sample_table(evidence.study, report)
    columns = [
        _as_text(Texts(one)).arrow if pa.types.is_large_string(one.type) else one for one in table.columns
    ]
    written = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.Table.from_arrays(columns, _as_text(Texts(table.column_names)).tolist()), written
    )
    return written.getvalue().decode()


def _as_text(cells: Texts) -> Texts:
    """The cells with an apostrophe before what a spreadsheet would run, and control characters spelt out."""

    def matching(pattern: str) -> Flags:
        return arrow.to_numpy(pc.match_substring_regex(cells.arrow, pattern))

    if (control := matching(_CONTROL)).any():
        cells = cells.replaced(control, cells[control].map(visible))
    if (formula := matching(_FORMULA)).any():
        formula &= ~matching(_NUMBER)
    return cells.replaced(formula, cells[formula].map("'{}".format))
