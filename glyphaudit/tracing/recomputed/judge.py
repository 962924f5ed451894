"""Check a cell's number, spread and interval against the recomputed quantities that its labels name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from glyphaudit.tracing import mistakes
from glyphaudit.tracing.diagnosis import Alternatives, Expected, diagnose, excused
from glyphaudit.tracing.labels.lexicon import Meaning
from glyphaudit.tracing.labels.quantities import Catalogue
from glyphaudit.tracing.outcome import UNTRACED, Cause, Origin, Trace
from glyphaudit.tracing.recomputed.intervals import Span, spans
from glyphaudit.tracing.recomputed.quantities import Quantity, other_definitions
from glyphaudit.tracing.stated import Parts, Stated
from glyphaudit.tracing.vocabulary import METRIC_NAMES

Ends = Callable[[Span], list[float]]
"""What a cell states of an interval: both ends, one of them, or half its width."""

_IGNORES_GROUPS = "it ignores the declared groups, so it may be too narrow"
_SPREADS_FROM_MEAN = 3
"""How many standard deviations one run may lie from the mean of its seeds."""


def _origin(quantity: Quantity, name: str = "") -> Origin:
    """Where the quantity comes from. `name` replaces its own, as for its interval."""
    task = quantity.task
    return Origin(task.runs[quantity.variant].path, name or str(quantity), task=task.name)


def _in_percent(meaning: Meaning, quantity: Quantity) -> bool:
    return bool(meaning.percent) and quantity.statistic != "count" and quantity.definition.bounds != (0, 100)


def _mistakes(meaning: Meaning, quantity: Quantity) -> Alternatives:
    yield from mistakes.of_quantity(quantity)
    for name, value in other_definitions(quantity, meaning.words) if meaning.definitions is not None else ():
        yield f"{name}, unlike the rest of its table", value


def _expected(number: Stated, meaning: Meaning, quantity: Quantity) -> Expected:
    """The quantity as the value that the number should be."""
    is_scaled = _in_percent(meaning, quantity) or (number.percent and quantity.definition.bounds != (0, 100))
    return Expected(
        float(quantity.value or 0),
        _origin(quantity),
        100 if is_scaled else 1,
        find_mistakes=partial(_mistakes, meaning, quantity),
        is_unsigned=bool(quantity.minus) and not meaning.ordered and not number.signed,
        is_strict=True,
    )


def _fits(number: Stated, meaning: Meaning, quantity: Quantity, value: float | None) -> bool:
    return _expected(number, meaning, quantity).is_written_as(number, value)


def _is_gap_of_rounded(number: Stated, meaning: Meaning, quantity: Quantity) -> bool:
    if quantity.minus is None or quantity.statistic != "mean":
        return False
    scaled = _in_percent(meaning, quantity)
    b, a = (replace(quantity, variant=name, minus=None).value for name in quantity.variants)
    digits = number.decimals + 2 if scaled or number.percent else number.decimals
    return a is not None and b is not None and number.fits(round(b, digits) - round(a, digits), scaled)


def _right_text(number: Stated, meaning: Meaning, quantity: Quantity, causes: Sequence[Cause | str]) -> str:
    """The quantity as the report should write it: in percent if the wrong number looks like a percentage."""
    if Cause.PERCENT in causes:
        return replace(number, decimals=number.decimals + 2).like(quantity.value or 0)
    looks_scaled = quantity.is_fraction and abs(number.value) > 1.5 and quantity.statistic != "count"
    return number.like(quantity.value or 0, _in_percent(meaning, quantity) or looks_scaled)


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
            source = _origin(quantity, f"{quantity}, under {name}")
            return Trace("traced", source=source, recomputed=number.text)
    return None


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
        """The traces of the numbers before and after ±. Both are excused if they may be over unsent seeds."""
        if cell.spread is None:
            return centre, None
        spread = self._spread(cell.spread, meaning, quantities)
        if Cause.DDOF_0 in spread.causes:
            return centre, excused(spread, cell.spread, "the stated spread divides by n, not by n - 1")
        if spread.status == "traced" or not _may_be_over_seeds(meaning, quantities):
            return centre, spread
        if centre and cell.point:
            is_scaled = _in_percent(meaning, quantities[0])
            reach = _SPREADS_FROM_MEAN * cell.spread.value / (100 if is_scaled else 1)
            if any(_is_near(cell.point, meaning, one, reach) for one in quantities):
                centre = excused(centre, cell.point, "it may be a mean over seeds that the files do not hold")
        return centre, excused(
            spread, cell.spread, "it may be a spread over seeds that the files do not hold"
        )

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

    def _unless_doubted(self, outcome: Trace, quantity: Quantity) -> Trace:
        """The same trace, but untraced in place of wrong if the scores against it are in doubt."""
        if outcome.status == "wrong" and self.doubted(quantity.task.scope(*quantity.variants)):
            return Trace("untraced", source=outcome.source, text=outcome.text)
        return outcome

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
        """The trace of a number that should be one of these quantities."""
        for group in (quantities, self._other_averagings(quantities)):
            if match := next((q for q in group if _fits(number, meaning, q, q.value)), None):
                return diagnose(number, _expected(number, meaning, match))
        other = self._relative(number, meaning, quantities) or _defined_otherwise(number, meaning, quantities)
        if other:
            return other
        readings = [(one, _expected(number, meaning, one)) for one in quantities]
        quantity, expected = next((pair for pair in readings if pair[1].mistakes_giving(number)), readings[0])
        outcome = diagnose(number, expected)
        right = _right_text(number, meaning, quantity, outcome.causes)
        if any(_is_gap_of_rounded(number, meaning, one) for one in quantities):
            caution = f"only as the difference of rounded numbers; unrounded it is {right}"
            return Trace("traced", source=outcome.source, recomputed=right, caution=caution)
        outcome = self._unless_doubted(replace(outcome, recomputed=right), quantity)
        may_differ = not quantity.minus and not expected.mistakes_giving(number)
        if may_differ and _is_near(number, meaning, quantity, quantity.definition.library_gap):
            return excused(outcome, number, "other libraries define it a little differently")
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
        source = _origin(quantity, f"the relative change in {quantity}")
        expected = Expected(value, source, 100, is_unsigned=is_size, is_strict=True)
        return self._unless_doubted(diagnose(number, expected), quantity)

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
                source = _origin(quantity, f"the {span.name} interval of {quantity}")
                caution = _IGNORES_GROUPS if span.ignores_groups else None
                return Trace("traced", source=source, caution=caution, text=text, recomputed=text)
        if ours is None:
            return replace(UNTRACED, text=text)
        quantity, span = ours
        scaled = _in_percent(meaning, quantity)
        right = _bracketed([n.like(end, scaled) for n, end in zip(written, ends(span), strict=True)])
        source = _origin(quantity, f"the {span.name} interval of {quantity}")
        outcome = Trace(
            "wrong", None, source, causes=tuple(dict.fromkeys(causes)), text=text, recomputed=right
        )
        return self._unless_doubted(outcome, quantity)

    def _spread(self, number: Stated, meaning: Meaning, quantities: list[Quantity]) -> Trace:
        """The trace of what follows ±, as a standard deviation, a standard error or half an interval."""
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
