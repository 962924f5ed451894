import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from glyphaudit.cli import options, session
from glyphaudit.model import Request, UsageError

EXAMPLE_FOLDERS = ("data", "delivery", "results")


def demo(
    *,
    broken: Annotated[bool, options.switch("--broken", "Open a copy with mistakes planted in it.")] = False,
    save: Annotated[
        Path | None, options.option("DIR", "Copy the example's files into a new folder, and audit nothing.")
    ] = None,
    replay: options.Replay = False,
    headless: options.Headless = False,
    display: session.Display,
) -> int:
    """Audit the example package that comes with glyphaudit."""
    from glyphaudit.lab.example import shipped

    path = shipped()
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
        return session.workbench(request, display, ["check", str(path), *["--replay"] * replay])


def _copy_example(source: Path, target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists. Give --save a new or empty folder.")
    for name in EXAMPLE_FOLDERS:
        shutil.copytree(source / name, target / name, copy_function=shutil.copyfile)
    print(f"Saved the example in {target}: {', '.join(f'{name}/' for name in EXAMPLE_FOLDERS)}")
