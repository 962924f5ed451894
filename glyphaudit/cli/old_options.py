"""Kinds of option, and the options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click
from click import Argument, Option

from glyphaudit.model.plan import Aggregate
from glyphaudit.render import Format
from glyphaudit.verdict import FailOn

PATH = click.Path(readable=False, path_type=Path)


def value(name: str, metavar: str, about: str, kind: Any = str) -> Option:
    return Option([name], metavar=metavar, help=about, type=kind)


def repeatable(name: str, metavar: str, about: str, kind: Any = str) -> Option:
    return Option([name], metavar=metavar, help=f"{about} Repeatable.", type=kind, multiple=True)


def switch(name: str, about: str) -> Option:
    return Option([name], is_flag=True, help=about)


def choice(name: str, among: Sequence[str], about: str) -> Option:
    return Option([name], type=click.Choice(among), help=about)


def output(metavar: str, about: str) -> Option:
    return Option(["--output", "-o"], metavar=metavar, help=about, type=PATH)


def folder(default: str = ".") -> Argument:
    return Argument(["folder"], metavar="[DIR]", type=PATH, default=default)


PACKAGE = Argument(["path"], type=PATH, required=False)
HEADLESS = switch("--headless", "Print the audit instead of opening the workbench.")
TUI = switch("--tui", "Open the workbench.")
DISPLAY = (
    value("--review", "FILE", "A review record to apply.", PATH),
    Option(
        ["--fail-on"],
        type=click.Choice(get_args(FailOn)),
        default="unproven",
        show_default=True,
        help="The mildest outcome that gives a non-zero exit code.",
    ),
    choice("--format", get_args(Format), "The form of the printed audit.  [default: text]"),
    output("FILE", "Write the audit to this file."),
    Option(["--verbose", "-v"], is_flag=True, help="Print the whole audit, not only its main results."),
)
"""The fields of `session.Display`."""
DATA = value("--data", "DIR", "The reference data.", PATH)
PLAN = value("--plan", "FILE", "Your plan, in place of the package's own.", PATH)
REPLAY = switch("--replay", "Run the checkpoint again (needs torch).")
SCHEDULER = value("--scheduler", "ADDRESS", "Send the work to a Dask cluster.")
CLAIM = repeatable("--claim", "TEXT", "mean|median, then >= D, <= D, better, non-inferior D or equivalent D.")
WHERE = repeatable("--where", "COL=VALUE", "Keep only these rows; also != < <= > >=.")
ID = value("--id", "COL", "The column that says which sample a row is.")
LABEL = value("--label", "COL", "The column of true labels or values.")
VARIANT = value("--variant", "COL", "The column that names each row's variant.")
GROUP = value("--group", "COL", "The column of independent units: scene, patient.")
BASELINE = value("--baseline", "NAME", "The variant that is subtracted.")
PICK = value("--pick", "STEP", "Which step of each run counts: last, or best:NAME.")
FOLDS = value("--folds", "K", "The rows are results of K-fold cross-validation.", click.IntRange(2))
TASK_COLUMN = value("--task-column", "COL", "The column that names each row's task.")
SUITE = (
    TASK_COLUMN,
    choice(
        "--aggregate", get_args(Aggregate), "Give the tasks one overall score, which the claim is then about."
    ),
    value("--normalise", "FILE", "Rescale each task first; the columns are task,low,high."),
)
DIRECTION = (
    switch("--higher-is-better", "A higher score is the better one."),
    switch("--lower-is-better", "A lower score is the better one."),
)
BASIS = choice(
    "--basis", ("interval", "observed"), "observed: decide claims on these samples alone, with no interval."
)
DIFFERS = repeatable("--differs", "KEY", "A setting that is meant to differ between the variants.")


__all__ = ["BASELINE", "CLAIM", "DISPLAY", "GROUP", "ID", "PATH", "SCHEDULER", "TUI", "folder", "value"]
__all__ += ["DIRECTION", "FOLDS", "LABEL", "PICK", "TASK_COLUMN", "VARIANT"]
