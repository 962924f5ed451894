"""The options that say how result files are read and what is claimed. `compare` and `init` share them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from glyphaudit.cli import options
from glyphaudit.cli.options import CLAIMS, COLUMNS, MASKS, METRICS, RUNS, SAMPLES, option, repeatable, switch

Text = str | None
Texts = list[str] | None


@dataclass(frozen=True)
class ReadingOptions:
    """Each field is the plan's key of the same name. --help lists them in this order."""

    claim: options.Claim = None
    basis: options.Basis = None
    baseline: options.Baseline = None
    differs: options.Differs = None
    max_drop: Annotated[
        float | None,
        option(
            "D",
            "How much worse the candidate may be on a sample that the test set missed. "
            "Default: half the metric's range.",
            CLAIMS,
            min=0,
        ),
    ] = None
    report: Annotated[Text, option("FILE", "A written report, whose numbers are checked too.", CLAIMS)] = None

    id: Annotated[Text, option("COL", "The column that says which sample a row is.", COLUMNS)] = None
    variant: Annotated[
        Text, option("COL", "The column that names each row's variant, such as its model.", COLUMNS)
    ] = None
    score: Annotated[Texts, repeatable("COL", "A column of precomputed scores.", COLUMNS)] = None
    label: Annotated[Text, option("COL", "The column of true labels or values.", COLUMNS)] = None
    prediction: Annotated[
        Texts, repeatable("COL", "A column of predictions; `'p_*'` for class scores.", COLUMNS)
    ] = None
    truth: Annotated[
        Texts,
        repeatable("PATH", "The true labels, masks or reference texts: a file, folder or glob.", COLUMNS),
    ] = None
    ignore: options.Ignore = None
    id_pattern: Annotated[
        Text, option("REGEX", "Finds the sample id in a file name, as in `case_([0-9]+)`.", COLUMNS)
    ] = None
    records: Annotated[
        Text, option("PATH", "The path to the records in a JSON file, or the sheets of a workbook.", COLUMNS)
    ] = None
    recipe: options.Recipe = None

    metric: Annotated[Texts, repeatable("NAME", "The metric to report.", METRICS)] = None
    positive: Annotated[
        Text,
        option(
            "LABEL", "The positive class, for f1, precision and recall; or the word for a success.", METRICS
        ),
    ] = None
    normalise_text: Annotated[
        bool, switch("--normalise-text", "Score text in lower case and without punctuation.", METRICS)
    ] = False
    higher_is_better: options.Higher = False
    lower_is_better: options.Lower = False

    where: options.Where = None
    group: Annotated[
        Text, option("COL", "The column that groups related samples, such as patient or scene.", SAMPLES)
    ] = None
    group_pattern: Annotated[
        Text, option("REGEX", "Finds the group in a sample id, as in `^(.+)_slice`.", SAMPLES)
    ] = None
    independent: Annotated[
        bool,
        switch(
            "--independent", "Take the samples as independent, even if a column seems to group them.", SAMPLES
        ),
    ] = False
    unpaired: Annotated[
        bool,
        switch(
            "--unpaired", "Do not pair the rows: each variant has its own samples, such as timings.", SAMPLES
        ),
    ] = False
    missing: Annotated[
        Literal["error", "drop", "worst"] | None,
        option(
            "HOW",
            "For samples that a variant lacks: `error` (the default), `drop` them or score `worst`.",
            SAMPLES,
        ),
    ] = None
    repeats: Annotated[
        Literal["error", "mean"] | None,
        option(
            "HOW", "For an id that occurs more than once: `error` (the default), or take the `mean`.", SAMPLES
        ),
    ] = None
    metadata: Annotated[Text, option("FILE", "A table with a row for each expected sample.", SAMPLES)] = None
    metadata_id: Annotated[Text, option("COL", "The id column of the --metadata table.", SAMPLES)] = None
    strata: Annotated[Text, option("COL", "The column that the bootstrap stratifies by.", SAMPLES)] = None
    by: Annotated[Text, option("COL", "Also show the results for each value of this column.", SAMPLES)] = None

    seed: Annotated[Text, option("COL", "The column that names each row's training seed.", RUNS)] = None
    seed_pattern: options.SeedPattern = None
    step: options.Step = None
    pick: options.Pick = None
    folds: options.Folds = None
    task_column: options.TaskColumn = None
    task: Annotated[Texts, repeatable("NAME", "Only this task, or lm-eval group.", RUNS)] = None
    filter: Annotated[Texts, repeatable("NAME", "Only this lm-eval filter.", RUNS)] = None
    aggregate: options.Aggregate = None
    normalise: options.Normalise = None

    class_: Annotated[
        list[int] | None, repeatable("N", "Only this mask class or category id.", MASKS, "--class")
    ] = None
    region: Annotated[Texts, repeatable("NAME=1,2", "Score these mask classes as one region.", MASKS)] = None
    tolerance: Annotated[
        float | None,
        option("MM", "Compute surface Dice: surfaces this close count as agreeing.", MASKS, min=0),
    ] = None
    threshold: Annotated[
        float | None, option("T", "Predicted probabilities above T count as class 1.", MASKS, min=0, max=1)
    ] = None
    truth_threshold: Annotated[
        float | None, option("T", "Values of the true masks above T count as class 1.", MASKS, min=0, max=1)
    ] = None
    ignore_label: Annotated[
        int | None, option("N", "Leave out pixels or samples whose true label is N.", MASKS)
    ] = None
    empty: Annotated[
        Literal["one", "zero", "skip"] | None,
        option("SCORE", "The score where both masks are empty: `one`, `zero` or `skip`.", MASKS),
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        """The options that were given, as `api.compare_request` takes them."""
        given = options.given(asdict(self))
        if self.class_ and len(self.class_) == 1:
            given["class_"] = self.class_[0]
        if self.truth:
            given["truth"] = self.truth[0] if len(self.truth) == 1 else list(map(Path, self.truth))
        return given
