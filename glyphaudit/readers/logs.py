"""What the language-model log readers return."""

from dataclasses import dataclass, field

from glyphaudit.readers.cells import Floats
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts


@dataclass(frozen=True)
class Headline:
    """A figure that a log states about its own samples."""

    path: str
    metric: str
    stated: float
    recomputed: float


@dataclass
class Log:
    """One model's samples on one task under one filter."""

    model: str
    task: str
    filter: str | None
    ids: Texts
    scores: dict[str, Floats]
    fields: Table
    """For display, grouping and slicing."""
    questions: Texts
    """A digest of each sample's document and target, which must agree between variants."""
    prompts: Texts | None = None
    groups: Texts | None = None
    """The sample, where rows are its epochs."""
    shots: int | None = None
    tasks_run: tuple[str, ...] = ()
    """Every task that the same invocation reports."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    headlines: list[Headline] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)
    """(path, what is wrong with the log as a whole)."""
    notes: list[str] = field(default_factory=list)
