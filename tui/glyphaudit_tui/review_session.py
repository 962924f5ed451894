"""The open review: its record, where that is kept, and the report with the record applied."""

import os
from pathlib import Path

from glyphaudit.handoff import review as reviews
from glyphaudit.handoff import review_file
from glyphaudit.handoff.review_file import Edit
from glyphaudit.model import Report, UsageError
from glyphaudit.model.review import Review


class ReviewSession:
    def __init__(self, package: Path | None, path: Path | None) -> None:
        self.package, self.path = package, path
        self.reviewer = reviews.default_reviewer()
        self.record: Review | None = None
        self.report: Report | None = None
        self.trouble = ""
        """Why the record could not be read or saved."""
        self._pending: list[tuple[Report, Edit]] = []
        """Edits that are not saved yet, each with the audit that it was made on."""
        self._audited: Report | None = None

    @property
    def void(self) -> bool:
        return bool(self.report and self.report.review and self.report.review.void)

    @property
    def unsaved(self) -> bool:
        return bool(self._pending)

    def open(self, report: Report) -> None:
        self._audited = report
        self.path = self.path or review_file.default_path(report, self.package)
        self._show(self.record if self.unsaved else self._read(self.path))

    def change(self, edit: Edit) -> None:
        """Apply and save an edit. An invalid one raises UsageError; an unsaved one is tried again later."""
        assert self._audited is not None
        assert self.path is not None
        self._show(edit(self.record if self.record and not self.void else reviews.begin(self._audited)))
        self._pending.append((self._audited, edit))
        try:
            self._save_pending(self.path)
        except UsageError as error:
            self.trouble = str(error)

    def save_as(self, path: Path) -> None:
        """Keep the record at `path` from now on. The caller makes sure that no other record lies there."""
        record = self.record
        assert self._audited is not None
        assert record is not None
        if path == self.path:
            self._save_pending(path)
        else:
            review_file.update(path, self._audited, self.package, lambda _: record)
            self.path, self.trouble, self._pending = path, "", []

    def _save_pending(self, path: Path) -> None:
        """Apply each unsaved edit to the stored record, which another process may have changed meanwhile."""
        while self._pending:
            report, edit = self._pending[0]
            record, _ = review_file.update(path, report, self.package, edit)
            del self._pending[0]
            if not self._pending:
                self.trouble = ""
                self._show(record)

    def _read(self, path: Path) -> Review | None:
        self.trouble = ""
        try:
            review_file.require_outside(path, self.package)
            return review_file.load(path) if os.path.lexists(path) else None
        except UsageError as error:
            self.trouble = str(error)
            return None

    def _show(self, record: Review | None) -> None:
        assert self._audited is not None
        self.record = record
        self.report = reviews.apply(self._audited, record) if record else self._audited
