"""What the labels of a report or a card name among the quantities of a study."""

from collections.abc import Callable, Iterator

from glyphaudit.analysis.results import Analysis
from glyphaudit.readers.card import CardNumber
from glyphaudit.tracing import stated
from glyphaudit.tracing.diagnosis import unconfirmed
from glyphaudit.tracing.documents import Document
from glyphaudit.tracing.labels.cells import Labeller
from glyphaudit.tracing.labels.lexicon import Lexicon, Meaning
from glyphaudit.tracing.labels.quantities import Catalogue
from glyphaudit.tracing.labels.sentences import StudySentences
from glyphaudit.tracing.layout import Layout
from glyphaudit.tracing.marks import Remark
from glyphaudit.tracing.outcome import PART_OF_ANOTHER, Trace
from glyphaudit.tracing.recomputed.counts import other_counts
from glyphaudit.tracing.recomputed.judge import Checker
from glyphaudit.tracing.recomputed.rows import VariantRows
from glyphaudit.tracing.stated import Parts, Stated
from glyphaudit.tracing.vocabulary import is_about_other_data


class Recomputed:
    """Traces the tables, sentences and cards of a report to the quantities of one study."""

    def __init__(
        self,
        analysis: Analysis,
        doubted: Callable[[tuple[str, ...]], bool] = lambda _: False,
        *,
        is_guess: bool = False,
    ) -> None:
        """`is_guess` says that the study was found in a folder, and no plan or command names its files."""
        self.is_guess = is_guess
        self.analysis, self.catalogue = analysis, Catalogue(analysis.study.plan, analysis.study.compared)
        self.lexicon = Lexicon(analysis, self.catalogue.computable.values())
        self.judge = Checker(self.catalogue, doubted)
        self.labeller = Labeller(analysis.study, self.catalogue, self.lexicon, is_guess)
        self.sentences = StudySentences(analysis, self.judge, self.labeller)

    def table(self, layout: Layout) -> dict[int, Trace]:
        """The traces of the cells whose labels name a quantity, by position among the table's numbers."""
        in_cell: dict[tuple[int, int], list[int]] = {}
        for position, number in enumerate(layout.numbers):
            in_cell.setdefault((number.row, layout.columns[number.column].position), []).append(position)
        found: dict[int, Trace] = {}
        for entry in self.labeller.entries(layout):
            judged = list(self.judge.cell(entry.cell, entry.meaning, entry.only))
            free = in_cell.get((entry.row, entry.position), []) if judged else []
            if entry.cell.aside and free:
                last = free.pop()
                if aside := self.judge.aside(entry.cell.aside, entry.meaning):
                    found[last] = aside
            for written, outcome in judged[: len(free)]:
                own = next((at for at in free if layout.numbers[at].written.value == written.value), free[0])
                free.remove(own)
                found[own] = outcome
                if outcome.status == "wrong" and outcome.source and entry.meaning.is_guessed:
                    reason = (
                        f"its column seems to hold {entry.meaning.metric}, "
                        f"and {outcome.source.key} is {outcome.right_text(written)}"
                    )
                    found[own] = unconfirmed(outcome, reason)
            found |= dict.fromkeys(free, PART_OF_ANOTHER)
        return found

    def unmatched_rows(self, layout: Layout, outcomes: list[Trace]) -> Iterator[Remark]:
        return VariantRows(self.labeller, layout, outcomes).check()

    def other_counts(self, document: Document) -> Iterator[Remark]:
        return other_counts(self.analysis, document)

    def card_entry(self, number: CardNumber) -> list[tuple[Stated, Trace]]:
        """The numbers of a model card's entry with their traces; none if its label names no quantity."""
        cell = stated.parse_cell(number.text)
        if cell is None:
            return []
        meaning = self._hub_meaning(number, cell) if number.entry else self.lexicon.read(number.label)
        return list(self.judge.cell(cell, meaning))

    def _hub_meaning(self, number: CardNumber, cell: Parts) -> Meaning:
        """The quantity that a Hugging Face model-index entry names.

        The entry is about the audited data if it names a variant, or is the only one.
        """
        entry = number.entry
        assert entry is not None
        meaning, kind = self.lexicon.read(number.label), self.lexicon.read(entry.metric_type)
        meaning = meaning + kind if kind.understood else meaning
        for name in (entry.dataset, entry.model):
            meaning.variants = meaning.variants or self.lexicon.read(name).variants[:1]
        if not meaning.variants and entry.is_only_entry:
            # A card is about the delivered model: the one candidate, unless one model made every variant.
            candidates = [v for p in self.catalogue.tasks if not p.seeds for v in p.scores if v != p.baseline]
            one_model = any(run.alias for run in self.analysis.study.runs)
            meaning.any_variant = one_model or len(set(candidates)) != 1
            meaning.variants = [] if meaning.any_variant else candidates[:1]
        meaning.understood &= bool(meaning.metric) and not is_about_other_data(entry.dataset)
        # The Hub takes a metric as a fraction or as a percentage, with no sign to tell them apart.
        is_fraction = any(quantity.is_fraction for quantity in self.catalogue.resolve(meaning))
        meaning.percent = "yes" if cell.point and cell.point.value > 1 and is_fraction else None
        return meaning
