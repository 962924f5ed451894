"""How the files were read: the role of every file, path part and column, and the basis for it."""

from typing import Literal

from msgspec import Struct

Role = Literal[
    "variant",
    "task",
    "seed",
    "fold",
    "attempt",
    "step",
    "sample",
    "time",
    "metric",
    "score",
    "label",
    "prediction",
    "group",
    "selection",
    "individual",
    "description",
    "output",
    "setting",
    "status",
    "measure",
    "ignored",
    "unknown",
]
"""What a column is.

- variant, task, seed, fold, attempt, step, sample and time are the axes: together they tell the rows apart.
- metric names the metric of each row of a long table; score, label and prediction hold what is measured.
- group is the declared grouping of the samples, such as by patient; selection chooses the rows to audit.
- individual names a patient or the like; description says what the sample is, and so must agree between the
  variants; output is what a model wrote; setting says how a run was made; status says whether a measurement
  worked; measure is a further result.
- ignored was set aside by an option or a recipe. An unknown column is tested by what it holds.
"""
Basis = Literal["option", "format", "sentence", "name", "content"]
"""What gave a column its role, in order of precedence."""
FileRole = Literal["results", "truth", "metadata", "settings", "not used"]
Answer = dict[str, str | bool]
"""An answer to a question: each option's key with its value, or with True for a switch."""


class Column(Struct, frozen=True, kw_only=True):
    """A table's column, a JSON key, or a part of the files' paths."""

    name: str
    role: Role
    basis: Basis
    in_path: bool = False
    values: tuple[str, ...] = ()
    """Its first few different values."""


class FileReading(Struct, frozen=True, kw_only=True):
    path: str
    role: FileRole
    variants: tuple[str, ...] = ()
    reason: str = ""
    """Why a file is not used."""


class OpenQuestion(Struct, frozen=True, kw_only=True):
    text: str
    answers: tuple[Answer, ...] = ()
    """The likeliest first."""


class Reading(Struct, frozen=True, kw_only=True):
    """How the files were read. It is derived from the files and the plan, so the plan's hash omits it."""

    summary: tuple[str, ...] = ()
    """The "Read as" lines."""
    files: tuple[FileReading, ...] = ()
    columns: tuple[Column, ...] = ()
    variants: tuple[str, ...] = ()
    """Every variant that a claim can name."""
    metrics: tuple[str, ...] = ()
    """Every metric that a claim can name."""
    rows_used: int = 0
    rows_set_aside: int = 0
    questions: tuple[OpenQuestion, ...] = ()
