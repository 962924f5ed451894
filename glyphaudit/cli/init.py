from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glyphaudit.cli import options, session
from glyphaudit.cli.options import text
from glyphaudit.model.words import visible


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder of result files.")] = Path(),
    claim: options.Claims = None,
    baseline: Annotated[
        str | None, text("--baseline", "NAME", "The variant that claims are measured against.")
    ] = None,
    metric: Annotated[str | None, text("--metric", "NAME", "The metric that claims are about.")] = None,
    force: Annotated[
        bool, Option("--force", help="Replace audit.toml; the old one is kept beside it.")
    ] = False,
) -> None:
    """Look at a folder, say what each file is taken to be, and write a commented audit.toml."""
    from glyphaudit.handoff.init.plan_writer import write_plan

    written = write_plan(folder, tuple(claim or ()), baseline, metric, force)
    width = min(60, max(len(visible(path)) for path in written.files))
    lines = [f"{visible(path):<{width}}  {visible(what)}" for path, what in written.files.items()]
    session.emit(
        "\n".join([*lines, "", f"Wrote {folder / 'audit.toml'}.", *map(visible, written.next_steps), ""])
    )
