"""A run: what one model put out on one task, under one seed."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core.predictions import Outputs
from glyphaudit.core.samples import by_sample
from glyphaudit.model.plan import Variant
from glyphaudit.model.reading import Role
from glyphaudit.readers.arrays.streaming import InputStack
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.inputs import Codes, Floats


@dataclass(frozen=True, eq=False)
class Run:
    """The results of one variant on one task and seed, as they were read.

    Its rows stay in the order in which they arrived. The truth is read as a run too.
    """

    name: str
    """The variant's name. It is unique within a task."""
    paths: tuple[str, ...]
    outputs: Outputs
    ids: Texts | None = None
    table: Table | None = None
    column: str = ""
    """Which column or subset of a shared file this run is."""
    task: str | None = None
    filter: str | None = None
    spec: Variant = field(default_factory=Variant)
    source: object = None
    """The record that its reader made, such as an evaluation log, for the rules of that format."""
    alias: str = ""
    """What its own file calls it. A report may use that name too."""
    other_scores: dict[str, Floats] = field(default_factory=dict)
    """The other columns that could have been the result. They must not contradict a claim."""
    settings: dict[str, str] = field(default_factory=dict)
    """The settings that must match for a fair comparison, such as shots, temperature and epochs."""
    configuration: dict[str, str] = field(default_factory=dict)
    """Its other settings. Those that differ are shown, and raise no doubt."""
    failures: tuple[Failure, ...] = ()
    """The rows whose measurement failed, by cause. More in one variant than in another raise a doubt."""
    contents: Texts | None = None
    """A key for each row, equal for copies of one item and blank where unknown. Copies raise a doubt."""
    inputs: InputStack | None = None
    summaries: Table | None = None
    """Rows such as Mean and Total, which are checked and not counted."""
    in_order: bool = False
    """Whether its rows must follow the order of the reference table."""
    sample: Codes = field(default_factory=lambda: np.empty(0, np.intp))
    """Each row's sample number, once aligned; UNKNOWN or SET_ASIDE where it has none."""
    n_samples: int = 0
    seed: str | None = None
    of_variant: str = ""
    """The variant's name, where it has several seeds and `name` is therefore the run's own."""
    roles: dict[str, Role] = field(default_factory=dict)
    """The role of each column of `table`, by its title."""

    def __len__(self) -> int:
        return len(self.outputs)

    def __bool__(self) -> bool:
        return True

    def columns_of(self, *roles: Role) -> list[str]:
        """The titles of the columns that have one of these roles."""
        return [title for title, role in self.roles.items() if role in roles]

    @property
    def variant(self) -> str:
        return self.of_variant or self.name

    @property
    def path(self) -> str:
        return self.paths[0]

    @property
    def content_path(self) -> str:
        """The file that holds the predictions themselves, where another only points to it."""
        return getattr(self.outputs, "path", None) or self.path

    @property
    def is_series(self) -> bool:
        """Whether its files are parts of one result, such as one mask a file or the shards of a table."""
        return len(self.paths) > 1 and not self.in_order and not self.spec.logits

    @cached_property
    def first_rows(self) -> Codes:
        """Each sample's first row, or -1."""
        rows = np.flatnonzero(self.sample >= 0)[::-1]
        first = np.full(self.n_samples, -1, np.intp)
        first[self.sample[rows]] = rows
        return first

    @cached_property
    def copies(self) -> NDArray[np.int32]:
        """Each sample's number of rows."""
        return by_sample(self.sample, self.n_samples).astype(np.int32)

    def by_row(self, values: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """Each row's value, given a value for each sample. A row that is no sample's gets `otherwise`."""
        return np.asarray(np.where(self.sample >= 0, values[self.sample.clip(0)], otherwise))

    def texts_by_row(self, values: Texts) -> Texts:
        return Texts.where(self.sample >= 0, values[self.sample.clip(0)], "")
