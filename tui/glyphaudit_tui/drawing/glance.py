"""The summary's drawings: a claim against its threshold, and the variants' scores on one scale."""

from collections.abc import Sequence

from rich.text import Text

from glyphaudit.model import Claim, ClaimTest, Score, parse_relation
from glyphaudit.model.words import count, interval
from glyphaudit.render import phrases
from glyphaudit_tui.drawing import plots
from glyphaudit_tui.drawing.ink import colour, plain, squeeze

_MOST_TESTS = 3
_LEAST_PLOT, _MOST_PLOT = 10, 80


def _padded(text: Text, width: int) -> Text:
    text = squeeze(text, width)
    text.truncate(width, pad=True)
    return text


def _labels(names: Sequence[str], numbers: Sequence[str], width: int) -> tuple[list[Text], int]:
    """Names and numbers in two columns, and the room that they leave for a plot, which may be 0."""
    digits = max(map(len, numbers))
    letters = min(max(plain(name).cell_len for name in names), max(16, width - digits - 4 - _LEAST_PLOT))
    labels = [
        Text.assemble(_padded(plain(name), letters), "  " if letters else "", (number.ljust(digits), "bold"))
        for name, number in zip(names, numbers, strict=True)
    ]
    room = min(_MOST_PLOT, width - labels[0].cell_len - 2)
    return labels, room if room >= _LEAST_PLOT else 0


def _lead(test: ClaimTest, statistic: str) -> str:
    """A sentence on which variant scores higher, since "inconclusive" does not say."""
    c, difference = test.comparison, test.estimate.estimate or 0
    side = "higher {} than" if difference > 0 else "lower {} than" if difference < 0 else "the same {} as"
    metric = c.metric if statistic == "mean" else f"{statistic} {c.metric}"
    return f"In these files {c.candidate} has {side.format(metric)} {c.baseline}."


def claim(one: Claim, width: int) -> Text:
    """A claim's sentence, the reason for its verdict, and its intervals, the unsupporting ones first."""
    lines = [Text.assemble(plain(f"{phrases.claim_name(one)} ", "bold"), plain(one.sentence))]
    if why := one.why or one.unmeasured or phrases.why_unverified(one):
        lines.append(plain(f"Why: {why.removesuffix('.')}.", colour(one.verdict)))
    measured = [test for test in one.tests if test.estimate.estimate is not None]
    if one.verdict == "inconclusive" and len(measured) == 1 and one.is_difference:
        lines.append(plain(_lead(measured[0], parse_relation(one.relation).statistic)))
    tests = sorted(measured, key=lambda test: test.support == "for")[:_MOST_TESTS]
    if tests:
        bounds = [(bound, "claim") for bound in tests[0].bounds if bound is not None]
        scale = plots.Scale([test.estimate for test in tests], bounds, one.is_difference)
        compared = [test.comparison for test in tests]
        names = [phrases.within(c.part, c.difference) if one.tests[1:] else "" for c in compared]
        labels, room = _labels(names, [interval(test.estimate, one.is_difference) for test in tests], width)
        for label, test in zip(labels, tests, strict=True):
            lines.append(Text.assemble(label, "  ", scale.whiskers(test.estimate, room)) if room else label)
        left = len(measured) - len(tests)
        more = _padded(Text(f"and {count(left, 'further test')}" if left else "", "dim"), labels[0].cell_len)
        if room or left:
            lines.append(Text.assemble(more, "  ", scale.labels(room) if room else ""))
    return Text("\n").join(lines)


def score(scores: Sequence[Score], position: int, width: int) -> Text:
    """The line for `scores[position]`, aligned with the other scores' lines and on the same scale."""
    labels, room = _labels([one.variant for one in scores], list(map(phrases.mean, scores)), width)
    ends = [(one.interval.low, one.interval.high) if one.interval else (None, None) for one in scores]
    axis = plots.Axis.over([*(one.mean for one in scores), *(end for pair in ends for end in pair)])
    if not room or len(scores) == 1 or all(low is None for low, _ in ends):
        return labels[position]
    plot = plots.span(axis, *ends[position], [scores[position].mean], room, "cyan")
    return Text.assemble(labels[position], "  ", plot)
