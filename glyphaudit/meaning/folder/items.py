"""One thing in a folder, and what a first look shows of it."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from glyphaudit.meaning import axes, ids, names, paths, profile, selection, titles, training
from glyphaudit.metrics import registry
from glyphaudit.model.plan import Plan
from glyphaudit.model.words import canonical
from glyphaudit.readers import trackers
from glyphaudit.readers.table import Table

Kind = Literal["table", "outputs", "annotations", "log", "training", "other"]
"""outputs are masks, arrays, detections or lines of text, which need a truth; log is an evaluation log."""
SUMMARY, STEPS, RUNS, SAMPLES = range(4)
"""What a file's rows are. The finest that gives the claim's metric is audited."""


class Item(Struct, frozen=True, eq=False, dict=True):
    """A file, or a folder whose files belong together as masks do."""

    path: str
    name: str
    """Its path below the folder."""
    kind: Kind
    files: tuple[str, ...]
    table: Table | None = None
    task: str | None = None
    reason: str = ""
    """Why it cannot be read."""
    is_damaged: bool = False
    """Whether it is of a format that is read, and is cut off, empty, malformed or never fetched."""

    @cached_property
    def ids(self) -> frozenset[str]:
        if self.table is None:
            return frozenset(map(posixpath.basename, self.files) if len(self.files) > 1 else ())
        head = self.table.head(profile.LOOKED_AT)
        title = ids.of_reference(head, Plan(version=1), None)
        return frozenset(head.names(title).distinct() if title else ())

    @cached_property
    def results(self) -> frozenset[str]:
        """The registered metrics among its columns, and "prediction" if it holds any."""
        if self.table is None:
            return frozenset()
        found = {one.name for one in map(registry.of_column, self.table.header) if one and not one.is_cost}
        outputs = titles.any_of(titles.OUTPUT_TEXT, titles.PREDICTED_VALUE, titles.PROBABILITY)
        declared = set(self.table.declared.roles.values()) & {"score", "prediction"}
        return frozenset(
            found | declared | ({"prediction"} if titles.matching(self.table, outputs) else set())
        )

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(canonical(paths.parts(self.name)[-1])))

    @cached_property
    def level(self) -> int:
        """What its rows are: SUMMARY, STEPS, RUNS or SAMPLES."""
        return _what_rows_are(self)

    @property
    def parts(self) -> list[str]:
        """Each part of its path, less what says which seed, fold or split it is."""
        parts = trackers.run_parts(self.name) if trackers.is_log(self.name) else paths.parts(self.name)
        return [paths.without_axes(part) for part in parts]

    def split(self, metrics: Sequence[str]) -> str | None:
        """The one split that its path names, or else the titles of its scores."""
        if self.kind == "training":
            return None  # a log is named after the training, and holds every split
        header = self.table.header if self.table else ()
        scores = training.metrics_named(metrics[0], header) if metrics else titles.of_quality(header)
        held = {paths.split_in(title.replace(".", "_")) for title in scores} or {None}
        if len(held) == 1 and None not in held:
            return held.pop()
        return paths.split_in(self.name) if held == {None} else None

    def holds(self, wanted: Sequence[str]) -> bool:
        """Whether its titles, or the values of one column, hold all these names."""
        if self.table is None:
            return False
        held = [list(self.table.header), *self._categories]
        return any(all(names.matches(name, own) for name in wanted) for own in held)

    @cached_property
    def _categories(self) -> list[list[str]]:
        return list(selection.categories(self.table).values()) if self.table else []


def is_data_name(name: str) -> bool:
    """Whether a file or folder is named as inputs, truth or metadata are, and so holds no model's results."""
    patterns = (titles.INPUT_FOLDER, titles.TRUTH_FILE, titles.METADATA_FILE)
    return any(pattern.fullmatch(canonical(name)) for pattern in patterns)


def _what_rows_are(item: Item) -> int:
    if item.kind == "training":
        return STEPS
    if (table := item.table) is None:
        return SAMPLES
    head = table.head(profile.LOOKED_AT)
    roles = {part.role for part in axes.named(head, Plan(version=1), (), of_runs=False).values()}
    title = ids.by_title(head, set())
    if (
        (title and not ids.is_row_number(title) and len(table) > 1)
        or titles.matching(table, titles.LABEL)
        or "sample" in roles
    ):
        return SAMPLES
    if "step" in roles:
        return STEPS
    if roles & {"seed", "fold"} or (len(table) == 1 and paths.without_numbers(item.name) != item.name):
        return RUNS
    variants = titles.matching(table, titles.CONFIGURATION)
    is_summary = len(table) == 1 or any(profile.n_values(table, one) * 2 > len(table) for one in variants)
    return SUMMARY if is_summary else SAMPLES


def gives(item: Item, metric: str, typed: Sequence[str]) -> bool:
    """Whether the item may give the metric, as far as a first look shows."""
    if item.table is None:
        return item.kind != "outputs" or any(one.kind for one in registry.named(metric))
    table, known = item.table, registry.of_column(metric)
    # A configuration's one row may name the metric too, as in monitor.val_acc = "max".
    header = [title for title in table.header if len(table) > 1 or table.is_numeric(title)]
    if training.metrics_named(metric, (*header, *table.declared.aliases)):
        return True
    # val_acc is a logged curve, which no table of predictions gives.
    is_computed = known and not registry.SPLITS & set(names.words(metric))
    if is_computed and ("prediction" in item.results or "score" in item.results):
        return True
    has_truth = titles.matching(table, titles.any_of(titles.LABEL, titles.TRUE_VALUE))
    if is_computed and has_truth and typed and all(names.matches(name, table.header) for name in typed):
        return True  # a column of predictions for each variant
    columns = titles.matching(table, titles.METRIC)
    return any(names.matches(metric.partition("@")[0], profile.values(table, title)) for title in columns)
