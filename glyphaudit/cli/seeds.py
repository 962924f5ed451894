from typing import Annotated

from typer import Argument, Option

from glyphaudit.api import seeds_request
from glyphaudit.cli import options, session
from glyphaudit.cli.options import text
from glyphaudit.model import UsageError


def seeds(
    runs: Annotated[
        list[str],
        Argument(help="A table or a tracker's store; or each variant's table or run folders, as NAME=PATH."),
    ],
    score: Annotated[
        list[str] | None,
        text("--score", "COL", "The score column or logged metric; in a wide table, repeatable."),
    ] = None,
    pick: options.Pick = None,
    early_stopping: Annotated[
        bool, Option("--early-stopping", help="Shorter runs were stopped by a rule, and did not crash.")
    ] = False,
    id_: Annotated[str | None, text("--id", "COL", "The column or parameter of seeds.")] = None,
    seed_pattern: Annotated[
        str | None, text("--seed-pattern", "REGEX", "The seed in a run's path or name: its first capture.")
    ] = None,
    variant: Annotated[
        str | None, text("--variant", "COL", "The column or parameter that names the configurations.")
    ] = None,
    where: options.Conditions = None,
    baseline: Annotated[
        str | None, text("--baseline", "NAME", "The configuration that is subtracted.")
    ] = None,
    candidate: Annotated[str | None, text("--candidate", "NAME", "The configuration of interest.")] = None,
    alpha: Annotated[float, Option(metavar="A", help="One minus the level, for the whole family.")] = 0.05,
    family: Annotated[
        int | None, Option(min=1, max=10**6, metavar="K", help="How many comparisons were tried.")
    ] = None,
    margin: Annotated[float | None, Option(metavar="D", help="The smallest effect that matters.")] = None,
    expect_seeds: Annotated[
        str, text("--expect-seeds", "LIST", "The seeds fixed beforehand: 1,2,3 or 1-5.")
    ] = "",
    task_column: options.TaskColumn = None,
    aggregate: options.Aggregate = None,
    normalise: options.Normalise = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="The rows are results of K-fold cross-validation.")
    ] = None,
    higher_is_better: options.HigherIsBetter = False,
    lower_is_better: options.LowerIsBetter = False,
    claim: options.Claims = None,
    basis: options.Basis = None,
    differs: options.Differs = None,
    scheduler: options.Scheduler = None,
    tui: options.Tui = False,
    review: options.ReviewFile = None,
    fail_on: options.Threshold = "unproven",
    form: options.Form = None,
    output: options.Output = None,
    verbose: options.Verbose = False,
) -> session.Job:
    """Audit repeated training runs: a table, folders of logs, or a tracker's store."""
    if not 0 < alpha < 1 or (margin is not None and not 0 < margin < float("inf")):
        raise UsageError("--alpha must lie between 0 and 1, and --margin above 0.")
    given = session.audit_options(locals(), "runs")
    return session.Job(
        seeds_request(list(map(options.named_path, runs)), given), tui, form, output, fail_on, review, verbose
    )
