from dataclasses import asdict, dataclass
from typing import Annotated

from glyphaudit.api import seeds_request
from glyphaudit.cli import options
from glyphaudit.cli.options import CLAIMS, COLUMNS, RUNS, option, repeatable, switch
from glyphaudit.cli.session import Display, Job
from glyphaudit.model import UsageError

Runs = Annotated[
    list[str],
    options.argument("RUNS", "A table of runs or an MLflow store; or each variant's logs, as NAME=PATH."),
]


@dataclass(frozen=True)
class SeedOptions:
    """Each field is the plan's key of the same name."""

    claim: options.Claim = None
    basis: options.Basis = None
    baseline: options.Baseline = None
    candidate: Annotated[str | None, option("NAME", "The variant that is claimed to be better.", CLAIMS)] = (
        None
    )
    alpha: Annotated[float, option("A", "The significance level, over all comparisons together.", CLAIMS)] = (
        0.05
    )
    family: Annotated[
        int | None,
        option(
            "K", "How many comparisons were tried in all; --alpha is divided by it.", CLAIMS, min=1, max=10**6
        ),
    ] = None
    margin: Annotated[float | None, option("D", "The smallest effect that matters.", CLAIMS)] = None
    differs: options.Differs = None

    score: Annotated[
        list[str] | None,
        repeatable("COL", "The score column or logged metric; or one column for each variant.", COLUMNS),
    ] = None
    id: Annotated[str | None, option("COL", "The column or parameter that holds the seed.", COLUMNS)] = None
    variant: Annotated[
        str | None, option("COL", "The column or parameter that names each run's variant.", COLUMNS)
    ] = None
    ignore: options.Ignore = None
    recipe: options.Recipe = None
    higher_is_better: options.Higher = False
    lower_is_better: options.Lower = False
    where: options.Where = None

    seed_pattern: options.SeedPattern = None
    expect_seeds: Annotated[
        str | None, option("LIST", "The seeds that must all be there: 1,2,3 or 1-5.", RUNS)
    ] = None
    step: options.Step = None
    pick: options.Pick = None
    early_stopping: Annotated[
        bool, switch("--early-stopping", "Shorter runs were stopped by a rule, and did not crash.", RUNS)
    ] = False
    folds: options.Folds = None
    task_column: options.TaskColumn = None
    aggregate: options.Aggregate = None
    normalise: options.Normalise = None


def seeds(
    runs: Runs,
    asked: SeedOptions,
    display: Display,
    tui: options.Tui = False,
    scheduler: options.Scheduler = None,
) -> Job:
    """Test a claim over repeated training runs, one for each seed.

    ```
    glyphaudit seeds runs.csv --claim "B beats A in val_acc"
    glyphaudit seeds adam=logs/adam sgd=logs/sgd --claim "adam beats sgd in val_loss"
    ```
    """
    if not 0 < asked.alpha < 1 or (asked.margin is not None and not 0 < asked.margin < float("inf")):
        raise UsageError("--alpha must lie between 0 and 1, and --margin above 0.")
    given = {**options.given(asdict(asked)), "scheduler": scheduler}
    return Job(seeds_request(list(map(options.named_path, runs)), given), display, tui)
