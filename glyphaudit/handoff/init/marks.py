"""What a reviewer takes each file of a folder to be, and the command that audits it so."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from glyphaudit.handoff.init.previews import Preview, of_table, of_text
from glyphaudit.handoff.init.survey import survey
from glyphaudit.model import UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import MOST_VARIANTS, Variant
from glyphaudit.model.words import count, listing
from glyphaudit.study.loader import default_names
from glyphaudit.study.meaning import baseline as baselines

Role = Literal["baseline", "variant", "truth", "metadata", "report", "seeds"]


@dataclass
class Marks:
    """Its paths are relative to the working folder."""

    holds: dict[str, str]
    """A few words on each file or folder, the likely results first."""
    roles: dict[str, Role] = field(default_factory=dict)
    """Only "variant" can be held by several paths."""
    options: list[str] = field(default_factory=list)
    """Further words of the command."""
    chosen_claim: str | None = None
    """Empty claims nothing."""
    remarks: dict[str, str] = field(default_factory=dict)
    """What the survey took each file to be."""
    tables: dict[str, Preview] = field(default_factory=dict)

    def mark(self, path: str, role: Role | None) -> None:
        """A role that is taken moves here. The earlier baseline stays a variant."""
        for other in self.having(role) if role != "variant" else ():
            self.mark(other, "variant" if role == "baseline" else None)
        self.roles.pop(path, None)
        if role:
            self.roles[path] = role

    def having(self, role: Role | None) -> list[str]:
        return sorted(path for path, own in self.roles.items() if own == role)

    @property
    def variants(self) -> list[str]:
        """The baseline first."""
        return [*self.having("baseline"), *self.having("variant")]

    @property
    def claim(self) -> str:
        """Until one is chosen: of two variants, that the second beats the baseline."""
        if self.chosen_claim is None:
            return "mean better" if len(self.variants) == 2 else ""
        return self.chosen_claim

    @property
    def needs_baseline(self) -> bool:
        """The order of files in a folder means nothing."""
        return bool(self.claim) and len(self.variants) > 1 and not self.having("baseline")

    def preview(self, path: str) -> Preview | None:
        return self.tables.get(path) or of_text(path)

    def arguments(self) -> list[str]:
        """The words that follow `glyphaudit`. Raises UsageError where the marks make no command."""
        marked, claim = set(self.roles.values()), ["--claim", self.claim] if self.claim else []
        if marked == {"report"}:
            return ["trace", "--report", *self.having("report")]
        if marked == {"seeds"}:
            return ["seeds", *map(_positional, self.having("seeds")), *claim, *self.options]
        if "seeds" in marked:
            raise UsageError("A table of seeds is audited by itself. Unmark it, or the other files.")
        if not self.variants:
            raise UsageError("No results are marked.")
        words = ["compare", *map(_positional, self.variants)]
        names = _names(self.variants)
        if self.having("baseline") and (len(names) > 2 or baselines.contradicts_order(names)):
            words += ["--baseline", names[0]]
        for path, role in sorted(self.roles.items()):
            if role in ("truth", "metadata", "report"):
                words += [flag(role), path]
        return [*words, *claim, *self.options]


def _positional(path: str) -> str:
    """A name that would pass for an option, or for NAME=PATH, gets its folder in front."""
    return f"./{path}" if path.startswith("-") or "=" in path else path


def _names(paths: list[str]) -> list[str]:
    return default_names([Variant(path=path) for path in paths])


def proposed() -> Marks:
    """The survey of the working folder, as marks."""
    found = survey(Path())
    holds = found.files | found.variants
    for path, table in found.tables.items():
        if path in holds:
            holds[path] = f"{count(len(table), 'row')}: {listing(table.header, 40)}"
    roles: dict[str, Role] = {}
    if found.variants and len(found.variants) <= MOST_VARIANTS:
        named = dict(zip(_names(list(found.variants)), found.variants, strict=True))
        baseline = baselines.named(list(named))
        roles = {path: "baseline" if name == baseline else "variant" for name, path in named.items()}
        others: dict[str | None, Role] = {
            found.truth: "truth",
            found.metadata: "metadata",
            found.report: "report",
        }
        roles |= {path: role for path, role in others.items() if path}
    elif found.seeds:
        roles = {found.seeds[0]: "seeds"}
    elif found.report:
        roles = {found.report: "report"}
    order = sorted(holds, key=lambda path: (path not in roles, path not in found.variants, path))
    return Marks(
        {path: holds[path] for path in order},
        roles,
        ["--where", "split=test"] if "metadata" in roles.values() and found.has_test_split else [],
        remarks={
            path: what
            for path, what in found.files.items()
            if path not in found.variants and path not in roles
        },
        tables={path: of_table(table) for path, table in found.tables.items()},
    )
