from pathlib import Path
from typing import Any

import click

from glyphaudit.cli import options, session
from glyphaudit.cli.options import value
from glyphaudit.model.words import visible

_PARAMETERS = [
    options.folder(),
    options.CLAIM,
    options.BASELINE,
    value("--metric", "NAME", "The metric that claims are about."),
    options.ID,
    options.GROUP,
    options.VARIANT,
    value("--score", "COL", "The column of precomputed scores."),
    options.LABEL,
    value("--prediction", "COL", "The column of predictions."),
    options.TASK_COLUMN,
    options.FOLDS,
    options.PICK,
    *options.DIRECTION,
    options.switch("--force", "Replace audit.toml; the old one is kept beside it."),
]


@click.command(params=_PARAMETERS)
def init(
    folder: Path, claim: tuple[str, ...], baseline: str | None, metric: str | None, force: bool, **keys: Any
) -> None:
    """Write a commented audit.toml for a folder of results.

    It says what each file is taken to be.
    """
    from glyphaudit.handoff.init.plan_text import InitOptions
    from glyphaudit.handoff.init.plan_writer import write_plan

    in_order = {option.name: keys[option.name] for option in _PARAMETERS if option.name in keys}
    with session.working():
        written = write_plan(folder, InitOptions(claim, baseline, metric, in_order), force)
    width = min(60, max(len(visible(path)) for path in written.files))
    lines = [f"{visible(path):<{width}}  {visible(what)}" for path, what in written.files.items()]
    session.emit(
        "\n".join([*lines, "", f"Wrote {folder / 'audit.toml'}.", *map(visible, written.next_steps), ""])
    )
