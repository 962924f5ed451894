"""The columns that a table gets from its files' paths or from its JSON keys, and what their numbers count."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glyphaudit.meaning import ids, names, paths, profile, selection, titles
from glyphaudit.meaning.claims import Claim, typed_names
from glyphaudit.meaning.key import MANY
from glyphaudit.meaning.variants import Rows
from glyphaudit.model import Question
from glyphaudit.model.plan import Plan, where_columns
from glyphaudit.model.reading import Answer
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers import folders
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_RUNS = titles.any_of(titles.SEED, titles.FOLD, titles.REPETITION)
_JSON_KEY = re.compile(r"key( \d+)?|id")
_TREND = 0.7
"""Scores that follow their files' numbers this closely, in every variant, may be those of steps."""


def added(table: Table, parts: Sequence[Table]) -> Table:
    """`table`, which stacks the `parts`, with a column for each part in which their paths differ."""
    files = [path for part in parts for path in part.row_files or [part.path]]
    sizes = [size for part in parts for size in ([1] * len(part) if part.row_files else [len(part)])]
    columns = paths.columns(files) if len(files) > 1 else {}
    if columns and len(files) == len(table) and not ids.by_title(table, set()) and _counts_samples(files):
        table = table.with_column("id", Texts(folders.names_below(files)))
        table = replace(table, row_files=tuple(files), lines=np.arange(1, len(files) + 1))
    is_named_by_file = bool(table.row_files) and table.has("id") and table.column("id")[0] in files[0]
    if table.row_files and _are_samples(table, columns, files, is_named_by_file and _has_made_ids(parts)):
        above = paths.columns([f"{posixpath.dirname(path)}/file" for path in files])
        columns = {title: own for title, own in above.items() if not paths.is_plain(title)}
        if is_named_by_file and columns:
            table = table.without("id").with_column("id", table.column("id").map(_without_runs))
    elif is_named_by_file and columns:
        table = table.without("id")
    for title, values in columns.items():
        is_seed = set(sizes) == {1} and "seed" not in columns and _are_chosen_seeds(values, files)
        table = with_column(table, "seed" if is_seed and paths.is_plain(title) else title, values, sizes)
    return table


def with_column(table: Table, title: str, values: list[str], sizes: list[int] | None = None) -> Table:
    """The table with a column that gives each file's rows that file's value.

    `sizes` are the files' numbers of rows. A column that the table has already is kept if it varies.
    """
    if table.has(title) and (len(values) == 1 or len(table.column(title).distinct()) > 1):
        return table
    column = Texts(values)[np.repeat(np.arange(len(values)), sizes or len(table) // len(values))]
    return replace(table.without(title).with_column(title, column), path_parts=(*table.path_parts, title))


def with_seeds(table: Table, parts: list[str], files: Sequence[str], seeds: list[str]) -> Table:
    """The table with each file's seed, in place of a part of the paths that only tells the seeds apart."""
    if table.ids_are_file_names and table.has("id") and len(set(seeds)) == len(files) == len(table):
        return _retitled(table, "id", "seed", seeds)
    by_title = paths.columns(files)
    for title in (title for title in parts if title in by_title):
        seed_of = dict(zip(by_title[title], seeds, strict=True))
        if len(set(seed_of.values())) == len(seed_of) == len(files):
            return _retitled(table, title, "seed", [seed_of[value] for value in table.column(title)])
    return with_column(table, "seed", seeds) if len(files) == len(table) else table


def count_steps(files: Sequence[str], step: str | None) -> bool:
    """Whether these files' paths, and not their rows, count the steps. `step` is the option."""
    held = list(map(canonical, paths.columns(files)))
    return canonical(step) in held if step else any(map(titles.STEP.fullmatch, held))


def _without_runs(name: str) -> str:
    """The name without its numbered run folders: seed_0/case_7 gives case_7."""
    *folders, last = name.split("/")
    return "/".join([*filter(paths.without_numbers, folders), last])


def _has_made_ids(parts: Sequence[Table]) -> bool:
    """Whether the ids were made from the file names, as the records carry none of their own."""
    return any(part.ids_are_file_names or not part.has("id") for part in parts)


def _are_samples(
    table: Table, columns: dict[str, list[str]], files: list[str], is_named_by_file: bool
) -> bool:
    """Whether files of one record each are test samples, and not runs, folds or steps."""
    plain = [set(own) for title, own in columns.items() if paths.is_plain(title)]
    if not plain:
        return False
    if not is_named_by_file or _holds_outcomes(table) or _counts_samples(files):
        return True
    # A folder that is only a number is as likely a run or an epoch.
    above = {part for path in files for part in paths.parts(path)[:-1] if part.isdecimal()}
    if any(len(own) >= MANY and not _are_strides(own) and not own <= above for own in plain):
        return True
    return len(plain) == len(columns) and not any(map(_are_numbered, plain))


def _holds_outcomes(table: Table) -> bool:
    """Whether the rows have labels, predictions or only passes and fails, as just samples do."""
    if titles.matching(table, titles.any_of(titles.LABEL, titles.PREDICTED)):
        return True
    scores = titles.of_quality(table.header) or table.header
    return any(profile.is_pass_or_fail(table, title) for title in scores)


def _counts_samples(files: Sequence[str]) -> bool:
    """Whether the word before the number that differs is one for a sample, as in case_001."""
    before = re.findall(r"[^\W\d_]+(?=[\d_\-. ]*$)", posixpath.commonprefix(files))
    return bool(before) and bool(
        titles.any_of(titles.ID, titles.INDIVIDUAL).fullmatch(f"{canonical(before[0])}_id")
    )


def _are_numbered(values: Sequence[str] | set[str]) -> bool:
    shapes = set(map(paths.shape, values))
    return len(shapes) == 1 and "#" in shapes.pop()


def _numbers(values: Sequence[str] | set[str]) -> list[int]:
    """The number in each value; none unless they differ in just that."""
    found = [re.findall(r"\d+", value) for value in values] if _are_numbered(values) else []
    varying = [place for place in zip(*found, strict=True) if len(set(place)) > 1]
    return list(map(int, varying[0])) if len(varying) == 1 else []


def _are_strides(values: Sequence[str] | set[str]) -> bool:
    """Whether the numbers rise in steps of 5 or more, as 500, 1000 and 1500 do."""
    return int(np.gcd.reduce(np.diff(sorted(set(_numbers(values))) or [0, 1]).astype(object))) >= 5


def _are_consecutive(values: Sequence[str]) -> bool:
    numbers = set(_numbers(values))
    return bool(numbers) and max(numbers) - min(numbers) == len(numbers) - 1


def _are_chosen_seeds(values: list[str], files: list[str]) -> bool:
    """Whether folders are numbered as people choose seeds, such as 7, 42 and 1337.

    Folds and steps come in even strides, and sizes are round numbers.
    """
    if not all(
        value.isdecimal() and value in paths.parts(path) for value, path in zip(values, files, strict=True)
    ):
        return False
    numbers = sorted(set(map(int, values)))
    is_scattered = numbers[-1] - numbers[0] > 3 * len(numbers) and len(set(np.diff(numbers))) > 1
    return is_scattered and len(numbers) < MANY and sum(bool(n % 2 and n % 5) for n in numbers) > 1


def settled(sources: list[Rows], plan: Plan, claims: Sequence[Claim], of_runs: bool) -> list[Rows]:
    """The sources with what their paths say of runs and splits. Asks where the paths leave that open."""
    sources = [
        replace(one, table=_with_named_keys(one.table, plan)) for one in _with_shared_parts(sources, plan)
    ]
    sources = [
        replace(one, table=_without_echoes(one.table, plan)) for one in _with_own_splits(sources, claims)
    ]
    for one in sources:
        _ask_which_split(one.table, plan, claims)
        _require_claimed_split(one, claims)
    unknown = [_unknown_counter(one.table, plan) for one in sources]
    if not any(unknown):
        return sources
    pairs = [(one.table, title) for one, title in zip(sources, unknown, strict=True) if title]
    if not of_runs or any(
        table.has("seed") or _are_strides(table.column(title).tolist()) for table, title in pairs
    ):
        raise _what_is_counted(pairs, of_runs)
    return [
        replace(one, table=_retitled(one.table, title, "seed", one.table.column(title).tolist()))
        if title
        else one
        for one, title in zip(sources, unknown, strict=True)
    ]


def _retitled(table: Table, title: str, new: str, values: list[str]) -> Table:
    return with_column(_without(table, title), new, values)


def _without(table: Table, title: str) -> Table:
    return replace(table.without(title), path_parts=tuple(one for one in table.path_parts if one != title))


def _is_given(title: str, plan: Plan) -> bool:
    """Whether an option says what the column is."""
    given = ids.declared_columns(plan) | {canonical(plan.samples.id or "")}
    return any(canonical(title) in name.split("+") for name in given)


def _with_shared_parts(sources: list[Rows], plan: Plan) -> list[Rows]:
    """The sources with a column for a part in which their paths differ, if an option names that part."""
    options = (*where_columns(plan.samples.where), plan.results.variant, plan.samples.seed)
    named = {canonical(name or "") for name in options}
    for title, values in paths.columns([one.paths[0] for one in sources]).items():
        if canonical(title) in named and not any(one.table.has(title) for one in sources):
            sources = [
                replace(one, table=one.table.with_column(title, Texts([value] * len(one.table))))
                for one, value in zip(sources, values, strict=True)
            ]
    return sources


def _with_own_splits(sources: list[Rows], claims: Sequence[Claim]) -> list[Rows]:
    """The sources with a column "split" from their paths, where those differ or all say "train"."""
    if any(one.table.has("split") or selection.split_columns(one.table) for one in sources):
        return sources
    if (typed := typed_names(claims)) and all(selection.split_in(name) == "train" for name in typed):
        return sources  # as self_train and no_train, which are the variants' names
    above = posixpath.commonprefix([path for one in sources for path in one.paths]).rpartition("/")[0]
    below = [[path.removeprefix(above) for path in one.paths] for one in sources]
    held = [set(map(paths.split_in, own)) for own in below]
    splits = [split for own in held for split in own if split]
    if set(map(len, held)) != {1} or len(splits) < len(held) or set(splits) in ({"test"}, {"validation"}):
        return sources
    if len(set(splits)) > 1 and set(paths.columns([own[0] for own in below])) <= {"split"}:
        return sources  # the splits are what is compared
    return [
        replace(one, table=one.table.with_column("split", Texts([split] * len(one.table))))
        for one, split in zip(sources, splits, strict=True)
    ]


def _with_named_keys(table: Table, plan: Plan) -> Table:
    """The table with JSON keys such as seed0 or epoch_3 turned into a column "seed" or "epoch"."""
    if table.line_word != "record" or not 1 < len(table) <= profile.LOOKED_AT or _holds_outcomes(table):
        return table
    for title in (
        title for title in table.header if _JSON_KEY.fullmatch(title) and not _is_given(title, plan)
    ):
        values = table.column(title).tolist()
        word, *_ = paths.fields_of(values[0])
        if titles.any_of(_RUNS, titles.STEP).fullmatch(word) and not table.has(word):
            fields = list(map(paths.fields_of, values))
            if all(len(own) == 2 and word in own and not own[paths.PATH_PART] for own in fields):
                table = _retitled(table, title, word, [own[word] for own in fields])
    return table


def _counters(table: Table, plan: Plan) -> list[str]:
    """The numbered parts of unknown meaning, where each file holds one row."""
    plain = [title for title in table.path_parts if paths.is_plain(title) and not _is_given(title, plan)]
    if not plain or profile.n_combinations(table, list(table.path_parts)) < len(table):
        return []
    return [title for title in plain if _are_numbered(profile.values(table, title))]


def _without_echoes(table: Table, plan: Plan) -> Table:
    """The table without a date or a job's number from the paths that only repeats what the seeds say."""
    runs = titles.varying(table, _RUNS)
    for title in _counters(table, plan) if runs else ():
        rest = dict.fromkeys([*runs, *(one for one in table.path_parts if one != title)])
        if profile.n_combinations(table, list(rest)) == len(table):
            table = _without(table, title)
    return table


def _unknown_counter(table: Table, plan: Plan) -> str | None:
    """The numbered part of the paths whose meaning has to be asked; None if there is none."""
    found = (
        [] if plan.results.folds or plan.samples.unpaired or table.declared.source else _counters(table, plan)
    )
    if not found or _holds_outcomes(table) or ids.by_title(table, set()):
        return None
    held = {title: profile.values(table, title) for title in found}
    return next(
        (title for title, own in held.items() if len(own) < MANY or own[0].isdecimal() or _are_strides(own)),
        None,
    )


def _what_is_counted(tables: list[tuple[Table, str]], of_runs: bool) -> Question:
    table, title = tables[0]
    held, name = profile.values(table, title), shlex.quote(title)
    answers: list[Answer] = [{"id" if of_runs else "seed": title}, {"folds": str(len(held))}]
    advice = f"--{'id' if of_runs else 'seed'} {name} if each is a training run, --folds K if a fold, "
    if not of_runs:
        answers.insert(0 if len(held) >= MANY else 2, {"id": title})
        advice += f"--id {name} if a test sample, "
    if table.has("seed"):
        answers[0], advice = {"task_column": title}, f"--task-column {name} if the claim must hold for each, "
    may_be_steps = not _are_consecutive(held) or all(_has_trend(*one) for one in tables)
    return Question(
        f"{table.path} holds one result in each file, and nothing says what the numbers in the "
        f"paths count ({listing(held, 4)}). "
        f"Give {advice}or --step {name} if a step of one run.",
        [*answers, {"step": title}] if may_be_steps else answers,
        is_complete=not may_be_steps,
    )


def _has_trend(table: Table, title: str) -> bool:
    numbers = _numbers(table.column(title).tolist())
    scores = [table.numbers(one) for one in table.header if profile.is_measurement(table, one)]
    return not numbers or any(
        not np.ptp(own) > 0 or abs(np.corrcoef(numbers, own.argsort().argsort())[0, 1]) > _TREND
        for own in scores
    )


def _ask_which_split(table: Table, plan: Plan, claims: Sequence[Claim]) -> None:
    """Raise a Question if the files are of splits that cannot be ranked, such as test and test_ood."""
    held = profile.values(table, "split") if "split" in table.path_parts else []
    if all(map(selection.split_of, held)) or _is_given("split", plan) or plan.samples.by:
        return
    if any(names.matches(value, held) for claim in claims for value in claim.on):
        return
    aside = ("train", "validation") if "test" in map(selection.split_of, held) else ("train",)
    offered = sorted((one for one in held if selection.split_of(one) not in aside), key=len)
    raise Question(
        f"The files are of several splits: {listing(held)}. Keep one with --where split=NAME, or give "
        "--task-column split if the claim must hold for each.",
        [{"where": f"split={one}"} for one in offered],
        is_complete=bool(claims),
    )


def _require_claimed_split(rows: Rows, claims: Sequence[Claim]) -> None:
    """Raise a Question if the claim is on a split and the paths name another.

    The last name of a split in a path counts, so test_run/ours_val.csv is of validation.
    """
    held = set(map(paths.split_in, rows.paths))
    for value in (value for claim in claims for value in claim.on):
        split = selection.split_of(value)
        if split is None or held & {None, split} or selection.split_columns(rows.table):
            continue
        if split not in map(selection.split_in, rows.table.header):
            raise Question(
                f'The claim is "on {value}", and by its name {rows.paths[0]} is of another split. '
                "Name the files of that split, or reword the claim.",
                [],
            )
