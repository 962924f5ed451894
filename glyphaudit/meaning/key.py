"""The key of a table: the columns that tell its rows apart, and so what a row is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from glyphaudit.meaning import profile, titles
from glyphaudit.meaning.axes import Part
from glyphaudit.model.plan import Plan
from glyphaudit.model.reading import Role
from glyphaudit.readers.table import Table

MORE_ROWS = 1.2
"""A column joins the key if it tells this many times more rows apart. A low bar, since one variant may
have a single seed."""
MANY = 20
"""From this many values on, a column of names beside the seeds holds samples and not tasks."""


@dataclass(frozen=True)
class Key:
    parts: dict[str, Part] = field(default_factory=dict)
    """The role of each column of the key, by title."""

    def of(self, *roles: Role) -> str | None:
        """The columns with these roles as one name, such as "dataset+id"; None if there are none."""
        return "+".join(title for title, part in self.parts.items() if part.role in roles) or None

    def with_part(self, title: str, part: Part) -> "Key":
        return replace(self, parts=self.parts | {title: part})

    @property
    def id(self) -> str | None:
        return self.of("sample", "time")


RowKind = Literal["samples", "runs", "steps"]


@dataclass(frozen=True)
class Search:
    """What the search for a key looks at: one variant's table, the other variants' tables and the plan."""

    table: Table
    others: Sequence[Table]
    """The other variants' tables. The key must pair the rows with theirs."""
    plan: Plan
    taken: frozenset[str]
    """The columns that hold what is measured."""
    of_runs: bool
    """Whether the command says that the rows are training runs."""
    may_hold_variants: bool
    """Whether nothing has told the variants apart yet."""

    @property
    def has_truth(self) -> bool:
        """Whether the rows have true labels, which shows that they are test samples."""
        declared = {"label", "prediction"} & set(self.table.declared.roles.values())
        given = self.plan.results.label or self.plan.truth.path
        return bool(given or declared or titles.matching(self.table, titles.LABEL))


def tells_more(table: Table, key: Key, title: str) -> bool:
    """Whether the column tells clearly more rows apart than the key does."""
    before = profile.n_combinations(table, list(key.parts))
    return profile.n_combinations(table, [*key.parts, title]) > MORE_ROWS * before
