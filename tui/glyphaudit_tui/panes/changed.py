"""The samples that the two variants score differently, regressions first."""

from collections.abc import Sequence

from rich.console import Group
from rich.text import Text

from glyphaudit.model import ChangedSamples, Comparison
from glyphaudit.model.words import count, number
from glyphaudit_tui.drawing import cards
from glyphaudit_tui.drawing.ink import badge, plain
from glyphaudit_tui.pages import Case, Cell, Column, Page, Pick, Place, Sheet, View
from glyphaudit_tui.panes import differences

_LONGEST_ANSWER = 30


def _page(case: Case, c: Comparison) -> Page:
    title, changed = cards.comparison_name(c), case.evidence.changed(c)
    if changed is None or not changed.numbers.size:
        words = "Every sample scores the same." if changed else "The samples cannot be compared one by one."
        return Page(title=title, head=[Text(words)])
    size, ids, sides = len(changed.numbers), changed.ids, (changed.baseline, changed.candidate)
    worse, changes = int((changed.gains < 0).sum()), changed.candidate - changed.baseline
    first = case.evidence.answers(c, int(changed.numbers[0]))
    has_answers = first is not None and max(map(len, first)) <= _LONGEST_ANSWER

    def answers(i: int) -> Sequence[str]:
        found = case.evidence.answers(c, int(changed.numbers[i])) if has_answers else None
        return [found[0], f"{found[1]} → {found[2]}"] if found else [""] * 2 * has_answers

    def row(i: int) -> list[Cell]:
        difference = Text(number(float(changes[i]), True), "red" if i < worse else "green")
        return [ids[i], *(number(float(side[i])) for side in sides), difference, *answers(i)]

    def item(i: int) -> Pick:
        about = f"{ids[i]}: {number(float(changes[i]), True)} in {changed.metric}"
        return Pick(c.part, [int(changed.numbers[i])], (c.baseline, c.candidate), about, ids[i])

    counts = [badge("wrong" if worse else "ok", f"{worse:,} worse"), badge("ok", f"{size - worse:,} better")]
    if not c.direction_known:
        counts = [Text(f"{worse:,} lower"), Text(f"{size - worse:,} higher")]
    among = Text(f"of {count(c.n_samples, 'sample')}, in ", "dim") + plain(changed.metric, "dim")
    columns = [Column("sample"), *(Column(name, "number") for name in (*differences.side_names(c), "change"))]
    columns += [Column("truth", "prose"), Column("prediction", "prose")] * has_answers
    return Page(
        Sheet(columns, size, row, range(worse)),
        title,
        [Text("  ").join([*counts, among])],
        lambda _: Group(),
        detail_lines=0,
        item=item,
        preview=item,
    )


def place(case: Case, changes: ChangedSamples) -> Place:
    pairs = [(c.part, c.difference, c.metric) for c in differences.comparisons(case)]
    own = [i for i, pair in enumerate(pairs) if pair[:2] == (changes.part, changes.difference)]
    exact = [i for i in own if pairs[i][2] == changes.metric]
    return Place("claims", "Changed", next(iter(exact or own), 0))


def view(case: Case) -> View:
    comparisons = differences.comparisons(case)
    return View("Changed", lambda i: _page(case, comparisons[i]), len(comparisons))
