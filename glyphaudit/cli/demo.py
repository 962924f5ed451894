import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from glyphaudit.cli import options, session
from glyphaudit.model import Request, UsageError

EXAMPLE_FOLDERS = ("data", "delivery", "results")
_PARAMETERS = [
    options.switch("--broken", "Open a temporary copy with mistakes planted in it."),
    options.value(
        "--save", "DIR", "Copy the example's files into a new folder, and audit nothing.", options.PATH
    ),
    options.HEADLESS,
    options.REPLAY,
    *options.DISPLAY,
]


@click.command(params=_PARAMETERS)
def demo(broken: bool, save: Path | None, headless: bool, replay: bool, **rest: Any) -> int:
    """Audit the shipped GlyphLab example, from any folder."""
    from glyphaudit.lab.example import shipped

    display, path = session.Display(**rest), shipped()
    if save is not None:
        if broken or replay or display != session.Display():
            raise UsageError("--save only copies the example. Give it no other option.")
        _copy_example(path.parent, save)
        return 0
    with tempfile.TemporaryDirectory(prefix="glyphaudit-demo-") as scratch:
        if broken:
            from glyphaudit.lab.broken import plant

            path = plant(path, Path(scratch))
        request = Request(path=path, replay=replay)
        if headless or display.prints:
            return session.printed(request, display)
        if broken and not display.review:
            display = replace(display, review=Path(scratch) / "review.json")
        return session.workbench(request, display)


def _copy_example(source: Path, target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists. Give --save a new or empty folder.")
    for name in EXAMPLE_FOLDERS:
        shutil.copytree(source / name, target / name, copy_function=shutil.copyfile)
    print(f"Saved the example in {target}: {', '.join(f'{name}/' for name in EXAMPLE_FOLDERS)}")
