"""A seed table, wide or long, as runs whose rows are trainings."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.meaning import baseline, layouts, measured, resampling, rows, titles
from glyphaudit.meaning.titles import any_of, choose, matching, n_values, varying
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Seeds, names, where_columns
from glyphaudit.model.words import fold, listing
from glyphaudit.predictions.scores import Precomputed, score_columns
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt
from glyphaudit.study import folds, settings
from glyphaudit.study.loading import merged, tables

_DIFFERENCE = re.compile(r"d|δ|diff|delta|difference|gain|improvement|change|uplift|lift|effect|minus")
_ASIDE = re.compile(r"[ab]{1,2}|pp|pct|percent|points?|pts|rel|relative|abs|absolute|paired|score|vs|over|in")
_SEED_TITLE = re.compile(r"(seed|run|fold|split)[_=]?(\d+)")
_SETTING = re.compile(r"epochs?|steps?|lr|learning_rate|batch_size|time|seconds|runtime|weight_decay")
_BOOKKEEPING = any_of(
    re.compile(r".*_id|(params|tags|config|hparams)[./].*|_.*|column_1|unnamed:_0|index"), resampling.TIMES
)


def runs_in(table: Table, spec: Seeds, diagnostics: Diagnostics) -> tuple[list[Run], Seeds]:
    """A run for each configuration, and `spec` with the columns that were used."""
    resampling.refuse_search(table)
    table = merged.with_shared_columns(_one_row_a_seed(table))
    is_numbered = not resampling.fold_columns(table)
    table = folds.numbered(table, spec)
    if unknown := [column for column in where_columns(spec.where) if not table.has(column)]:
        raise UsageError(f'{table.path} has no column "{unknown[0]}" that --where names.')
    table = table.take(rows.subset(table, spec.where, diagnostics))
    seed = _seed_column(table, spec)
    _require_task_column(table, seed, spec)
    is_summary = np.array([titles.summary_kind(name) is not None for name in table.column(seed)])
    table, summaries = table.take(~is_summary), table.take(is_summary) if is_summary.any() else None
    if not len(table):
        raise ReadError("has only summary rows, and no runs")
    ids = rows.read_ids(table, seed)
    base = Run("", (table.path,), Precomputed(len(table), {}), ids, table, summaries=summaries)
    taken = {fold(title) for title in (seed, *seed.split("+"), spec.task_column or "")}
    taken |= set(map(fold, matching(table, any_of(titles.HARDWARE, titles.RUN))))
    others = [title for title in table.header if fold(title) not in taken]
    column = spec.variant or _configuration_column(table, ids, others)
    numeric = [title for title in others if title != column and _holds_scores(title, table)]
    given = measured.spelled_out(table, names(spec.score))
    measured.refuse_choice_by_result(table, spec.where, given)
    if column:
        # Beside one registered measure of quality, other numbers are not the result.
        likeliest = known if len(known := titles.of_quality(numeric)) == 1 else numeric
        runs = _of_long_table(base, table, column, given or likeliest, seed, diagnostics)
    else:
        runs = _of_wide_table(base, table, given, numeric, spec, seed, diagnostics)
    if is_numbered and (seed in (UNNAMED, "fold") or titles.STEP.fullmatch(fold(seed))):
        _refuse_curves(runs, seed)
    return runs, structs.replace(spec, id=seed, variant=column)


def _refuse_curves(runs: list[Run], seed: str) -> None:
    """Rows that are only numbered may be the rounds of one training, as boosting libraries return them."""
    for run in runs:
        assert run.table is not None
        resampling.refuse_sweep(run.table)
        numbers = attempt(run.table.numbers, seed)
        order = np.argsort(numbers) if isinstance(numbers, np.ndarray) else slice(None)
        if any(layouts.is_smooth(scores[order]) for scores in score_columns(run).values()):
            raise UsageError(
                f"The scores of {run.name} in {run.path} form a curve, so its rows seem to be steps of one "
                "training run. Give one score for each run, or a column named step and --pick. "
                "If they are runs after all, give them a column named seed."
            )


def with_configuration_column(table: Table, spec: Seeds) -> Seeds:
    """Settled on a suite's whole table, since one task's rows may hold a single configuration."""
    found = varying(table, titles.CONFIGURATION, [spec.task_column, spec.id])
    if spec.variant or not spec.task_column or len(found) != 1:
        return spec
    return structs.replace(spec, variant=found[0])


def _require_task_column(table: Table, seed: str, spec: Seeds) -> None:
    """Seeds that come round again for each task are no mistake in the file, but a missing option."""
    within = [spec.variant] if spec.variant else matching(table, titles.CONFIGURATION)
    for title in [] if spec.task_column else matching(table, titles.TASK, [*within, *seed.split("+")]):
        if within and rows.repeats_ids(table, seed, title, within):
            raise Question(
                f'The seeds of {table.path} start again for every "{title}". Give --task-column {title}.',
                [{"task_column": title}],
            )


def step_column(table: Table, spec: Seeds) -> str | None:
    """The column by which the rows are steps of training runs. The epoch at which each stopped is none."""
    counters = resampling.counters(table)
    seeds = _run_columns(table)[:1] + counters
    names_of_runs = [table.column(title) for title in (*seeds, *matching(table, titles.CONFIGURATION))]
    for title in matching(table, titles.STEP, counters):
        if fold(title) == fold(spec.id or "") and _counts_repeats(table, title):
            continue
        if fold(title) == fold(spec.id or "") or (not seeds and n_values(table, title) > 1):
            return title
        if n_values(table, title) > 2 and len(set(zip(*names_of_runs, strict=True))) * 2 < len(table):
            return title
    return None


def _counts_repeats(table: Table, title: str) -> bool:
    """Iterations 1, 2, 3 may be repeats of a run. Epochs are not, and neither are 1000, 2000, 3000."""
    numbers = [int(name) for name in table.names(title).distinct() if name.isdecimal()]
    is_counted = max(numbers, default=0) <= len(numbers)
    return is_counted and fold(title) in ("iter", "iteration") and not matching(table, titles.SEED)


def _run_columns(table: Table) -> list[str]:
    return matching(table, titles.SEED) or matching(table, titles.RUN)


def _seed_column(table: Table, spec: Seeds) -> str:
    """Steps of one run and folds of one data set depend on each other, so neither may count as runs."""
    if step := step_column(table, spec):
        raise UsageError(
            f'By the column "{step}", the rows of {table.path} are steps of a training run, not independent '
            "runs. Give --pick last or --pick best:NAME to take one step of each run."
        )
    if resamples := resampling.resample_columns(table):
        raise resampling.resamples_refused(table, resamples[0])
    if spec.folds:
        return folds.id_column(table, spec)
    folds.ask_if_folds(table)
    if not spec.id and _is_turned(table):
        raise UsageError(
            f"The rows of {table.path} seem to be configurations, not runs. If its columns are seeds, name "
            "them seed_0, seed_1 and so on. A mean and an SD are not enough: give each run's score."
        )
    found = _run_columns(table)
    return spec.id or (table.index if not found else None) or choose("seed", "id", table, found)


def _is_turned(table: Table) -> bool:
    """Whether the rows have the names of models, and the columns those of seeds or of summaries."""
    first, *rest = table.header
    are_models = first in matching(table, titles.CONFIGURATION)
    if are_models and first == table.index and not _run_columns(table):
        return True
    are_words = first == UNNAMED and not any(map(str.isdigit, "".join(table.column(first))))
    return (are_models or are_words) and all(
        title.isdecimal() or titles.summary_kind(title) for title in rest
    )


def is_difference(title: str, table: Table) -> bool:
    """`d` beside `A`, `B` and `C` is a configuration, as is `diff_transformer`; `d_acc` is a difference."""
    sides = re.fullmatch(r"(.+?)\s*[-−]\s*(.+)", title)
    if not sides and not any(map(_DIFFERENCE.fullmatch, registry.words(title))):
        return False
    others = [fold(other) for other in table.header if other != title]
    if sides and all(any(other.startswith(fold(side)) for other in others) for side in sides.groups()):
        return True
    explained = {word for other in others for word in registry.words(other)}
    rest = [word for word in registry.words(title) if word not in explained]
    return (
        any(map(_DIFFERENCE.fullmatch, rest))
        and all(_DIFFERENCE.fullmatch(w) or _ASIDE.fullmatch(w) or registry.named(w) for w in rest)
        and not (fold(title) == "d" and table.has("c"))
    )


def _one_row_a_seed(table: Table) -> Table:
    """Turn a table that has a row for each configuration and a column for each seed."""
    seeds = {title: match[2] for title in table.header if (match := _SEED_TITLE.fullmatch(fold(title)))}
    if len(seeds) < 2 or table.header[0] in seeds or matching(table, titles.SEED):
        return table
    kept = [title for title in table.header if title in seeds or titles.summary_kind(title)]
    grid = zip(*map(table.column, kept), strict=True)
    columns = dict(zip(table.names(table.header[0]), map(Texts, grid), strict=True))
    if len(columns) < len(table):
        raise ReadError(f'names a configuration twice in column "{table.header[0]}"')
    places = np.array([table.header.index(title) + 1 for title in kept])
    are_folds = any(fold(title).startswith(("fold", "split")) for title in seeds)
    columns = {"fold" if are_folds else "seed": Texts(seeds.get(title, title) for title in kept)} | columns
    turned = Table.of(columns, path=table.path, lines=places, line_word="column")
    return replace(turned, comma_is_decimal=table.comma_is_decimal)


def _holds_scores(title: str, table: Table) -> bool:
    if _BOOKKEEPING.fullmatch(fold(title)) or is_difference(title, table):
        return False
    if not table.is_numeric(title):  # a configuration whose runs all failed is still one
        return bool(registry.named(fold(title).split("_")[-1])) and not any(table.column(title))
    if not _SETTING.fullmatch(fold(title)):
        return True
    # `lr` is a setting if it takes few values or whole ones, and a configuration's name if it holds scores.
    values = table.numbers(title)
    return bool(len(set(values)) * 2 > len(values) and ((values > 0.01) & (values < 1)).all())


def _configuration_column(table: Table, ids: Texts, others: list[str]) -> str | None:
    """The column that names the configurations, in a long table."""
    seeds = len(ids.distinct())
    usual = [title for title in matching(table, titles.CONFIGURATION) if title in others]
    values = {title: n_values(table, title) for title in others}
    differing = [title for title in usual if values[title] > 1]
    if seeds == len(ids):
        return next(iter(differing), None)
    # A setting such as lr names the configurations if it has few values, each run with several seeds.
    few = [title for title in others if 1 < values[title] <= len(table) / seeds]
    text = [title for title in others if not table.is_numeric(title) and 1 < values[title] < len(table)]
    found = differing or text or few or usual
    return choose("configuration", "variant", table, found) if found else None


def _of_long_table(
    base: Run, table: Table, column: str, offered: list[str], seed: str, diagnostics: Diagnostics
) -> list[Run]:
    score = choose("score", "score", table, offered)
    diagnostics.infer(f'runs are named by "{seed}", configurations by "{column}", and the score is "{score}"')
    name: str | None = None if score == measured.NAMELESS else fold(score)
    for title in matching(table, titles.METRIC, [score, column]):
        if len(held := table.names(title).distinct()) > 1:
            message = f"{table.path} holds several metrics. Keep one with --where {title}=NAME."
            raise Question(message, [{"where": f"{title}={metric}"} for metric in held])
        name = fold(held[0])
    runs = tables.by_variant(replace(base, outputs=tables.scores(table, {name: score})), column, alone=True)
    return [replace(run, settings=settings.of_training_runs(run.table, column)) for run in runs]


def _of_wide_table(
    base: Run, table: Table, given: list[str], numeric: list[str], spec: Seeds, seed: str, notes: Diagnostics
) -> list[Run]:
    if len(given) == 1 and not table.has(given[0]):
        given = [title for title in numeric if fold(given[0]) in fold(title).split("_")] or given
    chosen = given or numeric
    if not chosen or (not given and _are_unrelated(chosen, spec)):
        choose("score", "score", table, chosen, " (once for each configuration)")
    variants, metric = measured.split_titles(chosen) if len(chosen) > 1 else (chosen, fold(chosen[0]))
    notes.infer(f'runs are named by "{seed}", and the scores are in {listing(chosen)}')
    return [
        replace(base, name=name, column=title, outputs=tables.scores(table, {metric: title}))
        for name, title in zip(variants, chosen, strict=True)
    ]


def _are_unrelated(columns: list[str], spec: Seeds) -> bool:
    """Whether the columns are several metrics or splits, as against several configurations."""
    if len(columns) == 1:
        return False
    last_words = ("".join(registry.words(title)[-1:]) for title in columns)
    found = (registry.of_column(t) or registry.of_column(w) for t, w in zip(columns, last_words, strict=True))
    metrics = {metric.name for metric in found if metric}
    splits = {word for title in columns for word in registry.words(title)} & registry.SPLITS
    are_named = measured.split_titles(columns)[1] or (spec.baseline and spec.candidate)
    return len(metrics) > 1 or len(splits) > 1 or (len(columns) > 8 and not are_named)


def with_roles(task: Task, spec: Seeds) -> Task:
    """The order of columns says which configuration is the baseline; the order of rows does not."""
    first, candidate = (_configuration(task, name) for name in (spec.baseline, spec.candidate))
    rest = [name for name in task.runs if name != candidate]
    first = first or baseline.named(rest)
    if first is None and rest and (spec.variant is None or len(rest) == 1):
        first = None if baseline.contradicts_order(rest) else rest[0]
    return replace(task, baseline=first, seeds=structs.replace(spec, baseline=first, candidate=candidate))


def _configuration(task: Task, name: str | None) -> str | None:
    """By its short name or by its column."""
    if name is None:
        return None
    for run in task.runs.values():
        if fold(name) in (fold(run.name), fold(run.column)):
            return run.name
    raise UsageError(f'The seed table has no configuration "{name}"; it has {listing(task.runs, 40)}.')
