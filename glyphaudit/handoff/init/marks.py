"""What a reviewer takes each file of a folder to be, and the command that audits it so."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

from glyphaudit.handoff.init.previews import Preview, of_path, of_table
from glyphaudit.handoff.init.strays import FEW_ROWS
from glyphaudit.handoff.init.survey import Survey, survey, variant_names
from glyphaudit.meaning import baseline as baselines
from glyphaudit.model import UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import MOST_VARIANTS
from glyphaudit.model.words import count, listing
from glyphaudit.storage.roles import kind_of

Role = Literal["baseline", "variant", "truth", "metadata", "report", "seeds"]
_FOLDER_DEPTH = 3


@dataclass
class Marks:
    """Its paths are relative to the working folder."""

    holds: dict[str, str]
    """A few words on each file or folder, those that the survey marked first."""
    roles: dict[str, Role] = field(default_factory=dict)
    """Only "variant" and "seeds" can be held by several paths."""
    options: list[str] = field(default_factory=list)
    """Further words of the command."""
    chosen_claim: str | None = None
    """Empty claims nothing."""
    remarks: dict[str, str] = field(default_factory=dict)
    """What the survey took each file to be."""
    tables: dict[str, Preview] = field(default_factory=dict)

    def mark(self, path: str, role: Role | None) -> None:
        """A role that is taken moves here. The earlier baseline stays in the comparison."""
        for other in self.having(role) if role not in ("variant", "seeds") else ():
            self.mark(other, self._rival if role == "baseline" else None)
        self.roles.pop(path, None)
        if role:
            self.roles[path] = role

    def having(self, role: Role | None) -> list[str]:
        return sorted(path for path, own in self.roles.items() if own == role)

    @property
    def _rival(self) -> Role:
        """The role of what the baseline is compared with."""
        return "seeds" if "seeds" in self.roles.values() else "variant"

    @property
    def variants(self) -> list[str]:
        """The baseline first."""
        return [*self.having("baseline"), *self.having(self._rival)]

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
        return self.tables.get(path) or of_path(path)

    def arguments(self) -> list[str]:
        """The words that follow `glyphaudit`. Raises UsageError where the marks make no command."""
        marked, claim = set(self.roles.values()), ["--claim", self.claim] if self.claim else []
        if marked == {"report"}:
            return ["trace", "--report", *self.having("report")]
        if marked - {"baseline"} == {"seeds"}:
            return ["seeds", *map(_positional, self.variants), *claim, *self.options]
        if "seeds" in marked:
            raise UsageError("Runs over seeds are audited by themselves. Unmark them, or the other files.")
        if not self.variants:
            raise UsageError("No results are marked.")
        words = ["compare", *map(_positional, self.variants)]
        names = variant_names(self.variants)
        if self.having("baseline") and (len(names) > 2 or baselines.contradicts_order(names)):
            words += ["--baseline", names[0]]
        for path, role in sorted(self.roles.items()):
            if role in ("truth", "metadata", "report"):
                words += [flag(role), path]
        return [*words, *claim, *self.options]


def _positional(path: str) -> str:
    """A name that would pass for an option, or for NAME=PATH, gets its folder in front."""
    return f"./{path}" if path.startswith("-") or "=" in path else path


def _are_alike(found: Survey) -> bool:
    """Whether the variants are long tables with the same columns, or else two logs or folders."""
    tables = [found.tables[path] for path in found.variants if path in found.tables]
    if not tables:
        return len(found.variants) == 2
    same = len({table.header for table in tables}) == 1 and min(map(len, tables)) >= FEW_ROWS
    return same and len(tables) == len(found.variants) > 1


def _likely_roles(found: Survey) -> dict[str, Role]:
    """Beside a report, files that are not plainly variants of each other are left to the tracer."""
    report = found.report or next((path for path in found.files if kind_of(path) == "report"), None)
    if 0 < len(found.variants) <= MOST_VARIANTS and (found.truth or not report or _are_alike(found)):
        named = dict(zip(variant_names(found.variants), found.variants, strict=True))
        baseline = baselines.named(list(named))
        roles: dict[str | None, Role] = {found.truth: "truth", found.metadata: "metadata", report: "report"}
        roles |= {path: "baseline" if name == baseline else "variant" for name, path in named.items()}
        return {path: role for path, role in roles.items() if path}
    if (found.runs or found.seeds) and not found.variants:
        return dict.fromkeys(found.runs or found.seeds[:1], "seeds")
    return {report: "report"} if report else {}


def proposed() -> Marks:
    """The survey of the working folder, as marks. The folders above its files can be marked too."""
    found = survey(Path())
    roles, holds = _likely_roles(found), found.files | found.variants
    for path, table in found.tables.items():
        if path in holds:
            holds[path] = f"{count(len(table), 'row')}: {listing(table.header, 40)}"
    folders = (str(one) for path in holds for one in PurePosixPath(path).parents[-1 - _FOLDER_DEPTH : -1])
    holds = dict.fromkeys(folders, "a folder") | holds
    order = [*get_args(Role), None]
    paths = sorted(holds, key=lambda path: (order.index(roles.get(path)), path))
    return Marks(
        holds={path: holds[path] for path in paths},
        roles=roles,
        options=["--where", "split=test"] if "metadata" in roles.values() and found.has_test_split else [],
        remarks={p: what for p, what in found.files.items() if p not in roles and p not in found.variants},
        tables={path: of_table(table) for path, table in found.tables.items()},
    )
