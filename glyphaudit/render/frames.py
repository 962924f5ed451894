"""A report's tables as pandas DataFrames."""

from typing import TYPE_CHECKING, get_args, get_type_hints

import msgspec

from glyphaudit.model import Report, UsageError
from glyphaudit.model.words import listing

if TYPE_CHECKING:
    import pandas as pd

_TABLES = (
    "samples",
    "scores",
    "comparisons",
    "claims",
    "findings",
    "slices",
    "figures",
    "checks",
    "files",
    "denominators",
    "changes",
)


def frame(report: Report, table: str) -> "pd.DataFrame":
    """A row for each entry of the JSON report's list. A nested key becomes a column such as mean.low."""
    import pandas as pd

    if table not in _TABLES:
        raise UsageError(f'A report has no table "{table}"; it has {listing(_TABLES, 20)}.')
    if table == "samples":
        return _samples(report)
    if rows := getattr(report, table):
        flat = pd.json_normalize(msgspec.to_builtins(rows))
        return flat.drop(columns=[c for c in flat if any(str(other).startswith(f"{c}.") for other in flat)])
    return pd.DataFrame(columns=get_args(get_type_hints(Report)[table])[0].__struct_fields__)


def _samples(report: Report) -> "pd.DataFrame":
    if (table := vars(report).get("samples")) is None:
        raise UsageError("The samples are not stored with a report. Run the audit again to get them.")
    found: pd.DataFrame = table.to_pandas()
    return found
