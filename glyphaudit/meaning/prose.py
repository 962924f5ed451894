"""Whether cells are sentences, as against labels or ids."""

import re
import statistics
from collections.abc import Sequence

from glyphaudit.meaning import profile, titles
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.predictions.segments import Segments
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_LOOKED_AT, _FEWEST_WORDS = 1000, 4
_WORD = re.compile(r"[^\W\d_]+(?: |$)|[\u3040-\u9fff]")


def is_prose(texts: Sequence[str]) -> bool:
    """Whether the cells are mostly different and of several words. Long names of classes repeat."""
    texts = texts[:_LOOKED_AT]
    sizes = [len(_WORD.findall(text)) for text in texts if not text.startswith("[")]
    return len(set(texts)) * 2 > len(texts) and statistics.median(sizes or [0]) >= _FEWEST_WORDS


def is_free_text(table: Table, title: str) -> bool:
    return not table.is_numeric(title) and profile.n_values(table, title) * 2 > len(table)


def has_spaces(column: Texts) -> bool:
    first = column[:_LOOKED_AT]
    return sum(" " in cell for cell in first) * 2 > len(first)


def is_scored_as_text(table: Table, plan: Plan) -> bool:
    """Whether the table's outputs are to be scored as generated text.

    They are if a text metric is asked for, or if they stand beside sentences and the table has no scores.
    """
    if plan.metrics or plan.results.score or plan.truth.path:
        return registry.asks_for(Segments, plan.metrics)
    references = titles.matching(table, titles.REFERENCE_TEXT)
    if not references or not titles.matching(table, titles.OUTPUT_TEXT):
        return False
    return not titles.of_quality(table.header) and is_prose(table.column(references[0])[:_LOOKED_AT].tolist())
