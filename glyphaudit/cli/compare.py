from typing import Annotated

from glyphaudit.api import compare_request
from glyphaudit.cli import options
from glyphaudit.cli.reading import ReadingOptions
from glyphaudit.cli.session import Display, Job

Files = Annotated[
    list[str],
    options.argument(
        "FILES", "Files, folders, quoted globs, URLs or `git:REV:PATH`; each also as NAME=PATH."
    ),
]


def compare(
    files: Files,
    reading: ReadingOptions,
    display: Display,
    tui: options.Tui = False,
    scheduler: options.Scheduler = None,
) -> Job:
    """Test a claim on the result files of one or more variants, such as two models.

    ```
    glyphaudit compare results/ --claim "ours beats unet in dice"
    glyphaudit compare a.csv b.csv --claim "b has accuracy >= 0.95"
    glyphaudit compare runs/ --claim "adam is best in val_loss on cifar"
    glyphaudit compare old=git:main:results new=results --basis observed \\
        --claim "new is at most 0.01 worse than old in dice"
    ```

    Other claims are `B has higher METRIC than A` and `B is within 0.01 of A`. With no claim, it shows how
    the files are read and their scores. Most files need no other option.
    """
    variants = list(map(options.named_path, files))
    return Job(compare_request(variants, {**reading.given, "scheduler": scheduler}), display, tui)
