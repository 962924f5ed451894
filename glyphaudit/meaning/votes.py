"""A column of winners as the win rate of one side."""

import re
from dataclasses import replace

import numpy as np

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import baseline, titles
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import fold, listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts

_WINNER = re.compile(r"winner|preferred|preference|vote|chosen|winning_model")
_SIDE = re.compile(r"(?:(?:model|response|answer|system|assistant|output|variant)_?)?([ab])")
_TIE = re.compile(r"(tie|tied|draw|equal|same|both|neither)([_(].*)?")
_TIED = "tie"


def winner_column(table: Table, plan: Plan) -> str | None:
    """The column of winners, where the plan asks for a win rate or the table offers nothing else."""
    given, results = names(plan.results.score), plan.results
    asked = any(registry.same(name, "win_rate") for name in plan.metrics)
    found = list(given) if given else titles.matching(table, _WINNER)
    if len(found) != 1 or results.prediction or not table.has(found[0]):
        return None
    is_named = _WINNER.fullmatch(fold(found[0]))
    if asked:
        return found[0] if is_named or not table.is_numeric(found[0]) else None
    rivals = not given and any(
        registry.of_column(t) or titles.PREDICTED.fullmatch(fold(t)) for t in table.header
    )
    return found[0] if is_named and not (plan.metrics or rivals or table.is_numeric(found[0])) else None


def run_of_votes(base: Run, table: Table, title: str, plan: Plan, diagnostics: Diagnostics) -> Run:
    diagnostics.use("score")
    winners, sides = _winners(table, title)
    first = _baseline(sides, f'"{title}" of {table.path}', plan, diagnostics)
    second = next((side for side in sides if side != first), "B")
    scores = np.select([winners == "", winners == _TIED, winners == first], [np.nan, 0.5, 0.0], 1.0)
    alone = len(plan.variants) == 1 and not plan.results.variant
    convention = f"wins {f'of {second} ' if alone else ''}against {first}; a tie counts half"
    described = {"win_rate": replace(registry.named("win_rate")[0], primary=True, convention=convention)}
    outputs = Precomputed(len(table), {"win_rate": scores}, described=described)
    return replace(base, name=base.spec.name or second if alone else base.name, column=title, outputs=outputs)


def _winners(table: Table, title: str) -> tuple[Texts, list[str]]:
    """Each row's winner, and the sides. A and B are places, where columns say who stood in each."""
    winners = table.labels(title).map(_plain)
    places = {
        match[1].upper(): t
        for t in table.header
        if (match := re.fullmatch(r"(?:model|system)_?([ab])", fold(t)))
    }
    sides = set(winners.distinct()) - {"", _TIED}
    if len(places) == 2:
        for place, column in places.items():
            winners = Texts.where(table.labels(title).map(_plain) == place, table.labels(column), winners)
        sides = {*winners.distinct(), *(name for t in places.values() for name in table.labels(t).distinct())}
    elif sides <= {"A", "B"}:
        sides = {"A", "B"}
    found = sorted(sides - {"", _TIED})
    if len(found) > 2:
        raise UsageError(
            f'A win rate is between two sides, and "{title}" of {table.path} has {listing(found, 8)}. '
            'Keep the votes of one pair with --where, and write a tie as "tie".'
        )
    return winners, found


def _plain(winner: str) -> str:
    folded = fold(winner.strip("[]"))
    if folded in cells.BLANKS:
        return ""
    if match := _SIDE.fullmatch(folded):
        return match[1].upper()
    return _TIED if _TIE.fullmatch(folded) else winner


def _baseline(sides: list[str], where: str, plan: Plan, diagnostics: Diagnostics) -> str:
    """The side whose wins count 0."""
    given = plan.results.baseline
    if given and _plain(given) in sides:
        diagnostics.use("baseline")
        return _plain(given)
    if found := baseline.named(sides):
        return found
    raise Question(
        f"Nothing says which winner in {where} is the baseline. "
        f"Give --baseline with {listing(sides, word='or')}; the win rate is the other's.",
        [{"baseline": side} for side in sides],
    )
