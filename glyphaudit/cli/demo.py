import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from glyphaudit.cli import options
from glyphaudit.cli.check import check
from glyphaudit.cli.session import has_terminal


def demo(
    broken: Annotated[
        bool, Option("--broken", help="Open a temporary copy with mistakes planted in it.")
    ] = False,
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
