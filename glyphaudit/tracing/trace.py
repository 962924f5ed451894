"""Find the figures of a report or a card, each with what its labels mean."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import TracedFigure, UsageError
from glyphaudit.readers.card import Card, CardFigure
from glyphaudit.study.load import Study
from glyphaudit.tracing import stated
from glyphaudit.tracing.grids import Labeller
from glyphaudit.tracing.judge import Judge
from glyphaudit.tracing.labels import Lexicon, Meaning, is_about_other_data
from glyphaudit.tracing.markdown import Document, Grid
from glyphaudit.tracing.quantities import resolve
from glyphaudit.tracing.stated import Cell, Stated

_CLAUSE = re.compile(
    r"(?:^|[.;,!?] |\band )((?:(?!\band )[^.;,!?=])+?)\s*"
    r"(?:=|:|\b(?:is|was|of|reach|reaches|reached|achieves|achieved|scores|scored|gets|got|obtains)\b)\s*$"
)


def _file_names(study: Study) -> dict[str, str]:
    """What the files call each variant, so that renaming it in the plan does not untie its figures."""
    found = {
        (other, rows.name)
        for rows in study.runs
        for other in (
            rows.alias,
            re.sub(r"[_-](labels|logits|masks|predictions|preds)$", "", PurePosixPath(rows.path).stem),
        )
        if len(other) > 2 and not rows.is_series
    }
    times = Counter(other for other, _ in found)
    return {other: name for other, name in found if times[other] == 1}


class Tracer:
    def __init__(self, figures: Analysis, doubted: Callable[[tuple[str, ...]], bool]) -> None:
        self.figures, self.judge = figures, Judge(figures, doubted)
        self.parts, self.plan = figures.study.tasks, figures.study.plan
        self.lexicon = Lexicon(
            [name for part in self.parts for name in part.runs] + list(figures.study.diagnostics.blocked),
            {metric: None for part in self.parts for own in part.scores.values() for metric in own},
            [name for part in self.parts for name in (part.first.task, part.first.filter, part.name) if name],
            {part.samples.unit for part in self.parts if part.samples.groups is not None},
            self.plan.report.aliases,
            {count for score in figures.scores for count in (score.n_samples, score.n_units)},
            _file_names(figures.study),
        )
        self.labeller = Labeller(figures, self.lexicon)

    def report(self, path: str, document: Document) -> list[TracedFigure]:
        found = [figure for table in document.tables for figure in self._table(path, table)]
        found += [figure for line, text in document.prose for figure in self._prose(path, line, text)]
        return sorted(found, key=lambda figure: figure.line)

    def card(self, card: Card) -> list[TracedFigure]:
        found: list[TracedFigure] = []
        for figure in card.figures:
            if cell := stated.parse_cell(figure.text):
                meaning = self._hub_meaning(figure, cell) if figure.entry else self.lexicon.read(figure.label)
                base = TracedFigure(path=card.path, line=figure.line, text="", status="untraced")
                found += self.judge.cell(base, cell, meaning)
        return found

    def _hub_meaning(self, figure: CardFigure, cell: Cell) -> Meaning:
        """A model-index entry is about the audited data if it names a variant, or is the only entry."""
        entry = figure.entry
        assert entry is not None
        meaning, kind = self.lexicon.read(figure.label), self.lexicon.read(entry.metric_type)
        meaning = meaning + kind if kind.understood else meaning
        for name in (entry.dataset, entry.model):
            meaning.variants = meaning.variants or self.lexicon.read(name).variants[:1]
        if not meaning.variants and entry.alone:
            # A card is about the delivered model: the one candidate, unless one model made every variant.
            candidates = [v for p in self.parts if not p.seeds for v in p.scores if v != p.baseline]
            one_model = any(rows.alias for rows in self.figures.study.runs)
            meaning.any_variant = one_model or len(set(candidates)) != 1
            meaning.variants = [] if meaning.any_variant else candidates[:1]
        meaning.understood &= bool(meaning.metric) and not is_about_other_data(entry.dataset)
        # The Hub takes a metric as a fraction or as a percentage, with no sign to tell them apart.
        meaning.percent = (
            "yes" if cell.point and cell.point.value > 1 and self._is_fraction(meaning) else None
        )
        return meaning

    def _is_fraction(self, meaning: Meaning) -> bool:
        return any(q.measures[0].metric.bounds == (0, 1) for q in resolve(meaning, self.parts, self.plan))

    def _table(self, path: str, table: Grid) -> Iterator[TracedFigure]:
        for entry in self.labeller.entries(table):
            if entry.cell is None:
                yield from self._prose(path, entry.line, entry.text, entry.meaning)
            else:
                base = TracedFigure(path=path, line=entry.line, text="", status="untraced")
                yield from self.judge.cell(base, entry.cell, entry.meaning, entry.only)

    def _prose(self, path: str, line: int, text: str, cell: Meaning | None = None) -> Iterator[TracedFigure]:
        """`cell` is what the labels mean, where the text stands in a table."""
        base = TracedFigure(path=path, line=line, text="", status="untraced")
        figures = list(stated.in_prose(text))
        tied = {}
        for tie in self.plan.report.figures:
            start = text.find(tie.after)
            after = [offset for offset, _ in figures if offset >= start + len(tie.after)]
            if start >= 0 and after:
                tied[after[0]] = self.lexicon.read(tie.means)
                if not resolve(tied[after[0]], self.parts, self.plan) and not self.figures.study.waiting:
                    raise UsageError(
                        f'The plan ties a figure to "{tie.means}", which names no recomputed quantity.'
                    )
        for offset, figure in figures:
            if offset in tied:
                yield from self.judge.cell(base, Cell(figure), tied[offset])
            elif not figure.whole and cell and (cell.variants or cell.metric):
                yield self.judge.by_value(base, figure, cell)
            elif not figure.whole:
                yield self._in_sentence(base, figure, text[max(0, offset - 200) : offset])

    def _in_sentence(self, base: TracedFigure, figure: Stated, before: str) -> TracedFigure:
        """A sentence may go on to qualify its figure, so one that misses its quantity is only a caution."""
        before = re.sub(r"(^|[.!?] )\s*A (?=(?:mért|paired|mean|median|páros)\b)", r"\1", before)
        clause = _CLAUSE.search(before)
        meaning = self.lexicon.read(clause[1]) if clause else Meaning(understood=False)
        if (meaning.statistic or meaning.metric or meaning.variants) and (
            quantities := resolve(meaning, self.parts, self.plan)
        ):
            result = self.judge.point(base, figure, meaning, quantities)
            if result.status != "wrong":
                return result
            caution = f"its words name {result.quantity}, which is {result.recomputed}"
            return replace(result, status="untraced", caution=caution)
        meaning = self.lexicon.read(re.split(r"[.!?] ", before)[-1])
        result = self.judge.by_value(base, figure, meaning)
        return result if result.quantity else replace(result, caution=self.judge.best_run(figure, meaning))
