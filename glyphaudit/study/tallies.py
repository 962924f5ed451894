"""Count how true and predicted pixel values coincide, from stacks or from one file a sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from glyphaudit.metrics import overlap
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Masks
from glyphaudit.order import sketch
from glyphaudit.readers import pictures
from glyphaudit.readers.npy import Array
from glyphaudit.storage import stream
from glyphaudit.storage.files import Blocked, Files, attempt
from glyphaudit.storage.stream import Digest, Source
from glyphaudit.study import scans
from glyphaudit.study.records import Index, Rows
from glyphaudit.study.scans import MaskStack
from glyphaudit.study.store import RowStore


@dataclass
class Tally:
    """A variant against the truth, before pixel values are read as classes."""

    joint: Array
    """(k, 4): variant row, true value, predicted value, pixels."""
    sketches: Callable[[Index], Array]
    truth_sketches: Callable[[Index], Array]
    """By the variant's row too."""
    load: Callable[[int], Array]
    load_truth: Callable[[int], Array]
    errors: list[tuple[int, ReadError]] = field(default_factory=list)


def _numbered(row: int, joint: Array) -> Array:
    return np.column_stack([np.full(len(joint), row), joint])


def of_stacks(stack: MaskStack, truth: MaskStack, truth_row: Index) -> Tally:
    """`truth_row` gives each of the variant's rows its row in the truth, or -1."""
    rows = np.flatnonzero(truth_row >= 0)
    fast = stack.packed[rows] & truth.packed[truth_row[rows]]
    pieces = [_numbered(row, overlap.joint(truth.row(truth_row[row]), stack.row(row))) for row in rows[~fast]]
    rows, pixels = rows[fast], int(np.prod(stack.grid))
    theirs, shared = truth_row[rows], np.zeros(len(rows), np.int64)
    step = max(1, stream.CHUNK * 8 // pixels)
    for start in range(0, len(rows), step):
        here = slice(start, start + step)
        both = stack.bits.words(stack.slots[rows[here]]) & truth.bits.words(truth.slots[theirs[here]])
        shared[here] = np.bitwise_count(both).sum(1, dtype=np.uint32)
    own, true, zero = stack.areas[rows], truth.areas[theirs], np.zeros(len(rows), np.int64)
    pieces += [
        np.column_stack(cell)
        for cell in (
            (rows, truth.peaks[theirs], stack.peaks[rows], shared),
            (rows, truth.peaks[theirs], zero, true - shared),
            (rows, zero, stack.peaks[rows], own - shared),
            (rows, zero, zero, pixels - own - true + shared),
        )
    ]
    return Tally(
        np.vstack(pieces),
        stack.sketches.take,
        lambda chosen: truth.sketches.take(truth_row[chosen]),
        stack.row,
        lambda row: truth.row(truth_row[row]),
    )


def _read(source: Source, threshold: float | None) -> tuple[Digest, Array, Array | None]:
    data, hashed = stream.whole(source)
    with stream.naming(source.ref):
        pixels, affine = pictures.read_mask(source.ref, data)
        labels, faults = scans.whole_numbers(pixels[None], threshold)
        if faults:
            soft = (
                "For soft maps, give --threshold or --truth-threshold." if scans.FRACTIONS in faults else ""
            )
            raise ReadError(f"holds {next(iter(faults))} where a mask is due", remedy=soft)
    return hashed, labels[0], affine


def _sketch(labels: Array, soft: bool) -> Array:
    step = int((labels.size / 2**20) ** (1 / labels.ndim)) + 1
    labels = labels[(slice(None, None, step),) * labels.ndim]
    cells = (sketch.of_values if soft else sketch.of_labels)(labels[None])[0]
    # Files differ in size, and a store's rows must not. Repeating the mean adds no correlation.
    return np.pad(cells, (0, sketch.WIDTH - len(cells)), mode="mean")


Scored = tuple[Digest, Array, Array]


def _score_sample(
    masks: Masks, task: tuple[Source, list[Source]]
) -> tuple[Digest, Array, list[Scored | ReadError]]:
    hashed, truth, space = _read(task[0], masks.truth_threshold)
    scans.refuse_one_hot(hashed.ref, truth)

    def score(source: Source) -> Scored:
        own, labels, affine = _read(source, masks.threshold)
        if labels.shape != truth.shape:
            raise ReadError(f"has the shape {labels.shape}, and its truth has {truth.shape}", source.ref)
        if space is not None and affine is not None and (space[:3, :3] * affine[:3, :3] < -1e-6).any():
            raise ReadError(
                "has an axis that runs against its truth's", source.ref, "Reorient it to the truth's grid."
            )
        return own, overlap.joint(truth, labels), _sketch(labels, masks.threshold is not None)

    return (
        hashed,
        _sketch(truth, masks.truth_threshold is not None),
        [attempt(score, one) for one in task[1]],
    )


def of_files(
    files: Files, variants: list[Rows], truth: Rows, truth_rows: list[Index], masks: Masks
) -> list[Tally]:
    """Each true mask is read once, together with every variant's prediction of it."""
    truth_files = truth.mask_files
    assert truth_files is not None
    tallies = [
        _FileTally(files, rows, truth_files, places, masks)
        for rows, places in zip(variants, truth_rows, strict=True)
    ]
    wanted: dict[int, list[tuple[_FileTally, int, Source]]] = {}
    for tally in tallies:
        for row in np.flatnonzero(tally.truth_row >= 0).tolist():
            try:
                files.source(truth_files[tally.truth_row[row]])
                wanted.setdefault(tally.truth_row[row], []).append(
                    (tally, row, files.source(tally.refs[row]))
                )
            except ReadError as error:
                tally.errors.append((row, files.refusal(error.path, error)))
    tasks = [
        (files.source(truth_files[place]), [source for *_, source in each]) for place, each in wanted.items()
    ]
    # Decoding costs far more than a compressed file's size suggests.
    costs = [2**17 + 30 * files.size(source.ref) for source, _ in tasks]
    entries = list(wanted.values())
    for start in range(0, len(tasks), 4096):
        here = slice(start, start + 4096)
        for each, result in zip(
            entries[here], files.run(partial(_score_sample, masks), tasks[here], costs[here]), strict=True
        ):
            for position, (tally, row, _) in enumerate(each):
                tally.add(row, result, position)
    return [tally.finish() for tally in tallies]


class _FileTally:
    def __init__(
        self, files: Files, rows: Rows, truth_files: list[str], truth_row: Index, masks: Masks
    ) -> None:
        self.files, self.truth_files, self.truth_row, self.masks = files, truth_files, truth_row, masks
        self.refs = rows.mask_files or []
        self.joints = [np.empty((0, 4), np.int64)]
        self.errors: list[tuple[int, ReadError]] = []
        self.slots = np.zeros(rows.n, np.intp)
        self.sketches = RowStore()

    def add(
        self, row: int, result: tuple[Digest, Array, list[Scored | ReadError]] | ReadError, position: int
    ) -> None:
        try:
            if isinstance(result, ReadError):
                raise result
            self.files.accept(result[0])
            if isinstance(own := result[2][position], ReadError):
                raise own
            self.files.accept(own[0])
        except ReadError as error:
            self.errors.append((row, self.files.refusal(error.path, error)))
            return
        self.joints.append(_numbered(row, own[1]))
        self.slots[row] = self.sketches.size
        self.sketches.append(np.stack([own[2], result[1]])[None])

    def _again(self, ref: str, threshold: float | None) -> Array:
        hashed, labels, _ = _read(self.files.source(ref), threshold)
        if hashed != self.files.digests.get(ref):
            raise Blocked("has changed since it was audited", ref)
        return labels

    def finish(self) -> Tally:
        return Tally(
            np.vstack(self.joints),
            lambda rows: self.sketches.take(self.slots[rows])[:, 0],
            lambda rows: self.sketches.take(self.slots[rows])[:, 1],
            lambda row: self._again(self.refs[row], self.masks.threshold),
            lambda row: self._again(self.truth_files[self.truth_row[row]], self.masks.truth_threshold),
            self.errors,
        )
