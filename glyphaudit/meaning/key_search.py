"""Find the smallest set of columns that tells a table's rows apart and pairs them across the variants."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from glyphaudit.meaning import axes, curves, ids, profile, titles
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.key import MANY, MORE_ROWS, Key, RowKind, Search, tells_more
from glyphaudit.meaning.key_parts import axis, part_of_grid, repeated_samples
from glyphaudit.model import Question
from glyphaudit.model.plan import MOST_VARIANTS
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table

_PROBED_IDS, _MOST_TRIED = 300, 12
_NEARLY_ALL = 0.95
"""A key may leave a few rows repeated, which is then an error of the file."""


def find_key(search: Search) -> tuple[Key, RowKind]:
    """The table's key, and what its rows are. Raises a Question where the files leave that open."""
    table = search.table
    named = axes.named(table, search.plan, search.taken, search.of_runs)
    key = Key({title: part for title, part in named.items() if part.basis != "name"})
    if key.of("step") or (search.plan.results.pick and _is_bare_series(table, named)):
        return key, "steps"
    if (search.plan.samples.unpaired or table.declared.unpaired) and not key.of("seed"):
        return key, "samples"
    curves.refuse_resamples(table, key.id or ids.by_title(table, set()))
    if search.of_runs:
        return _of_runs(search, key, named)
    if not key.id:
        key = Key(ids.columns(table, search.others, search.plan, named, search.taken) | key.parts)
    if key.id in key.parts and key.parts[key.id].basis == "content" and not _shared(search, [key.id]):
        # Such as each variant's own output file. If nothing else pairs the rows, the ids are an error.
        other, rows = find_key(replace(search, taken=search.taken | {key.id}))
        if (other.id and not ids.is_row_number(other.id)) or other.of("task") or rows != "samples":
            return other, rows
    if _counts_runs(search, key, named):
        return _of_runs(search, Key({t: p for t, p in key.parts.items() if p.role != "sample"}), named)
    return _unless_training_log(search, _of_samples(search, key, named), named)


def _is_bare_series(table: Table, named: dict[str, Part]) -> bool:
    """Whether the table holds only measurements, so that just their order tells the rows apart."""
    own = [title for title in table.header if title not in table.path_parts and not ids.is_row_number(title)]
    return not named.keys() & own and all(profile.is_measurement(table, title) for title in own)


def _of_samples(search: Search, key: Key, named: dict[str, Part]) -> Key:
    """The key of a table of samples, from the id that was found, if any."""
    rest = Key({title: part for title, part in key.parts.items() if title != key.id})
    if not key.id:
        return _without_id(search, key, named)
    if ids.is_row_number(key.id) and not search.plan.samples.id and _is_unique(search.table, key):
        # Row numbers tell any rows apart, and would hide the seeds or the times beside them.
        found = _without_id(search, rest, named)
        return (
            found
            if any(part.role != "sample" for part in found.parts.values() if part not in rest.parts.values())
            else key
        )
    found = _completed(search, key, named)
    return _without_id(search, rest, named) if _only_names_individuals(search.table, found) else found


def _is_unique(table: Table, key: Key) -> bool:
    return profile.n_combinations(table, list(key.parts)) == len(table)


def _only_names_individuals(table: Table, key: Key) -> bool:
    """Whether the id was guessed, and is a patient or the like who has several rows."""
    if key.id not in key.parts or key.parts[key.id].basis != "content":
        return False
    is_individual = titles.INDIVIDUAL.fullmatch(canonical(key.id))
    return bool(is_individual) and not _is_unique(table, key)


def _counts_runs(search: Search, key: Key, named: dict[str, Part]) -> bool:
    """Whether the rows are runs or steps, by columns that are known to count those."""
    table = search.table
    counting = [title for title, part in named.items() if part.role in ("seed", "fold", "step")]
    if not counting or search.has_truth:
        return False
    if key.id and not (ids.is_row_number(key.id) and profile.n_values(table, key.id) == len(table)):
        folds = [title for title in counting if named[title].role == "fold"]
        return any(profile.n_values(table, title) == len(table) for title in folds)
    if any(named[title].role == "step" for title in counting):
        return True
    known = [title for title, part in named.items() if part.role != "sample"]
    return len(table) <= MANY * profile.n_combinations(table, known)


def _of_runs(search: Search, key: Key, named: dict[str, Part]) -> tuple[Key, RowKind]:
    """The key of a table whose rows are runs, or steps of runs, or each run's samples."""
    table = search.table
    for role in ("fold", "seed"):
        for title in (title for title, part in named.items() if part.role == role):
            is_first = not key.of("seed", "fold")
            if title not in key.parts and (is_first or tells_more(table, key, title)):
                key = key.with_part(title, named[title])
    if step := axes.step_column(table, list(key.parts), named):
        return key.with_part(step, named[step]), "steps"
    if not key.of("seed", "fold"):
        key = key.with_part(*ids.run_column(table, search.taken))
    if search.may_hold_variants and (column := axes.configuration_column(table, list(key.parts))):
        return key.with_part(column, Part("variant", "name")), "runs"
    runs, key = key, _completed(search, key, named)
    _ask_if_several_configurations(search, runs, key)
    if len(key.parts) == 1 and not key.of("fold"):
        curves.ask_if_curve(table, key.of("seed"), search.taken, of_runs=True)
    return key, "steps" if key.of("step") else "samples" if key.id else "runs"


def _ask_if_several_configurations(search: Search, runs: Key, key: Key) -> None:
    """Raise a Question if one variant's name covers several configurations.

    It then has several rows for each seed, which `key` does not pair with the other variants' rows.
    """
    table, name = search.table, "+".join(key.parts)
    others = [other for other in search.others if other.has(name)]
    if not others or _is_unique(table, runs) or table.declared.source:
        return
    if (
        _is_unique(table, key)
        and profile.sample_of(table).names(name).isin(others[0].names(name)).mean() > 0.1
    ):
        return
    for title in _eligible(search, runs):
        is_name = not table.is_numeric(title) and profile.n_values(table, title) * 2 <= len(table)
        if (
            is_name
            and _is_unique(table, runs.with_part(title, Part("variant", "content")))
            and not _shared(search, [title])
        ):
            raise Question(
                f'In {table.path}, a variant has several results for each seed, one for each "{title}" '
                f"({listing(profile.values(table, title), 4)}). Name two of those in the claim.",
                [],
            )


def _without_id(search: Search, key: Key, named: dict[str, Part]) -> Key:
    """The key where no single column names the samples.

    They then form a grid of several columns. Failing that, the key has no id and the rows pair by position.
    """
    table = search.table
    for title, part in ((title, part) for title, part in named.items() if title not in key.parts):
        is_whole_run = part.role == "seed" and len(set(map(len, profile.rows_by(table, title).values()))) == 1
        repeats_truth = _repeats_truth(table, title)
        is_variant = part.role == "variant" and search.may_hold_variants
        if (
            is_variant
            or repeats_truth
            or (
                is_whole_run
                and len(table) > (1 if search.has_truth else MANY) * profile.n_values(table, title)
            )
        ):
            key = key.with_part(title, axis(search, key, title, named))
    if key.of("variant"):
        return key
    grid = _grid(search, key, named)
    for title in grid:
        key = key.with_part(title, part_of_grid(search, key, title))
    for title in (title for title in _eligible(search, key) if title not in named and not key.parts):
        if _repeats_truth(table, title) or (not search.has_truth and _are_alike_files(table, title)):
            key = key.with_part(title, repeated_samples(search, title))
    return key


def _are_alike_files(table: Table, title: str) -> bool:
    """Whether the column is a part of the paths, and each of its files has the same number of rows."""
    if title not in table.path_parts:
        return False
    sizes = set(map(len, profile.rows_by(table, title).values()))
    return len(sizes) == 1 and min(sizes) > 1


def _repeats_truth(table: Table, title: str) -> bool:
    """Whether the same true labels come again, in the same order, under each value of the column."""
    labels = titles.matching(table, titles.LABEL)
    if not labels or not 1 < profile.n_values(table, title) <= min(MOST_VARIANTS, len(table) / MANY):
        return False
    first, *rest = (table.column(labels[0])[rows] for rows in profile.rows_by(table, title).values())
    return len(first.distinct()) > 1 and all(first.arrow.equals(other.arrow) for other in rest)


def _grid(search: Search, key: Key, named: dict[str, Part]) -> list[str]:
    """The fewest columns whose combinations name the rows, as date, store and item do; none if none do."""
    table = search.table
    offered = [title for title in _eligible(search, key) if title not in named or named[title].role == "task"]
    offered = [title for title in offered if all(other.has(title) for other in search.others)]
    # Names are likelier parts of a key than counts are.
    offered.sort(key=lambda title: table.is_numeric(title) and not ids.is_id_title(title))
    levels = {title: profile.n_values(table, title) for title in offered[:_MOST_TRIED]}
    before = profile.n_combinations(table, list(key.parts))
    for size in range(1, 5) if before < len(table) else ():
        for columns in map(list, combinations(levels, size)):
            cells = before * math.prod(levels[title] for title in columns)
            # Features such as age and income also tell rows apart, but they fill little of their grid.
            is_filled = len(table) >= 0.3 * cells or all(map(ids.is_id_title, columns))
            if cells < _NEARLY_ALL * len(table) or not is_filled:
                continue
            told = profile.n_combinations(table, [*key.parts, *columns])
            if told >= _NEARLY_ALL * len(table) and _shared(search, columns) >= 0.5:
                # A patient who comes twice, with two true values, has two samples.
                truth = titles.matching(table, titles.LABEL)[:1]
                return (
                    columns if profile.n_combinations(table, [*key.parts, *columns, *truth]) == told else []
                )
    return []


def _eligible(search: Search, key: Key) -> list[str]:
    """The columns that could be part of the key: they vary, and hold no results."""
    table, sample = search.table, profile.sample_of(search.table)
    free = axes.free_columns(table, search.plan, search.taken)
    return [
        title
        for title in free
        if title not in key.parts
        and not ids.is_row_number(title)
        and profile.n_values(sample, title) > 1
        and not profile.is_measurement(sample, title)
    ]


def _shared(search: Search, columns: list[str]) -> float:
    """The share of these columns' combinations of values that every other variant has too."""
    name = "+".join(columns)
    if not all(other.has(name) for other in search.others):
        return 0.0
    own = profile.sample_of(search.table).names(name)
    shares = [1.0]
    for other in search.others[:3]:
        # The smaller variant may be a part of the larger one.
        share = own.isin(other.names(name)).mean() * max(1, len(search.table) / len(other))
        shares.append(float(share))
    return min(shares)


def _completed(search: Search, key: Key, named: dict[str, Part]) -> Key:
    """The key with the further columns that explain why its values repeat, such as a seed."""
    offered = _offered(search, key, named)
    if not offered:
        return key
    search = _probe(search, key)
    table = search.table
    while (told := profile.n_combinations(table, list(key.parts))) < len(table):
        counts = {title: profile.n_combinations(table, [*key.parts, title]) for title in offered}
        fitting = [title for title in offered if _fits(search, key, title, named, counts[title], told)]
        if not fitting:
            break
        # A known axis is trusted first. Of two that tell as much, the coarser one is the axis.
        best = max(
            fitting,
            key=lambda t: (t in named, counts[t], -profile.n_values(table, t), not table.is_numeric(t)),
        )
        offered.remove(best)
        key = key.with_part(best, axis(search, key, best, named))
        if key.of("variant", "step"):
            break
    return key


def _offered(search: Search, key: Key, named: dict[str, Part]) -> list[str]:
    """The columns that may still join the key.

    Where the user has given the id, or said that repeats are averaged, only columns of a known role may.
    """
    samples, offered = search.plan.samples, _eligible(search, key)
    if samples.repeats == "mean" and key.id:
        return [title for title in offered if title in named and axes.outranks_averaging(title, named[title])]
    if (samples.id and key.id) or axes.are_attempts(search.plan):
        return [title for title in offered if title in named]
    return offered


def _probe(search: Search, key: Key) -> Search:
    """The search narrowed to all rows of a few ids, if the table is large.

    Those show why an id repeats as well as the whole table does.
    """
    if not key.id or len(search.table) <= 10 * profile.LOOKED_AT:
        return search
    first = key.id.split("+")[0]
    probed = profile.sample_of(search.table).column(first)[:: profile.LOOKED_AT // _PROBED_IDS].tolist()

    def narrowed(table: Table) -> Table:
        return table.take(table.column(first).isin(probed)) if table.has(first) else table

    table = narrowed(search.table)
    is_unique = _is_unique(table, key)
    return replace(search, table=table, others=[] if is_unique else list(map(narrowed, search.others[:3])))


def _fits(search: Search, key: Key, title: str, named: dict[str, Part], told: int, before: int) -> bool:
    """Whether the column explains why the key repeats, and is not just different in each copy of a row."""
    table, levels = search.table, profile.n_values(search.table, title)
    if title in named and named[title].role != "time":
        return told > MORE_ROWS * before and (levels <= len(table) / 2 or not key.id)
    shared = _shared(
        search, [*filter(key.id.split("+").__contains__, key.parts), title] if key.id else [title]
    )
    if told <= MORE_ROWS * before:
        return told == len(table) and bool(search.others) and shared >= 1 and levels <= len(table) / 4

    is_crossed = levels <= 2 * len(table) / before or (bool(search.others) and levels <= len(table) / 2)
    return is_crossed and shared >= 0.5


def _unless_training_log(search: Search, key: Key, named: dict[str, Part]) -> tuple[Key, RowKind]:
    """The key and "samples", or "steps" if one run's rows turn out to follow its training."""
    key = Key({title: part for title, part in key.parts.items() if part.role != "unknown"})
    if key.of("step"):
        return key, "steps"
    if search.has_truth or key.of("variant"):
        return key, "samples"
    table, runs = search.table, [t for t, part in key.parts.items() if part.role in ("seed", "task", "fold")]
    if runs:
        table = table.take(profile.codes(table, runs)[0] == 0)
    for title in (title for title, part in named.items() if part.role == "step"):
        if (
            (steps := profile.numbers(table, title)) is not None
            and len(steps) > 2
            and (np.diff(steps) > 0).all()
        ):
            return key.with_part(title, named[title]), "steps"
    if not (search.plan.samples.id or table.declared.source):
        curves.ask_if_curve(table, key.id, search.taken)
    return key, "samples"
