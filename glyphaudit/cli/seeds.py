from typing import Any

import click

from glyphaudit.api import seeds_request
from glyphaudit.cli import options
from glyphaudit.cli.options import repeatable, switch, value
from glyphaudit.cli.session import Display, Job
from glyphaudit.model import UsageError

_PARAMETERS = [
    click.Argument(["runs"], nargs=-1, required=True),
    repeatable("--score", "COL", "The score column or logged metric; or one variant of a wide table."),
    options.PICK,
    switch("--early-stopping", "Shorter runs were stopped by a rule, and did not crash."),
    value("--id", "COL", "The column or parameter of seeds."),
    value("--seed-pattern", "REGEX", "The seed in a run's path or name: its first capture."),
    value("--variant", "COL", "The column or parameter that names the configurations."),
    options.WHERE,
    options.BASELINE,
    value("--candidate", "NAME", "The configuration of interest."),
    click.Option(
        ["--alpha"],
        metavar="A",
        default=0.05,
        show_default=True,
        help="One minus the level, for the whole family.",
    ),
    value("--family", "K", "How many comparisons were tried.", click.IntRange(1, 10**6)),
    value("--margin", "D", "The smallest effect that matters.", float),
    value("--expect-seeds", "LIST", "The seeds fixed beforehand: 1,2,3 or 1-5."),
    *options.SUITE,
    options.FOLDS,
    *options.DIRECTION,
    options.CLAIM,
    options.BASIS,
    options.DIFFERS,
    options.TUI,
    *options.DISPLAY,
    options.SCHEDULER,
]


@click.command(params=_PARAMETERS)
def seeds(runs: tuple[str, ...], tui: bool, **rest: Any) -> Job:
    """Audit repeated training runs.

    RUNS is a table or a tracker's store; or each variant's table or folders of logs, as NAME=PATH.
    """
    alpha, margin = rest["alpha"], rest["margin"]
    if not 0 < alpha < 1 or (margin is not None and not 0 < margin < float("inf")):
        raise UsageError("--alpha must lie between 0 and 1, and --margin above 0.")
    display = Display.taken_from(rest)
    return Job(seeds_request(list(map(options.named_path, runs)), options.given(rest)), display, tui)
