from pathlib import Path
from typing import Annotated

from glyphaudit.api import check_request
from glyphaudit.cli import options, session
from glyphaudit.cli.options import CLAIMS, option
from glyphaudit.model import UsageError
from glyphaudit.storage.locate import is_plain_folder

Package = Annotated[
    Path | None,
    options.argument(
        "PATH", "A package, or a folder of results. Left out, it is . if that is a package, else ./delivery."
    ),
]


def check(
    *,
    path: Package = None,
    claim: options.Claim = None,
    truth: Annotated[str | None, option("PATH", "Your own labels, masks or references.", CLAIMS)] = None,
    data: options.Data = None,
    plan: options.PlanFile = None,
    replay: options.Replay = False,
    model: Annotated[str | None, option("MODULE:CLASS", "Your model class, for --replay.")] = None,
    allowed_signers: Annotated[
        Path | None, option("FILE", "Require a signature by one of these SSH keys.")
    ] = None,
    headless: options.Headless = False,
    display: session.Display,
    scheduler: options.Scheduler = None,
) -> session.Job:
    """Audit a package or a folder of results, in the workbench or printed.

    With --headless, --verbose, --format or --output, or with no terminal, the audit is printed.
    """
    if model and not replay:
        raise UsageError("--model has an effect only with --replay.")
    opens = not (headless or display.prints)
    asked = claim or truth or data or plan or replay or allowed_signers or scheduler
    folder = path or Path()
    browses = opens and not asked and is_plain_folder(folder)
    request = check_request(
        folder if browses else path,
        claim=claim or (),
        truth=truth,
        data=data,
        plan=plan,
        replay=replay,
        model=model,
        allowed_signers=allowed_signers,
        scheduler=scheduler,
    )
    return session.Job(request, display, opens, folder if browses else None)
