"""The scores of an evaluation log, some of which are not means, or apply to some documents only."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit.core import Flags, Index, Means, Statistics, Sums
from glyphaudit.predictions.scores import Precomputed


@dataclass(frozen=True, eq=False)
class LogScores(Precomputed):
    corpus: dict[str, Statistics] = field(default_factory=dict)
    """The metrics that are recomputed from what the log keeps of each row."""
    inapplicable: dict[str, Flags] = field(default_factory=dict)
    """By metric: the blank rows that it does not apply to, and that are therefore not missing."""

    def statistics(self) -> dict[str, Statistics]:
        means: dict[str, Statistics] = {
            name: Means(values, ~np.isnan(values) | self.inapplicable.get(name, False))
            for name, values in self.columns.items()
        }
        return means | self.corpus

    def fingerprint(self, rows: Index) -> list[NDArray[Any]]:
        kept = [self.corpus[name] for name in sorted(self.corpus)]
        counts = [one.counts if isinstance(one, Sums) else np.asarray(one.per_row) for one in kept]
        return [*super().fingerprint(rows), *(np.nan_to_num(one[rows]) for one in counts)]
