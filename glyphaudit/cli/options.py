"""Kinds of option, and the options that several commands share."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from glyphaudit.model.locations import is_elsewhere
from glyphaudit.model.plan import Aggregate as Aggregation

# The panels of --help.
CLAIMS = "The claim"
COLUMNS = "Columns and files"
METRICS = "Metrics"
SAMPLES = "Samples"
RUNS = "Seeds, steps and tasks"
MASKS = "Masks and detections"
OUTPUT = "Output"


def option(metavar: str, about: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    """An option that takes a value. A path is not tested here, since the audit says better what is wrong."""
    return typer.Option(
        *names, metavar=metavar, help=about, rich_help_panel=panel, readable=False, **settings
    )


def repeatable(metavar: str, about: str, panel: str | None = None, *names: str) -> Any:
    return option(metavar, f"{about} Repeatable.", panel, *names)


def switch(name: str, about: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    """An option that takes no value. The blank keeps `<bool>` out of the help."""
    return typer.Option(name, *names, metavar=" ", help=about, rich_help_panel=panel, **settings)


def argument(metavar: str, about: str) -> Any:
    return typer.Argument(metavar=metavar, help=about, readable=False, show_default=False)


Folder = Annotated[Path, argument("DIR", "The folder. Left out, the current one.")]
Headless = Annotated[bool, switch("--headless", "Print the audit instead of opening the workbench.", OUTPUT)]
Tui = Annotated[bool, switch("--tui", "Open the workbench.", OUTPUT)]
Data = Annotated[Path | None, option("DIR", "The reference data.")]
PlanFile = Annotated[Path | None, option("FILE", "Your plan, in place of the package's own.")]
Replay = Annotated[bool, switch("--replay", "Run the checkpoint again (needs torch).")]
Scheduler = Annotated[str | None, option("ADDRESS", "Send the work to a Dask cluster.")]

Claim = Annotated[
    list[str] | None, repeatable("TEXT", 'A sentence to test, such as "B beats A in dice".', CLAIMS)
]
Basis = Annotated[
    Literal["interval", "observed"] | None,
    option("BASIS", "`interval`, or `observed` to decide on these samples alone.", CLAIMS),
]
Baseline = Annotated[str | None, option("NAME", "The variant that is subtracted.", CLAIMS)]
Differs = Annotated[
    list[str] | None, repeatable("KEY", "A setting that is meant to differ between the variants.", CLAIMS)
]
Where = Annotated[
    list[str] | None, repeatable("COL=VALUE", "Keep only these rows; also `!=` `<` `<=` `>` `>=`.", SAMPLES)
]
Ignore = Annotated[
    list[str] | None, repeatable("COL", "A column that has no bearing on the claims.", COLUMNS)
]
Recipe = Annotated[list[str] | None, repeatable("FILE", "Says how a tool's output is read.", COLUMNS)]
Higher = Annotated[bool, switch("--higher-is-better", "A higher score is the better one.", METRICS)]
Lower = Annotated[bool, switch("--lower-is-better", "A lower score is the better one.", METRICS)]
SeedPattern = Annotated[str | None, option("REGEX", "The seed in a path or name: its first capture.", RUNS)]
Step = Annotated[str | None, option("COL", "The column along which each run is a series.", RUNS)]
Pick = Annotated[str | None, option("STEP", "Which step counts: `last`, `mean` or `best:COL`.", RUNS)]
Folds = Annotated[int | None, option("K", "The rows are results of K-fold cross-validation.", RUNS, min=2)]
TaskColumn = Annotated[str | None, option("COL", "The column that names each row's task.", RUNS)]
Aggregate = Annotated[
    Aggregation | None,
    option("HOW", "One score over the tasks, for the claim: `mean`, `weighted`, `median` or `iqm`.", RUNS),
]
Normalise = Annotated[
    str | None, option("FILE", "Rescale each task first; the columns are task,low,high.", RUNS)
]


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options without those that were left out."""
    return {name: one for name, one in options.items() if one is not None and one is not False}


def named_path(argument: str) -> tuple[str | None, str]:
    """The name, if any, and the path, from PATH or NAME=PATH."""
    is_path = os.path.lexists(argument) or is_elsewhere(argument)
    named = None if is_path else re.fullmatch(r"([^/=*]+)=(.+)", argument)
    return (named[1], os.path.expanduser(named[2])) if named else (None, argument)  # noqa: PTH111
