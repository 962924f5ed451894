"""Evaluation logs as runs: `variant` turns one variant's logs into runs, and `reconcile` aligns them."""

from glyphaudit.study.logs.reconcile import reconciled
from glyphaudit.study.logs.variant import as_runs, read_samples

__all__ = ["as_runs", "read_samples", "reconciled"]
