from pathlib import Path

import click

from glyphaudit.cli import options, session
from glyphaudit.lab.settings import DEFAULT_SEED
from glyphaudit.model import Progress

_SEED = click.Option(
    ["--seed"],
    metavar="N",
    default=DEFAULT_SEED,
    show_default=True,
    help="The seed of the data and the models.",
)


@click.command(params=[options.folder("glyphlab"), _SEED, options.SCHEDULER])
def lab(folder: Path, seed: int, scheduler: str | None) -> None:
    """Build the GlyphLab example (needs torch).

    It makes the data, trains, tests, repeats over seeds and exports, into data/ and delivery/ of DIR.
    Left out, DIR is glyphlab.
    """
    from glyphaudit.storage.executor import executor_for
    from glyphaudit.storage.extras import need

    need("torch", "torch", "The lab")
    from glyphaudit.lab.build import build

    with executor_for(scheduler) as executor, session.working() as show:
        build(
            folder,
            seed=seed,
            progress=lambda *step: show(Progress(*step)),
            run_all=executor.map if scheduler else None,
        )
    session.emit(
        f"Built {folder / 'data'} and {folder / 'delivery'}. Audit it with: "
        f"glyphaudit {folder / 'delivery'}\n"
    )
