from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from glyphaudit.api import compare_request
from glyphaudit.cli import options, session
from glyphaudit.cli.options import text


def compare(
    files: Annotated[
        list[str],
        Argument(metavar="A [B ...]", help="Files, folders or quoted globs, each optionally as NAME=PATH."),
    ],
    id_: options.IdColumn = None,
    id_pattern: Annotated[
        str | None, text("--id-pattern", "REGEX", "The id in a file name: its first capture.")
    ] = None,
    records: Annotated[
        str | None, text("--records", "PATH", "Where the records are in JSON, or the sheets.")
    ] = None,
    score: Annotated[
        list[str] | None, text("--score", "COL", "A column of precomputed scores. Repeatable.")
    ] = None,
    label: options.LabelColumn = None,
    prediction: Annotated[
        list[str] | None, text("--prediction", "COL", "A column of predictions; 'p_*' for class scores.")
    ] = None,
    truth: Annotated[
        list[str] | None, text("--truth", "PATH", "The truth: a file, folder or glob. Repeatable for text.")
    ] = None,
    metric: Annotated[list[str] | None, text("--metric", "NAME", "The metric to report. Repeatable.")] = None,
    positive: Annotated[
        str | None, text("--positive", "LABEL", "The class that precision, recall and f1 are about.")
    ] = None,
    normalise_text: Annotated[
        bool, Option("--normalise-text", help="Score text in lower case and without punctuation.")
    ] = False,
    higher_is_better: options.HigherIsBetter = False,
    lower_is_better: options.LowerIsBetter = False,
    variant: options.VariantColumn = None,
    baseline: Annotated[str | None, text("--baseline", "NAME", "The variant that is subtracted.")] = None,
    group: Annotated[
        str | None, text("--group", "COL", "The column of independent units: scene, patient.")
    ] = None,
    group_pattern: Annotated[
        str | None, text("--group-pattern", "REGEX", "The group in the id: its first capture.")
    ] = None,
    independent: Annotated[
        bool,
        Option("--independent", help="The samples are independent, although a patient or the like repeats."),
    ] = False,
    strata: Annotated[
        str | None, text("--strata", "COL", "The column that the bootstrap stratifies by.")
    ] = None,
    metadata: Annotated[str | None, text("--metadata", "FILE", "A table of the expected samples.")] = None,
    metadata_id: Annotated[str | None, text("--metadata-id", "COL", "Its id column.")] = None,
    where: options.Conditions = None,
    by: Annotated[str | None, text("--by", "COL", "Also give exploratory slices by this column.")] = None,
    seed: Annotated[
        str | None, text("--seed", "COL", "The column that names each row's training seed.")
    ] = None,
    seed_pattern: Annotated[
        str | None, text("--seed-pattern", "REGEX", "The seed in a file's path: its first capture.")
    ] = None,
    task_column: options.TaskColumn = None,
    aggregate: options.Aggregate = None,
    normalise: options.Normalise = None,
    task: Annotated[
        list[str] | None, text("--task", "NAME", "Only this task, or lm-eval group. Repeatable.")
    ] = None,
    filter_: Annotated[
        list[str] | None, text("--filter", "NAME", "Only this lm-eval filter. Repeatable.")
    ] = None,
    class_: Annotated[
        list[int] | None,
        Option("--class", metavar="N", help="Only this mask class or category id. Repeatable."),
    ] = None,
    region: Annotated[
        list[str] | None, text("--region", "NAME=1,2", "Score these mask classes as one region. Repeatable.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(min=0, metavar="MM", help="Give surface Dice, with this distance allowed.")
    ] = None,
    threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="T", help="Soft predictions above T are 1.")
    ] = None,
    truth_threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="T", help="The same for the truth.")
    ] = None,
    ignore_label: Annotated[
        int | None, Option(metavar="N", help="Leave out true pixels of this value.")
    ] = None,
    empty: Annotated[
        Literal["one", "zero", "skip"] | None, Option(help="The score where both masks are empty.")
    ] = None,
    missing: Annotated[
        Literal["error", "drop", "worst"], Option(help="Samples that a variant lacks.")
    ] = "error",
    repeats: Annotated[Literal["error", "mean"], Option(help="Ids that occur more than once.")] = "error",
    report: Annotated[
        str | None, text("--report", "FILE", "A written report, whose numbers are checked too.")
    ] = None,
    claim: options.Claims = None,
    basis: options.Basis = None,
    max_drop: Annotated[
        float | None,
        Option(min=0, metavar="D", help="How far an unseen sample may fall.  [default: half the range]"),
    ] = None,
    differs: options.Differs = None,
    tui: options.Tui = False,
    review: options.ReviewFile = None,
    fail_on: options.Threshold = "unproven",
    form: options.Form = None,
    output: options.Output = None,
    verbose: options.Verbose = False,
    scheduler: options.Scheduler = None,
) -> session.Job:
    """Audit bare result files: does B beat A?

    A is the baseline, and each difference is B - A. One file alone gives its scores.
    """
    given = session.audit_options(locals(), "files")
    if class_ and len(class_) == 1:
        given["class_"] = class_[0]
    if truth:
        given["truth"] = truth[0] if len(truth) == 1 else list(map(Path, truth))
    return session.Job(
        compare_request(list(map(options.named_path, files)), given),
        tui,
        form,
        output,
        fail_on,
        review,
        verbose,
    )
