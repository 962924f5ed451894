"""What each cell of a report's table means, from its row, its column and the table's titles."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from msgspec import Struct

from glyphaudit.readers.cells import BLANKS
from glyphaudit.study.load import Study
from glyphaudit.tracing import stated
from glyphaudit.tracing.documents import ReportTable
from glyphaudit.tracing.labels.lexicon import Lexicon, Meaning, words
from glyphaudit.tracing.labels.quantities import Catalogue
from glyphaudit.tracing.layout import Layout, header_and_body
from glyphaudit.tracing.recomputed.judge import fitting_definitions
from glyphaudit.tracing.stated import Parts
from glyphaudit.tracing.vocabulary import RANK, is_about_other_data, names_test

_TELLING_DIGITS = 3
_THRESHOLD = re.compile(r"threshold(?: of|:| ?=)? ?(0?[.,]\d+)", re.IGNORECASE)


class LabelledCell(Struct, frozen=True):
    row: int
    position: int
    cell: Parts
    meaning: Meaning
    only: str | None
    """The id of the one sample or group that the row is about."""
    is_row_understood: bool
    """Whether only the column's header, or a title about other data, keeps the cell from being tied."""


class Labeller:
    """Gives each cell of a table its meaning among the quantities of a study."""

    def __init__(self, study: Study, catalogue: Catalogue, lexicon: Lexicon, is_guess: bool) -> None:
        self._fewest_percentages = 1 if is_guess else 2
        """In an audit, a lone 91.2 for a fraction must carry its percent sign."""
        self.study, self.catalogue, self.lexicon = study, catalogue, lexicon

    @cached_property
    def ids(self) -> set[str]:
        """The samples and groups that a table row may be about."""
        held = [
            names for task in self.study.compared for names in (task.samples.ids, task.samples.group_names)
        ]
        return {name for names in held if names and len(names) <= 10_000 for name in names.tolist()}

    @cached_property
    def slices(self) -> set[str]:
        """The values of the columns that divide the samples, such as a domain or a language."""
        tables = [task.samples.metadata for task in self.study.compared] + [r.table for r in self.study.runs]
        found: set[str] = set()
        for table in filter(None, tables):
            for column in table.columns:
                if 1 < len(values := set(column[:: max(1, len(column) // 2000)].tolist())) <= 50:
                    found |= {" ".join(words(v)) for v in values if len(v) > 2 and v[0].isalpha()}
        return {value for value in found if not self.lexicon.read(value).understood}

    def entries(self, layout: Layout) -> list[LabelledCell]:
        found = list(self._labelled(layout))
        self._trust_columns(found)
        throughout = self._in_percent(found)
        metrics = {entry.meaning.metric for entry in found}
        scaled = {one for one in metrics if self._in_percent([e for e in found if e.meaning.metric == one])}
        unscaled = {entry.meaning.metric for entry in found if throughout and self._fits_own_scale(entry)}
        for entry in found:
            if entry.meaning.metric in scaled or (throughout and entry.meaning.metric not in unscaled):
                entry.meaning.percent = "yes"
        for metric in metrics:
            self._keep_to_one_definition([entry for entry in found if entry.meaning.metric == metric])
        return found

    def _trust_columns(self, entries: list[LabelledCell]) -> None:
        """Give a column the metric whose values half of its cells hold, whatever its header says."""
        columns = defaultdict(list)
        for entry in entries:
            meaning = entry.meaning
            # The files may hold the metric under another name, such as is_correct for accuracy.
            is_absent = meaning.understood and meaning.metric and not self.catalogue.has(meaning.metric)
            if (entry.is_row_understood or is_absent) and entry.cell.point and meaning.variants:
                columns[entry.position, meaning.metric].append(entry)
        for cells in columns.values():
            named = cells[0].meaning.metric
            named = named if named and self.catalogue.has(named) else None
            metrics = [named] if named else self._unnamed_metrics(cells)
            if metric := next((one for one in metrics if self._holds(cells, one)), None):
                for entry in cells:
                    entry.meaning.understood = True
                    entry.meaning.is_guessed |= not named
                    entry.meaning.metric = metric

    def _unnamed_metrics(self, cells: list[LabelledCell]) -> list[str]:
        """The metrics that a column may hold, where its header names none."""
        if not any(one.cell.point and one.cell.point.digits >= _TELLING_DIGITS for one in cells):
            return []
        self.catalogue.add_all()
        return list(
            dict.fromkeys(m for task in self.catalogue.tasks for own in task.scores.values() for m in own)
        )

    def _holds(self, cells: list[LabelledCell], metric: str) -> bool:
        """Whether half of a column's cells are this metric, one of them with too many digits for chance."""
        fitting = [
            point
            for entry in cells
            for one in self.catalogue.resolve(replace(entry.meaning, metric=metric, understood=True))[:1]
            if (point := entry.cell.point)
            and (point.fits(one.value or 0) or point.fits(one.value or 0, True))
        ]
        return 2 * len(fitting) >= len(cells) and any(point.digits >= _TELLING_DIGITS for point in fitting)

    def _keep_to_one_definition(self, entries: list[LabelledCell]) -> None:
        """Accept only the commonest definition of a metric, where no single one gives all these cells."""
        found = [
            (name for name, _ in fitting_definitions(point, one.meaning, quantities))
            for one in entries
            if (point := one.cell.point) and (quantities := self.catalogue.resolve(one.meaning, one.only))
        ]
        firsts = [next(names, None) for names in found]
        if not any(firsts):
            return
        fitting = [dict.fromkeys([a, *rest]) for a, rest in zip(firsts, found, strict=True) if a is not None]
        times = Counter(name for names in fitting for name in names)
        commonest = max(times, key=lambda name: (times[name], not name))
        for entry in entries:
            entry.meaning.definitions = frozenset([commonest])

    def _labelled(self, layout: Layout) -> Iterator[LabelledCell]:
        table = layout.table
        assert table is not None
        header, body = header_and_body(table)
        rows = [[cell.text for cell in row] for row in body]
        columns = [self.lexicon.read(title) for title in header]
        defaults = self._defaults(table, columns[0])
        parsed = [[stated.parse_cell(text) for text in texts] for texts in rows]
        firsts = Counter(texts[0] for texts in rows)
        # Runs that are counted 1, 2, 3 are not the seeds 1, 2 and 3, unless every one of them is a seed.
        counted = set(filter(str.isdigit, firsts))
        ids = self.ids if counted <= self.ids else self.ids - counted
        meanings = [
            self._row_meaning(header, t, c, firsts[t[0]] > 1, ids) for t, c in zip(rows, parsed, strict=True)
        ]
        # Rows that mean the same differ in something that is not understood, such as an epoch.
        alike = Counter(map(repr, meanings))
        listed = [one.variants for one in (*columns, *(row for row, _ in meanings)) if one.variants]
        for number, (cells, (row, only)) in enumerate(zip(parsed, meanings, strict=True)):
            titles = list(filter(self.is_elsewhere, (table.heading, table.caption, layout.sections[number])))
            for position in range(int(bool(only or row.variants)), len(cells)):
                if cell := cells[position]:
                    meaning = row + columns[position]
                    self._complete(meaning, defaults, listed)
                    label = f"{rows[number][0]} {header[position]}"
                    if not all(is_about_other_data(one) and names_test(label, one) for one in titles):
                        meaning.understood &= all(q.task.seeds for q in self.catalogue.resolve(meaning))
                    meaning.understood &= alike[repr((row, only))] == 1
                    is_plain = row.understood and not meaning.is_conflicting and alike[repr((row, only))] == 1
                    is_plain &= not is_about_other_data(header[position])
                    is_row_understood = is_plain and not meaning.understood
                    meaning.is_guessed = is_row_understood and bool(titles)
                    yield LabelledCell(number, position, cell, meaning, only, is_row_understood)

    def _defaults(self, table: ReportTable, first: Meaning) -> Meaning:
        """The meaning that the table's corner cell, heading and caption give to every cell."""
        heading, caption = self.lexicon.read(table.heading), self.lexicon.read(table.caption)
        corner = Meaning() if table.rows[0][0].text.lower() in RANK or not first.understood else first
        return Meaning(
            variants=heading.variants if heading.understood else [],
            ordered=heading.ordered,
            metric=first.metric or heading.metric or (None if caption.is_conflicting else caption.metric),
            statistic=corner.statistic,
            tasks=heading.tasks,
            percent=corner.percent or heading.percent or ("yes" if "(%)" in table.caption else None),
        )

    def _complete(self, meaning: Meaning, defaults: Meaning, listed: list[list[str]]) -> None:
        for name in ("metric", "statistic", "tasks", "percent"):
            setattr(meaning, name, getattr(meaning, name) or getattr(defaults, name))
        if not meaning.variants and defaults.variants:
            meaning.variants, meaning.ordered = defaults.variants, defaults.ordered
        if meaning.difference and not meaning.variants and self._candidate_first(meaning, listed):
            meaning.variants = [*listed[0], *listed[1]]

    def is_elsewhere(self, title: str) -> bool:
        """Whether a table's title speaks of other data, of a slice, or of another threshold."""
        given = [stated.parse(number) for number in _THRESHOLD.findall(title)]
        own = self.study.stated_thresholds or [self.study.plan.masks.threshold or 0.5]
        spelt = f" {' '.join(words(title))} "
        if any(f" {value} " in spelt for value in self.slices):
            return True
        return is_about_other_data(title) or any(not any(map(one.fits, own)) for one in given)

    def _candidate_first(self, meaning: Meaning, listed: list[list[str]]) -> bool:
        """Whether a table lists the candidate before the baseline, so that a bare Δ may have either sign."""
        quantities = self.catalogue.resolve(meaning)
        return any([[q.variant], [q.minus]] == listed for q in quantities)

    def _row_meaning(
        self, header: list[str], texts: list[str], cells: list[Parts | None], repeats: bool, ids: set[str]
    ) -> tuple[Meaning, str | None]:
        """What a row's labels say, and the id of the one sample or group that the row is about, or None."""
        first = self.lexicon.read(texts[0])
        ranked = bool(cells[0]) and not first.variants and header[0].lower() in RANK
        lists_ids = self.lexicon.read(header[0]).unit or "id" in words(header[0]) or not cells[0]
        if not first.variants and not ranked and lists_ids and texts[0] in ids:
            return Meaning(), texts[0]
        # Under a variant's name, a number in the first column is a result and no label.
        unlabelled = bool(cells[0]) and not first.variants and bool(self.lexicon.read(header[0]).variants)
        meaning = Meaning() if ranked or unlabelled else first
        for text, cell in zip(texts[1:], cells[1:], strict=True):
            if cell is None and text.lower().replace(".", "") not in BLANKS:
                more = self.lexicon.read(text)
                # A remark such as a licence changes nothing, unless it is what tells rows apart.
                if more.understood or repeats or is_about_other_data(text):
                    meaning += more
        return meaning, None

    def _fits_own_scale(self, entry: LabelledCell) -> bool:
        """Whether the cell gives, unscaled, a metric that is no fraction, such as MCC or a loss."""
        point = entry.cell.point
        if not point or not point.value or entry.meaning.statistic == "count":
            return False
        quantities = self.catalogue.resolve(entry.meaning, entry.only)
        return any(point.fits(q.value or 0) for q in quantities if not q.is_fraction)

    def _in_percent(self, entries: list[LabelledCell]) -> bool:
        """Whether these cells give their fractions as percentages, without saying so."""
        plain = scaled = large = 0
        for entry in entries:
            point = entry.cell.point
            if point and not point.percent and entry.meaning.statistic != "count" and point.value:
                quantities = self.catalogue.resolve(entry.meaning, entry.only)
                values = [q.value or 0 for q in quantities if q.is_fraction]
                plain += any(point.fits(value) for value in values)
                scaled += any(point.fits(value, True) for value in values)
                large += bool(values) and (abs(point.value) > 1 or any(point.fits(v, True) for v in values))
        return scaled > 0 and large >= self._fewest_percentages and not plain
