"""A leaderboard: the ranks that the data allow each variant, and any variant against all the others."""

from functools import cache, partial

from rich.text import Text

from glyphaudit.model import Comparison, Score
from glyphaudit.model.words import count, interval, percent
from glyphaudit.render import phrases, selection
from glyphaudit_tui.drawing import cards, plots
from glyphaudit_tui.drawing.ink import plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Sheet, View
from glyphaudit_tui.panes import scores, suites

_AT_EACH_END = 20


def _outcome(c: Comparison) -> Text:
    low, high = c.mean.low, c.mean.high
    if low is None or high is None or low <= 0 <= high:
        return Text("?", "dim")
    return Text("▲", "green") if (low > 0) == c.higher_is_better else Text("▼", "red")


def _pairs(case: Case, ranking: list[Score], chosen: Score) -> Page:
    others = [score for score in ranking if score is not chosen]

    @cache
    def pair(i: int) -> Comparison:
        return case.evidence.pair(chosen, others[i].variant)

    # The pairs at either end of the ranking span the axis, so the rest can wait until they are drawn.
    ends = [pair(i).mean for i in range(len(others)) if min(i, len(others) - i) < _AT_EACH_END]
    axis = plots.Axis.over([0, *(value for end in ends for value in (end.estimate, end.low, end.high))])

    def row(i: int) -> list[Cell]:
        c = pair(i)
        return [_outcome(c), c.baseline, interval(c.mean), partial(plots.whisker, axis, c.mean)]

    columns = [Column(kind="fixed"), Column("against"), Column("difference [interval]", "fixed")]
    corrected = f"{percent(ends[0].level)} intervals, to allow for all {count(pair(0).family, 'pair')}."
    return Page(
        Sheet([*columns, Column(axis.ends, "plot", least=12)], len(others), row),
        f"{chosen.variant} against each other variant, in {phrases.metric_name(chosen)}",
        [Text(f"{corrected} The ranks use a joint test, which may separate a pair marked ?.", "dim")],
        lambda i: cards.comparison_facts(pair(i)),
        detail_lines=3,
        item=lambda i: suites.opened(case, pair(i)),
        broad=True,
        start=min(ranking.index(chosen), len(others) - 1),
        key=Text("▲ better  ▼ worse  ? inconclusive  ┊ zero"),
    )


def _page(case: Case, ranking: list[Score]) -> Page:
    axis = plots.Axis(1, len(ranking))

    def row(i: int) -> list[Cell]:
        s = ranking[i]
        style = "" if s.behind_leader else "green"
        span = partial(plots.span, axis, s.rank_low, s.rank_high, [s.rank], style=style)
        rank = Text(f"{s.rank}{' ' if s.behind_leader else '*'}", style)
        return [rank, s.variant, phrases.mean(s), phrases.ranks(s), span]

    columns = [Column("#", "number"), Column("variant"), Column("score [95% interval]", "fixed")]
    columns += [Column("ranks", "fixed"), Column(axis.ends, "plot", least=12)]
    leading = [i for i, score in enumerate(ranking) if not score.behind_leader]
    return Page(
        Sheet(columns, len(ranking), row, leading),
        f"{count(len(ranking), 'variant')} by {phrases.metric_name(ranking[0])}",
        [plain(phrases.leader(ranking, 3))],
        lambda i: scores.score_facts(ranking[i]),
        detail_lines=3,
        item=lambda i: View("Pairs", lambda _: _pairs(case, ranking, ranking[i])),
        broad=True,
        key=Text("* may be the best  ━ ranks the data allow, at 95% for all"),
    )


def view(case: Case) -> View:
    rankings = selection.rankings(case.report)
    return View("Ranking", lambda page: _page(case, rankings[page]), len(rankings))
