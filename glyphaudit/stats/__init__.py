"""Intervals, tests and decisions: arrays in, `Estimate` out.

Data that allow no interval give an `Estimate` with a `reason`. Only a mistake in the call, such as
mismatched lengths or an unknown option, raises ValueError. SciPy is loaded on first use.
"""

from glyphaudit.stats.bootstrap import group_bootstrap, stratified_bootstrap
from glyphaudit.stats.decision import Decision, decide
from glyphaudit.stats.family import bonferroni, holm
from glyphaudit.stats.jackknife import jackknife
from glyphaudit.stats.means import mean_interval, unpaired_interval
from glyphaudit.stats.paired import mcnemar, paired_effect
from glyphaudit.stats.power import detectable_effect, units_needed
from glyphaudit.stats.range_guard import unseen_failure_rate
from glyphaudit.stats.recognised import recognised_intervals
from glyphaudit.stats.sensitivity import influence
from glyphaudit.stats.units import unit_means

__all__ = [
    "Decision",
    "bonferroni",
    "decide",
    "detectable_effect",
    "group_bootstrap",
    "holm",
    "influence",
    "jackknife",
    "mcnemar",
    "mean_interval",
    "paired_effect",
    "recognised_intervals",
    "stratified_bootstrap",
    "unit_means",
    "units_needed",
    "unpaired_interval",
    "unseen_failure_rate",
]
