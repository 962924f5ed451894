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
    id_: options.IdColumn = None,
    group: Annotated[str | None, text("--group", "COL", "The column of independent units.")] = None,
    variant: options.VariantColumn = None,
    score: Annotated[str | None, text("--score", "COL", "The column of precomputed scores.")] = None,
    label: options.LabelColumn = None,
    prediction: Annotated[str | None, text("--prediction", "COL", "The column of predictions.")] = None,
    pick: options.Pick = None,
    higher_is_better: options.HigherIsBetter = False,
    lower_is_better: options.LowerIsBetter = False,
    force: Annotated[
        bool, Option("--force", help="Replace audit.toml; the old one is kept beside it.")
    ] = False,
) -> None:
    """Look at a folder, say what each file is taken to be, and write a commented audit.toml."""
    from glyphaudit.handoff.init.plan_text import InitOptions
    from glyphaudit.handoff.init.plan_writer import write_plan

    columns = {"id": id_, "group": group, "variant": variant, "score": score, "label": label}
    keys = {
        **columns,
        "prediction": prediction,
        "pick": pick,
        "higher_is_better": higher_is_better,
        "lower_is_better": lower_is_better,
    }
    with session.working():
        written = write_plan(folder, InitOptions(tuple(claim or ()), baseline, metric, keys), force)
    width = min(60, max(len(visible(path)) for path in written.files))
    lines = [f"{visible(path):<{width}}  {visible(what)}" for path, what in written.files.items()]
    session.emit(
        "\n".join([*lines, "", f"Wrote {folder / 'audit.toml'}.", *map(visible, written.next_steps), ""])
    )
