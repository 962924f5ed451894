"""The settings of a run, which meaning/ finds."""

from glyphaudit.meaning.settings import is_budget, is_unfair, of_samples, of_training_runs

__all__ = ["is_budget", "is_unfair", "of_samples", "of_training_runs"]
