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

NO_VALUE = " "
"""The metavar of a switch. With none, Typer would show `<bool>`."""


def option(metavar: str, about: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    """An option that takes a value. A path is not tested here, since the audit says better what is wrong."""
    return typer.Option(
        *names, metavar=metavar, help=about, rich_help_panel=panel, readable=False, **settings
    )


def repeatable(metavar: str, about: str, panel: str | None = None, *names: str) -> Any:
    return option(metavar, f"{about} Repeatable.", panel, *names)


def switch(name: str, about: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    """An option that takes no value."""
    return typer.Option(name, *names, metavar=NO_VALUE, help=about, rich_help_panel=panel, **settings)


def argument(metavar: str, about: str) -> Any:
    """An argument. It is hidden from Typer's panel, and `app._Command` describes it."""
    return typer.Argument(metavar=metavar, help=about, readable=False, hidden=True)


Folder = Annotated[Path, argument("DIR", "The folder. Default: the current one.")]
Headless = Annotated[bool, switch("--headless", "Print the audit instead of opening the workbench.", OUTPUT)]
Tui = Annotated[bool, switch("--tui", "Open the interactive workbench instead of printing.", OUTPUT)]
Data = Annotated[Path | None, option("DIR", "The folder with the package's true labels, masks and metadata.")]
PlanFile = Annotated[Path | None, option("FILE", "Your own audit.toml, in place of the package's.")]
Replay = Annotated[bool, switch("--replay", "Run the checkpoint, and compare its outputs (needs torch).")]
Scheduler = Annotated[str | None, option("ADDRESS", "Send the work to the Dask scheduler at this address.")]

Claim = Annotated[
    list[str] | None, repeatable("TEXT", 'A sentence to test, such as "B beats A in dice".', CLAIMS)
]
Basis = Annotated[
    Literal["interval", "observed"] | None,
    option(
        "BASIS", "Decide by a confidence `interval` (the default), or by the `observed` value alone.", CLAIMS
    ),
]
Baseline = Annotated[str | None, option("NAME", "The variant that the others are compared with.", CLAIMS)]
Differs = Annotated[
    list[str] | None,
    repeatable("KEY", "A setting, such as lr, that is meant to differ between the variants.", CLAIMS),
]
Where = Annotated[
    list[str] | None, repeatable("COL=VALUE", "Keep only these rows; also `!=` `<` `<=` `>` `>=`.", SAMPLES)
]
Ignore = Annotated[
    list[str] | None,
    repeatable("COL", "A column to disregard, such as one that only seems to group rows.", COLUMNS),
]
Recipe = Annotated[
    list[str] | None, repeatable("FILE", "A TOML file that says how to read a tool's output.", COLUMNS)
]
Higher = Annotated[bool, switch("--higher-is-better", "A higher score is the better one.", METRICS)]
Lower = Annotated[bool, switch("--lower-is-better", "A lower score is the better one.", METRICS)]
SeedPattern = Annotated[
    str | None, option("REGEX", "Finds the seed in a path or name, as in `seed([0-9]+)`.", RUNS)
]
Step = Annotated[str | None, option("COL", "The column of training steps or epochs.", RUNS)]
Pick = Annotated[
    str | None,
    option("STEP", "Which training step is scored: `last`, `mean`, or `best:COL` to choose by COL.", RUNS),
]
Folds = Annotated[int | None, option("K", "The rows are results of K-fold cross-validation.", RUNS, min=2)]
TaskColumn = Annotated[str | None, option("COL", "The column that names each row's task.", RUNS)]
Aggregate = Annotated[
    Aggregation | None,
    option("HOW", "Combine the tasks' scores: `mean`, `weighted` by size, `median` or `iqm`.", RUNS),
]
Normalise = Annotated[
    str | None,
    option("FILE", "Rescale each task's scores first, by a table with the columns task,low,high.", RUNS),
]


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options without those that were left out."""
    return {name: one for name, one in options.items() if one is not None and one is not False}


def named_path(argument: str) -> tuple[str | None, str]:
    """The name, if any, and the path, from PATH or NAME=PATH."""
    is_path = os.path.lexists(argument) or is_elsewhere(argument)
    named = None if is_path else re.fullmatch(r"([^/=*]+)=(.+)", argument)
    return (named[1], os.path.expanduser(named[2])) if named else (None, argument)  # noqa: PTH111
