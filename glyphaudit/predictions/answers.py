"""A column of answers, before it is known whether they are classes, probabilities or values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from glyphaudit.core import Floats, Index, Run, Task
from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.stream import naming

_LOOKED_AT = 2000


@dataclass(frozen=True, eq=False)
class Answers:
    texts: Texts | None = None
    class_scores: Floats | None = None
    """(rows, classes): probabilities or logits."""
    classes: tuple[str, ...] | None = None
    """The names of the columns of `class_scores`, where they are not 0, 1, 2 and so on."""
    truth: Texts | None = None
    """The true answers, where the same file holds them."""
    extra_scores: "Answers | None" = None
    """The score columns of a file whose `texts` are predicted classes."""
    is_text: bool = False
    """Whether the answers are generated text, which is kept exactly as it was written."""
    is_probability: bool = False
    """Whether the column's title says that it holds probabilities."""
    swapped: bool = False
    """Whether the file had `texts` and `truth` in each other's columns."""

    def __len__(self) -> int:
        return len(self.texts if self.texts is not None else self.class_scores)  # type: ignore[arg-type]

    def describe(self) -> str:
        return "labels or class scores"

    def take(self, rows: Index) -> Self:
        held = {key: getattr(self, key) for key in ("texts", "class_scores", "truth")}
        taken = {key: value[rows] for key, value in held.items() if value is not None}
        extra_scores = None if self.extra_scores is None else self.extra_scores.take(rows)
        return replace(self, extra_scores=extra_scores, **taken)

    @cached_property
    def given(self) -> set[str]:
        """The distinct answers, or an evenly spread sample of them if there are very many."""
        return distinct(self.texts) if self.texts is not None else set()

    @cached_property
    def numeric(self) -> bool:
        some = sorted(self.given)[:: len(self.given) // 100 + 1]
        return sum(map(cells.is_number, some)) * 2 > len(some)


def distinct(texts: Texts) -> set[str]:
    step = len(texts) // (3 * _LOOKED_AT) + 1
    found = (texts[::step] if step > 1 else texts).factorize()[1]
    if step > 1 and len(found) <= _LOOKED_AT:  # few enough to look at all, so none may be missed
        found = texts.factorize()[1]
    return set(found[:: len(found) // _LOOKED_AT + 1].tolist()) - {""}


def has_fractions(values: set[str]) -> bool:
    """Whether over a quarter of the values have decimals, so that one 3.5 does not make a regression."""
    return sum("." in value or "," in value for value in values) > len(values) / 4


def truth_of(task: Task, run: Run) -> Texts:
    """The true label or value of each sample."""
    labels = task.samples.label
    if labels is None or (labels == "").all():
        raise ReadError("has no true label for any sample", (task.truth or run).path)
    return labels


def as_numbers(run: Run, column: Texts, what: str) -> Floats:
    table = run.table
    with naming(run.path):
        return cells.numbers(
            column,
            lambda row: f"as the {what} at {table.place(row) if table is not None else f'row {row}'}",
            table is not None and table.comma_is_decimal,
        )
