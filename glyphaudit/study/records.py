"""The study: what every format becomes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.metrics.overlap import Counts
from glyphaudit.model import ReadError, Severity
from glyphaudit.model.plan import Seeds, Variant
from glyphaudit.readers.artifact import Artifact
from glyphaudit.readers.cells import Floats
from glyphaudit.readers.runs import Run
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.study.scans import InputStack, MaskStack

Index = NDArray[np.intp]
Flags = NDArray[np.bool_]

UNKNOWN, SET_ASIDE = -1, -2
"""In `Rows.sample`: a row whose id is no sample's, and a row outside the chosen subset."""


@dataclass(frozen=True)
class Fault:
    """Something wrong that came to light while loading. The rule that its code names reports it."""

    code: str
    message: str
    path: str | None = None
    variants: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    expected: str | None = None
    found: str | None = None
    remedy: str = ""
    severity: Severity = "error"
    subject: str = ""

    @property
    def rule(self) -> str:
        return self.code.rpartition(".")[0]


@dataclass
class Notebook:
    """What loading found out along the way."""

    faults: list[Fault] = field(default_factory=list)
    inferred: dict[str, None] = field(default_factory=dict)
    dropped: dict[str, None] = field(default_factory=dict)
    """Rows and pixels that the plan chose to leave out, and its other choices that could favour a variant."""
    blocked: dict[str, ReadError] = field(default_factory=dict)
    """By variant or seed experiment: the file that it waits for."""

    def infer(self, sentence: str) -> None:
        self.inferred[sentence] = None

    def drop(self, sentence: str) -> None:
        self.dropped[sentence] = None

    def cut(self, sentence: str, threshold: float) -> None:
        """A threshold is always shown. Any but the usual one could have been chosen to suit a variant."""
        self.infer(sentence)
        if threshold != 0.5:
            self.drop(sentence)


@dataclass
class Rows:
    """One variant's rows, or the truth's, in the order in which they arrived."""

    name: str
    paths: tuple[str, ...]
    n: int
    spec: Variant = field(default_factory=Variant)
    ids: Texts | None = None
    table: Table | None = None
    column: str = ""
    """Which column or subset of a shared file this variant is."""
    scores: dict[str, Floats] = field(default_factory=dict)
    prediction: Texts | None = None
    class_scores: Floats | None = None
    classes: tuple[str, ...] | None = None
    label: Texts | None = None
    stack: MaskStack | None = None
    mask_files: list[str] | None = None
    artifact: Artifact | None = None
    run: Run | None = None
    inputs: InputStack | None = None
    summaries: Table | None = None
    """Rows such as Mean and Total, which are checked and not counted."""
    sample: Index = field(default_factory=lambda: np.empty(0, np.intp))
    """Each row's sample number, once aligned."""

    @property
    def path(self) -> str:
        return self.paths[0]

    @property
    def keeps_reference_order(self) -> bool:
        """Whether the rows must be exactly those of the reference table, in its order."""
        return bool(self.artifact or self.spec.index)

    @property
    def is_series(self) -> bool:
        """Whether the paths are files of one kind, as against a file and its companion."""
        return len(self.paths) > 1 and not (self.artifact or self.spec.logits)

    @property
    def threshold(self) -> float | None:
        """The threshold that the file says its masks were cut at."""
        return self.artifact.threshold if self.artifact else None

    def first_rows(self, samples: int) -> Index:
        """Each sample's first row, or -1."""
        rows = np.flatnonzero(self.sample >= 0)[::-1]
        first = np.full(samples, -1, np.intp)
        first[self.sample[rows]] = rows
        return first

    def by_row(self, values: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """From a value for each sample to one for each row. A row of no sample gets `otherwise`."""
        return np.asarray(np.where(self.sample >= 0, values[self.sample.clip(0)], otherwise))

    def copies(self, samples: int) -> Index:
        return np.bincount(self.sample[self.sample >= 0], minlength=samples)


@dataclass
class SampleTable:
    """The samples that every variant should hold."""

    ids: Texts
    unit: str = "sample"
    groups: Index | None = None
    """Group numbers, in the sorted order of `group_names`."""
    group_names: Texts | None = None
    strata: Index | None = None
    label: Texts | None = None
    columns: dict[str, Texts] = field(default_factory=dict)
    """The group, strata, view and slice columns, by name."""
    metadata: Table | None = None
    """Every split of the reference table."""
    metadata_ids: Texts | None = None
    metadata_rows: Index | None = None
    """Each sample's row in `metadata`."""
    split_rows: Index | None = None
    """The rows of the audited split in `metadata`, of which the samples may be a subset."""

    def __len__(self) -> int:
        return len(self.ids)

    def names(self, chosen: Flags | Index) -> tuple[str, ...]:
        return tuple(self.ids[chosen].tolist())

    @cached_property
    def array_rows(self) -> Index | None:
        """Each metadata row's place in an array that covers every split: its id, if ids are row numbers."""
        if self.metadata_ids is None:
            return None
        n = len(self.metadata_ids)
        if set(self.metadata_ids.tolist()) == set(map(str, range(n))):
            return np.array(self.metadata_ids.tolist(), np.intp)
        return np.arange(n)

    def rows_in(self, length: int) -> Index | None:
        """Each sample's row in a reference array of this length, or None if the length fits nothing."""
        if self.array_rows is not None and length == len(self.array_rows):
            return self.array_rows[self.metadata_rows]
        if self.split_rows is not None and length == len(self.split_rows):
            return np.searchsorted(self.split_rows, np.asarray(self.metadata_rows))
        return np.arange(length) if length == len(self) else None


@dataclass(frozen=True)
class Metric:
    name: str
    higher_is_better: bool = True
    bounds: tuple[float, float] | None = None
    primary: bool = True
    """Whether a claim that names no metric may mean this one."""


@dataclass
class Measure:
    """One variant on one metric: a score per sample, or else a figure over weighted samples."""

    metric: Metric
    present: Flags
    values: Floats | None = None
    """NaN where the sample is missing or skipped."""
    figure: Callable[[Floats], Floats] | None = None
    """From (batch, samples) weights. Absent samples must weigh nothing."""
    cost: int = 1
    """How many passes over the samples `figure` makes."""
    no_interval: str | None = None
    """Why `figure` cannot be resampled."""
    pooled: Callable[[Floats], Floats] | None = None
    both_empty: Flags | None = None
    """Where the empty-mask rule gave the score."""


@dataclass
class Labels:
    """A classifier's rows as class numbers, per sample; -1 where missing."""

    classes: tuple[str, ...]
    true: Index
    predicted: Index


@dataclass
class MaskPair:
    """A variant's masks beside the truth, by sample number."""

    counts: dict[int, Counts]
    """By class."""
    sketches: Callable[[Index], NDArray[Any]]
    truth_sketches: Callable[[Index], NDArray[Any]]
    load: Callable[[int], NDArray[Any]]
    """Class numbers, as they were scored."""
    load_truth: Callable[[int], NDArray[Any]]
    """As `load`; ignored pixels are -1."""
    present: Flags
    boxes: NDArray[Any] | None = None
    truth_boxes: NDArray[Any] | None = None


@dataclass
class Part:
    """Variants that are scored on the same samples: one task and filter, or one seed experiment."""

    samples: SampleTable
    rows: dict[str, Rows]
    name: str = ""
    task: str | None = None
    filter: str | None = None
    truth: Rows | None = None
    measures: dict[str, dict[str, Measure]] = field(default_factory=dict)
    """By variant, then metric."""
    labels: dict[str, Labels] = field(default_factory=dict)
    masks: dict[str, MaskPair] = field(default_factory=dict)
    seeds: Seeds | None = None
    baseline: str | None = None
    """None where the files do not say which variant is the baseline."""

    def scope(self, *variants: str) -> tuple[str, ...]:
        """The names under which findings about these variants are filed."""
        return (self.name,) if self.seeds else variants

    def main_measure(self, variant: str) -> Measure | None:
        """The first metric that has a score per sample."""
        return next((one for one in self.measures.get(variant, {}).values() if one.values is not None), None)

    def present(self, variant: str) -> Flags:
        measures = self.measures.get(variant, {}).values()
        held = self.rows[variant].copies(len(self.samples)) > 0
        return np.asarray(np.logical_and.reduce([held, *(measure.present for measure in measures)]))
