"""From tables and a plan to how each table is read. It reads no file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import (
    claimed_rows,
    columns,
    confidences,
    draws,
    ids,
    implied,
    merged,
    outputs,
    profile,
    run_tables,
    same_data,
    selection,
    summaries,
    titles,
    variants,
)
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.claims import Claim, need_every_variant
from glyphaudit.meaning.key import Key, RowKind, Search
from glyphaudit.meaning.key_search import find_key
from glyphaudit.meaning.sheet import Sheet
from glyphaudit.meaning.variants import Division, Rows
from glyphaudit.meaning.views import view_of
from glyphaudit.model import Question, ReadError, UsageError, parse_relation
from glyphaudit.model.plan import Plan, Where
from glyphaudit.model.words import listing
from glyphaudit.readers.table import Table


@dataclass(frozen=True)
class Given:
    """The tables, the plan and the claims from which the tables' meaning is inferred."""

    sources: list[Rows]
    plan: Plan
    claims: Sequence[Claim]
    denoted: dict[str, str]
    """The names in the claims that were found among the arguments."""
    references: Sequence[Table] = ()
    """The metadata, whose columns a claim may choose rows by too."""
    of_runs: bool = False
    """Whether the command says that the rows are training runs."""
    pair_named: bool = False
    keep_all: bool = False
    """Whether the variants that no claim names are read too, as a report's numbers need."""

    @property
    def on(self) -> tuple[str, ...]:
        """The values after "on", which these claims share."""
        return self.claims[0].on if self.claims else ()


@dataclass(frozen=True)
class Inference:
    """How the tables are read: what a row is, which rows are whose, and each column's role."""

    rows: RowKind
    plan: Plan
    """The plan with the row conditions, the variant column, the id and the group that were inferred."""
    division: Division
    sheets: list[Sheet] = field(default_factory=list)
    key: Key = field(default_factory=Key)
    folds: int | None = None
    unclaimed: dict[str, float | None] = field(default_factory=dict)
    """The variants that no claim names, each with its mean score if that is plain to see."""
    kept: list[tuple[Table, Flags]] = field(default_factory=list)
    """Each argument's whole table, and which of its rows are audited."""


def infer(given: Given, notes: Diagnostics) -> Inference:
    """How the tables are read. Raises a Question where the files leave a choice."""
    given = replace(given, sources=[_tidied(source, given) for source in given.sources])
    on, in_titles = claimed_rows.conditions(given.on, given.sources, given.references, given.plan)
    found = _infer(given, on, {}, notes)
    _require_claim_unchanged(given, found, on, in_titles)
    return found


def _tidied(source: Rows, given: Given) -> Rows:
    """The source with one row for each run or sample, and with rows such as Mean or Total set aside."""
    if not len(source.table) or not source.table.header:
        raise ReadError("has no rows", source.table.path)
    confidences.refuse_model_outputs(source.table)
    table = run_tables.with_a_row_for_each_run(source.table, given.plan, given.of_runs)
    table = merged.with_shared_columns(table, ids.declared_columns(given.plan))
    is_of_runs = given.of_runs or titles.matching(table, titles.any_of(titles.SEED, titles.FOLD))
    table = summaries.without_totals(table)
    title = given.plan.samples.id if table.has(given.plan.samples.id or "") else ids.by_title(table, set())
    if title and not (is_of_runs and not ids.is_id_title(title)) and not given.of_runs:
        table, around = summaries.of_samples(table, title)
        return replace(source, table=table, summaries=around)
    return replace(source, table=table)


def _infer(given: Given, on: Where, held_out: Where, notes: Diagnostics) -> Inference:
    """How the tables are read once their rows are narrowed by two sets of conditions.

    `on` holds those that the claims set. `held_out` keeps the test split, and is empty until that is found.
    """
    chosen, samples = {**given.plan.samples.where, **on}, given.plan.samples
    tasks = samples.task_column or claimed_rows.task_column(given.on, on, given.sources[0].table)
    samples = structs.replace(samples, where={**held_out, **chosen}, task_column=tasks)
    plan = structs.replace(given.plan, samples=samples)
    kept = [(source.table, selection.subset(source.table, plan.samples.where)) for source in given.sources]
    sources = [
        replace(one, table=table.take(keep)) for one, (table, keep) in zip(given.sources, kept, strict=True)
    ]
    division = _with_runs_of_draws(variants.divide(sources, plan, given.claims, given.denoted), given, notes)
    found = _with_key(given, plan, division, notes)
    if found.rows == "steps":
        return found
    audited = _claimed(found.division, given)
    splits = (selection.held_out_rows(rows.table, plan) for rows in audited)
    if not held_out and (held_out := next(filter(None, splits), {})):
        for rows in audited:
            claimed_rows.require_held_out_rows(rows, held_out, found.key)
        return _infer(given, on, held_out, notes)
    for table, _ in kept:
        selection.subset(table, chosen, notes)
    settled = dict.fromkeys(on, Part("selection", "sentence")) | dict.fromkeys(
        held_out, Part("selection", "content")
    )
    return replace(_with_sheets(given, found, settled, notes), kept=kept)


def _require_claim_unchanged(given: Given, found: Inference, on: Where, in_titles: list[str]) -> None:
    """Raise an error unless the audited rows and columns are those that the claims' "on" names."""
    for sheet in found.sheets:
        own = {t: v for t, v in on.items() if isinstance(v, tuple) and t not in sheet.rows.table.path_parts}
        claimed_rows.require_every_value(sheet.rows, dict(own))
        claimed_rows.require_in_titles(in_titles, sheet.outputs)
    first = next(iter(found.sheets), None)
    for source in given.sources if first and found.rows == "samples" else ():
        if first and all(map(source.table.has, first.outputs.results)):
            claimed_rows.refuse_choice_by_result(on, source.table, first.outputs)


def _with_runs_of_draws(division: Division, given: Given, notes: Diagnostics) -> Division:
    """The variants with one row of means for each run, where unpaired rows come from several runs."""
    is_unpaired = given.plan.samples.unpaired or division.variants[0].table.declared.unpaired
    runs = [draws.run_columns(rows.table) for rows in division.variants] if is_unpaired else []
    if not any(runs):
        return division
    if other := [claim for claim in given.claims if parse_relation(claim.claim).statistic != "mean"]:
        raise UsageError(
            f'The rows come from several runs, each of which counts once, by its mean. So "{other[0].text}" '
            "cannot be tested on them: give one run of each variant, or that figure for each run."
        )
    notes.infer("the rows of one run count together, by their mean")
    each = zip(division.variants, runs, strict=True)
    return replace(
        division,
        variants=[replace(rows, table=draws.mean_of_each_run(rows.table, own)) for rows, own in each],
    )


def _with_key(given: Given, plan: Plan, division: Division, notes: Diagnostics) -> Inference:
    """The inference with its key, found on the largest variant's rows.

    If a column of that key names variants, the rows are divided by it and the key is found again.
    """
    audited = _claimed(division, given)
    first = max(audited, key=lambda rows: len(rows.table))
    others = [
        _by_metric(rows, given, plan)[0][0] for rows in audited if rows is not first and not rows.own_titles
    ]
    [(table, metric), *_] = _by_metric(first, given, plan)
    if not given.of_runs:  # several splits must cost no question, since only one will be audited
        table = table.take(selection.subset(table, selection.held_out_rows(table, plan)))
    key, rows = _key(given, plan, division, replace(first, table=table), metric, others)
    if (column := key.of("variant")) is None:
        return Inference(rows, plan, division, key=key)
    if given.claims and given.claims[0].sentence:
        raise UsageError(
            f'{table.path} holds several variants, by the column "{column}": '
            f"{listing(profile.values(table, column), 20)}. Name one of them in the claim."
        )
    notes.infer(f'the variants are named by "{column}"')
    divided = variants.by_column(division.variants, column, key.parts[column].basis, is_only_argument=True)
    return _with_key(given, plan, divided, notes)


def _claimed(division: Division, given: Given) -> list[Rows]:
    """The variants that are audited: those that the claims name, or all if a claim is about all."""
    if given.keep_all or need_every_variant(given.claims):
        return division.variants
    order = list(dict.fromkeys(division.denoted.values()))
    named = [rows for rows in division.variants if rows.name in order]
    return sorted(named, key=lambda rows: order.index(rows.name)) or division.variants


def _by_metric(rows: Rows, given: Given, plan: Plan) -> list[tuple[Table, str | None]]:
    """The variant's rows for each wanted metric, with its name; or all its rows, with None."""
    claimed = [claim.metric for claim in given.claims if claim.sentence and claim.metric]
    found = selection.by_metric(rows.table, list(dict.fromkeys([*claimed, *plan.results.metrics])), plan)
    return [(run_tables.with_numbered_folds(table, plan), metric) for table, metric in found]


def _key(
    given: Given, plan: Plan, division: Division, rows: Rows, metric: str | None, others: list[Table]
) -> tuple[Key, RowKind]:
    """The key of this variant's table, and what its rows are. `others` are the other variants' tables."""
    view = view_of(rows, plan, given.claims, metric is not None)
    taken = view.taken | {*rows.foreign_titles, *rows.own_titles, division.column or ""}
    if "label" in view.titles:
        plan = structs.replace(plan, results=structs.replace(plan.results, label=view.titles["label"]))
    return find_key(Search(rows.table, others, plan, taken, given.of_runs, division.is_open))


def _with_sheets(given: Given, found: Inference, settled: dict[str, Part], notes: Diagnostics) -> Inference:
    """The inference with a sheet for each variant. `settled` holds the roles that are known already."""
    plan, division, sheets = found.plan, found.division, []
    audited = _claimed(division, given)
    if division.column:
        settled = settled | {division.column: Part("variant", division.basis)}
    for rows in audited:
        parts = _by_metric(rows, given, plan)
        for table, metric in parts:
            task = metric if len(parts) > 1 else None
            own = _sheets(given, found, replace(rows, table=table), metric, settled, notes)
            sheets += [replace(sheet, task=task) for sheet in own]
    same_data.require_one_split(sheets, plan, notes)
    same_data.require_one_data_set(sheets, plan, notes)
    for source in given.sources:
        summaries.check_stated_means(source.table, notes)
    first = sheets[0]
    folds = (
        run_tables.number_of_folds(first.rows.table, first.key, plan.results.folds)
        if found.rows == "runs"
        else None
    )
    unclaimed = {
        rows.name: _mean_score(rows, first, given, plan) for rows in division.variants if rows not in audited
    }
    plan = implied.with_options(plan, found.rows, division, sheets, notes)
    return replace(found, plan=plan, sheets=sheets, folds=folds, unclaimed=unclaimed)


def _sheets(
    given: Given,
    found: Inference,
    rows: Rows,
    metric: str | None,
    settled: dict[str, Part],
    notes: Diagnostics,
) -> list[Sheet]:
    """One sheet, or one for each variant where the table turns out to have a column for each."""
    plan, division, key = found.plan, found.division, found.key
    if not key.parts or not all(map(rows.table.has, key.parts)):
        key, kind = _key(given, plan, division, rows, metric, [])
        if kind != found.rows:
            raise UsageError(
                f"The rows of {rows.table.path} are {kind}, and those of another variant are {found.rows}."
            )
        key = key if found.key.id or len(division.variants) == 1 or _has_own_id(key) else found.key
    rows = _without_summaries(rows, key, found.rows, division)
    view = view_of(rows, plan, given.claims, metric is not None)
    may_hold_variants = division.is_open and not division.denoted
    if found.rows == "runs":
        measured = outputs.of_runs(view, key, metric, may_hold_variants, given.pair_named)
    else:
        measured = outputs.of_samples(view, rows, key, metric, may_hold_variants, notes)
    settled = settled | {view.real(title): Part("score", "sentence") for title in view.scores.values()}
    settled |= {title: Part("prediction", "sentence") for title in rows.own_titles}
    aside = dict.fromkeys(rows.foreign_titles, Part("ignored", "content"))
    results = {title for one in measured for title in one.results}
    shared = [title for title in rows.table.header if title not in results]
    sheets = []
    for one in measured:
        own_titles = rows.table.header if len(measured) == 1 else (*shared, *one.results)
        roles = columns.roles(rows.table, own_titles, key, one, given.plan, aside | settled)
        own = replace(rows, name=one.variant, column=one.results[0]) if one.variant else rows
        sheets.append(Sheet(own, key, one, roles | aside))
    return sheets


def _has_own_id(key: Key) -> bool:
    """Whether the key rests on an option, a title or row numbers, and is not only guessed from content."""
    return any(part.basis != "content" or ids.is_row_number(title) for title, part in key.parts.items())


def _without_summaries(rows: Rows, key: Key, kind: RowKind, division: Division) -> Rows:
    """The rows without those that summarise the others, such as Mean, which are kept apart."""
    if kind == "runs":
        table, around = summaries.of_runs(rows.table, key.of("seed", "fold") or "")
    elif key.id and rows.summaries is None:
        table, around = summaries.of_samples(rows.table, key.id)
    else:
        return rows
    return replace(rows, table=table, summaries=None if division.column and kind != "runs" else around)


def _mean_score(rows: Rows, like: Sheet, given: Given, plan: Plan) -> float | None:
    """The mean score of a variant that no claim names, read as the sheet `like` is. None if unclear."""
    if len(like.outputs.scores) != 1:
        return None
    [title] = like.outputs.scores.values()
    if rows.own_titles:
        title = next(
            (t for t, rest in rows.own_titles.items() if rest == like.rows.own_titles.get(title)), ""
        )
    try:
        table = _by_metric(rows, given, plan)[0][0]
    except Question:
        return None
    scores = profile.numbers(table, title) if title and table.has(title) else None
    return float(np.nanmean(scores)) if scores is not None and np.isfinite(scores).any() else None
