"""The rows that a claim's "on" chooses, and the checks that choosing rows has not changed the claim."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import numpy as np

from glyphaudit.meaning import names, profile, selection, titles
from glyphaudit.meaning.key import Key
from glyphaudit.meaning.outputs import Outputs
from glyphaudit.meaning.paths import PATH_PART
from glyphaudit.meaning.variants import Rows
from glyphaudit.model import Question, UsageError
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan, Where, where_columns
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table

_FEWEST_ROWS = 20


def conditions(
    values: Sequence[str], sources: list[Rows], references: Sequence[Table], plan: Plan
) -> tuple[Where, list[str]]:
    """The row conditions that the "on" values stand for, and the values that only column titles hold.

    A value that is in every variant's path needs no condition.
    """
    tables = [*(source.table for source in sources), *references]
    where, unknown = selection.rows_on([value for value in values if not _is_chosen(value, plan)], tables)
    rest = [v for v in unknown if not all(_is_in(v, source.aliases) for source in sources)]
    for value in rest:
        if not any(_is_in(value, filter(table.is_numeric, dict.fromkeys(table.header))) for table in tables):
            few = [own for own in selection.categories(tables[0]).values() if 1 < len(own) <= 20]
            held = dict.fromkeys(one for own in few for one in own)
            raise Question(
                f'The claim is "on {value}", but no column or path holds that value.'
                + (f" The columns hold {listing(held, 30)}." if held else ""),
                [],
            )
    return where, rest


def _is_in(value: str, held: Iterable[str]) -> bool:
    return any(selection.mentions(name, value) for name in held)


def _is_chosen(value: str, plan: Plan) -> bool:
    """Whether --where already keeps just the rows of this value, as in the answer to a question about it."""
    where = plan.samples.where
    wanted = [where.get(column) for column in where_columns(where)]
    return bool(names.matches(value, [one for own in wanted if isinstance(own, tuple) for one in own]))


def task_column(typed: Sequence[str], on: Where, table: Table) -> str | None:
    """The columns of which the claim lists several values, as in "on kits, lits". It must hold on each."""
    found = []
    for title, values in on.items():
        if not isinstance(values, tuple) or len(values) < 2 or not table.has(title):
            continue
        # "on cifar" is one value, although it matches the files unet-cifar and swin-cifar.
        is_one_name = any(len(names.matches(name, values)) > 1 for name in typed)
        if not is_one_name and profile.n_values(table, title) * 2 <= len(table):
            found.append(title)
    return "+".join(found) or None


def require_every_value(rows: Rows, wanted: dict[str, Collection[str]]) -> None:
    """Raise a Question unless the variant's audited rows hold each wanted value of these columns."""
    for title, values in wanted.items():
        held = profile.values(rows.table, title) if rows.table.has(title) else values
        if absent := [value for value in values if value not in held]:
            raise Question(
                f"The claim covers {title} = {absent[0]}, where {rows.name} has no row of the split and the "
                f'metric that are audited. Narrow the claim with "on {", ".join(held)}", or choose another '
                "split or metric.",
                [],
            )


def require_in_titles(values: Sequence[str], outputs: Outputs) -> None:
    """Raise a Question unless the title of each audited column mentions these "on" values."""
    for value in values:
        if other := [title for title in outputs.results if not selection.mentions(title, value)]:
            raise Question(
                f'The claim is "on {value}", but the title of the score, "{other[0]}", does not say so. '
                'Name the column that is meant, as in "A beats B in COLUMN".',
                [],
            )


def refuse_choice_by_result(on: Where, table: Table, outputs: Outputs) -> None:
    """Raise UsageError if "on" chooses samples by a column that only restates their result.

    Such samples would support any claim. `table` has all the rows.
    """
    result = _result(table, outputs) if on and len(table) >= _FEWEST_ROWS else None
    for title in (title for title in on if result is not None and table.has(title)):
        assert result is not None
        is_task = titles.matching(table, titles.TASK) == [title] or title in table.path_parts
        if not is_task and _cuts(result, list(profile.rows_by(table, title).values())):
            raise UsageError(
                f'The claim chooses the rows of {table.path} by "{title}", which only restates the result '
                'of each. Leave the "on" out, or choose by a column that describes the samples.'
            )


def _result(table: Table, outputs: Outputs) -> np.ndarray | None:
    """Each row's score, or whether its prediction is right."""
    if outputs.prediction and outputs.label and table.has(outputs.label):
        return np.asarray(table.labels(outputs.prediction) == table.labels(outputs.label), np.float64)
    return next((profile.numbers(table, title) for title in outputs.scores.values()), None)


def _cuts(result: np.ndarray, groups: list[np.ndarray]) -> bool:
    """Whether the groups are what thresholds on the result would give."""
    held = [own[np.isfinite(own)] for own in (result[rows] for rows in groups)]
    spans = sorted((own.min(), own.max()) for own in held if own.size)
    gaps = [above[0] - below[1] for below, above in pairwise(spans)]
    if not gaps or len(spans) * 5 > len(result):
        return False
    if all(low == high for low, high in spans):  # pass or fail
        return len(set(spans)) == 2
    return bool(min(gaps) > 0 and max(gaps) < 0.1 * (spans[-1][1] - spans[0][0]))


def require_held_out_rows(rows: Rows, held_out: Where, key: Key) -> None:
    """Raise a Question if keeping only the test rows would drop a whole variant or task."""
    table, [(column, split)] = rows.table, held_out.items()
    if not table.has(column):
        return
    kept = table.names(column).isin(list(planned.names(split)))  # type: ignore[arg-type]
    is_held_out = kept | table.names(column).isin(
        [one for one in profile.values(table, column) if selection.split_of(one) != "train"]
    )
    lost = [] if kept.any() else [rows.name]
    folders = [title for title in table.path_parts if title.startswith(PATH_PART) and table.has(title)]
    for title in filter(None, (key.of("task"), *titles.matching(table, titles.TASK), *folders)):
        held = table.names(title)
        if (
            title not in (key.id, column)
            and column not in title.split("+")
            and profile.n_values(table, title) * 2 <= len(table)
        ):
            lost += sorted(set(held[is_held_out].distinct()) - set(held[kept].distinct()))
    if lost:
        raise Question(
            f"{listing(dict.fromkeys(lost))} of {table.path} would be left out, having no row with "
            f"{column} = {listing(planned.names(split))}. "  # type: ignore[arg-type]
            f'Choose the rows with --where {column}=VALUE, or with "on" in the claim.',
            [],
        )
