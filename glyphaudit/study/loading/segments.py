"""Generated text and its references, from files of lines or from a table's columns."""

import ast
import json
import posixpath
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import prose, text_columns
from glyphaudit.metrics import registry
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.segments import Segments, as_one_text
from glyphaudit.readers import cells, conll, lines
from glyphaudit.readers import registry as readers
from glyphaudit.readers.arrays import pictures
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Files, attempt
from glyphaudit.storage.stream import naming
from glyphaudit.study.loading import arrays

_START_BYTES = 2**17
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+\'""")
_LIST = re.compile(rf"\[(?:(?:{_QUOTED.pattern}),?\s*)++\]")


def is_wanted(plan: Plan) -> bool:
    return registry.asks_for(Segments, plan.metrics)


def may_be_lines(ref: str) -> bool:
    """Whether a file may hold lines of text: it ends in .txt, or in no suffix that another reader takes."""
    known = (*readers.suffixes(), *arrays.SUFFIXES, *pictures.SUFFIXES)
    return ref.lower().endswith(".txt") or not ref.lower().endswith(known)


def _lines(files: Files, ref: str, start_only: bool = False) -> list[str] | None:
    """A text file's lines, or None if it turns out to be a table or tagged sentences."""
    with naming(ref):
        data = files.read(ref)
        end = data.find(b"\n", _START_BYTES) if start_only else -1
        found = lines.read_lines(data if end < 0 else data[:end])
    return None if text_columns.is_header(found[0]) or conll.is_tagged(data) else found


def reads_lines(files: Files, plan: Plan) -> bool:
    """Whether files of lines are expected: a text metric is asked for, or else the truth is prose."""
    if plan.metrics or not plan.truth.first:
        return is_wanted(plan)

    def first_lines(path: str) -> list[str] | None:
        ref = files.expand(path)[0][0]
        in_folder = ref.startswith(f"{files.ref(path).rstrip('/')}/")
        return _lines(files, ref, start_only=True) if may_be_lines(ref) and not in_folder else None

    found = attempt(first_lines, plan.truth.first)
    return isinstance(found, list) and prose.is_prose(found)


def run_of_lines(base: Run, files: Files, plan: Plan, truth: bool, diagnostics: Diagnostics) -> Run | None:
    """A run from a file with one text a line, or None for another format. Each truth file is a reference."""
    if not all(map(may_be_lines, base.paths)):
        return None
    streams = [found for ref in base.paths if (found := _lines(files, ref)) is not None]
    if len(streams) < len(base.paths):
        return None
    if not plan.truth.path and not plan.samples.metadata:
        raise UsageError(f"{base.path} holds lines of text. Give their references with --truth PATH.")
    if len(streams) > 1 and not truth:
        held = listing(map(posixpath.basename, base.paths), 3)
        raise UsageError(
            f"{base.name} is several files of text ({held}). Give one file, with one line for each segment."
        )
    own = [lines.with_ids(stream) or lines.Lines(stream) for stream in streams]
    for ref, other in zip(base.paths[1:], own[1:], strict=True):
        if len(other.texts) != len(own[0].texts):
            sizes = count(len(other.texts), "line"), f"{len(own[0].texts):,}"
            raise ReadError(
                f"has {sizes[0]}, and {base.path} has {sizes[1]}", ref, "Give one line for each segment."
            )
        if other.ids != own[0].ids:
            raise ReadError(f"does not list the ids of {base.path} in the same order", ref)
    if own[0].ids:
        diagnostics.infer(f"each line of {base.path} holds its utterance's id")
    texts = Texts(map(as_one_text, zip(*(one.texts for one in own), strict=True)))
    ids = Texts(own[0].ids) if own[0].ids else None
    return replace(base, ids=ids, outputs=Answers(texts, is_text=True))


def require_ids_throughout(runs: list[Run], truth: Run | None) -> None:
    """Raise an error if the lines of only some files seem to start with ids.

    Neither pairing by id nor by position is then safe.
    """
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
    """A run from a Python list of texts, or of each segment's references."""
    rows = array.reshape(len(array), -1).tolist()
    return replace(
        base, outputs=Answers(Texts(as_one_text(list(map(cells.cell, row))) for row in rows), is_text=True)
    )


def references(table: Table, label: str | None) -> Texts | None:
    """Each row's references, or None where the table has no column of them."""
    found = text_columns.reference_columns(table, label)
    return _joined(table, found) if found else None


def _joined(table: Table, columns: list[str]) -> Texts:
    """Each row's references as one cell. Several columns, or a list in a cell, are several references."""
    rows = zip(*map(table.column, columns), strict=True)
    listed = ([text for cell in row for text in _listed(cell)] for row in rows)
    # A blank reference counts in sacrebleu, so it is kept, after the others.
    return Texts(as_one_text(sorted(own, key=bool, reverse=True)) if any(own) else "" for own in listed)


def _listed(cell: str) -> list[str]:
    """The texts of a list as JSON, pandas or NumPy writes it. Any other cell is one text."""
    if not _LIST.fullmatch(cell):
        return [cell]
    try:
        return list(map(cells.cell, json.loads(cell)))
    except ValueError:
        pass
    try:
        # One by one, since NumPy writes no commas and Python would join the strings.
        return [ast.literal_eval(text) for text in _QUOTED.findall(cell)]
    except (SyntaxError, ValueError):
        return [cell]


def truth_of_columns(base: Run, table: Table, id_name: str | None, plan: Plan) -> Run:
    if not (found := text_columns.truth_columns(table, id_name, plan)):
        raise UsageError(
            f'{table.path} has no column "{plan.results.label}"; it has {listing(table.header, 40)}.'
        )
    return replace(base, outputs=Answers(_joined(table, found), is_text=True))
