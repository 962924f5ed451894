"""Check one stated number against the recomputed quantities that its labels name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from glyphaudit.tracing.causes import typing_errors
from glyphaudit.tracing.outcome import UNTRACED, Cause, Trace
from glyphaudit.tracing.recomputed.catalogue import Catalogue
from glyphaudit.tracing.recomputed.causes import likely_causes, other_definitions
from glyphaudit.tracing.recomputed.intervals import Span, spans
from glyphaudit.tracing.recomputed.labels import Meaning
from glyphaudit.tracing.recomputed.quantities import Quantity
from glyphaudit.tracing.sources.store import Origin
from glyphaudit.tracing.stated import Parts, Stated
from glyphaudit.tracing.vocabulary import METRIC_NAMES

Ends = Callable[[Span], list[float]]
"""What a cell states of an interval: both ends, one of them, or half its width."""

_IGNORES_GROUPS = "it ignores the declared groups, so it may be too narrow"
_SPREADS_FROM_MEAN = 3
"""How many standard deviations one run may lie from the mean of its seeds."""


def _traced(quantity: Quantity, text: str, right: str, name: str = "") -> Trace:
    """The trace of a number to a quantity.

    `right` is what the text should be, and `name` what it is, where that is not the quantity itself.
    """
    task = quantity.task
    source = Origin(task.runs[quantity.variant].path, name or str(quantity), task=task.name)
    return Trace("traced", source=source, recomputed=right, text=text)


def _in_percent(meaning: Meaning, quantity: Quantity) -> bool:
    return bool(meaning.percent) and quantity.statistic != "count" and quantity.definition.bounds != (0, 100)


def _fits(number: Stated, meaning: Meaning, quantity: Quantity, value: float | None) -> bool:
    if value is None:
        return False
    if number.percent and quantity.definition.bounds == (0, 100):
        value /= 100
    # An unsigned gap between two variants that the label puts in no order is a size.
    if quantity.minus and not meaning.ordered and not number.signed:
        value = abs(value)
    return number.fits(value, _in_percent(meaning, quantity))


def _is_gap_of_rounded(number: Stated, meaning: Meaning, quantity: Quantity) -> bool:
    if quantity.minus is None or quantity.statistic != "mean":
        return False
    scaled = _in_percent(meaning, quantity)
    b, a = (replace(quantity, variant=name, minus=None).value for name in quantity.variants)
    digits = number.decimals + 2 if scaled or number.percent else number.decimals
    return a is not None and b is not None and number.fits(round(b, digits) - round(a, digits), scaled)


def _right_value(number: Stated, meaning: Meaning, quantity: Quantity, causes: list[Cause | str]) -> str:
    finer = replace(number, decimals=number.decimals + 2) if Cause.PERCENT in causes else number
    looks_scaled = quantity.is_fraction and abs(number.value) > 1.5 and not causes
    scaled = _in_percent(meaning, quantity) or (looks_scaled and quantity.statistic != "count")
    return finer.like(quantity.value or 0, scaled)


def fitting_definitions(
    number: Stated, meaning: Meaning, quantities: list[Quantity]
) -> Iterator[tuple[str, Quantity]]:
    """The definitions of its metric that give the number, by name. Ours comes first, and has no name."""
    yield from (("", one) for one in quantities if _fits(number, meaning, one, one.value))
    for quantity in quantities:
        for name, value in other_definitions(quantity, meaning.words):
            if _fits(number, meaning, quantity, value):
                yield name, quantity


def _defined_otherwise(number: Stated, meaning: Meaning, quantities: list[Quantity]) -> Trace | None:
    """The trace of a number that fits another library's definition, such as MONAI's HD95; otherwise None."""
    for name, quantity in fitting_definitions(number, meaning, quantities):
        if meaning.definitions is None or name in meaning.definitions:
            return _traced(quantity, number.text, number.text, f"{quantity}, under {name}")
    return None


def _doubtful(outcome: Trace, reason: str) -> Trace:
    """A number that differs, but may be right for a reason that the files cannot show, is only a warning."""
    if outcome.status != "wrong" or outcome.source is None:
        return outcome
    caution = f"{outcome.source.key} is {outcome.recomputed}; {reason}"
    return replace(outcome, status="untraced", caution=caution)


def _is_near(number: Stated, meaning: Meaning, quantity: Quantity, gap: float) -> bool:
    is_scaled = number.percent or _in_percent(meaning, quantity)
    is_comparable = bool(gap) and quantity.statistic == "mean" and quantity.value is not None
    return is_comparable and number.fits(quantity.value or 0, is_scaled, gap)


def _may_be_over_seeds(meaning: Meaning, quantities: list[Quantity]) -> bool:
    """Whether a spread could be over training runs that the files do not hold."""
    has_seeds = any(one.task.seeds or one.by_seed is not None for one in quantities)
    return not has_seeds and meaning.unit not in ("group", "sample")


class Checker:
    """Compares stated numbers with recomputed quantities.

    `doubted` says whether some variants' recomputed scores cannot be trusted to contradict anything.
    """

    def __init__(self, catalogue: Catalogue, doubted: Callable[[tuple[str, ...]], bool]) -> None:
        self.catalogue, self.doubted = catalogue, doubted

    def cell(self, cell: Parts, meaning: Meaning, only: str | None = None) -> Iterator[tuple[Stated, Trace]]:
        """Each number of a cell with its trace; none if the labels name no quantity.

        An interval comes with its lower end.
        """
        quantities = self.catalogue.resolve(meaning, only)
        is_named = meaning.metric or meaning.statistic or meaning.difference
        # A whole number under a label that names nothing, such as "Total", is not a score.
        if not quantities or (cell.point and cell.point.whole and not is_named):
            return
        centre = None
        if (point := cell.point) and meaning.bound in ("low", "high"):
            end = meaning.bound
            centre = self._interval(meaning, quantities, [point], lambda span: [getattr(span, end)])
        elif point:
            centre = self.point(point, meaning, quantities)
            fitting = [q for q in quantities if point.fits(q.value or 0, _in_percent(meaning, q))]
            quantities = fitting or quantities
        if point and point.percent:
            meaning = replace(meaning, percent="yes")
        centre, spread = self._with_spread(centre, cell, meaning, quantities)
        if point and centre:
            yield point, centre
        if cell.span:
            yield cell.span[0], self._interval(meaning, quantities, [*cell.span], lambda s: [s.low, s.high])
        if cell.spread and spread:
            yield cell.spread, replace(spread, text=f"± {cell.spread.text}")

    def _with_spread(
        self, centre: Trace | None, cell: Parts, meaning: Meaning, quantities: list[Quantity]
    ) -> tuple[Trace | None, Trace | None]:
        """Judges what follows ±. If that may be over seeds, the number before it may be their mean."""
        if cell.spread is None:
            return centre, None
        spread = self._spread(cell.spread, meaning, quantities)
        if Cause.DDOF_0 in spread.causes:
            return centre, _doubtful(spread, "the stated spread divides by n, not by n - 1")
        if spread.status == "traced" or not _may_be_over_seeds(meaning, quantities):
            return centre, spread
        if centre and cell.point:
            is_scaled = _in_percent(meaning, quantities[0])
            reach = _SPREADS_FROM_MEAN * cell.spread.value / (100 if is_scaled else 1)
            if any(_is_near(cell.point, meaning, one, reach) for one in quantities):
                centre = _doubtful(centre, "it may be a mean over seeds that the files do not hold")
        return centre, _doubtful(spread, "it may be a spread over seeds that the files do not hold")

    def aside(self, number: Stated, meaning: Meaning) -> Trace | None:
        """The trace of a number in brackets, if it fits a gain or a spread.

        It may be anything, so is never wrong.
        """
        readings = [replace(meaning, difference="plain")] if number.signed else []
        readings += [replace(meaning, statistic=kind) for kind in ("sd", "se")]
        for reading in readings:
            for quantity in self.catalogue.resolve(reading):
                if _fits(number, reading, quantity, quantity.value):
                    return self.point(number, reading, [quantity])
        return None

    def _wrong(self, outcome: Trace, quantity: Quantity, causes: Sequence[Cause | str] = ()) -> Trace:
        if self.doubted(quantity.task.scope(*quantity.variants)):
            return replace(outcome, status="untraced", recomputed=None)
        return replace(outcome, status="wrong", causes=tuple(dict.fromkeys(causes)))

    def _other_averagings(self, quantities: list[Quantity]) -> Iterator[Quantity]:
        """The quantities under the other averagings that their name may mean.

        A bare "F1" may be the macro or the weighted one, and "mIoU" the mean of each image's IoU.
        """
        self.catalogue.add_all()
        for quantity in quantities:
            for name in quantity.task.scores[quantity.variant]:
                averages = [f"{way}_{quantity.metric}" for way in ("macro", "micro", "weighted")]
                is_meant = name in averages or quantity.metric in METRIC_NAMES.get(name, ())
                is_shared = all(name in quantity.task.scores[variant] for variant in quantity.variants)
                if is_meant and is_shared and quantity.metric != "accuracy":
                    yield replace(quantity, metric=name)

    def point(self, number: Stated, meaning: Meaning, quantities: list[Quantity]) -> Trace:
        for group in (quantities, self._other_averagings(quantities)):
            if match := next((q for q in group if _fits(number, meaning, q, q.value)), None):
                return _traced(match, number.text, _right_value(number, meaning, match, []))
        other = self._relative(number, meaning, quantities) or _defined_otherwise(number, meaning, quantities)
        if other:
            return other
        explained = [
            (q, [name for name, value in likely_causes(q) if _fits(number, meaning, q, value)])
            for q in quantities
        ]
        quantity, causes = next((pair for pair in explained if pair[1]), explained[0])
        if meaning.definitions is not None and not causes:
            odd = islice(fitting_definitions(number, meaning, [quantity]), 1)
            causes = [f"{name}, unlike the rest of its table" for name, _ in odd]
        right = _right_value(number, meaning, quantity, causes)
        outcome = _traced(quantity, number.text, right)
        if any(_is_gap_of_rounded(number, meaning, one) for one in quantities):
            caution = f"only as the difference of rounded numbers; unrounded it is {right}"
            return replace(outcome, caution=caution)
        scale = 100 if number.percent or _in_percent(meaning, quantity) else 1
        gap = 0 if causes or quantity.minus else quantity.definition.library_gap
        causes = causes or list(typing_errors(number, scale * (quantity.value or 0)))
        outcome = self._wrong(outcome, quantity, causes)
        if _is_near(number, meaning, quantity, gap):
            return _doubtful(outcome, "other libraries define it a little differently")
        return outcome

    def _relative(self, number: Stated, meaning: Meaning, quantities: list[Quantity]) -> Trace | None:
        """The trace of a difference in percent as a relative change, or None if it need not be one.

        For a metric with no range it must be one.
        """
        changes = [(q, q.relative) for q in quantities if q.relative is not None]
        if not changes or not (number.percent or meaning.percent):
            return None
        if meaning.difference == "gain" and not changes[0][0].definition.higher_is_better:
            changes = [*changes, (changes[0][0], -changes[0][1])]
        is_size = not number.signed and not meaning.ordered
        fitting = [(q, v) for q, v in changes if number.fits(abs(v) if is_size else v, True)]
        quantity, value = (fitting or changes)[0]
        if not fitting and quantity.definition.bounds:
            return None
        outcome = _traced(
            quantity, number.text, number.like(value, True), f"the relative change in {quantity}"
        )
        return outcome if fitting else self._wrong(outcome, quantity)

    def _interval(
        self, meaning: Meaning, quantities: list[Quantity], written: list[Stated], ends: Ends
    ) -> Trace:
        text = _bracketed([number.text for number in written])
        ours: tuple[Quantity, Span] | None = None
        causes: list[Cause | str] = []
        candidates = ((one, span) for one in quantities for span in spans(one, meaning))
        for quantity, span in candidates:
            ours = ours or (None if span.mistake else (quantity, span))
            scaled = _in_percent(meaning, quantity) or any(number.percent for number in written)
            if not all(n.fits(end, scaled, span.slack) for n, end in zip(written, ends(span), strict=True)):
                continue
            if span.mistake:
                causes.append(span.name)
            elif not causes:
                outcome = _traced(quantity, text, text, f"the {span.name} interval of {quantity}")
                return replace(outcome, caution=_IGNORES_GROUPS if span.ignores_groups else None)
        if ours is None:
            return replace(UNTRACED, text=text)
        quantity, span = ours
        scaled = _in_percent(meaning, quantity)
        right = _bracketed([n.like(end, scaled) for n, end in zip(written, ends(span), strict=True)])
        outcome = _traced(quantity, text, right, f"the {span.name} interval of {quantity}")
        return self._wrong(outcome, quantity, causes)

    def _spread(self, number: Stated, meaning: Meaning, quantities: list[Quantity]) -> Trace:
        """What follows ± is a standard deviation, a standard error or half an interval."""
        named = (meaning.statistic or "").removeprefix("mean ")
        kinds = [named] if named in ("sd", "se") else [] if meaning.bound else ["sd", "se"]
        spreads = [replace(quantity, statistic=kind) for kind in kinds for quantity in quantities]
        spreads = [quantity for quantity in spreads if quantity.value is not None]
        # With several seeds, the spread over them is the likeliest.
        spreads.sort(key=lambda quantity: quantity.by_seed is None or not quantity.per_group)
        outcome = self.point(number, meaning, spreads) if spreads else None
        if outcome and (outcome.status == "traced" or len(kinds) < 2):
            return outcome
        half = self._interval(meaning, quantities, [number], lambda span: [(span.high - span.low) / 2])
        return half if outcome is None or half.status == "traced" else outcome


def _bracketed(texts: list[str]) -> str:
    return f"[{', '.join(texts)}]" if len(texts) > 1 else texts[0]
