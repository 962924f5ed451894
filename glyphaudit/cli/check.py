from pathlib import Path
from typing import Annotated

from glyphaudit.api import check_request
from glyphaudit.cli import options, session
from glyphaudit.cli.options import option
from glyphaudit.cli.reading import ReadingOptions
from glyphaudit.model import UsageError
from glyphaudit.storage.locate import is_plain_folder

Package = Annotated[
    Path | None,
    options.argument("PATH", "A folder, archive or URL. Default: . if that is a package, else ./delivery."),
]


def check(
    *,
    path: Package = None,
    data: options.Data = None,
    plan: options.PlanFile = None,
    replay: options.Replay = False,
    model: Annotated[str | None, option("MODULE:CLASS", "Your model class, for --replay.")] = None,
    allowed_signers: Annotated[
        Path | None, option("FILE", "Require a signature by one of these SSH keys.")
    ] = None,
    reading: ReadingOptions,
    headless: options.Headless = False,
    display: session.Display,
    scheduler: options.Scheduler = None,
) -> session.Job:
    """Audit a package that someone sent, or a folder of results.

    ```
    glyphaudit check delivery.zip
    glyphaudit check --headless s3://bucket/delivery.zip --truth my-labels.csv \\
        --claim "rf has accuracy >= 0.95"
    ```

    A package is a folder with the sender's plan, audit.toml, or a manifest. With --claim, --basis and --truth
    you test it on your own claims and labels too. The options that say how files are read apply only to
    results with no plan.

    It opens the workbench, an interactive view in the terminal. With --headless, --verbose, --format or
    --output, or with no terminal, it prints the audit.
    """
    if model and not replay:
        raise UsageError("--model has an effect only with --replay.")
    opens = not (headless or display.prints)
    asked = reading.given or data or plan or replay or allowed_signers or scheduler
    folder = path or Path()
    browses = opens and not asked and is_plain_folder(folder)
    request = check_request(
        folder if browses else path,
        reading.given,
        data=data,
        plan=plan,
        replay=replay,
        model=model,
        allowed_signers=allowed_signers,
        scheduler=scheduler,
    )
    return session.Job(request, display, opens, folder if browses else None)
