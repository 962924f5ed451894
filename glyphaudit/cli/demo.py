import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from glyphaudit.cli import options
from glyphaudit.cli.check import check
from glyphaudit.cli.session import has_terminal
from glyphaudit.model import UsageError

EXAMPLE_FOLDERS = ("data", "delivery", "results")


def demo(
    broken: Annotated[
        bool, Option("--broken", help="Open a temporary copy with mistakes planted in it.")
    ] = False,
    save: Annotated[
        Path | None,
        Option(
            "--save", metavar="DIR", help="Copy the example's files into a new folder, and audit nothing."
        ),
    ] = None,
    headless: options.Headless = False,
    review: options.ReviewFile = None,
    replay: options.Replay = False,
    fail_on: options.Threshold = "unproven",
    form: options.Form = None,
    output: options.Output = None,
    verbose: options.Verbose = False,
) -> None:
    """Audit the shipped GlyphLab example, from any folder."""
    from glyphaudit.lab.example import shipped

    if save is not None:
        if any((broken, review, replay, form, output, verbose, fail_on != "unproven")):
            raise UsageError("--save only copies the example. Give it no other option.")
        _copy_example(shipped().parent, save)
        return
    with tempfile.TemporaryDirectory(prefix="glyphaudit-demo-") as scratch:
        path = shipped()
        if broken:
            from glyphaudit.lab.broken import plant

            path = plant(path, Path(scratch))
            review = review or (
                None
                if headless or verbose or form or output or not has_terminal()
                else Path(scratch) / "review.json"
            )
        check(
            path,
            headless,
            review=review,
            replay=replay,
            fail_on=fail_on,
            form=form,
            output=output,
            verbose=verbose,
        )


def _copy_example(source: Path, target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists. Give --save a new or empty folder.")
    for name in EXAMPLE_FOLDERS:
        shutil.copytree(source / name, target / name, copy_function=shutil.copyfile)
    print(f"Saved the example in {target}: {', '.join(f'{name}/' for name in EXAMPLE_FOLDERS)}")
