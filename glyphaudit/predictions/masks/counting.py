"""Count how true and predicted pixel values coincide, from stacks or from one file a sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from glyphaudit.core import Index, Run
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Masks
from glyphaudit.order import sketch
from glyphaudit.predictions.masks import overlap
from glyphaudit.predictions.masks.outputs import masks_of, stack_of
from glyphaudit.readers import pictures, scans
from glyphaudit.readers.npy import Array
from glyphaudit.readers.scans import MaskStack
from glyphaudit.readers.store import RowStore
from glyphaudit.storage import stream
from glyphaudit.storage.files import Blocked, Files, attempt
from glyphaudit.storage.stream import Digest, Source


@dataclass
class ConfusionCounts:
    """A variant against the truth, before pixel values are read as classes."""

    joint: Array
    """(k, 4): variant row, true value, predicted value, pixels."""
    sketches: Callable[[Index], Array]
    truth_sketches: Callable[[Index], Array]
    """By the variant's row too."""
    load: Callable[[int], Array]
    load_truth: Callable[[int], Array]
    errors: list[tuple[int, ReadError]] = field(default_factory=list)

    def values(self, column: int) -> set[int]:
        """The pixel values that occur: column 1 gives the true ones, and 2 the predicted."""
        return set(np.flatnonzero(np.bincount(self.joint[self.joint[:, 3] > 0, column])).tolist())

    def decoded(self, true: Callable[[Array], Array], predicted: Callable[[Array], Array]) -> Array:
        """`joint` with classes in place of pixel values."""
        joint = self.joint[self.joint[:, 3] > 0]
        return np.column_stack([joint[:, 0], true(joint[:, 1]), predicted(joint[:, 2]), joint[:, 3]])


def _numbered(row: int, joint: Array) -> Array:
    return np.column_stack([np.full(len(joint), row), joint])


def count(
    files: Files, runs: list[Run], truth: Run, truth_rows: list[Index], masks: Masks
) -> list[ConfusionCounts]:
    """`truth_rows` gives each row of each run its row in the truth, or -1."""
    if (true_stack := stack_of(truth)) is None:
        return _of_files(files, runs, truth, truth_rows, masks)
    stacks = [stack for run in runs if (stack := stack_of(run))]
    return [_of_stacks(stack, true_stack, rows) for stack, rows in zip(stacks, truth_rows, strict=True)]


def _files_of(run: Run) -> tuple[str, ...]:
    masks = masks_of(run)
    return () if masks is None else masks.files


def _of_stacks(stack: MaskStack, truth: MaskStack, truth_row: Index) -> ConfusionCounts:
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
    return ConfusionCounts(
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
            raise ReadError(f"holds {next(iter(faults))} where a mask is expected", remedy=soft)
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


def _of_files(
    files: Files, runs: list[Run], truth: Run, truth_rows: list[Index], masks: Masks
) -> list[ConfusionCounts]:
    """Each true mask is read once, together with every variant's prediction of it."""
    truth_files = _files_of(truth)
    counters = [
        _FileCounter(files, run, truth_files, places, masks)
        for run, places in zip(runs, truth_rows, strict=True)
    ]
    wanted: dict[int, list[tuple[_FileCounter, int, Source]]] = {}
    for counter in counters:
        for row in np.flatnonzero(counter.truth_row >= 0).tolist():
            try:
                files.source(truth_files[counter.truth_row[row]])
                wanted.setdefault(counter.truth_row[row], []).append(
                    (counter, row, files.source(counter.refs[row]))
                )
            except ReadError as error:
                counter.errors.append((row, files.refusal(error.path, error)))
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
            for position, (counter, row, _) in enumerate(each):
                counter.add(row, result, position)
    return [counter.finish() for counter in counters]


class _FileCounter:
    def __init__(
        self, files: Files, run: Run, truth_files: tuple[str, ...], truth_row: Index, masks: Masks
    ) -> None:
        self.files, self.truth_files, self.truth_row, self.masks = files, truth_files, truth_row, masks
        self.refs = _files_of(run)
        self.joints = [np.empty((0, 4), np.int64)]
        self.errors: list[tuple[int, ReadError]] = []
        self.slots = np.zeros(len(run), np.intp)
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

    def finish(self) -> ConfusionCounts:
        return ConfusionCounts(
            np.vstack(self.joints),
            lambda rows: self.sketches.take(self.slots[rows])[:, 0],
            lambda rows: self.sketches.take(self.slots[rows])[:, 1],
            lambda row: self._again(self.refs[row], self.masks.threshold),
            lambda row: self._again(self.truth_files[self.truth_row[row]], self.masks.truth_threshold),
            self.errors,
        )
