"""Check one stated figure against the quantities that its labels name, or else by value."""

from collections.abc import Callable, Iterator
from dataclasses import replace as changed
from functools import cached_property

from msgspec.structs import replace

from glyphaudit.analysis.results import Analysis
from glyphaudit.model import TracedFigure
from glyphaudit.tracing.intervals import Span, spans
from glyphaudit.tracing.labels import Meaning
from glyphaudit.tracing.pool import Known, pool
from glyphaudit.tracing.quantities import Quantity, resolve
from glyphaudit.tracing.slips import PERCENT, slips
from glyphaudit.tracing.stated import Cell, Stated


class Judge:
    """`doubted` names the variants whose recomputed figures cannot be trusted to contradict anything."""

    def __init__(self, figures: Analysis, doubted: Callable[[tuple[str, ...]], bool]) -> None:
        self.figures, self.doubted = figures, doubted

    @cached_property
    def pool(self) -> list[Known]:
        return list(pool(self.figures))

    def by_value(self, base: TracedFigure, figure: Stated, meaning: Meaning) -> TracedFigure:
        """A value counts only if it belongs to a variant and a metric that the words beside it name."""
        for known in self.pool:
            fits = figure.fits(known.value) or (
                not figure.signed and len(known.variants) > 1 and figure.fits(-known.value)
            )
            if fits and known.suits(meaning):
                return replace(
                    base,
                    text=figure.text,
                    status="traced",
                    quantity=known.name,
                    recomputed=figure.like(known.value),
                )
        return replace(base, text=figure.text)

    def best_run(self, figure: Stated, meaning: Meaning) -> str | None:
        """A caution, where a sentence gives a configuration's best run without saying so."""
        for experiment in self.figures.experiments:
            for name, runs in experiment.runs.items():
                held = [value for value in runs if value is not None]
                higher = all(s.higher_is_better for s in self.figures.scores if s.part == experiment.name)
                named = not meaning.variants or name in meaning.variants
                if len(held) > 1 and named and figure.fits(max(held) if higher else min(held)):
                    return (
                        f"that is the best run of {name}, whose mean is {figure.like(sum(held) / len(held))}"
                    )
        return None

    def cell(
        self, base: TracedFigure, cell: Cell, meaning: Meaning, only: str | None = None
    ) -> Iterator[TracedFigure]:
        if cell.aside and not cell.aside.whole:
            yield self.by_value(base, cell.aside, meaning)
        quantities = resolve(meaning, self.figures.study.tasks, self.figures.study.plan, only)
        # A whole number under a label that names nothing, such as "Total", is not a score.
        if (
            cell.point
            and cell.point.whole
            and not (meaning.metric or meaning.statistic or meaning.difference)
        ):
            quantities = []
        if not quantities:
            figures = [
                figure
                for figure in (cell.point, cell.spread, *(cell.span or ()))
                if figure and not figure.whole
            ]
            yield from (self.by_value(base, figure, meaning) for figure in figures)
            return
        if cell.point and meaning.bound in ("low", "high"):
            bound = cell.point
            yield self._interval(
                base, bound.text, meaning, quantities, [bound], lambda s: [getattr(s, meaning.bound or "")]
            )
        elif cell.point:
            yield self.point(base, cell.point, meaning, quantities)
            fitting = [q for q in quantities if cell.point.fits(q.value or 0, self._scaled(meaning, q))]
            quantities = fitting or quantities
        if cell.point and cell.point.percent:
            meaning.percent = "yes"
        if cell.span:
            text = f"[{cell.span[0].text}, {cell.span[1].text}]"
            yield self._interval(
                base, text, meaning, quantities, list(cell.span), lambda span: [span.low, span.high]
            )
        if cell.spread:
            yield self._spread(base, cell.spread, meaning, quantities)

    def _scaled(self, meaning: Meaning, quantity: Quantity) -> bool:
        in_percent_already = quantity.measures[0].metric.bounds == (0, 100)
        return bool(meaning.percent) and quantity.statistic != "count" and not in_percent_already

    def _wrong(self, figure: TracedFigure, quantity: Quantity) -> TracedFigure:
        if self.doubted(quantity.part.scope(*quantity.variants)):
            return replace(figure, status="untraced", recomputed=None, slips=())
        return replace(figure, status="wrong")

    def point(
        self, base: TracedFigure, figure: Stated, meaning: Meaning, quantities: list[Quantity]
    ) -> TracedFigure:
        def fits(value: float | None, quantity: Quantity) -> bool:
            if value is not None and figure.percent and quantity.measures[0].metric.bounds == (0, 100):
                value /= 100
            # An unsigned gap between two variants that the label puts in no order is a size.
            if value is not None and quantity.minus and not meaning.ordered and not figure.signed:
                value = abs(value)
            return value is not None and figure.fits(value, self._scaled(meaning, quantity))

        match = next((quantity for quantity in quantities if fits(quantity.value, quantity)), None)
        if match is None and (change := self._relative(base, figure, meaning, quantities)):
            return change
        explained = [
            (q, [name for name, value in slips(q) if fits(value, q)]) for q in ([] if match else quantities)
        ]
        quantity, causes = (
            (match, []) if match else next((pair for pair in explained if pair[1]), explained[0])
        )
        finer = changed(figure, decimals=figure.decimals + 2 * (PERCENT in causes))
        looks_scaled = quantity.measures[0].metric.bounds == (0, 1) and abs(figure.value) > 1.5 and not causes
        scaled = self._scaled(meaning, quantity) or (looks_scaled and quantity.statistic != "count")
        right = finer.like(quantity.value or 0, scaled)
        result = replace(base, text=figure.text, status="traced", quantity=str(quantity), recomputed=right)
        if match is None and any(self._of_rounded(figure, meaning, one) for one in quantities):
            return replace(
                result, caution=f"only as the difference of rounded figures; unrounded it is {right}"
            )
        return result if match else self._wrong(replace(result, slips=tuple(dict.fromkeys(causes))), quantity)

    def _of_rounded(self, figure: Stated, meaning: Meaning, quantity: Quantity) -> bool:
        if quantity.minus is None or quantity.statistic != "mean":
            return False
        scaled = self._scaled(meaning, quantity)
        b, a = (changed(quantity, variant=name, minus=None).value for name in quantity.variants)
        digits = figure.decimals + 2 * (scaled or figure.percent)
        return a is not None and b is not None and figure.fits(round(b, digits) - round(a, digits), scaled)

    def _relative(
        self, base: TracedFigure, figure: Stated, meaning: Meaning, quantities: list[Quantity]
    ) -> TracedFigure | None:
        """A difference in percent may be a relative change. For a metric with no range it must be."""
        changes = [(q, q.relative) for q in quantities if q.relative is not None]
        if not changes or not (figure.percent or meaning.percent):
            return None
        if meaning.difference == "gain" and not changes[0][0].measures[0].metric.higher_is_better:
            changes = [changes[0], (changes[0][0], -changes[0][1])]
        sized = not figure.signed and not meaning.ordered
        fitting = [(q, v) for q, v in changes if figure.fits(abs(v) if sized else v, True)]
        quantity, value = (fitting or changes)[0]
        if not fitting and quantity.measures[0].metric.bounds:
            return None
        name, right = f"the relative change in {quantity}", figure.like(value, True)
        result = replace(base, text=figure.text, status="traced", quantity=name, recomputed=right)
        return result if fitting else self._wrong(result, quantity)

    def _interval(
        self,
        base: TracedFigure,
        text: str,
        meaning: Meaning,
        quantities: list[Quantity],
        written: list[Stated],
        ends: Callable[[Span], list[float]],
    ) -> TracedFigure:
        ours: tuple[Quantity, Span] | None = None
        causes: list[str] = []
        for quantity in quantities:
            scaled = self._scaled(meaning, quantity) or any(figure.percent for figure in written)
            for span in spans(quantity, meaning):
                ours = ours or (None if span.slip else (quantity, span))
                if not all(
                    figure.fits(end, scaled, span.slack)
                    for figure, end in zip(written, ends(span), strict=True)
                ):
                    continue
                if span.slip:
                    causes.append(span.name)
                elif not causes:
                    caution = (
                        "it ignores the declared groups, so it may be too narrow"
                        if span.ignores_groups
                        else None
                    )
                    name = f"the {span.name} interval of {quantity}"
                    return replace(
                        base, text=text, status="traced", quantity=name, recomputed=text, caution=caution
                    )
        if ours is None:
            return replace(base, text=text)
        quantity, span = ours
        right = [
            figure.like(end, self._scaled(meaning, quantity))
            for figure, end in zip(written, ends(span), strict=True)
        ]
        result = replace(
            base,
            text=text,
            quantity=f"the {span.name} interval of {quantity}",
            recomputed=f"[{', '.join(right)}]" if len(right) > 1 else right[0],
            slips=tuple(dict.fromkeys(causes)),
        )
        return self._wrong(result, quantity)

    def _spread(
        self, base: TracedFigure, figure: Stated, meaning: Meaning, quantities: list[Quantity]
    ) -> TracedFigure:
        """What follows ± is a standard deviation, a standard error or half an interval."""
        named = (meaning.statistic or "").removeprefix("mean ")
        kinds = [named] if named in ("sd", "se") else [] if meaning.bound else ["sd", "se"]
        spreads = [changed(q, statistic=kind) for kind in kinds for q in quantities]
        spreads = [quantity for quantity in spreads if quantity.value is not None]
        result = self.point(base, figure, meaning, spreads) if spreads else None
        if result is None or (result.status != "traced" and len(kinds) == 2):
            half = self._interval(
                base, figure.text, meaning, quantities, [figure], lambda s: [(s.high - s.low) / 2]
            )
            result = half if result is None or half.status == "traced" else result
        return replace(result, text=f"± {figure.text}")
