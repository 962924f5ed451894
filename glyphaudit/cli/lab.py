from pathlib import Path
from typing import Annotated

from glyphaudit.cli import options, session
from glyphaudit.lab.settings import DEFAULT_SEED
from glyphaudit.model import Progress


def lab(
    folder: Annotated[Path, options.argument("DIR", "Where to build it. Default: glyphlab.")] = Path(
        "glyphlab"
    ),
    seed: Annotated[int, options.option("N", "The seed of the data and the models.")] = DEFAULT_SEED,
    scheduler: options.Scheduler = None,
) -> None:
    """Rebuild the example package by training its models (needs torch).

    It makes the data, trains, tests, repeats over seeds and exports, into data/ and delivery/ of DIR.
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
