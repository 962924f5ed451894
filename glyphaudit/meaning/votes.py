"""A column of winners as the win rate of one side."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import baseline, titles
from glyphaudit.meaning.claims import Claim, find_names
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import canonical, listing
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
    is_named = _WINNER.fullmatch(canonical(found[0]))
    if asked:
        return found[0] if is_named or not table.is_numeric(found[0]) else None
    rivals = not given and any(
        registry.of_column(t) or titles.PREDICTED.fullmatch(canonical(t)) for t in table.header
    )
    return found[0] if is_named and not (plan.metrics or rivals or table.is_numeric(found[0])) else None


def as_win_rate(table: Table, claim: Claim) -> tuple[Table, Claim, str] | None:
    """In a table of votes, "B beats A" says that B wins over half of their meetings.

    Returns those votes, the claim as one about B's win rate, and A. None for any other table or claim.
    """
    sentence, found = claim.sentence, titles.matching(table, _WINNER)
    if not sentence or not sentence.baseline or sentence.relation != "mean better" or len(found) != 1:
        return None
    if (claim.metric and not registry.same(claim.metric, "win_rate")) or table.is_numeric(found[0]):
        return None
    columns = list(_places(table).values())
    held = {name for title in columns or found for name in table.labels(title).distinct()}
    if (denoted := find_names([claim], {name: [name] for name in held})) is None:
        return None
    first, second = (denoted[name] for name in sentence.names)
    if columns:
        table = table.take(
            np.logical_and.reduce([table.labels(one).isin([first, second]) for one in columns])
        )
    if not len(table):
        raise UsageError(f"{first} and {second} never meet in {table.path}.")
    own = replace(sentence, baseline=None, kind=">=", amount="0.5", metric="win_rate", candidate=second)
    return table, structs.replace(claim, sentence=own, claim=own.relation, metric="win_rate"), first


def _places(table: Table) -> dict[str, str]:
    """The columns that say who stood as A and as B, if there are both."""
    found = (re.fullmatch(r"(?:model|system)_?([ab])", canonical(title)) for title in table.header)
    places = {match[1].upper(): title for match, title in zip(found, table.header, strict=True) if match}
    return places if len(places) == 2 else {}


def run_of_votes(base: Run, table: Table, title: str, plan: Plan, diagnostics: Diagnostics) -> Run:
    """A run whose score is 1 for each win, 0 for each loss and one half for a tie."""
    diagnostics.use("score")
    winners, sides = _winners(table, title)
    first = _baseline(sides, f'"{title}" of {table.path}', plan, diagnostics)
    second = next((side for side in sides if side != first), "B")
    scores = np.select([winners == "", winners == _TIED, winners == first], [np.nan, 0.5, 0.0], 1.0)
    is_only_argument = len(plan.variants) == 1 and not plan.results.variant
    convention = f"wins {f'of {second} ' if is_only_argument else ''}against {first}; a tie counts half"
    described = {"win_rate": replace(registry.named("win_rate")[0], primary=True, convention=convention)}
    outputs = Precomputed(len(table), {"win_rate": scores}, described=described)
    return replace(
        base, name=base.spec.name or second if is_only_argument else base.name, column=title, outputs=outputs
    )


def _winners(table: Table, title: str) -> tuple[Texts, list[str]]:
    """Each row's winner, and the two sides.

    Where the winner is "A" or "B", other columns may say which model stood in that place.
    """
    winners = table.labels(title).map(_plain)
    places = _places(table)
    sides = set(winners.distinct()) - {"", _TIED}
    if places:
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
    folded = canonical(winner.strip("[]"))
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
