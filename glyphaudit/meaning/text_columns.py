"""Which columns of a table hold generated text, and which its references."""

import re
from fnmatch import fnmatch

from glyphaudit.meaning import prose, titles
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_ONLY_TITLE = re.compile(r"predictions?|hypothes[ie]s|references?")


def is_header(line: str) -> bool:
    """Whether a file's first line holds the titles of a table, and is not a line of text."""
    cells = re.split(r"[\t,;]", line)
    if len(cells) == 1:
        return bool(_ONLY_TITLE.fullmatch(line))
    patterns = (re.compile("ids?"), titles.ID, titles.REFERENCE_TEXT, titles.OUTPUT_TEXT)
    has_title = any(pattern.fullmatch(canonical(cell)) for cell in cells for pattern in patterns)
    return has_title and not any(" " in cell for cell in cells)


def output_columns(table: Table, plan: Plan) -> list[str]:
    """The columns of generated text; none where the metrics are to be read from columns of scores."""
    results = plan.results
    if not prose.is_scored_as_text(table, plan) or results.score:
        return []
    if results.prediction:
        return list(names(results.prediction))
    found = titles.matching(table, titles.OUTPUT_TEXT)
    has_truth = (
        plan.truth.path
        or results.label
        or plan.samples.metadata
        or _titled_references(table, plan.results.label)
    )
    # A corpus metric is not the mean of its column, so the text comes first.
    stated = plan.metrics and all(
        table.has(name) and all(m.is_mean for m in registry.named(name)) for name in plan.metrics
    )
    if not has_truth or stated:
        return []
    if not found and plan.truth.path and not any(map(registry.of_column, table.header)):
        found = titles.matching(table, titles.PLAIN_TEXT) or [
            title for title in table.header if not table.is_numeric(title)
        ]
    return [titles.choose("generated text", "prediction", table, found)] if found else []


def reference_columns(table: Table, label: str | None) -> list[str]:
    """The columns of references beside the outputs. Numbered ones, such as ref1 and ref2, count together."""
    found = _titled_references(table, label)
    return found if label else _of_one_stem(table, found)


def truth_columns(table: Table, id_name: str | None, plan: Plan) -> list[str]:
    """The columns of references in a file of the truth, where any title will do."""
    if (found := reference_columns(table, plan.results.label)) or plan.results.label:
        return found
    others = [title for title in table.header if title != id_name]
    return _of_one_stem(table, titles.matching(table, titles.PLAIN_TEXT) or others)


def _titled_references(table: Table, given: str | None) -> list[str]:
    if not given:
        return titles.matching(table, titles.REFERENCE_TEXT)
    if table.has(given):
        return [given]
    return [title for title in table.header if fnmatch(title.casefold(), given.casefold())]


def _of_one_stem(table: Table, found: list[str]) -> list[str]:
    """Asks which is meant, unless the titles differ only in their numbers."""
    if len({title.casefold().rstrip("0123456789_ ") for title in found}) > 1:
        titles.choose("reference", "label", table, found)
    return found
