"""The reading as a report shows it: each file and column with its role, and the "Read as" lines."""

from collections.abc import Iterable, Iterator, Sequence

from glyphaudit.core import Metric, Task
from glyphaudit.meaning import columns, paths, selection
from glyphaudit.meaning.axes import Part
from glyphaudit.meaning.claims import metrics_named
from glyphaudit.meaning.measured import NAMELESS
from glyphaudit.meaning.sheet import Sheet
from glyphaudit.model.plan import condition, names
from glyphaudit.model.reading import Basis, Column, FileReading, FileRole, Reading, Role
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.table import UNNAMED, Table
from glyphaudit.study.loading.variant_names import default_names
from glyphaudit.study.reading import Read

_NOT_USED = ("unknown", "ignored", "measure", "output")
_MOST_SHEETS = 4
"""How many variants' columns are shown. The other variants' tables are mostly alike."""


def describe(reads: Sequence[Read], tasks: Sequence[Task], inferred: Sequence[str] = ()) -> Reading:
    """The reading for the report. With no `tasks`, as far as it got before a question stopped it.

    `inferred` are further sentences for the "Read as" lines.
    """
    files = list({one.path: one for read in reversed(reads) for one in _files(read)}.values())
    found = _merged(one for read in reads for one in _columns(read))
    used = sum(len(table) for read in reads[:1] for table in _used_tables(read))
    whole = sum(len(rows.table) for read in reads[:1] for rows in read.tables)
    lines = [_files_line(files), *(_results_line(read, tasks) for read in reads)]
    lines.append(_unused_line(found, files, tasks))
    return Reading(
        summary=tuple(filter(None, (*dict.fromkeys(lines), "; ".join(inferred)))) if tasks else (),
        files=tuple(sorted(files, key=lambda one: one.path)),
        columns=tuple(found),
        variants=tuple(dict.fromkeys(name for read in reads for name in _variants(read))),
        metrics=tuple(_metrics(tasks, found, reads)),
        rows_used=used or sum(len(run) for task in tasks for run in task.runs.values()),
        rows_set_aside=max(0, whole - used) if used else 0,
    )


def _merged(found: Iterable[Column]) -> list[Column]:
    """The columns with each title once. One that is used in any table is shown as used."""
    by_name: dict[str, Column] = {}
    for one in found:
        if one.name not in by_name or (by_name[one.name].role in _NOT_USED and one.role != "ignored"):
            by_name[one.name] = one
    return list(by_name.values())


def _sheets(read: Read) -> list[Sheet]:
    return read.inference.sheets if read.inference else []


def _used_tables(read: Read) -> list[Table]:
    """The audited tables, each once, since the variants of a wide table share its rows."""
    return list({id(sheet.rows.table.lines): sheet.rows.table for sheet in _sheets(read)}.values())


def _variants(read: Read) -> list[str]:
    trained = (run.name for _, runs, _ in read.trainings for run in runs)
    found = [*(run.variant for run in read.runs), *trained, *read.unclaimed]
    if found or not read.plan.variants:
        return found
    if len(read.tables) == 1:
        return list(selection.likely_variants(read.tables[0].table))
    return default_names(read.plan.variants)


def _metrics(tasks: Sequence[Task], found: list[Column], reads: Sequence[Read]) -> dict[str, None]:
    measures = [one.name for one in found if one.role in ("score", "measure")]
    listed = [value for one in found if one.role == "metric" for value in one.values]
    scored = [metric for task in tasks for metric in task.metrics]
    return dict.fromkeys([*scored, *(listed or (one for one in measures if one.casefold() not in scored))])


def _files(read: Read) -> Iterator[FileReading]:
    holders: dict[str, dict[str, None]] = {path: {} for path in read.files}
    for run in (*read.runs, *(run for _, runs, _ in read.trainings for run in runs)):
        for path in (path for path in run.paths if path in holders or not path.startswith("<")):
            holders.setdefault(path, {})[run.variant] = None
    yield from (FileReading(path=path, role="results", variants=tuple(own)) for path, own in holders.items())
    unused = {path: why for path, why in read.unused.items() if path not in read.settings}
    yield from (FileReading(path=path, role="not used", reason=why) for path, why in unused.items())
    references: dict[FileRole, Sequence[str]] = {
        "truth": read.truth_files or names(read.plan.truth.path or ()),
        "metadata": names(read.plan.samples.metadata or ()),
        "settings": sorted(read.settings & read.unused.keys()),
    }
    yield from (FileReading(path=path, role=role) for role, own in references.items() for path in own)


def _columns(read: Read) -> Iterator[Column]:
    tables = [(sheet.rows.table, sheet.roles) for sheet in _sheets(read)[:_MOST_SHEETS]]
    for sheet in _sheets(read)[_MOST_SHEETS:]:
        own = {title: sheet.roles[title] for title in sheet.outputs.results if title in sheet.roles}
        if sheet.outputs.variant or sheet.rows.own_titles:
            tables.append((sheet.rows.table, own))
    if not tables:
        known = _of_series(read)
        tables = [(rows.table, _by_name(rows.table) | known) for rows in read.tables[:_MOST_SHEETS]]
    chosen = [canonical(key or "") for sheet in _sheets(read) for key in sheet.outputs.scores]
    for table, roles in tables:
        # A long table's rows were chosen by the column that names their metric.
        naming = [
            t for t, part in roles.items() if part.role == "ignored" and _holds_one_of(table, t, chosen)
        ]
        head = table.head(200)
        for title, part in (roles | dict.fromkeys(naming, Part("selection", "content"))).items():
            if table.header.count(title) == 1:
                held = _variants(read) if part.role == "variant" else head.column(title).distinct()
                values, in_path = tuple(value[:60] for value in held[:5]), title in table.path_parts
                yield Column(name=title, role=part.role, basis=part.basis, in_path=in_path, values=values)


def _holds_one_of(table: Table, title: str, metrics: list[str]) -> bool:
    return table.header.count(title) == 1 and any(
        canonical(one) in metrics for one in table.head(1).column(title) if one
    )


def _of_series(read: Read) -> dict[str, Part]:
    """The roles that are known where the tables' rows are steps, or where a question came first."""
    known = dict(read.inference.key.parts) if read.inference else {}
    for _, runs, spec in read.trainings if read.tables else ():
        # The score test/acc may come from the columns split, metric and value, or from ours_acc.
        scores = [part for name in score_columns(runs[0]) for part in (name, *name.split("/"))]
        roles: dict[str, Role] = dict.fromkeys(map(canonical, (*scores, NAMELESS)), "score")
        for rows in read.inference.division.variants if read.inference else ():
            own = [title for title, rest in rows.own_titles.items() if not rest or canonical(rest) in roles]
            roles |= dict.fromkeys(map(canonical, own if rows.name not in read.unclaimed else ()), "score")
        roles |= dict.fromkeys(map(canonical, _naming(read.tables[0].table, scores)), "selection")
        roles |= {canonical(spec.variant or ""): "variant", canonical(spec.task_column or ""): "task"}
        basis: Basis = "sentence" if any(claim.sentence for claim in read.claims) else "name"
        known |= {
            t: Part(roles[canonical(t)], basis) for t in read.tables[0].table.header if canonical(t) in roles
        }
    return known


def _naming(table: Table, parts: list[str]) -> list[str]:
    """The columns that hold one of these parts of a score's name among their values."""
    held = selection.categories(table)
    return [title for title, values in held.items() if set(map(canonical, values)) & set(parts)]


def _by_name(table: Table) -> dict[str, Part]:
    roles = {title: columns.by_name(table, title) for title in table.header}
    return {title: Part(role, "content" if role == "unknown" else "name") for title, role in roles.items()}


def _files_line(files: list[FileReading]) -> str:
    results = sorted(one.path.removeprefix("./") for one in files if one.role == "results")
    if not results:
        return ""
    used = sum(one.role != "not used" for one in files)
    share = count(used, "file") if used == len(files) else f"{used:,} of {len(files):,} files"
    truths = sorted(one.path for one in files if one.role == "truth")
    shown = listing(results) if len(results) < 3 else paths.pattern(results)
    shown += f", against {paths.pattern(truths)}" if truths else ""
    settings = sum(one.role == "settings" for one in files)
    return f"{share}: {shown}" + (f", with {count(settings, 'configuration')}" if settings else "")


def _results_line(read: Read, tasks: Sequence[Task]) -> str:
    own = [task for task in tasks if task.name in read.parts]
    if not own:
        return ""
    task, sheets = own[0], _sheets(read)
    variants = list(dict.fromkeys(run.variant for one in own for run in one.runs.values()))
    parts = [f"{'variant' if len(variants) == 1 else 'variants'} {listing(variants, 6, word='and')}"]
    if read.unclaimed:
        parts[0] += f", of {len(variants) + len(read.unclaimed):,}"
    if seeds := len({run.seed for run in task.runs.values()} - {None}):
        parts.append(count(seeds, "seed"))
    if len(own) > 1:
        parts.append(count(len(own), "task"))
    parts.append(_rows(own, sheets))
    if where := read.inference.plan.samples.where if read.inference else {}:
        chosen = (
            " ".join([*condition(key), listing(names_of(value), 4, "or")]) for key, value in where.items()
        )
        parts.append(f"only {listing(chosen)}")
    return " · ".join(filter(None, [*parts, _measure(read, task, sheets)]))


def names_of(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


def _rows(tasks: list[Task], sheets: list[Sheet]) -> str:
    task, total = tasks[0], sum(len(task.samples) for task in tasks)
    if task.seeds:
        sizes = sorted({len(run) for run in task.runs.values()})
        noun = "fold" if task.seeds.folds else "run"
        runs = count(sizes[0], noun) if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]} {noun}s"
        return f"{runs} each" if len(task.runs) > 1 else runs
    if task.unpaired:
        return f"{count(total, 'unpaired sample')} in all"
    key = sheets[0].key if sheets else None
    by = (
        "" if key is None else " by the unnamed index" if key.id == UNNAMED else f" by {key.id or 'position'}"
    )
    groups = task.samples.groups
    if groups is None or len(tasks) > 1:
        return count(total, "sample") + by + (", in time order" if task.samples.time is not None else "")
    return f"{count(total, 'sample')}{by}, in {count(int(groups.max()) + 1, 'group')} by {task.samples.unit}"


def _measure(read: Read, task: Task, sheets: list[Sheet]) -> str:
    if not task.scores:
        return ""
    scores = next(iter(task.scores.values()))
    claimed = [name for claim in read.claims if claim.metric for name in metrics_named(claim.metric, task)]
    name = next(
        iter(
            [one for one in claimed if one in scores]
            or [m for m, s in scores.items() if s.metric.primary]
            or scores
        )
    )
    higher = scores[name].metric.higher_is_better
    direction = "" if higher is None else f", {'higher' if higher else 'lower'} is better"
    sources = [title for sheet in sheets[:2] for title in _sources(sheet, name, scores[name].metric)]
    is_plain = all(title.casefold() == name.casefold() for title in sources)
    # A log's own spelling, such as mAP50-95(B).
    spelled = (
        title for title in (task.first.table.header if task.first.table else ()) if canonical(title) == name
    )
    name = name if sheets else next(spelled, name)
    return name + ("" if is_plain else f" from {listing(dict.fromkeys(sources))}") + direction


def _sources(sheet: Sheet, name: str, metric: Metric) -> list[str]:
    """The columns from which this metric is read or computed."""
    outputs = sheet.outputs
    if own := [title for key, title in outputs.scores.items() if canonical(key or "") == canonical(name)]:
        return own
    labels = (
        [outputs.label]
        if outputs.label or outputs.scores
        else [t for t, p in sheet.roles.items() if p.role == "label"][:1]
    )
    results = [outputs.class_scores] if metric.from_scores and outputs.class_scores else outputs.results[:3]
    return [title for title in (*labels, *results) if title]


def _unused_line(found: list[Column], files: list[FileReading], tasks: Sequence[Task]) -> str:
    """The line that lists the columns and counts the files on which no result rests."""
    used = {canonical(name) for task in tasks for name in (*task.metrics, *task.samples.columns)}
    found = [one for one in found if one.role == "ignored" or canonical(one.name) not in used]
    found = [one for one in found if (one.role, one.basis) != ("ignored", "format")]
    titles = [one.name for one in found if one.role in _NOT_USED and one.name != UNNAMED]
    unused = sum(one.role == "not used" for one in files)
    parts = [
        listing(titles, 8) if titles else "",
        count(unused, "file") if unused else "",
    ]
    return f"not used: {'; '.join(filter(None, parts))}" if titles or unused else ""
