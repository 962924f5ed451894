"""What the application shares with its screens."""

from dataclasses import dataclass

from glyphaudit_tui.look import Depth
from glyphaudit_tui.review_session import ReviewSession
from glyphaudit_tui.threads import AuditRun


@dataclass
class State:
    audit: AuditRun
    session: ReviewSession
    depth: Depth
