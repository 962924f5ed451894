"""The plan, `audit.toml`: what the samples, truth, variants and claims are.

A path is relative to the package. With the prefix `data:` it is relative to the reference data.
"""

import hashlib
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, json, structs

from glyphaudit.model.words import canonical

MOST_VARIANTS = 1000
Fraction = Annotated[float, Meta(ge=0, le=1)]
Level = Annotated[float, Meta(gt=0, lt=1)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
RegionName = Annotated[str, Meta(pattern=r"^[^\W\d_]\w*$")]
Aggregate = Literal["mean", "weighted", "median", "iqm"]
Names = str | tuple[str, ...]
Where = dict[str, str | int | float | tuple[str, ...]]
"""The wanted values, by column. A key such as "age>=" compares; a bare column must equal a value."""


def names(value: Names) -> tuple[str, ...]:
    """The value of a key that takes one name or several, always as a tuple."""
    return (value,) if isinstance(value, str) else tuple(value)


def condition(key: str) -> tuple[str, str]:
    """The column and the operator in a key of `where`: ("age", ">=") for "age>=", ("id", "=") for "id"."""
    match = re.fullmatch(r"(.+?)\s*(!=|[<>]=?)", key)
    return (match[1], match[2]) if match else (key, "=")


def where_columns(where: Where) -> list[str]:
    return [condition(key)[0] for key in where]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A section of the plan. A misspelt key is refused, since ignoring it would silently change the audit."""


class Samples(Section, frozen=True, kw_only=True):
    """How samples are identified, selected and grouped."""

    id: str | None = None
    id_pattern: str | None = None
    metadata: str | None = None
    metadata_id: str | None = None
    group: str | None = None
    group_pattern: str | None = None
    strata: str | None = None
    view: str | None = None
    views: tuple[str | int, ...] = ()
    """The views that every group must hold. By default, groups may differ in size."""
    split: str | None = None
    evaluate: str = "test"
    weight: Literal["sample", "group"] = "sample"
    where: Where = {}
    by: str | None = None
    task: Names = ()
    filter: Names = ()
    missing: Literal["error", "drop", "worst"] = "error"
    repeats: Literal["error", "mean"] = "error"
    independent: bool = False
    """Take the samples as independent, even if a column such as a patient id repeats."""
    seed: str | None = None
    seed_pattern: str | None = None
    task_column: str | None = None
    unpaired: bool = False
    """The rows are not paired between the variants, as with repeated timings."""
    ignore: Names = ()
    """The columns that have no bearing on the claims."""


class Results(Section, frozen=True, kw_only=True):
    """What is measured, and which columns of the variants' files hold it."""

    records: str | None = None
    variant: str | None = None
    baseline: str | None = None
    score: Names = ()
    label: str | None = None
    prediction: Names = ()
    metric: Names = ()
    lower_is_better: bool | tuple[str, ...] = False
    higher_is_better: bool | tuple[str, ...] = False
    differs: Names = ()
    """The settings that are meant to differ between the variants."""
    positive: str | int | bool | None = None
    """The class that precision, recall and the like are about."""
    aggregate: Aggregate | None = None
    """How the tasks' scores are combined into one, which the claims are then about."""
    normalise: str | None = None
    """A table with the columns task, low and high: the scores that count as 0 and 1 on each task."""
    normalise_text: bool = False
    """Score text in lower case and without punctuation."""
    step: str | None = None
    """The column that counts a run's steps, such as epoch."""
    pick: str | None = None
    """Which step's score to take from each run: last, mean or best:NAME."""
    folds: Annotated[int, Meta(ge=2, le=1_000_000)] | None = None
    """K, where the rows are the results of K-fold cross-validation."""
    recipe: Names = ()
    """Files that say how a tool's output is read."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return names(self.metric)

    def direction(self, metric: str) -> bool | None:
        """Whether a higher score is declared better; None where nothing is declared."""
        for higher, declared in ((False, self.lower_is_better), (True, self.higher_is_better)):
            if declared is True or (declared and canonical(metric) in map(canonical, declared)):
                return higher
        return None


class Truth(Section, frozen=True, kw_only=True):
    path: Names | None = None
    """The true labels, masks or references. Several text files give each sample several references."""
    boxes: tuple[str, str, str, str] | None = None
    """The metadata's xmin, ymin, xmax and ymax columns."""

    @property
    def first(self) -> str | None:
        return next(iter(names(self.path or ())), None)


class Masks(Section, frozen=True, kw_only=True):
    class_: int | tuple[int, ...] | None = field(default=None, name="class")
    threshold: Fraction | None = None
    truth_threshold: Fraction | None = None
    ignore_label: int | None = None
    empty: Literal["one", "zero", "skip"] | None = None
    """The score of a sample whose true and predicted masks are both empty.

    By default it is one, and a verdict must then also hold without such samples.
    """
    region: dict[RegionName, Annotated[tuple[int, ...], Meta(min_length=1)]] = {}
    """Regions that are scored in place of the classes, each with its class numbers."""
    tolerance: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    """For surface Dice, in millimetres; in pixels where the masks give no spacing."""

    @property
    def classes(self) -> list[int]:
        return [self.class_] if isinstance(self.class_, int) else sorted(set(self.class_ or ()))


class Variant(Section, frozen=True, kw_only=True):
    name: str | None = None
    path: Names = ()
    """Files, folders or globs. By default, the file whose role in the manifest is the variant's name."""
    inputs: str | None = None
    checkpoint: str | None = None
    logits: str | None = None
    index: str | None = None
    """An array of sample ids, for arrays that carry none."""


class Pair(Section, frozen=True, kw_only=True):
    baseline: str
    candidate: str


class Seeds(Section, frozen=True, kw_only=True):
    path: Names | dict[str, str]
    """A table, a tracker's store, or folders of runs. Of several paths, each is a variant, named or not."""
    name: str = "seeds"
    id: str | None = None
    variant: str | None = None
    score: Names = ()
    where: Where = {}
    baseline: str | None = None
    candidate: str | None = None
    alpha: Level = 0.05
    family: Count | None = None
    margin: Annotated[float, Meta(gt=0, le=1e100)] | None = None
    expect_seeds: tuple[str | int, ...] = ()
    lower_is_better: bool = False
    higher_is_better: bool = False
    differs: Names = ()
    folds: Annotated[int, Meta(ge=2, le=1_000_000)] | None = None
    """K, where the rows are the results of K-fold cross-validation."""
    task_column: str | None = None
    aggregate: Aggregate | None = None
    """How the tasks' scores are combined into one, which the claims are then about."""
    normalise: str | None = None
    """A table with the columns task, low and high: the scores that count as 0 and 1 on each task."""
    pick: str | None = None
    """Which step's score to take from each run: last, mean, or best:NAME, max:NAME or min:NAME."""
    seed_pattern: str | None = None
    early_stopping: bool = False
    """Runs that are shorter than the others were stopped by a rule, and did not crash."""
    step: str | None = None
    """The column that counts a run's steps, such as epoch."""
    ignore: Names = ()
    """The columns that have no bearing on the claims."""
    recipe: Names = ()
    """Files that say how a tool's output is read."""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.path.values()) if isinstance(self.path, dict) else names(self.path)


class ClaimSpec(Section, frozen=True, kw_only=True):
    claim: str
    id: str | None = None
    metric: str | None = None
    baseline: str | None = None
    candidate: Names = ()
    seeds: str | None = None
    """The name of the seed experiment, for a claim about training runs."""
    basis: Literal["interval", "observed"] = "interval"
    level: Level = 0.95
    family: Count | None = None
    interval: Literal["auto", "bootstrap"] = "auto"
    conditions: tuple[str, ...] = ()
    max_drop: Annotated[float, Meta(ge=0, le=1e100)] | None = None
    """The largest loss to allow for on one unseen sample or group. By default, half the metric's range."""

    @property
    def text(self) -> str:
        """The claim as it was written."""
        return self.claim


class Tie(Section, frozen=True, kw_only=True):
    """Ties the first number after the words `after` to the quantity that `means` names."""

    after: str
    means: str


class Documents(Section, frozen=True, kw_only=True):
    path: str | None = None
    card: str | None = None
    aliases: dict[str, str] = {}
    """The report's words for variants and metrics: "Ours" = "unet"."""
    figures: tuple[Tie, ...] = ()


class Plan(Section, frozen=True, kw_only=True):
    version: Literal[1]
    title: str | None = None
    skip: tuple[str, ...] = ()
    samples: Samples = Samples()
    results: Results = Results()
    truth: Truth = Truth()
    masks: Masks = Masks()
    report: Documents = Documents()
    variants: tuple[Variant, ...] = ()
    comparisons: tuple[Pair, ...] = ()
    seeds: tuple[Seeds, ...] = ()
    claims: tuple[ClaimSpec, ...] = ()

    @property
    def claim_ids(self) -> list[str]:
        return [claim.id or f"C{number}" for number, claim in enumerate(self.claims, 1)]

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that are asked for, or that a claim about test samples names."""
        claimed = (claim.metric for claim in self.claims if claim.metric and not claim.seeds)
        return tuple(dict.fromkeys([*self.results.metrics, *claimed]))

    @property
    def sha256(self) -> str:
        """The digest of the plan, to which a review is bound."""
        # Writing out the default empty = "one" changes no score, so it must not void a review.
        masks = structs.replace(self.masks, empty=None if self.masks.empty == "one" else self.masks.empty)
        plan = self if masks == self.masks else structs.replace(self, masks=masks)
        return hashlib.sha256(json.encode(plan)).hexdigest()

    @property
    def experiments(self) -> set[str]:
        return {seeds.name for seeds in self.seeds}
