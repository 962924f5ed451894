"""How a run was evaluated or trained, as the columns of its table say."""

import re

from glyphaudit.model.words import fold
from glyphaudit.readers.table import Table

_EVALUATION = (
    r"(n_|num_)?(few_?)?shots?|temperature|top_p|max_(new_|gen_|output_)?(tokens|toks)|(prompt|chat)_template"
)
_BUDGET = r"(n_|num_|max_|total_)?(train_|training_)?(epochs|steps|iterations|iters|timesteps)"
_PREFIX = r"(.*[./])?"


def _constant(table: Table | None, pattern: str, variant: str | None) -> dict[str, str]:
    """The columns of these names that hold one value, other than the one that names the variant."""
    found = {}
    for title in table.header if table is not None else ():
        if re.fullmatch(f"{_PREFIX}({pattern})", fold(title)) and fold(title) != fold(variant or ""):
            assert table is not None
            values = table.labels(title).distinct()
            if len(values) == 1 and values[0]:
                found[re.sub(_PREFIX, "", fold(title), count=1)] = values[0]
    return found


def of_samples(table: Table | None, variant: str | None) -> dict[str, str]:
    return _constant(table, _EVALUATION, variant)


def of_training_runs(table: Table | None, variant: str | None) -> dict[str, str]:
    return _constant(table, f"{_EVALUATION}|{_BUDGET}", variant)
