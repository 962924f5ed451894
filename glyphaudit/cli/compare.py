from pathlib import Path
from typing import Any

import click

from glyphaudit.api import compare_request
from glyphaudit.cli import options
from glyphaudit.cli.options import choice, repeatable, switch, value
from glyphaudit.cli.session import Display, Job

_PARAMETERS = [
    click.Argument(["files"], metavar="A [B ...]", nargs=-1, required=True),
    options.ID,
    value("--id-pattern", "REGEX", "The id in a file name: its first capture."),
    value("--records", "PATH", "Where the records are in JSON, or the sheets."),
    repeatable("--score", "COL", "A column of precomputed scores."),
    options.LABEL,
    repeatable("--prediction", "COL", "A column of predictions; 'p_*' for class scores."),
    repeatable("--truth", "PATH", "The truth: a file, folder or glob; or one file of references."),
    repeatable("--metric", "NAME", "The metric to report."),
    value("--positive", "LABEL", "The class that precision, recall and f1 are about."),
    switch("--normalise-text", "Score text in lower case and without punctuation."),
    *options.DIRECTION,
    options.VARIANT,
    options.BASELINE,
    options.GROUP,
    value("--group-pattern", "REGEX", "The group in the id: its first capture."),
    switch("--independent", "The samples are independent, although a patient or the like repeats."),
    value("--strata", "COL", "The column that the bootstrap stratifies by."),
    value("--metadata", "FILE", "A table of the expected samples."),
    value("--metadata-id", "COL", "Its id column."),
    options.WHERE,
    value("--by", "COL", "Also give exploratory slices by this column."),
    value("--seed", "COL", "The column that names each row's training seed."),
    value("--seed-pattern", "REGEX", "The seed in a file's path: its first capture."),
    *options.SUITE,
    repeatable("--task", "NAME", "Only this task, or lm-eval group."),
    repeatable("--filter", "NAME", "Only this lm-eval filter."),
    repeatable("--class", "N", "Only this mask class or category id.", int),
    repeatable("--region", "NAME=1,2", "Score these mask classes as one region."),
    value("--tolerance", "MM", "Give surface Dice, with this distance allowed.", click.FloatRange(0)),
    value("--threshold", "T", "Soft predictions above T are 1.", click.FloatRange(0, 1)),
    value("--truth-threshold", "T", "The same for the truth.", click.FloatRange(0, 1)),
    value("--ignore-label", "N", "Leave out true pixels of this value.", int),
    choice("--empty", ("one", "zero", "skip"), "The score where both masks are empty."),
    choice("--missing", ("error", "drop", "worst"), "Samples that a variant lacks.  [default: error]"),
    choice("--repeats", ("error", "mean"), "Ids that occur more than once.  [default: error]"),
    value("--report", "FILE", "A written report, whose numbers are checked too."),
    options.CLAIM,
    options.BASIS,
    value(
        "--max-drop",
        "D",
        "How far an unseen sample may fall.  [default: half the range]",
        click.FloatRange(0),
    ),
    options.DIFFERS,
    options.TUI,
    *options.DISPLAY,
    options.SCHEDULER,
]


@click.command(params=_PARAMETERS)
def compare(files: tuple[str, ...], tui: bool, **rest: Any) -> Job:
    """Audit bare result files: does B beat A?

    A and B are files, folders or quoted globs, each optionally as NAME=PATH. A is the baseline, and each
    difference is B - A. One file alone gives its scores.
    """
    display, given = Display.taken_from(rest), options.given(rest)
    if len(given.get("class", ())) == 1:
        given["class"] = given["class"][0]
    if truth := given.get("truth"):
        given["truth"] = truth[0] if len(truth) == 1 else list(map(Path, truth))
    return Job(compare_request(list(map(options.named_path, files)), given), display, tui)
