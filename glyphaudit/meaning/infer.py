"""From tables and a plan to how each table is read. It reads no file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Flags
from glyphaudit.meaning import (
    axes,
    claimed_rows,
    columns,
    draws,
    ids,
    layouts,
    merged,
    outputs,
    profile,
    run_tables,
    selection,
    summaries,
    titles,
    variants,
)
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.claims import Claim, need_every_variant
from glyphaudit.meaning.key import Key, Search
from glyphaudit.meaning.key import Rows as RowKind
from glyphaudit.meaning.key_search import find_key
from glyphaudit.meaning.outputs import Outputs
from glyphaudit.meaning.paths import PATH_PART
from glyphaudit.meaning.variants import Division, Rows
from glyphaudit.model import Question, ReadError, UsageError, parse_relation
from glyphaudit.model import plan as planned
from glyphaudit.model.plan import Plan, Where
from glyphaudit.model.words import canonical, listing
from glyphaudit.readers.table import Table

_FEWEST_ITEMS = 20


@dataclass(frozen=True, eq=False)
class Sheet:
    """One variant's rows, with what every column is."""

    rows: Rows
    key: Key
    outputs: Outputs
    roles: dict[str, Part]
    task: str | None = None
    """Set where the claims are about several metrics of a long table, each of which has its own rows."""


@dataclass(frozen=True)
class Given:
    """All that the reading of the tables rests on."""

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


@dataclass(frozen=True)
class Inference:
    rows: RowKind
    plan: Plan
    """With the rows, the variant column, the id and the group that were settled."""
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
    values = given.claims[0].on if given.claims else ()
    on, in_titles = claimed_rows.conditions(values, given.sources, given.references, given.plan)
    found = _infer(given, on, {}, notes)
    _require_claim_unchanged(given, found, on, in_titles)
    return found


def _tidied(source: Rows, given: Given) -> Rows:
    """With a row for each run or sample, and its summary rows apart."""
    if not len(source.table) or not source.table.header:
        raise ReadError("has no rows", source.table.path)
    layouts.refuse_model_outputs(source.table)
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
    """`on` holds the rows that the claims choose, and `held_out` the test split, once it is known."""
    chosen, samples = {**given.plan.samples.where, **on}, given.plan.samples
    tasks = samples.task_column or claimed_rows.task_column(on, given.sources[0].table)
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
            _require_split(rows, held_out, found.key)
        return _infer(given, on, held_out, notes)
    for table, _ in kept:
        selection.subset(table, chosen, notes)
    settled = dict.fromkeys(on, Part("selection", "sentence")) | dict.fromkeys(
        held_out, Part("selection", "content")
    )
    return replace(_with_sheets(given, found, settled, notes), kept=kept)


def _require_split(rows: Rows, held_out: Where, key: Key) -> None:
    """Keeping the test rows must drop no variant and no task that has only other rows."""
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


def _require_claim_unchanged(given: Given, found: Inference, on: Where, in_titles: list[str]) -> None:
    """The rows and the columns that are audited must be those that the claims' "on" speaks of."""
    for sheet in found.sheets:
        own = {t: v for t, v in on.items() if isinstance(v, tuple) and t not in sheet.rows.table.path_parts}
        claimed_rows.require_every_value(sheet.rows, dict(own))
        claimed_rows.require_in_titles(in_titles, sheet.outputs)
    first = next(iter(found.sheets), None)
    for source in given.sources if first and found.rows == "samples" else ():
        if first and all(map(source.table.has, first.outputs.results)):
            claimed_rows.refuse_choice_by_result(on, source.table, first.outputs)


def _with_runs_of_draws(division: Division, given: Given, notes: Diagnostics) -> Division:
    """Where unpaired rows come from several runs, each run's mean counts once."""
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
    """The key of the largest variant's rows. If a part of it names variants, they are divided by that."""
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
    divided = variants.by_column(division.variants, column, key.parts[column].basis, alone=True)
    return _with_key(given, plan, divided, notes)


def _claimed(division: Division, given: Given) -> list[Rows]:
    """Only the variants that a claim names can fail it."""
    if given.keep_all or need_every_variant(given.claims):
        return division.variants
    order = list(dict.fromkeys(division.denoted.values()))
    named = [rows for rows in division.variants if rows.name in order]
    return sorted(named, key=lambda rows: order.index(rows.name)) or division.variants


def _by_metric(rows: Rows, given: Given, plan: Plan) -> list[tuple[Table, str | None]]:
    claimed = [claim.metric for claim in given.claims if claim.sentence and claim.metric]
    found = selection.by_metric(rows.table, list(dict.fromkeys([*claimed, *plan.results.metrics])), plan)
    return [(run_tables.with_numbered_folds(table, plan), metric) for table, metric in found]


def _key(
    given: Given, plan: Plan, division: Division, rows: Rows, metric: str | None, others: list[Table]
) -> tuple[Key, RowKind]:
    view = outputs.view_of(rows, plan, given.claims, metric is not None)
    taken = view.taken | {*rows.foreign_titles, *rows.own_titles, division.column or ""}
    if "label" in view.titles:
        plan = structs.replace(plan, results=structs.replace(plan.results, label=view.titles["label"]))
    return find_key(Search(rows.table, others, plan, taken, given.of_runs, division.is_open))


def _with_sheets(given: Given, found: Inference, settled: dict[str, Part], notes: Diagnostics) -> Inference:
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
    _require_one_split(sheets, plan, notes)
    _require_one_data_set(sheets, plan, notes)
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
    return replace(found, plan=_settled(found, first, notes), sheets=sheets, folds=folds, unclaimed=unclaimed)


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
    view = outputs.view_of(rows, plan, given.claims, metric is not None)
    wide = division.is_open and not division.denoted
    if found.rows == "runs":
        measured = outputs.of_runs(view, key, metric, wide, given.pair_named)
    else:
        measured = outputs.of_samples(view, rows, key, metric, wide, notes)
    settled = settled | {view.real(title): Part("score", "sentence") for title in view.scores.values()}
    settled |= {title: Part("prediction", "sentence") for title in rows.own_titles}
    sheets = []
    for one in measured:
        foreign = [
            *rows.foreign_titles,
            *(t for other in measured if other is not one for t in other.results),
        ]
        aside = {title: Part("ignored", "content") for title in foreign}
        roles = columns.roles(rows.table, key, one, given.plan, aside | settled)
        own = replace(rows, name=one.variant, column=one.results[0]) if one.variant else rows
        sheets.append(Sheet(own, key, one, roles | aside))
    return sheets


def _has_own_id(key: Key) -> bool:
    return any(part.basis != "content" or ids.is_row_number(title) for title, part in key.parts.items())


def _without_summaries(rows: Rows, key: Key, kind: RowKind, division: Division) -> Rows:
    if kind == "runs":
        table, around = summaries.of_runs(rows.table, key.of("seed", "fold") or "")
    elif key.id and rows.summaries is None:
        table, around = summaries.of_samples(rows.table, key.id)
    else:
        return rows
    return replace(rows, table=table, summaries=None if division.column and kind != "runs" else around)


def _allowed_to_differ(plan: Plan) -> set[str]:
    """The folded titles of the columns that the plan ignores, or says are meant to differ."""
    return set(map(canonical, (*planned.names(plan.samples.ignore), *planned.names(plan.results.differs))))


def _values_by_variant(sheets: list[Sheet], title: str) -> dict[str, list[str]]:
    return {s.rows.name: profile.values(s.rows.table, title) for s in sheets if s.rows.table.has(title)}


def _require_one_split(sheets: list[Sheet], plan: Plan, notes: Diagnostics) -> None:
    """Each variant's rows may be of one split, and still not of the same one."""
    meant = _allowed_to_differ(plan)
    for title in selection.split_columns(sheets[0].rows.table):
        held = _values_by_variant(sheets, title)
        splits = {name: {selection.split_of(value) for value in own} for name, own in held.items()}
        # A column that describes the samples is compared sample by sample.
        is_compared = sheets[0].key.id and sheets[0].roles[title].role == "description"
        is_meant = sheets[0].roles[title].role == "variant" or canonical(title) in meant
        if len(set(map(frozenset, splits.values()))) > 1 and not is_compared and not is_meant:
            notes.add(
                "pairing.agreement.splits",
                f'By the column "{title}", the variants were scored on different splits: '
                + listing(f"{name} on {listing(own)}" for name, own in held.items()),
                path=sheets[0].rows.table.path,
                remedy="Compare them on one split.",
            )


def _require_one_data_set(sheets: list[Sheet], plan: Plan, notes: Diagnostics) -> None:
    """Runs pair by their seeds, which says nothing of the data that they were scored on."""
    meant = _allowed_to_differ(plan)
    first = sheets[0]
    for title in () if first.key.id else titles.matching(first.rows.table, titles.TASK, meant):
        held = _values_by_variant(sheets, title)
        if first.roles[title].role != "variant" and not set.intersection(*map(set, held.values())):
            notes.add(
                "pairing.agreement.splits",
                f'By the column "{title}", the variants were scored on different data: '
                + listing(f"{name} on {listing(own)}" for name, own in held.items()),
                path=first.rows.table.path,
                remedy=f"Compare them on one data set, or give --differs {title} if they trained on it.",
            )


def _mean_score(rows: Rows, like: Sheet, given: Given, plan: Plan) -> float | None:
    """An unclaimed variant's mean, in the column in which a claimed one has its scores."""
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


def _settled(found: Inference, first: Sheet, notes: Diagnostics) -> Plan:
    """The plan with the id, which the truth then has too, and with the group that the key implies."""
    samples, key, table = found.plan.samples, first.key, first.rows.table
    if found.rows == "samples":
        is_free = not (samples.group or samples.group_pattern or samples.independent or key.of("time"))
        if key.id and not samples.id and key.id != "id":
            notes.infer(f'the id is the column "{key.id}"')
        if is_free and (group := _group_in(key, table)):
            notes.infer(f'samples of one "{group}" are not taken as independent')
            samples = structs.replace(samples, group=group)
        samples = structs.replace(
            samples,
            id=key.id if "+" in (key.id or "") else samples.id,
            repeats="mean" if key.of("attempt") and not axes.are_attempts(found.plan) else samples.repeats,
            unpaired=samples.unpaired or table.declared.unpaired,
        )
    samples = structs.replace(samples, task_column=key.of("task"))
    results = structs.replace(found.plan.results, variant=found.division.column)
    return structs.replace(found.plan, samples=samples, results=results)


def _group_in(key: Key, table: Table) -> str | None:
    """Of a key such as patient and organ, the part that names the items. Parts of few values are no items."""
    parts = [title for title, part in key.parts.items() if part.role == "sample"]
    if len(parts) < 2 or all(key.parts[title].basis != "content" for title in parts):
        return None
    individuals = [title for title in parts if columns.by_name(table, title) == "individual"]
    largest = max(individuals or parts, key=lambda title: profile.n_values(table, title))
    return largest if individuals or _FEWEST_ITEMS <= profile.n_values(table, largest) < len(table) else None
