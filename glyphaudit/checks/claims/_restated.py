"""Find where a report restates a claim, and how its sentence differs from what was tested."""

import re
from collections.abc import Iterator

from glyphaudit.model import Claim, Comparison, Relation, parse_relation
from glyphaudit.tracing import stated
from glyphaudit.tracing.labels.lexicon import Lexicon, words
from glyphaudit.tracing.layout import SENTENCE_END

_BOUND = re.compile(
    rf"(?:(?P<sign>≥|>=|≤|<=)|(?P<least>at least|more than|legalább)|at most|no more than|legfeljebb)"
    rf"\s*(?P<number>{stated.NUMBER})(?![\d.,]*\d)"
)
_COUNTED = re.compile(r"\d[\d,]* (?:test |held-out )?(?!points|pts|less|loss)[a-z]{3,}s\b")
"""A count of things, as in "at least 600 reviews", which is no threshold."""
_MARGIN = re.compile(rf"\b(?:margin(?: of)?|within|non-?inferior by)\s*±?(?P<number>{stated.NUMBER})", re.I)
_SIZE = re.compile(
    rf"\bby (?:about |nearly )?(?P<number>{stated.NUMBER})(?:(?<=%)| ?(?:pp|pts?|(?:percentage )?points?)\b)"
)
_COMPARES = re.compile(
    r"\b(?:(?P<better>beats?|outperforms?|improves on|surpasses|superior to"
    r"|(?:better|more accurate)\b.*?\bthan)"
    r"|(?P<worse>underperforms?|loses to|(?:worse|less accurate)\b.*?\bthan)"
    r"|(?P<higher>(?:higher|greater|larger)\b.*?\bthan)|(?P<lower>(?:lower|smaller)\b.*?\bthan)"
    r"|(?P<equivalent>equivalent to))\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:not?|never|at most|less than|within|if|whether|though|although|but)\b|n['’]t", re.I
)
_SCALES = ((1, False), (1, True), (100, True))
"""The (divisor, is a percentage) pairs in which an amount may be written: plain, in points, or with %."""
_MINUS = re.compile(r"−| [-–] |\bminus\b")
_OPENS = re.compile(r"\s*\w+\d[:.]\s")


def sentences_about(prose: list[tuple[int, str]], claim_id: str) -> Iterator[tuple[int, str]]:
    """The first sentence after each line that opens with the id, across wrapped lines."""
    for position, (line, text) in enumerate(prose):
        if match := re.match(rf"\s*(?:Claim )?{re.escape(claim_id)}\s*(?:[:.]|$)(.*)", text):
            sentence = match[1]
            if not sentence.strip() and position + 1 < len(prose):  # a heading, with its sentence below
                position += 1
                line, sentence = prose[position]
                if _OPENS.match(sentence):
                    continue
            for step, (number, more) in enumerate(prose[position + 1 : position + 4], 1):
                if number != line + step or _OPENS.match(more):
                    break
                sentence += f" {more}"
            yield line, SENTENCE_END.split(sentence)[0]


def _is_tested(
    bound: re.Match[str], relation: Relation, higher_is_better: bool, signs: tuple[int, ...]
) -> bool:
    """Whether a bound that a sentence states is one that the claim tests.

    `signs` has 1 if the sentence may subtract as the plan does, and -1 if it may do so the other way.
    """
    low, high = relation.bounds(higher_is_better)
    written = stated.parse(bound["number"])
    at_least = bool(bound["least"]) or bound["sign"] in ("≥", ">=")
    edges = {1: low, -1: high} if at_least else {1: high, -1: low}
    tested = [sign * edge for sign in signs if (edge := edges[sign]) is not None]
    return any(written.fits(value) or written.fits(value, percent=True) for value in tested)


def _meant(piece: str, tested: set[str], lexicon: Lexicon) -> list[str]:
    """The variants that a piece names. Between cnn_clean and linear_clean, "the CNN" is enough."""
    named, spelt = lexicon.read(piece).named, {name: set(words(name)) for name in tested}
    shared = set.intersection(*spelt.values())
    # "On the clean images" does not name a third variant that is called clean.
    named = [name for name in named if name in tested or not set(words(name)) <= shared]
    telling = {name: {word for word in own - shared if len(word) > 2} for name, own in spelt.items()}
    hinted = [name for name, own in telling.items() if own and own <= set(words(piece))]
    return named or (hinted if len(hinted) == 1 else [])


def _other_winner(
    text: str, relation: Relation, comparisons: list[Comparison], lexicon: Lexicon, names_metric: bool
) -> str | None:
    """The sentence's comparison, in words, if the tested claim does not imply it; otherwise None."""
    match = _COMPARES.search(text)
    if match is None or _HEDGE.search(text[: match.end()]):
        return None
    pairs = {(c.candidate, c.baseline) for c in comparisons}
    tested = {name for pair in pairs for name in pair}
    left, right = (_meant(piece, tested, lexicon) for piece in (text[: match.start()], text[match.end() :]))
    kind, higher_is_better = match.lastgroup, comparisons[0].higher_is_better
    # "A lower error" says nothing about the sign of an accuracy.
    if not left or not right or left[-1] == right[0] or (kind in ("higher", "lower") and not names_metric):
        return None
    stated_pair = left[-1], right[0]
    if not {stated_pair, stated_pair[::-1]} & pairs:
        return f"a comparison of {' with '.join(stated_pair)}"
    if kind == "equivalent":
        return None if relation.kind == "equivalent" else "an equivalence"
    rises = kind == "higher" if kind in ("higher", "lower") else (kind == "better") == higher_is_better
    low, high = relation.bounds(higher_is_better)
    implied = (
        low is not None and low >= 0 if rises == (stated_pair in pairs) else high is not None and high <= 0
    )
    return None if implied else f"{left[-1]} as {kind} than {right[0]}"


def _other_size(text: str, relation: Relation, claim: Claim) -> str | None:
    """The first amount in the sentence that was neither tested nor measured, quoted; otherwise None.

    A margin must be the tested one, and a gain "by 7 points" the threshold or what was measured.
    """
    sizes = [relation.value]
    for c in (test.comparison for test in claim.tests):
        gap = c.mean.estimate or 0
        sizes += [gap, gap / (c.baseline_mean or 1), c.median.estimate or 0 if c.median else 0]
    margins = [relation.value] if relation.kind in ("non-inferior", "equivalent") else None
    for pattern, values in ((_MARGIN, margins), (_SIZE, sizes)):
        if values and (match := pattern.search(text)):
            written = stated.parse(match["number"])
            if not any(written.fits(abs(v) / scale, percent) for v in values for scale, percent in _SCALES):
                return f'"{match[0]}"'
    return None


def difference_from(text: str, claim: Claim, lexicon: Lexicon, aggregate: str | None) -> str | None:
    """What the sentence states that the claim's tests do not, in words, or None.

    What a sentence leaves unsaid is no difference.
    """
    relation, comparisons = parse_relation(claim.relation), [test.comparison for test in claim.tests]
    said = lexicon.read(text).mentions
    metrics = [value for kind, value in said if kind == "metric"]
    if metrics and not {c.metric for c in comparisons} & set(metrics):
        return f"the metric {metrics[0]}"
    statistics = {value for kind, value in said if kind == "statistic"} & {"mean", "median", "medians"}
    if len(statistics) == 1 and statistics.isdisjoint([relation.statistic, aggregate]):
        return f"the {statistics.pop()}"
    pairs = {(c.candidate, c.baseline) for c in comparisons}

    pieces = [lexicon.read(piece).named for piece in _MINUS.split(text, maxsplit=1)]
    subtracted = (pieces[0][-1], pieces[1][0]) if len(pieces) == 2 and all(pieces) else None
    signs: tuple[int, ...] = (1, -1)
    if subtracted in pairs:
        signs = (1,)
    elif subtracted and subtracted[::-1] in pairs:
        signs = (-1,)
    elif subtracted:
        return f"the difference {' - '.join(subtracted)}"
    bounds = [bound for bound in _BOUND.finditer(text) if not _COUNTED.match(text, bound.start("number"))]
    if bounds and not any(
        _is_tested(bound, relation, comparisons[0].higher_is_better, signs) for bound in bounds
    ):
        return '"' + " ".join(filter(None, [" - ".join(subtracted or ()), bounds[0][0]])) + '"'
    return _other_size(text, relation, claim) or _other_winner(
        text, relation, comparisons, lexicon, bool(metrics)
    )
