from pathlib import Path

from glyphaudit.cli import options, session
from glyphaudit.model import Request, UsageError
from glyphaudit.storage.locate import is_plain_folder, package_path


def check(
    path: options.PackagePath = None,
    headless: options.Headless = False,
    data: options.Data = None,
    plan: options.PlanFile = None,
    review: options.ReviewFile = None,
    replay: options.Replay = False,
    model: options.Model = None,
    allowed_signers: options.Signers = None,
    fail_on: options.Threshold = "unproven",
    form: options.Form = None,
    output: options.Output = None,
    verbose: options.Verbose = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Audit a package, in the workbench or printed.

    With --headless, --verbose, --format or --output, or with no terminal, the audit is printed.
    In a folder of plain results, the workbench shows what is there and asks what to audit.
    """
    if model and not replay:
        raise UsageError("--model has an effect only with --replay.")
    prints = headless or verbose or form or output or not session.has_terminal()
    for_package = data or plan or replay or allowed_signers or scheduler
    if not prints and not for_package and is_plain_folder(path or Path()):
        session.workbench(path or Path(), review, fail_on)
    request = Request(
        path=package_path(path),
        data=data,
        plan=plan,
        replay=replay,
        model=model,
        allowed_signers=allowed_signers,
        scheduler=scheduler,
    )
    if prints:
        session.printed(request, form, output, fail_on, review, verbose)
    session.workbench(request, review, fail_on)
