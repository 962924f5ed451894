"""The glyphaudit workbench. It draws a report and its evidence, and computes nothing."""

import gc
from pathlib import Path

from glyphaudit.handoff.review_file import require_outside
from glyphaudit.model import Report, Request


def launch(request: Request, review: Path | None) -> Report | None:
    """The final report with the review applied, or None if the audit did not finish.

    Whatever stopped the audit is shown on screen, and raised again here once the user has quit.
    """
    if review is not None:
        require_outside(review, request.path)
    # Start-up makes only objects that last, so collecting during it would only delay the first screen.
    gc.disable()
    try:
        from glyphaudit_tui.app import Workbench

        app = Workbench(request, review)
        app.run()
    finally:
        gc.enable()
    if app.stopped_by is not None:
        raise SystemExit(128 + app.stopped_by)
    if app.state.audit.error is not None:
        raise app.state.audit.error
    return app.session.report if app.state.audit.finished and not app.return_code else None
