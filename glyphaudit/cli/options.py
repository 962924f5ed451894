"""Options that several commands share."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from glyphaudit.render import Format
from glyphaudit.verdict import FailOn

PackagePath = Annotated[
    Path | None,
    Argument(help="A package folder or archive. Left out: . if that is a package, else ./delivery."),
]
Headless = Annotated[bool, Option("--headless", help="Print the audit instead of opening the workbench.")]
Tui = Annotated[bool, Option("--tui", help="Open the workbench.")]
Form = Annotated[Format | None, Option("--format", help="The form of the printed audit.  [default: text]")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the audit to this file.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print the whole audit, not only its main results.")]
Threshold = Annotated[
    FailOn, Option("--fail-on", help="The mildest outcome that gives a non-zero exit code.")
]
Data = Annotated[Path | None, Option("--data", metavar="DIR", help="The reference data.")]
PlanFile = Annotated[
    Path | None, Option("--plan", metavar="FILE", help="Your plan, in place of the package's own.")
]
ReviewFile = Annotated[Path | None, Option("--review", metavar="FILE", help="A review record to apply.")]
Replay = Annotated[bool, Option("--replay", help="Run the checkpoint again (needs torch).")]
Model = Annotated[
    str | None, Option("--model", metavar="MODULE:CLASS", help="Your model class, for --replay.")
]
Signers = Annotated[
    Path | None,
    Option("--allowed-signers", metavar="FILE", help="Require a signature by one of these SSH keys."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster.")
]
Claims = Annotated[
    list[str] | None,
    Option(
        "--claim",
        metavar="TEXT",
        help="mean|median, then >= D, <= D, better, non-inferior D or equivalent D.",
    ),
]
Conditions = Annotated[
    list[str] | None,
    Option("--where", metavar="COL=VALUE", help="Keep only these rows; also != < <= > >=. Repeatable."),
]
IdColumn = Annotated[
    str | None, Option("--id", metavar="COL", help="The column that says which sample a row is.")
]
LabelColumn = Annotated[
    str | None, Option("--label", metavar="COL", help="The column of true labels or values.")
]
VariantColumn = Annotated[
    str | None, Option("--variant", metavar="COL", help="The column that names each row's variant.")
]
Pick = Annotated[
    str | None, Option("--pick", metavar="STEP", help="Which step of each run counts: last, or best:NAME.")
]
TaskColumn = Annotated[
    str | None, Option("--task-column", metavar="COL", help="The column that names each row's task.")
]
Aggregate = Annotated[
    Literal["mean", "weighted", "median", "iqm"] | None,
    Option("--aggregate", help="Give the tasks one overall score, which the claim is then about."),
]
Normalise = Annotated[
    str | None,
    Option("--normalise", metavar="FILE", help="Rescale each task first; the columns are task,low,high."),
]
LowerIsBetter = Annotated[bool, Option("--lower-is-better", help="A lower score is the better one.")]
HigherIsBetter = Annotated[bool, Option("--higher-is-better", help="A higher score is the better one.")]
Basis = Annotated[
    Literal["interval", "observed"] | None,
    Option("--basis", help="observed: decide claims on these samples alone, with no interval."),
]
Differs = Annotated[
    list[str] | None,
    Option(
        "--differs", metavar="KEY", help="A setting that is meant to differ between the variants. Repeatable."
    ),
]


def text(name: str, metavar: str, about: str) -> object:
    return Option(name, metavar=metavar, help=about)


def named_path(argument: str) -> tuple[str | None, str]:
    """From PATH or NAME=PATH."""
    named = None if os.path.lexists(argument) else re.fullmatch(r"([^/=*]+)=(.+)", argument)
    return (named[1], os.path.expanduser(named[2])) if named else (None, argument)  # noqa: PTH111
