from pathlib import Path
from typing import Annotated

from glyphaudit.cli import options, session
from glyphaudit.cli.reading import ReadingOptions
from glyphaudit.model.words import visible

Force = Annotated[
    bool, options.switch("--force", "Replace audit.toml, and keep the old one beside it.", None)
]


def init(reading: ReadingOptions, folder: options.Folder = Path(), force: Force = False) -> None:
    """Save how a folder of results is read, and the claims on it, as audit.toml.

    ```
    glyphaudit init results/ --claim "ours beats unet in dice"
    ```

    It reads the folder as `compare` does, and takes the same options.
    """
    from glyphaudit.handoff.init.plan_writer import write_plan

    with session.working():
        said = write_plan(folder, reading.given, force)
    session.emit("\n".join([*map(visible, said), ""]))
