"""Intervals, tests and decisions: arrays in, `Estimate` out.

Data that allow no interval give an `Estimate` with a `reason`. Only a mistake in the call, such as
mismatched lengths or an unknown option, raises ValueError. Each module, and SciPy, loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphaudit.stats.bootstrap import group_bootstrap as group_bootstrap
    from glyphaudit.stats.bootstrap import stratified_bootstrap as stratified_bootstrap
    from glyphaudit.stats.decision import Decision as Decision
    from glyphaudit.stats.decision import decide as decide
    from glyphaudit.stats.family import bonferroni as bonferroni
    from glyphaudit.stats.family import holm as holm
    from glyphaudit.stats.inputs import group_means as group_means
    from glyphaudit.stats.leave_one_out import jackknife as jackknife
    from glyphaudit.stats.means import mean_interval as mean_interval
    from glyphaudit.stats.paired import mcnemar as mcnemar
    from glyphaudit.stats.paired import paired_effect as paired_effect
    from glyphaudit.stats.percentiles import percentile_effect as percentile_effect
    from glyphaudit.stats.percentiles import percentile_interval as percentile_interval
    from glyphaudit.stats.power import detectable_effect as detectable_effect
    from glyphaudit.stats.power import units_needed as units_needed
    from glyphaudit.stats.range_guard import unseen_failure_rate as unseen_failure_rate
    from glyphaudit.stats.ranks import AllPairs as AllPairs
    from glyphaudit.stats.ranks import rank_intervals as rank_intervals
    from glyphaudit.stats.ratios import fieller as fieller
    from glyphaudit.stats.recognised import recognised_intervals as recognised_intervals
    from glyphaudit.stats.runs import Runs as Runs
    from glyphaudit.stats.seeds import fold_correction as fold_correction
    from glyphaudit.stats.seeds import over_folds as over_folds
    from glyphaudit.stats.seeds import runs_effect as runs_effect
    from glyphaudit.stats.seeds import seeds_or_samples_needed as seeds_or_samples_needed
    from glyphaudit.stats.sensitivity import influence as influence
    from glyphaudit.stats.suites import SuiteScore as SuiteScore
    from glyphaudit.stats.suites import aggregate as aggregate
    from glyphaudit.stats.suites import probability_of_improvement as probability_of_improvement
    from glyphaudit.stats.suites import suite_effect as suite_effect
    from glyphaudit.stats.suites import suite_of_samples as suite_of_samples
    from glyphaudit.stats.unpaired import mover as mover
    from glyphaudit.stats.unpaired import unpaired_interval as unpaired_interval

_NAMES_BY_MODULE = {
    "bootstrap": ("group_bootstrap", "stratified_bootstrap"),
    "decision": ("Decision", "decide"),
    "family": ("bonferroni", "holm"),
    "leave_one_out": ("jackknife",),
    "means": ("mean_interval",),
    "paired": ("mcnemar", "paired_effect"),
    "percentiles": ("percentile_effect", "percentile_interval"),
    "power": ("detectable_effect", "units_needed"),
    "range_guard": ("unseen_failure_rate",),
    "ranks": ("AllPairs", "rank_intervals"),
    "ratios": ("fieller",),
    "recognised": ("recognised_intervals",),
    "runs": ("Runs",),
    "seeds": ("fold_correction", "over_folds", "runs_effect", "seeds_or_samples_needed"),
    "sensitivity": ("influence",),
    "suites": ("SuiteScore", "aggregate", "probability_of_improvement", "suite_effect", "suite_of_samples"),
    "inputs": ("group_means",),
    "unpaired": ("mover", "unpaired_interval"),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # or a type checker would accept every misspelt name
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
