"""A seed table, wide or long, as a part whose samples are training runs."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np
from msgspec import structs

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, Results, Seeds, names
from glyphaudit.model.words import listing
from glyphaudit.readers.registry import read_table
from glyphaudit.readers.table import Table, fold
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming
from glyphaudit.study import columns, known, samples, scoring
from glyphaudit.study.records import Notebook, Part, Rows

_DIFFERENCE = re.compile(r"d|δ|diff|delta|difference|gain|improvement|change|uplift|lift|effect|minus")
_ASIDE = re.compile(r"[ab]{1,2}|pp|pct|percent|points?|pts|rel|relative|abs|absolute|paired|score|vs|over|in")
_SEED_TITLE = re.compile(r"(seed|run)[_=]?(\d+)")
HARDWARE = re.compile(r"hardware|device|gpu|cpu|accelerator|(gpu|device)_(name|type|model)")
_SEED = re.compile(r"(random_)?seeds?|seed_(id|no)|mag")
_RUN = re.compile(r"run|run_(id|no|number)|trial|repeat|repetition|rep|id|column_1")
_CONFIG = re.compile(
    r"config|configuration|variant|model|method|arm|setting|condition|system|group|experiment"
)
_NOT_SCORES = re.compile(
    r"epochs?|steps?|lr|learning_rate|batch_size|time|seconds|runtime|column_1|unnamed:_0|index"
)


def seed_column(table: Table, spec: Seeds) -> str:
    if spec.id:
        return spec.id
    found = [[title for title in table.header if pattern.fullmatch(fold(title))] for pattern in (_SEED, _RUN)]
    return columns.choose("seed", "--id", table, found[0] or found[1])


def is_difference(title: str, table: Table) -> bool:
    """`d` beside `A`, `B` and `C` is a configuration, as is `diff_transformer`; `d_acc` is a difference."""
    others = [fold(other) for other in table.header if other != title]
    sides = re.fullmatch(r"(.+?)\s*[-−]\s*(.+)", title)
    if sides and all(any(other.startswith(fold(side)) for other in others) for side in sides.groups()):
        return True
    explained = {word for other in others for word in re.findall(r"[^\W_]+", other)}
    rest = [word for word in re.findall(r"[^\W_]+", fold(title)) if word not in explained]
    return (
        any(map(_DIFFERENCE.fullmatch, rest))
        and all(
            _DIFFERENCE.fullmatch(word) or _ASIDE.fullmatch(word) or known.is_metric(word) for word in rest
        )
        and not (fold(title) == "d" and table.has("c"))
    )


def _by_run(table: Table) -> Table:
    """A table with a row a configuration and a column a seed, turned so that each row is a seed."""
    seeds = [match[2] if (match := _SEED_TITLE.fullmatch(fold(title))) else None for title in table.header]
    if len(list(filter(None, seeds))) < 2 or seeds[0] or any(_SEED.fullmatch(fold(t)) for t in table.header):
        return table
    kept = [i for i, title in enumerate(table.header) if seeds[i] or known.summary_kind(title)]
    held = table.columns
    by_row = Texts.concat([held[i] for i in kept])
    turned = [
        Texts(seeds[i] or table.header[i] for i in kept),
        *(by_row[row :: len(table)] for row in range(len(table))),
    ]
    header, arrays = ("seed", *table.names(table.header[0])), tuple(column.arrow for column in turned)
    return replace(
        table, header=header, arrays=arrays, lines=np.array(kept) + 1, line_word="column", index=None
    )


def _is_setting(title: str, table: Table) -> bool:
    """`lr` is a setting if it takes few values or whole ones, and a configuration's name if it holds
    scores.
    """
    if not _NOT_SCORES.fullmatch(fold(title)):
        return False
    values = table.numbers(title)
    return bool(len(set(values)) * 2 <= len(values) or not ((values > 0.01) & (values < 1)).all())


def load_seeds(spec: Seeds, files: Files, notebook: Notebook) -> Part:
    ref = files.ref(spec.path)
    table = _by_run(read_table(files, ref))
    if unknown := [column for column in spec.where if not table.has(column)]:
        raise UsageError(f'{ref} has no column "{unknown[0]}" that --where names.')
    table = table.take(columns.subset(table, spec.where, notebook))
    with naming(ref):
        seed = seed_column(table, spec)
        is_summary = np.array([known.summary_kind(name) is not None for name in table.column(seed)])
        runs, summaries = table.take(~is_summary), table.take(is_summary) if is_summary.any() else None
        if not len(runs):
            raise ReadError("has only summary rows, and no runs")
        base = Rows("", (ref,), len(runs), ids=columns.read_ids(runs, seed), table=runs, summaries=summaries)
        configurations, config = _configurations(base, seed, spec, notebook)
    plan = Plan(version=1, results=Results(lower_is_better=spec.lower_is_better))
    part = Part(
        samples.align(configurations, None, None, plan, notebook),
        {c.name: c for c in configurations},
        spec.name,
    )
    part.samples.unit = "seed"
    part.measures = {rows.name: scoring.score_numbers(part, rows, plan, notebook) for rows in configurations}
    baseline, candidate = (_configuration(part, name) for name in (spec.baseline, spec.candidate))
    usual = [name for name in part.rows if known.BASELINE.fullmatch(fold(name)) and name != candidate]
    rest = [name for name in part.rows if name != candidate]
    # The order of columns says which is the baseline; the order of rows does not.
    part.baseline = baseline or next(iter(usual or (rest if config is None or len(rest) == 1 else [])), None)
    part.seeds = structs.replace(spec, baseline=part.baseline, candidate=candidate, id=seed, variant=config)
    return part


def _configuration(part: Part, name: str | None) -> str | None:
    """By its short name or by its column."""
    found = [
        rows.name
        for rows in part.rows.values()
        if name and fold(name) in (fold(rows.name), fold(rows.column))
    ]
    if name and not found:
        raise UsageError(f'The seed table has no configuration "{name}"; it has {listing(part.rows, 40)}.')
    return found[0] if found else None


def _configurations(base: Rows, seed: str, spec: Seeds, notebook: Notebook) -> tuple[list[Rows], str | None]:
    """Also the column that names them, in a long table."""
    table = base.table
    assert table is not None
    assert base.ids is not None
    others = [
        t
        for t in table.header
        if t != seed and not HARDWARE.fullmatch(fold(t)) and not _RUN.fullmatch(fold(t))
    ]
    config = spec.variant
    if config is None and len(set(base.ids)) < len(base.ids):
        text = [
            title for title in others if not table.is_numeric(title) and len(set(table.column(title))) > 1
        ]
        # A setting such as lr names the configurations if it has few values, each run with several seeds.
        settings = [
            title for title in others if 1 < len(set(table.column(title))) <= len(table) / len(set(base.ids))
        ]
        if found := [title for title in others if _CONFIG.fullmatch(fold(title))] or text or settings:
            config = columns.choose("configuration", "--variant", table, found)
    elif config is None:
        config = next(
            (t for t in others if _CONFIG.fullmatch(fold(t)) and len(set(table.column(t))) > 1), None
        )
    numeric = [
        title
        for title in others
        if title != config
        and (
            table.is_numeric(title)
            or (known.is_metric(fold(title).split("_")[-1]) and not any(table.column(title)))
        )
        and not is_difference(title, table)
        and not _is_setting(title, table)
    ]
    scores = columns.spelled_out(table, names(spec.score))
    if config:
        score = columns.choose("score", "--score", table, scores or numeric)
        notebook.infer(
            f'runs are named by "{seed}", configurations by "{config}", and the score is "{score}"'
        )
        return columns.by_variant(
            replace(base, scores={fold(score): table.numbers(score)}), config, True
        ), config
    chosen, metric = _wide_columns(table, scores, numeric, spec)
    notebook.infer(f'runs are named by "{seed}", and the scores are in {listing(chosen.values())}')
    return [
        replace(base, name=n, column=c, scores={metric: table.numbers(c)}) for n, c in chosen.items()
    ], None


def _shared(titles: list[list[str]]) -> int:
    """How many words every title starts with."""
    places = zip(*titles, strict=False)
    return sum(1 for _ in takewhile(lambda words: len(set(map(str.casefold, words))) == 1, places))


def _wide_columns(
    table: Table, scores: list[str], numeric: list[str], spec: Seeds
) -> tuple[dict[str, str], str]:
    """Each configuration's column, and the metric that they share: A_acc and B_acc give A, B and acc."""
    if len(scores) == 1 and not table.has(scores[0]):
        scores = [title for title in numeric if fold(scores[0]) in fold(title).split("_")] or scores
    chosen = scores or numeric
    words = [re.split(r"[\s_]+", title) for title in chosen]
    tail = _shared([title[:0:-1] for title in words])
    head = 0 if tail else _shared([title[:-1] for title in words])
    head = head if head and known.is_metric(words[0][head - 1]) else 0
    if len(chosen) == 1:
        return {chosen[0]: chosen[0]}, fold(chosen[0])
    metrics = set(map(known.measured, chosen)) - {None}
    named = spec.baseline and spec.candidate
    splits = {word.casefold() for title in words for word in title} & {"train", "val", "dev", "test"}
    unrelated = len(metrics) > 1 or len(splits) > 1 or (len(chosen) > 8 and not (tail or head or named))
    if not chosen or (unrelated and not scores):
        columns.choose("score", "--score (once for each configuration)", table, chosen)
    metric = fold("_".join(words[0][:head] + words[0][len(words[0]) - tail :])) or "score"
    if not known.measured(metric) and len(named_metrics := set(map(known.measured, chosen))) == 1:
        metric = named_metrics.pop() or metric
    short = [
        "_".join(title[head : len(title) - tail]) if head or tail else c
        for title, c in zip(words, chosen, strict=True)
    ]
    return dict(zip(short, chosen, strict=True)), metric
