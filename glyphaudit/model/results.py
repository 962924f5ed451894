"""Recomputed values. All are unrounded; an absent one is None, never NaN."""

from typing import Literal

from msgspec import Struct


class RangeGuard(Struct, frozen=True, kw_only=True):
    """Bounds that allow for one more sample or group, anywhere from `unseen_low` to `unseen_high`."""

    low: float
    high: float
    unseen_low: float
    unseen_high: float
    difference: bool = True
    """Whether these are differences between variants, or one variant's scores."""


class Variation(Struct, frozen=True, kw_only=True):
    """For an interval over both seeds and samples: the standard error that each alone would give."""

    seeds: int
    paired: bool
    seed_se: float
    seed_df: float
    sample_se: float
    shared_se: float
    """The noise of single runs on single samples. It is in both errors, and the interval counts it once."""


class Estimate(Struct, frozen=True, kw_only=True):
    """A point estimate with its interval, or with the reason that it has none."""

    estimate: float | None
    low: float | None = None
    high: float | None = None
    level: float = 0.95
    method: str = "none"
    unit: str = "sample"
    n: int = 0
    """The number of independent samples, groups or seeds; `unit` says which."""
    seed: int | None = None
    """The random seed, where the method resamples."""
    why: str = ""
    """Why this method suits the data."""
    reason: str | None = None
    """Why there is no interval."""
    se: float | None = None
    df: float | None = None
    p: float | None = None
    """Two-sided p-value against zero."""
    guard: str | None = None
    """A second, stricter method that a verdict must also satisfy."""
    guard_low: float | None = None
    guard_high: float | None = None
    range_guard: RangeGuard | None = None
    """Further bounds that a verdict must clear, where the metric has a range."""
    variation: Variation | None = None
    """Set where the interval covers both seeds and samples."""
    cautions: tuple[str, ...] = ()
    """Limits of the method that these data show."""


class McNemar(Struct, frozen=True):
    """McNemar's test. `wins` counts the samples where only the candidate scored 1; `losses` the reverse."""

    wins: int
    losses: int
    p: float


class Classification(Struct, frozen=True, kw_only=True):
    classes: tuple[str, ...]
    recall: tuple[float | None, ...]
    confusion: tuple[tuple[int, ...], ...]
    """The confusion matrix, with a row for each true class. Empty above 100 classes."""
    n_failures: int
    failures: tuple[str, ...]
    """Ids of the first misclassified samples."""


class Score(Struct, frozen=True, kw_only=True):
    """One variant's score on one metric. `mean` holds it even where it is not a mean."""

    variant: str
    metric: str
    part: str = ""
    """The task and filter, or the seed experiment, where a study has several parts."""
    task: str | None = None
    filter: str | None = None
    unit: str = "sample"
    n_samples: int
    n_units: int
    mean: float | None
    """Weighted as the plan says: by sample, unless it chooses the group average."""
    sample_mean: float | None = None
    unit_mean: float | None = None
    unit_median: float | None = None
    sd: float | None = None
    pooled: float | None = None
    interval: Estimate | None = None
    higher_is_better: bool = True
    direction_known: bool = True
    """False where nothing says which way is better; `higher_is_better` then means nothing."""
    convention: str | None = None
    """How the value was computed: the averaging, the score of empty masks or the tokeniser."""
    rank: int | None = None
    note: str | None = None
    classification: Classification | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    """The best and worst rank that the data allow. These intervals hold for all variants at once."""
    behind_leader: bool | None = None
    """Whether the variant is shown to be worse than the one ranked first."""
    by_seed: dict[str, float] | None = None
    """Each run's own value, where the variant has several seeds."""
    suite: str | None = None
    """For a task of a suite: the `part` that holds the aggregate."""
    normalised_by: tuple[float, float] | None = None
    """For a task of a suite: the scores that count as 0 and 1 in the aggregate."""


class Influence(Struct, frozen=True):
    """A sample or group, its difference, and the estimate without it."""

    unit: str
    difference: float
    without: float


class Slice(Struct, frozen=True, kw_only=True):
    """The result on the samples with one value of --by. Its interval is not corrected for the others."""

    column: str
    value: str
    variant: str | None = None
    """Set where the slice holds one variant's score rather than a difference."""
    metric: str
    part: str = ""
    difference: str | None = None
    n_samples: int
    mean: Estimate
    exploratory: bool = True


class Comparison(Struct, frozen=True, kw_only=True):
    """candidate − baseline on one metric, over the samples that both hold.

    In a claim about one variant alone, `baseline` is empty and the estimates are of the candidate's score.
    """

    metric: str
    difference: str
    baseline: str
    candidate: str
    part: str = ""
    task: str | None = None
    filter: str | None = None
    unit: str
    n_samples: int
    n_units: int
    higher_is_better: bool = True
    direction_known: bool = True
    """False where nothing says which way is better; `higher_is_better` then means nothing."""
    baseline_mean: float | None = None
    candidate_mean: float | None = None
    mean: Estimate
    median: Estimate | None = None
    """The median difference per sample or group. None for a metric that is not a mean of sample scores."""
    difference_of_medians: float | None = None
    group_average: float | None = None
    """Shown where unequal groups make it differ from the mean over samples."""
    bootstrap: Estimate | None = None
    """The stratified percentile bootstrap, where strata are declared."""
    mcnemar: McNemar | None = None
    family: int = 1
    holm_p: float | None = None
    filled: tuple[float, float] | None = None
    """The lowest and highest mean difference over every imputation of the missing samples."""
    detectable: float | None = None
    units_needed: int | None = None
    notes: tuple[str, ...] = ()
    probability_of_improvement: float | None = None
    """For a suite: the chance that a candidate run beats a baseline run on a random task."""
    opposite_tasks: tuple[str, ...] = ()
    """For a suite: the tasks that moved against the aggregate, the furthest first."""


class Curve(Struct, frozen=True, kw_only=True):
    """One training run's score over its steps."""

    variant: str
    seed: str
    name: str
    """The run's folder, or its name in the tracker."""
    steps: tuple[float, ...]
    """At most about 100, among them the first, the picked and the last."""
    values: tuple[float | None, ...]
    """None where the run logged NaN."""
    picked_step: float | None = None
    """None for a missing run."""
    problem: str | None = None
    """Why it is a missing run: "failed", "is deleted"."""

    @property
    def picked(self) -> float | None:
        return None if self.picked_step is None else self.values[self.steps.index(self.picked_step)]


class SeedExperiment(Struct, frozen=True, kw_only=True):
    """The scores of repeated training runs. In `Report.comparisons`, its own have its `name` as `part`."""

    name: str
    path: str
    metric: str
    seeds: tuple[str, ...]
    runs: dict[str, tuple[float | None, ...]]
    margin: float | None = None
    reading: tuple[str, ...] = ()
    """Plain sentences: what pairing gained, what the result excludes, and what would settle it."""
    folds: int | None = None
    """K, where the runs are the results of K-fold cross-validation."""
    pick: str | None = None
    """Which step's score was taken from each run, as --pick gave it."""
    step_name: str = "step"
    """What the curves' steps count, such as "epoch"."""
    curves: tuple[Curve, ...] = ()
    """One for each run that was read from a training log."""

    @property
    def title(self) -> str:
        return "Cross-validation" if self.folds else "Seed repeats"

    def difference(self, comparison: Comparison, run: int) -> float | None:
        a, b = self.runs[comparison.baseline][run], self.runs[comparison.candidate][run]
        return None if a is None or b is None else b - a


class TracedNumber(Struct, frozen=True, kw_only=True):
    """A number stated in the report or the card. `line` counts from 1."""

    path: str
    line: int
    column: int | None = None
    """Where the number starts in its line, counted from 1."""
    end_column: int | None = None
    """The column just after it."""
    table: int | None = None
    """The line at which its table starts. None in prose."""
    label: str | None = None
    """Its row's and its column's labels."""
    text: str
    status: Literal["traced", "wrong", "untraced"]
    quantity: str | None = None
    """Its key in the source file, or the name of what was recomputed."""
    source: str | None = None
    """The file, the line and the key together, as one would cite them."""
    source_path: str | None = None
    source_line: int | None = None
    source_value: float | None = None
    """Unrounded, on the source file's scale. None for a statistic of several values, such as a mean."""
    recomputed: str | None = None
    """The right value, at the precision written."""
    slips: tuple[str, ...] = ()
    caution: str | None = None
