"""Intervals, tests and decisions: arrays in, `Estimate` out.

Data that allow no interval give an `Estimate` with a `reason`. Only a mistake in the call, such as
mismatched lengths or an unknown option, raises ValueError. SciPy is loaded on first use.
"""

from glyphaudit.stats.bootstrap import group_bootstrap, stratified_bootstrap
from glyphaudit.stats.decision import Decision, decide
from glyphaudit.stats.family import bonferroni, holm
from glyphaudit.stats.jackknife import jackknife
from glyphaudit.stats.means import mean_interval
from glyphaudit.stats.paired import mcnemar, paired_effect
from glyphaudit.stats.percentiles import percentile_effect, percentile_interval
from glyphaudit.stats.power import detectable_effect, units_needed
from glyphaudit.stats.range_guard import unseen_failure_rate
from glyphaudit.stats.ranks import AllPairs, rank_intervals
from glyphaudit.stats.ratios import fieller
from glyphaudit.stats.recognised import recognised_intervals
from glyphaudit.stats.runs import Runs
from glyphaudit.stats.seeds import fold_correction, over_folds, runs_effect, seeds_or_units_needed
from glyphaudit.stats.sensitivity import influence
from glyphaudit.stats.suites import (
    SuiteScore,
    aggregate,
    probability_of_improvement,
    suite_effect,
    suite_of_samples,
)
from glyphaudit.stats.units import unit_means
from glyphaudit.stats.unpaired import mover, unpaired_interval

__all__ = [
    "AllPairs",
    "Decision",
    "Runs",
    "SuiteScore",
    "aggregate",
    "bonferroni",
    "decide",
    "detectable_effect",
    "fieller",
    "fold_correction",
    "group_bootstrap",
    "holm",
    "influence",
    "jackknife",
    "mcnemar",
    "mean_interval",
    "mover",
    "over_folds",
    "paired_effect",
    "percentile_effect",
    "percentile_interval",
    "probability_of_improvement",
    "rank_intervals",
    "recognised_intervals",
    "runs_effect",
    "seeds_or_units_needed",
    "stratified_bootstrap",
    "suite_effect",
    "suite_of_samples",
    "unit_means",
    "units_needed",
    "unpaired_interval",
    "unseen_failure_rate",
]
