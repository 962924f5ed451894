"""The few types that every layer above shares: metrics, predictions, runs and tasks."""

from glyphaudit.core.diagnostics import Diagnostics
from glyphaudit.core.metric import FRACTION, NON_NEGATIVE, Definition, Metric
from glyphaudit.core.predictions import Outputs, Predictions
from glyphaudit.core.run import Run
from glyphaudit.core.samples import SET_ASIDE, UNKNOWN, Samples
from glyphaudit.core.scores import RunScores
from glyphaudit.core.task import Suite, Task
from glyphaudit.stats.aggregates import Flags, Means, Statistics, Sums
from glyphaudit.stats.inputs import Codes as Index
from glyphaudit.stats.inputs import Floats

__all__ = [
    "FRACTION",
    "NON_NEGATIVE",
    "SET_ASIDE",
    "UNKNOWN",
    "Definition",
    "Diagnostics",
    "Flags",
    "Floats",
    "Index",
    "Means",
    "Metric",
    "Outputs",
    "Predictions",
    "Run",
    "RunScores",
    "Samples",
    "Statistics",
    "Suite",
    "Sums",
    "Task",
]
