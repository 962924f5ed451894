from pathlib import Path
from typing import Any

import click

from glyphaudit.cli import options, session
from glyphaudit.cli.options import value
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.locate import is_plain_folder, package_path

_PARAMETERS = [
    options.PACKAGE,
    options.HEADLESS,
    options.DATA,
    options.PLAN,
    options.REPLAY,
    value("--model", "MODULE:CLASS", "Your model class, for --replay."),
    value("--allowed-signers", "FILE", "Require a signature by one of these SSH keys.", options.PATH),
    *options.DISPLAY,
    options.SCHEDULER,
]


@click.command(params=_PARAMETERS)
def check(path: Path | None, headless: bool, **rest: Any) -> int:
    """Audit a package, in the workbench or printed.

    PATH is a package folder or archive. Left out, it is . if that is a package, else ./delivery.
    In a folder of plain results, the workbench shows what is there and asks what to audit.

    With --headless, --verbose, --format or --output, or with no terminal, the audit is printed.
    """
    display = session.Display.taken_from(rest)
    if rest["model"] and not rest["replay"]:
        raise UsageError("--model has an effect only with --replay.")
    if headless or display.prints:
        return session.printed(Request(path=package_path(path), **rest), display)
    if not any(rest.values()) and is_plain_folder(path or Path()):
        return session.workbench(path or Path(), display)
    return session.workbench(Request(path=package_path(path), **rest), display)
