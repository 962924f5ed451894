"""Evaluation logs as runs: `variant` turns one variant's logs into runs, and `together` aligns them."""

from glyphaudit.study.logs.together import reconciled
from glyphaudit.study.logs.variant import as_runs, read_samples

__all__ = ["as_runs", "read_samples", "reconciled"]
