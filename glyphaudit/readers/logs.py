"""What the readers of evaluation logs return."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.model import Severity
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.inputs import Codes, Floats

BY_LABEL = "mean_of_label_means"
"""The aggregation of a segmentation's scores, whose items map each label to its score."""
_BY_ROW = ("ids", "questions", "groups", "contents", "prompts", "true_sizes")


def digest(*content: object) -> str:
    """A SHA-256 that is equal for equal JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def setting(value: object) -> str:
    """A setting as one short line. A long value is cut, and ends in a digest so that it still differs."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
    if text.isprintable() and len(text) <= 40:
        return text
    return f"{' '.join(text.split())[:28]}… #{digest(text)[:8]}"


def agrees(stated: float, recomputed: float) -> bool:
    """Whether two values are equal up to the rounding of single precision, in which some tools sum."""
    return bool(np.isclose(stated, recomputed, rtol=1e-6, atol=1e-6, equal_nan=True))


class Headline(NamedTuple):
    """A score that a log states about its own samples."""

    path: str
    metric: str
    stated: float
    recomputed: float


class Problem(NamedTuple):
    """A fault of a log as a whole, which becomes a finding."""

    code: str
    path: str
    cause: str
    """Words that follow the file's name: "holds 3 of 10 samples"."""
    severity: Severity = "error"
    remedy: str = ""
    samples: tuple[str, ...] = ()

    @classmethod
    def limited(cls, path: str, share: str) -> "Problem":
        remedy = "Run the whole task, or say that the result is for a part of it."
        return cls("limited", path, f"comes from a run that was limited to {share}", "warning", remedy)


class Failure(NamedTuple):
    """Rows whose score records that the measurement failed, and not how well the model did."""

    cause: str
    """Words that follow a number of samples: "were cut off at max_tokens"."""
    rows: Flags
    metrics: tuple[str, ...] = ()
    """The metrics that are affected. Empty means all."""
    impossible: bool = False
    """Whether the value cannot be a measurement, so that even one such row is in doubt."""


class Corpus(NamedTuple):
    """What a log keeps of each row for a metric that is not a mean of sample scores."""

    aggregation: str
    """A key of `metrics.logged.AGGREGATIONS`."""
    items: Sequence[Any]
    """What the log holds for each row, or None for a row that has no result."""
    path: str = ""
    stated: float | None = None
    """The value that the file at `path` gives the metric."""


class GroupScore(NamedTuple):
    """What a results file states for a group of tasks, beside the two means that it could be."""

    metric: str
    filter: str
    stated: float
    by_documents: float
    """Each task weighted by its number of documents."""
    by_tasks: float

    @property
    def weighted(self) -> bool | None:
        """Whether the stated score weighs tasks by their size.

        None if both means give it, or neither does.
        """
        by_documents, by_tasks = agrees(self.stated, self.by_documents), agrees(self.stated, self.by_tasks)
        return None if by_documents == by_tasks else by_documents


class TaskGroup(NamedTuple):
    name: str
    path: str
    tasks: tuple[str, ...]
    """Its tasks, with those of its subgroups, since the harness averages over all of them at once."""
    scores: tuple[GroupScore, ...] = ()

    def weighted(self, metric: str) -> bool | None:
        """Whether tasks count by their size. The files do not declare it, so it is read from the scores."""
        known = [one.weighted for one in self.scores if one.metric == metric and one.weighted is not None]
        return known[0] if known else None


@dataclass
class Log:
    """One model's samples on one task under one filter."""

    model: str
    task: str | None
    filter: str | None
    ids: Texts
    """Each row's sample. An id is repeated where a sample has several epochs."""
    fields: Table
    """Other facts about each row, for display, grouping and slicing."""
    questions: Texts
    """A digest of each row's document and target, which must agree between variants, or a blank."""
    scores: dict[str, Floats] = field(default_factory=dict)
    """The metrics that are means."""
    corpus: dict[str, Corpus] = field(default_factory=dict)
    """The other metrics."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The metrics that cannot be recomputed, each with the reason: "is a list"."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    graded: set[str] = field(default_factory=set)
    """The metrics that are a share of correct answers, by the log's own grades."""
    named_after: dict[str, str] = field(default_factory=dict)
    """For a metric whose name includes a scorer or a reducer, the name without it."""
    optional: list[str] = field(default_factory=list)
    """The metrics that the task computes for some documents only."""
    main_metric: str | None = None
    """The one that a claim means, where the tool has a headline among its metrics."""
    epochs: Sequence[int] | None = None
    attempts: dict[str, Floats] = field(default_factory=dict)
    """Each scorer's values before any reducer, for pass@K."""
    groups: Texts | None = None
    """Each row's original sample, where each epoch was given an id of its own."""
    contents: Texts | None = None
    """A key for each row that copies of one item share; blank where the log cannot tell."""
    failures: list[Failure] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    prompts: Texts | None = None
    """A digest of each row's prompt, where that does not depend on the model."""
    true_sizes: Texts | None = None
    """A segmentation's true voxel counts in each case, in words."""
    thresholds: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By metric, the range in which the lowest passing score of an epoch must lie: (above, at most)."""
    invocation: Any = None
    """What the tool reported for all the tasks that it ran together."""
    task_groups: tuple[TaskGroup, ...] = ()
    """The groups that hold this task."""
    headlines: list[Headline] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def take(self, rows: Codes) -> "Log":
        texts = {key: getattr(self, key) for key in _BY_ROW if getattr(self, key) is not None}
        return replace(
            self,
            fields=self.fields.take(rows),
            scores={name: scores[rows] for name, scores in self.scores.items()},
            attempts={name: scores[rows] for name, scores in self.attempts.items()},
            corpus={
                name: one._replace(items=[one.items[r] for r in rows]) for name, one in self.corpus.items()
            },
            epochs=self.epochs and [self.epochs[row] for row in rows],
            failures=[one._replace(rows=one.rows[rows]) for one in self.failures],
            **{key: values[rows] for key, values in texts.items()},
        )

    def mark_incomplete(self, path: str, cause: str) -> None:
        """Record that the log is incomplete.

        Its stated scores are dropped, since they would differ from ours for that same cause.
        """
        self.problems.append(Problem("incomplete", path, cause))
        self.headlines.clear()
        self.corpus = {metric: one._replace(stated=None) for metric, one in self.corpus.items()}
