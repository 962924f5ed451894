"""What the files say about each sample: its label, group and other columns. They must agree."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Run, Samples, Task
from glyphaudit.meaning import descriptions, measured, profile
from glyphaudit.meaning.columns import by_name
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.reading import Role
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions import label_sets
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers import cells
from glyphaudit.readers.logs import Log
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import attempt
from glyphaudit.study.loading import segments, tables
from glyphaudit.study.loading.loader import captured
from glyphaudit.study.samples import file_names

Sources = list[tuple[Run, Texts]]
"""Runs, each with a value for every row."""
_BLANK_GROUP = "(blank)"
_SPLITS = {"validation": "val", "valid": "val", "dev": "val", "testing": "test", "training": "train"}


def _merged(
    samples: Samples,
    what: str,
    sources: Sources,
    diagnostics: Diagnostics,
    same: Callable[[str, str], bool] = cells.same_value,
) -> Texts:
    """One value for each sample, from the first row that gives it. Rows that disagree are an error."""
    merged = _first_given(len(samples), sources)
    # The first source gave the values, so it can only disagree with itself, under a repeated id.
    repeats = any(run.copies.max(initial=0) > 1 for run, _ in sources[:1])
    for run, values in sources if repeats else sources[1:]:
        expected = merged[run.sample.clip(0)]
        differing = np.flatnonzero((run.sample >= 0) & (expected != values) & (values != ""))
        wrong = differing[~np.fromiter(map(same, expected[differing], values[differing]), bool)]
        if wrong.size:
            diagnostics.add(
                "pairing.agreement.values",
                f"{run.name} gives {count(len(wrong), 'sample')} another {what} than "
                f"{sources[0][0].name} does",
                path=run.path,
                subject=f"{what} of {run.name}",
                samples=samples.names(np.unique(run.sample[wrong])),
                expected=f"sample {samples.ids[run.sample[wrong[0]]]}: {expected[wrong[0]][:200]}",
                found=values[wrong[0]][:200],
            )
    return merged


def _first_given(n_samples: int, sources: Sources) -> Texts:
    merged = Texts([""])[np.zeros(n_samples, np.intp)]
    for run, values in sources:
        if not (blank := merged == "").any():
            break
        rows = np.flatnonzero(run.by_row(blank, False) & (values != ""))[::-1]
        first = np.full(n_samples, -1, np.intp)
        first[run.sample[rows]] = rows
        merged = merged.replaced(first >= 0, values[first[first >= 0]])
    return merged


def _tables(task: Task) -> list[tuple[Run, Table]]:
    return [(run, run.table) for run in (task.truth, *task.runs.values()) if run and run.table is not None]


def _sources(task: Task, name: str) -> Sources:
    """The values of a column in each table that has it, the metadata first."""
    metadata = task.samples.metadata
    found = [_of_metadata(task, metadata.names(name))] if metadata is not None and metadata.has(name) else []
    return found + [(run, table.names(name)) for run, table in _tables(task) if table.has(name)]


def _column(task: Task, name: str, diagnostics: Diagnostics) -> Texts:
    metadata, sources = task.samples.metadata, _sources(task, name)
    if metadata is not None and (metadata.has(name) or not sources):
        return metadata.names(name)[np.asarray(task.samples.metadata_rows)]
    if not sources:
        held = listing(_titles(task), 40) or "none"
        raise UsageError(
            f'No file has the column "{name}"; the columns are {held}. --metadata FILE can add it.'
        )
    return _merged(task.samples, name, sources, diagnostics)


def _role(run: Run, title: str) -> Role | None:
    """The column's role in this run. One of its table that has none holds another variant's results."""
    if title in run.roles:
        return run.roles[title]
    return "ignored" if run.roles and run.table is not None and run.table.has(title) else None


def _table_with(task: Task, title: str) -> Table:
    held = (task.samples.metadata, *(table for _, table in _tables(task)))
    return next(table for table in held if table is not None and table.has(title))


def _titles(task: Task) -> list[str]:
    held = dict.fromkeys([task.samples.metadata, *(table for _, table in _tables(task))])
    return list({canonical(title): title for table in held if table for title in table.header}.values())


def described(task: Task, plan: Plan, diagnostics: Diagnostics) -> Samples:
    """The samples with their groups, strata and the other columns that the plan names."""
    spec = plan.samples
    declared = dict.fromkeys(filter(None, (spec.group, spec.strata, spec.view, spec.by)))
    columns = {name: _column(task, name, diagnostics) for name in declared}
    individuals = _descriptions(task, plan, columns, diagnostics)
    unknown = _unknown_columns(task, plan, [*columns, *individuals])
    samples = replace(task.samples, columns=columns, individuals=individuals, unknown=unknown)
    if times := [title for run in list(task.runs.values())[:1] for title in run.columns_of("time")]:
        samples = replace(samples, time=_first_given(len(samples), _sources(task, times[0])))
    if spec.strata:
        samples = replace(samples, strata=columns[spec.strata].factorize(sort=True)[0])
    if spec.group or spec.group_pattern:
        unit = spec.group or "group"
        groups = columns[spec.group] if spec.group else captured(samples.ids, spec.group_pattern or "", unit)
        return grouped(samples, unit, _without_blanks(task, unit, groups, diagnostics))
    logs = [(run, run.source) for run in task.runs.values() if isinstance(run.source, Log)]
    if epochs := [(run, log.groups) for run, log in logs if log.groups is not None]:
        diagnostics.infer("the epochs of a sample form one group")
        groups = _merged(samples, "sample", epochs, diagnostics)
        return grouped(samples, "sample", Texts.where(groups == "", samples.ids, groups))
    return samples


def grouped(samples: Samples, unit: str, groups: Texts) -> Samples:
    """The samples with these groups.

    Groups are numbered in sorted order, so that the order of the rows never changes a resample.
    """
    codes, group_names = groups.factorize(sort=True)
    return replace(samples, unit=unit, groups=codes, group_names=group_names)


def _without_blanks(task: Task, unit: str, groups: Texts, diagnostics: Diagnostics) -> Texts:
    """The groups, with all blank ones as one group and a warning. That can only widen the interval."""
    if not (blank := groups == "").any():
        return groups
    metadata = task.samples.metadata
    diagnostics.add(
        "pairing.groups.blank",
        f"{count(int(blank.sum()), 'sample')} with no {unit} are taken as one group",
        "warning",
        path=task.first.path if metadata is None else metadata.path,
        samples=task.samples.names(blank),
        remedy=f"Fill in their {unit}.",
    )
    return Texts.where(blank, _BLANK_GROUP, groups)


def _descriptions(
    task: Task, plan: Plan, declared: dict[str, Texts], diagnostics: Diagnostics
) -> dict[str, Texts]:
    """Compare the columns that describe a sample, and return those that name an individual."""
    spec = plan.samples
    individuals = {title: own for title, own in declared.items() if descriptions.names_individual(title)}
    if not task.runs or (task.first.source is not None and not isinstance(task.first.source, Log)):
        return individuals  # the format's own rules compare its columns
    skipped = {canonical(name or "") for name in (spec.group, spec.strata, spec.view, *names(spec.ignore))}
    for title in _titles(task):
        if canonical(title) in skipped or _role(task.first, title) in ("variant", "ignored", "score"):
            continue
        is_individual = descriptions.names_individual(title)
        # A log is held to its documents' digests instead.
        compared = task.first.source is None and (is_individual or _describes_sample(task, title))
        if not (compared or is_individual):
            continue
        sources, own = _sources(task, title), replace(diagnostics, findings=[])
        same = file_names.comparison(sources) if descriptions.names_file(title) else _same_text
        values = _merged(task.samples, title, sources, own, same)
        if compared and not (descriptions.may_name_the_model(title) and len(values.distinct()) == 1):
            diagnostics.findings += own.findings
        if is_individual and not descriptions.names_topics(title, values[:20].tolist()):
            individuals[title] = values
    return individuals


def _unknown_columns(task: Task, plan: Plan, known: list[str]) -> dict[str, Texts]:
    """The columns that may group the samples: their values repeat, and the variants agree on them."""
    found: dict[str, Texts] = {}
    aside = set(map(canonical, (*known, *names(plan.samples.ignore), plan.results.label or "")))
    for title in _titles(task) if task.runs and not task.unpaired else ():
        if (role := _role(task.first, title)) == "ignored":
            continue
        table = _table_with(task, title)
        role = role or by_name(table, title)
        is_part_of_id = role == "sample" and len(task.first.columns_of("sample", "time")) > 1
        if canonical(title) in aside or not (is_part_of_id or role in ("unknown", "description")):
            continue
        if table.header.count(title) > 1 or profile.is_measurement(table, title):
            continue
        if (values := _agreed(task, title)) is not None and 1 < len(values.factorize()[1]) < len(values):
            found[title] = Texts.where(values == "", task.samples.ids, values)  # a blank is no group
    return found


def _agreed(task: Task, title: str) -> Texts | None:
    """Each sample's value in a column, or None if the files disagree about one."""
    tables = [(run, table) for run, table in _tables(task) if table.has(title)]
    if task.samples.metadata is None and tables and len(tables[0][0]) == len(task.samples):
        first, column = tables[0][0], tables[0][1].column(title)
        # Most files list the same rows in the same order, which spares the costly join.
        is_same = all(
            one.column(title).arrow.equals(column.arrow) and np.array_equal(run.sample, first.sample)
            for run, one in tables[1:]
        )
        if is_same and np.array_equal(first.sample, np.arange(len(first))):
            return column
    disagreements = Diagnostics()
    sources = attempt(lambda one: _sources(task, one), title)
    if isinstance(sources, ReadError):  # nothing rests on this column
        return None
    values = _merged(task.samples, title, sources, disagreements)
    return None if disagreements.findings else values


def _describes_sample(task: Task, title: str) -> bool:
    if canonical(title) in score_columns(task.first):
        return False
    if descriptions.may_name_output_file(title):
        return all(file_names.are_inputs(run, paths) for run, paths in _sources(task, title))
    if task.first.table is not None and task.first.table.declared.roles.get(title) == "description":
        return True
    n_values = profile.n_values(_table_with(task, title).head(1000), title)
    return descriptions.describes_sample(task.first.table, title, n_values, task.samples.label is not None)


def _same_text(first: str, second: str) -> bool:
    plain = [" ".join(text.casefold().split()) for text in (first, second)]
    return len({_SPLITS.get(text, text) for text in plain}) == 1 or cells.same_value(first, second)


def _of_metadata(task: Task, column: Texts) -> tuple[Run, Texts]:
    """A column of the metadata, as a source of values."""
    assert task.samples.metadata is not None
    path, n = task.samples.metadata.path, len(task.samples)
    run = Run(path, (path,), Answers(task.samples.ids), sample=np.arange(n), n_samples=n)
    return run, column[np.asarray(task.samples.metadata_rows)]


def true_labels(task: Task, plan: Plan, diagnostics: Diagnostics) -> Texts | None:
    """Each sample's true label or value, or None where no run holds predictions of those."""
    answers = [(run, run.outputs) for run in task.runs.values() if isinstance(run.outputs, Answers)]
    if not answers:
        return None
    diagnostics.use("label", "truth")
    sources = [(run, own.truth) for run, own in answers if own.truth is not None]
    metadata, name = task.samples.metadata, plan.results.label
    if task.truth and isinstance(task.truth.outputs, Answers):
        labels, indicators = task.truth.outputs.texts, task.truth.outputs.class_scores
        labels = (
            labels if indicators is None else label_sets.from_indicators(indicators, None, task.truth.path)
        )
        assert labels is not None
        sources.insert(0, (task.truth, labels))
    elif metadata is not None and answers[0][1].is_text:
        if (references := segments.references(metadata, plan.results.label)) is not None:
            sources.insert(0, _of_metadata(task, references))
    elif metadata is not None and (
        tables.has_labels(metadata, name) if name else not sources or descriptions.has_label(metadata)
    ):
        labels = tables.true_labels(metadata, measured.label_column(metadata, plan, [], diagnostics))
        sources.insert(0, _of_metadata(task, labels))
    if not sources:
        where = f'No file has the label column "{name}". ' if name else ""
        if not name and answers[0][0].table is None:
            where = "An array holds predictions; scores go in a table, under the metric's name. "
        raise UsageError(
            f"{where}Predictions need the truth: give --truth PATH, or --label COL with --metadata FILE."
        )
    return _merged(task.samples, "reference" if answers[0][1].is_text else "true label", sources, diagnostics)
