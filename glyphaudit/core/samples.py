"""The samples that every variant should hold."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes, Floats

UNKNOWN, SET_ASIDE = -1, -2
"""In `Run.sample`: a row whose id is no sample's, and a row outside the chosen subset."""


def by_sample(sample: Codes, n_samples: int, values: Floats | None = None) -> NDArray[Any]:
    """Each sample's sum of its rows' values, or else its number of rows. `sample` is as in a `Run`."""
    if (held := sample >= 0).all():
        return np.bincount(sample, values, n_samples)
    return np.bincount(sample[held], None if values is None else values[held], n_samples)


@dataclass(frozen=True)
class Samples:
    ids: Texts
    unit: str = "sample"
    groups: Codes | None = None
    """Group numbers, in the sorted order of `group_names`."""
    group_names: Texts | None = None
    strata: Codes | None = None
    label: Texts | None = None
    """The truth, where it is one label, value or text a sample."""
    columns: dict[str, Texts] = field(default_factory=dict)
    """The group, strata, view and slice columns, by name."""
    individuals: dict[str, Texts] = field(default_factory=dict)
    """The columns that name a patient, a speaker or the like, whether or not the plan groups by them."""
    unknown: dict[str, Texts] = field(default_factory=dict)
    """The columns of unknown meaning whose values repeat and are the same in each variant."""
    time: Texts | None = None
    """Each sample's time as it was written, where a time is part of the samples' key."""
    metadata: Table | None = None
    """Every split of the reference table."""
    metadata_ids: Texts | None = None
    metadata_rows: Codes | None = None
    """Each sample's row in `metadata`."""
    split_rows: Codes | None = None
    """The rows of the audited split in `metadata`, of which the samples may be a subset."""

    def __len__(self) -> int:
        return len(self.ids)

    def names(self, chosen: Flags | Codes) -> tuple[str, ...]:
        return tuple(self.ids[chosen].tolist())

    def take(self, keep: Flags) -> "Samples":
        keys = ("ids", "groups", "strata", "label", "time", "metadata_rows")
        by_sample = {key: getattr(self, key) for key in keys}
        return replace(
            self,
            columns={name: values[keep] for name, values in self.columns.items()},
            individuals={name: values[keep] for name, values in self.individuals.items()},
            unknown={name: values[keep] for name, values in self.unknown.items()},
            **{key: values[keep] for key, values in by_sample.items() if values is not None},
        )

    def units(self, keep: Flags) -> int:
        """The number of groups among the kept samples, or of samples where there are no groups."""
        return int(keep.sum() if self.groups is None else np.count_nonzero(np.bincount(self.groups[keep])))

    def unit_names(self, chosen: Flags | Codes) -> Texts:
        """For each chosen sample, the name of its group, or its id where there are no groups."""
        if self.groups is None or self.group_names is None:
            return self.ids[chosen]
        return self.group_names[self.groups[chosen]]

    @cached_property
    def sorted_ids(self) -> Codes:
        """Each sample's position when the ids are sorted, which does not depend on the order of the rows."""
        return np.argsort(self.ids.argsort())

    @cached_property
    def array_rows(self) -> Codes | None:
        """For each metadata row, its row in an array that covers every split. Ids that are row numbers say
        which.
        """
        if self.metadata_ids is None:
            return None
        ids = self.metadata_ids.tolist()
        if set(ids) == set(map(str, range(len(ids)))):
            return np.array(ids).astype(np.intp)
        return np.arange(len(ids))

    def rows_in(self, length: int) -> Codes | None:
        """Each sample's row in a reference array of this length, or None if the length fits nothing."""
        if self.array_rows is not None and length == len(self.array_rows):
            return self.array_rows[self.metadata_rows]
        if self.split_rows is not None and length == len(self.split_rows):
            return np.searchsorted(self.split_rows, np.asarray(self.metadata_rows))
        return np.arange(length) if length == len(self) else None
