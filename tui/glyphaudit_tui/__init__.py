"""The glyphaudit workbench. It draws a report and its evidence, and computes nothing."""

import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from glyphaudit.handoff.review_file import require_outside
from glyphaudit.model import Question, Report, Request, UsageError
from glyphaudit.model.words import visible

if TYPE_CHECKING:
    from glyphaudit_tui.state import Parser


def launch(
    subject: Request | Path,
    review: Path | None,
    arguments: Sequence[str] = (),
    parse: "Parser | None" = None,
    earlier: tuple[Request, Path | None] | None = None,
) -> Report | None:
    """Run the workbench. Returns the final report with the review applied, or None if no audit finished.

    `subject` is a request, or a folder with no plan. `arguments` is the command line behind it, which
    `parse` turns into a new request after each edit. `earlier` is a delivery to compare with, and the file
    with its review. An error that stopped the audit is shown, and raised here once the user has quit.
    """
    folder = subject if isinstance(subject, Path) else Path()
    if review is not None and isinstance(subject, Request):
        require_outside(review, subject.path)
    elif review is not None:
        review = review.absolute()
    from glyphaudit_tui.app import Workbench

    with chdir(folder):
        app = Workbench(subject, review, arguments, parse, earlier)
        app.run()
    if app.stopped_by is not None:
        raise SystemExit(128 + app.stopped_by)
    state, error = app.state, app.state.audit.error
    if state.folder or state.earlier_arguments or (state.is_editable and state.session.record):
        print(visible(state.command), file=sys.stderr)
        # The command line would add a question's choices to the command that was typed, which is outdated.
        error = UsageError(str(error)) if isinstance(error, Question) else error
    if error is not None:
        raise error
    return state.session.report if state.audit.finished and not app.return_code else None
