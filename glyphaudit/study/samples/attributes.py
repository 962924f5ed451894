"""What the files say about each sample: its label, group and other columns. They must agree."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glyphaudit.core import Diagnostics, Run, Samples, Task
from glyphaudit.metrics.registry import words
from glyphaudit.model import UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, fold, listing
from glyphaudit.predictions import label_sets
from glyphaudit.predictions.answers import Answers
from glyphaudit.readers import cells
from glyphaudit.readers.logs import Log
from glyphaudit.readers.texts import Texts
from glyphaudit.study.loading import segments, tables
from glyphaudit.study.loading.loader import captured
from glyphaudit.study.meaning import measured, titles

Sources = list[tuple[Run, Texts]]
"""Runs, each with a value for every row."""
_FEWEST_INDIVIDUALS = 5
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
                expected=f"{expected[wrong[0]][:200]} for {samples.ids[run.sample[wrong[0]]]}",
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


def _with_tables(task: Task) -> list[Run]:
    return [run for run in (task.truth, *task.runs.values()) if run and run.table is not None]


def _sources(task: Task, name: str) -> Sources:
    return [(r, r.table.names(name)) for r in _with_tables(task) if r.table is not None and r.table.has(name)]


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


def _titles(task: Task) -> list[str]:
    held = [task.samples.metadata, *(run.table for run in _with_tables(task))]
    headers = {id(table): table.header for table in held if table is not None}  # variants may share a table
    return list({fold(title): title for header in headers.values() for title in header}.values())


def described(task: Task, plan: Plan, diagnostics: Diagnostics) -> Samples:
    """The samples with their groups, strata and the other columns that the plan names."""
    spec = plan.samples
    declared = dict.fromkeys(filter(None, (spec.group, spec.strata, spec.view, spec.by)))
    columns = {name: _column(task, name, diagnostics) for name in declared}
    samples = replace(
        task.samples, columns=columns, individuals=_descriptions(task, plan, columns, diagnostics)
    )
    if spec.strata:
        samples = replace(samples, strata=columns[spec.strata].factorize(sort=True)[0])
    if spec.group:
        return grouped(
            samples, spec.group, _without_blanks(task, spec.group, columns[spec.group], diagnostics)
        )
    if spec.group_pattern:
        groups = captured(samples.ids, spec.group_pattern, "group")
        return grouped(samples, "group", _without_blanks(task, "group", groups, diagnostics))
    logs = [(run, run.source) for run in task.runs.values() if isinstance(run.source, Log)]
    if epochs := [(run, log.groups) for run, log in logs if log.groups is not None]:
        diagnostics.infer("the epochs of a sample form one unit")
        groups = _merged(samples, "sample", epochs, diagnostics)
        return grouped(samples, "sample", Texts.where(groups == "", samples.ids, groups))
    return samples


def grouped(samples: Samples, unit: str, groups: Texts) -> Samples:
    """Groups are numbered in sorted order, so that the order of the rows never changes a resample."""
    codes, group_names = groups.factorize(sort=True)
    return replace(samples, unit=unit, groups=codes, group_names=group_names)


def _without_blanks(task: Task, unit: str, groups: Texts, diagnostics: Diagnostics) -> Texts:
    """Samples of unknown group may all be of one, and taking them so can only widen the interval."""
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
    individuals = {title: own for title, own in declared.items() if titles.INDIVIDUAL.fullmatch(fold(title))}
    if not task.runs or (task.first.source is not None and not isinstance(task.first.source, Log)):
        return individuals  # the format's own rules compare its columns
    skipped = {fold(name) for name in (*declared, plan.results.variant or "")}
    ungrouped = not (plan.samples.group or plan.samples.group_pattern)
    for title in _titles(task):
        name = fold(title)
        certain, possible = (
            titles.INDIVIDUAL.fullmatch(name),
            ungrouped and titles.MAYBE_INDIVIDUAL.fullmatch(name),
        )
        # A log is held to its documents' digests instead.
        compared = task.first.source is None and (certain or _describes_sample(task, name))
        if name in skipped or not (compared or certain or possible):
            continue
        sources = _sources(task, title)
        if (metadata := task.samples.metadata) is not None and metadata.has(title):
            sources.insert(0, (_as_run(task), metadata.names(title)[np.asarray(task.samples.metadata_rows)]))
        own = replace(diagnostics, findings=[])
        same = partial(_same_file, list(task.runs)) if titles.FILE.fullmatch(name) else _same_text
        values = _merged(task.samples, title, sources, own, same)
        # One subject throughout is who gave the answers, as a model does.
        if compared and (len(values.factorize()[1]) > 1 or not name.startswith(("subj", "participant"))):
            diagnostics.findings += own.findings
        if certain or (possible and not own.findings and len(values.factorize()[1]) >= _FEWEST_INDIVIDUALS):
            individuals[title] = values
    return individuals


def _describes_sample(task: Task, name: str) -> bool:
    """With no prediction beside it, a "label" or a "text" may be the model's own."""
    table = task.first.table
    if name in ("label", "class", "text") and (table is None or not titles.matching(table, titles.PREDICTED)):
        return False
    if titles.LABEL.fullmatch(name):
        return task.samples.label is None  # otherwise it has been compared as the truth
    return name == "text" or any(
        pattern.fullmatch(name) for pattern in (titles.FILE, titles.DESCRIBES_SAMPLE)
    )


def _same_text(first: str, second: str) -> bool:
    plain = [" ".join(text.casefold().split()) for text in (first, second)]
    return len({_SPLITS.get(text, text) for text in plain}) == 1 or cells.same_value(first, second)


def _same_file(variants: list[str], first: str, second: str) -> bool:
    """Folders, suffixes and the variant's own name differ from one machine or model to the next."""

    def stem(path: str) -> list[str]:
        name = re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", posixpath.basename(path.replace("\\", "/")))
        return [word for word in words(name) if word not in own]

    own = {word for variant in variants for word in words(variant) if len(word) > 1 and not word.isdigit()}
    return stem(first) == stem(second)


def _as_run(task: Task) -> Run:
    """The metadata, as a source of values."""
    assert task.samples.metadata is not None
    path, n = task.samples.metadata.path, len(task.samples)
    return Run(path, (path,), Answers(task.samples.ids), sample=np.arange(n), n_samples=n)


def true_labels(task: Task, plan: Plan, diagnostics: Diagnostics) -> Texts | None:
    """None where no run holds labels or values."""
    answers = [(run, run.outputs) for run in task.runs.values() if isinstance(run.outputs, Answers)]
    if not answers:
        return None
    diagnostics.use("label", "truth")
    sources = [(run, own.truth) for run, own in answers if own.truth is not None]
    metadata, name = task.samples.metadata, plan.results.label
    if task.truth and isinstance(task.truth.outputs, Answers):
        sources.insert(0, (task.truth, _labels_in(task.truth.outputs, task.truth.path)))
    elif metadata is not None and answers[0][1].is_text:
        if (references := segments.references(metadata, plan)) is not None:
            sources.insert(0, (_as_run(task), references[np.asarray(task.samples.metadata_rows)]))
    elif metadata is not None and (
        tables.has_labels(metadata, name) if name else not sources or titles.matching(metadata, titles.LABEL)
    ):
        labels = tables.true_labels(metadata, measured.label_column(metadata, plan, [], diagnostics))
        sources.insert(0, (_as_run(task), labels[np.asarray(task.samples.metadata_rows)]))
    if not sources:
        where = f'No file has the label column "{name}". ' if name else ""
        raise UsageError(
            f"{where}Predictions need the truth: give --truth PATH, or --label COL with --metadata FILE."
        )
    return _merged(task.samples, "reference" if answers[0][1].is_text else "true label", sources, diagnostics)


def _labels_in(truth: Answers, path: str) -> Texts:
    if truth.class_scores is None:
        assert truth.texts is not None
        return truth.texts
    return label_sets.from_indicators(truth.class_scores, None, path)
