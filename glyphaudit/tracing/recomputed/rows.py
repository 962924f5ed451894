"""Results that a report's table gives and that match no variant of the study."""

from collections.abc import Iterator

from glyphaudit.model.words import listing
from glyphaudit.tracing.confirmation import REST_OF_ROW
from glyphaudit.tracing.diagnosis import unconfirmed
from glyphaudit.tracing.labels.cells import Labeller
from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.marks import Remark
from glyphaudit.tracing.outcome import UNTRACED, Trace
from glyphaudit.tracing.vocabulary import is_about_other_data

_NONE_CONFIRMED = "its row names a variant, and the results confirm no number of its table"
_REMEDY = (
    "If it is, name it as the files do, or give the name under [report.aliases] in the plan. "
    'Results from elsewhere belong under a heading that says so, such as "Published results".'
)


class VariantRows:
    """Matches the rows of one table, or its columns if it is transposed, with the study's variants."""

    def __init__(self, labeller: Labeller, layout: Layout, outcomes: list[Trace]) -> None:
        self.layout, self.outcomes, self.read = layout, outcomes, labeller.lexicon.read
        self.catalogue = labeller.catalogue
        self.tasks = [list(task.scores) for task in labeller.catalogue.tasks]
        titles = layout.titles[-2:]
        self.is_exempt = any(labeller.is_elsewhere(title) or self.read(title).variants for title in titles)
        rows, columns = layout.rows, [column.label for column in layout.columns]
        self.row_meanings, self.column_meanings = ([*map(self.read, labels)] for labels in (rows, columns))
        self.is_transposed = not any(one.variants for one in self.row_meanings) and (
            any(one.variants for one in self.column_meanings) or any(one.metric for one in self.row_meanings)
        )
        self.labels = columns if self.is_transposed else rows

    def _results(self, line: list[int]) -> list[int]:
        """The cells of a row or column whose labels name a metric of the study."""
        found = []
        for position in line:
            number = self.layout.numbers[position]
            meaning = self.row_meanings[number.row] + self.column_meanings[number.column]
            is_plain = not self.layout.columns[number.column].part and not meaning.is_difference
            # A variant may itself be named "old" or "external".
            is_elsewhere = not meaning.understood and is_about_other_data(self.layout.label(number))
            if meaning.metric and is_plain and not is_elsewhere:
                found.append(position)
        return found

    def _variants(self, label: str, results: list[int]) -> list[str]:
        """The variants that a row names, or else those whose values it holds."""
        sources = [
            str(one.source) for one in (self.outcomes[at] for at in results) if one.status != "untraced"
        ]
        return self.read(label).variants or self.read(" ".join(sources)).variants

    def check(self) -> Iterator[Remark]:
        """Asks about each row that is no variant, while a variant has no row."""
        if self.is_exempt:
            return
        lines = self.layout.by_column if self.is_transposed else self.layout.by_row
        if not any(one.source or one.caution for one in self.outcomes):
            for label, line in zip(self.labels, lines, strict=True):
                for position in (at for at in line if self._may_be_score(at, self.read(label).variants)):
                    self.outcomes[position] = unconfirmed(UNTRACED, _NONE_CONFIRMED)
        rows = [(label, self._results(line)) for label, line in zip(self.labels, lines, strict=True)]
        matched = [(label, results, self._variants(label, results)) for label, results in rows if results]
        present = {name for _, _, names in matched for name in names}
        unmatched = [(label, results) for label, results, names in matched if not names]
        for label, results, names in matched:
            if names and not self.read(label).variants:
                self._mark(results)
        absent = [[one for one in task if one not in present] for task in self.tasks if present <= set(task)]
        missing = min(absent, key=len, default=[])
        # With no variant in it, a table may as well list classes or data sets.
        if missing and (present or len(unmatched) == len(missing)):
            yield from (self._question(label, results, missing) for label, results in unmatched)

    def _may_be_score(self, position: int, variants: list[str]) -> bool:
        """Whether a cell names one variant and no other data, and is of the size of one of its scores."""
        number = self.layout.numbers[position]
        meaning = self.row_meanings[number.row] + self.column_meanings[number.column]
        label = self.layout.label(number)
        is_plain = len(variants) == 1 and (meaning.understood or not is_about_other_data(label))
        if not is_plain or number.written.whole or number.written.digits < 2 or self.layout.is_label(number):
            return False
        scores = [one.value or 0 for one in self.catalogue.of_variant(variants[0])]
        return any(score * s / 2 < number.written.value < score * s * 2 for score in scores for s in (1, 100))

    def _mark(self, results: list[int]) -> None:
        for position in results:
            if self.outcomes[position] is UNTRACED:
                self.outcomes[position] = unconfirmed(UNTRACED, REST_OF_ROW)

    def _question(self, label: str, results: list[int], missing: list[str]) -> Remark:
        first = self.layout.numbers[results[0]]
        message = (
            f'gives {first.written.text} for "{label}", which matches no variant, while the table lacks '
            f'{listing(missing)}. Is "{label}" {listing(missing, 5, "or")}?'
        )
        return Remark("unmatched-row", first.cell.line, f"{first.written.text} for {label}", message, _REMEDY)
