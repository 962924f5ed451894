"""Generated text and its references, from files of lines or from a table's columns."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import prose, titles
from glyphaudit.metrics import registry
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import count, fold, listing
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.segments import Segments, as_one_text
from glyphaudit.readers import cells, lines
from glyphaudit.readers import registry as readers
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.stream import naming
from glyphaudit.study.loading import arrays

_HEADER = re.compile(r"predictions?|hypothes[ie]s|references?")


def is_wanted(plan: Plan) -> bool:
    return registry.asks_for(Segments, plan.metrics)


def _may_be_lines(ref: str) -> bool:
    """Such files end in .txt, in a language's code, or in nothing."""
    known = (*readers.suffixes(), *arrays.SUFFIXES, *pictures.SUFFIXES)
    return ref.lower().endswith(".txt") or not ref.lower().endswith(known)


def _lines(files: Files, ref: str) -> list[str] | None:
    """None where the file is a table after all."""
    with naming(ref):
        found = lines.read_lines(files.read(ref))
    first = re.split(r"[\t,;]", found[0])
    if len(first) == 1:
        return None if _HEADER.fullmatch(found[0]) else found
    patterns = (re.compile("ids?"), titles.ID, titles.REFERENCE_TEXT, titles.OUTPUT_TEXT)
    is_header = any(pattern.fullmatch(fold(cell)) for cell in first for pattern in patterns)
    return None if is_header and not any(" " in cell for cell in first) else found


def reads_lines(files: Files, plan: Plan) -> bool:
    """Whether files of lines are expected: a text metric is asked for, or else the truth is prose."""
    if plan.metrics or not plan.truth.first:
        return is_wanted(plan)

    def first_lines(path: str) -> list[str] | None:
        ref = files.expand(path)[0][0]
        in_folder = ref.startswith(f"{files.ref(path).rstrip('/')}/")
        return _lines(files, ref) if _may_be_lines(ref) and not in_folder else None

    found = attempt(first_lines, plan.truth.first)
    return isinstance(found, list) and prose.is_prose(found)


def run_of_lines(base: Run, files: Files, plan: Plan, truth: bool, diagnostics: Diagnostics) -> Run | None:
    """None where the files are in another format. Each file of the truth is one more reference."""
    if not all(map(_may_be_lines, base.paths)):
        return None
    streams = [found for ref in base.paths if (found := _lines(files, ref)) is not None]
    if len(streams) < len(base.paths):
        return None
    if not plan.truth.path and not plan.samples.metadata:
        raise UsageError(f"{base.path} holds lines of text. Give their references with --truth PATH.")
    if len(streams) > 1 and not truth:
        held = listing(map(posixpath.basename, base.paths), 3)
        raise UsageError(
            f"{base.name} is several files of text ({held}). Give one file, with a line a segment."
        )
    own = [lines.with_ids(stream) or lines.Lines(stream) for stream in streams]
    for ref, other in zip(base.paths[1:], own[1:], strict=True):
        if len(other.texts) != len(own[0].texts):
            sizes = count(len(other.texts), "line"), f"{len(own[0].texts):,}"
            raise ReadError(f"has {sizes[0]}, and {base.path} has {sizes[1]}", ref, "Give a line a segment.")
        if other.ids != own[0].ids:
            raise ReadError(f"does not list the ids of {base.path} in the same order", ref)
    if own[0].ids:
        diagnostics.infer(f"each line of {base.path} holds its utterance's id")
    texts = Texts(map(as_one_text, zip(*(one.texts for one in own), strict=True)))
    ids = Texts(own[0].ids) if own[0].ids else None
    return replace(base, ids=ids, outputs=Answers(texts, is_text=True))


def require_ids_throughout(runs: list[Run], truth: Run | None) -> None:
    """Where only one side's lines seem to hold ids, neither pairing by id nor by position is safe."""
    if truth is None or not isinstance(truth.outputs, Answers) or not truth.outputs.is_text:
        return
    for run in runs:
        named, other = (run, truth) if truth.ids is None else (truth, run)
        if named.ids is not None and named.table is None and other.ids is None:
            raise UsageError(
                f'Each line of {named.path} seems to hold an id, such as "{named.ids[0]}", and those of '
                f"{other.path} do not. Give ids in both files or in neither, or use tables."
            )


def run_of_array(base: Run, array: NDArray[np.str_]) -> Run:
    """A list of texts from Python, or a list of each segment's references."""
    rows = array.reshape(len(array), -1).tolist()
    return replace(
        base, outputs=Answers(Texts(as_one_text(list(map(cells.cell, row))) for row in rows), is_text=True)
    )


def output_columns(table: Table, plan: Plan) -> list[str]:
    """The columns of generated text; none where the metrics are to be read from columns of scores."""
    results = plan.results
    if not prose.is_scored_as_text(table, plan) or results.score:
        return []
    if results.prediction:
        return list(names(results.prediction))
    found = titles.matching(table, titles.OUTPUT_TEXT)
    has_truth = plan.truth.path or results.label or plan.samples.metadata or _reference_columns(table, plan)
    # A corpus metric is not the mean of its column, so the text comes first.
    stated = plan.metrics and all(
        table.has(name) and all(m.is_mean for m in registry.named(name)) for name in plan.metrics
    )
    if not has_truth or stated:
        return []
    if not found and plan.truth.path and not any(map(registry.of_column, table.header)):
        found = titles.matching(table, titles.PLAIN_TEXT) or [
            t for t in table.header if not table.is_numeric(t)
        ]
    return [titles.choose("generated text", "prediction", table, found)] if found else []


def _reference_columns(table: Table, plan: Plan) -> list[str]:
    if not (given := plan.results.label):
        return titles.matching(table, titles.REFERENCE_TEXT)
    return (
        [given] if table.has(given) else [t for t in table.header if fnmatch(t.casefold(), given.casefold())]
    )


def references(table: Table, plan: Plan, others: Sequence[str] = ()) -> Texts | None:
    """Numbered columns, or a list in one cell, are several references. `others` serve where no title fits."""
    found = _reference_columns(table, plan) or ([] if plan.results.label else list(others))
    if not found:
        return None
    if not plan.results.label and len({title.casefold().rstrip("0123456789_ ") for title in found}) > 1:
        titles.choose("reference", "label", table, found)
    rows = zip(*map(table.column, found), strict=True)
    return Texts(as_one_text([text for cell in row for text in _listed(cell) if text]) for row in rows)


def _listed(cell: str) -> list[str]:
    if cell.startswith('["'):
        try:
            return list(map(cells.cell, json.loads(cell)))
        except ValueError:
            pass
    return [cell]


def runs_of_columns(
    base: Run, table: Table, columns: list[str], plan: Plan, wide: bool, diagnostics: Diagnostics
) -> list[Run]:
    diagnostics.use("prediction")
    if len(columns) > 1 and not wide:
        raise UsageError("Several prediction columns are variants of one file, so give that file alone.")
    if not plan.results.prediction:
        diagnostics.infer(f'the prediction is the column "{columns[0]}"')
    truth = None if plan.truth.path and not plan.results.label else references(table, plan)
    return [
        replace(
            base,
            name=title if len(columns) > 1 else base.name,
            column=title,
            outputs=Answers(table.column(title), truth=truth, is_text=True),
        )
        for title in columns
    ]


def truth_of_columns(base: Run, table: Table, id_name: str | None, plan: Plan) -> Run:
    rest = [title for title in table.header if title != id_name]
    found = references(table, plan, titles.matching(table, titles.PLAIN_TEXT) or rest)
    if found is None:
        raise UsageError(
            f'{table.path} has no column "{plan.results.label}"; it has {listing(table.header, 40)}.'
        )
    return replace(base, outputs=Answers(found, is_text=True))
