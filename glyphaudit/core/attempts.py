"""A run with several rows for each sample, which are attempts at one problem."""

from typing import NamedTuple

from glyphaudit.core.predictions import Predictions
from glyphaudit.core.run import Run
from glyphaudit.stats.aggregates import Flags


class Attempts(NamedTuple):
    """What a metric such as pass@K is given in place of the predictions alone. A sample is a problem."""

    predictions: Predictions
    run: Run

    def fewer_than(self, k: int) -> Flags:
        """The problems that have some attempts, but not enough."""
        return (self.run.copies > 0) & (self.run.copies < k)

    def name_of(self, problem: int) -> str:
        row = int(self.run.first_rows[problem])
        return f"row {row + 1}" if self.run.ids is None else self.run.ids[row]
