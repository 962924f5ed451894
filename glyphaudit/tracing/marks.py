"""Bold marks and row labels that mislead."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from glyphaudit.model import Severity
from glyphaudit.tracing.layout import Layout, Number
from glyphaudit.tracing.outcome import Trace
from glyphaudit.tracing.vocabulary import name_words


class Remark(Struct, frozen=True):
    """A finding about a table or a sentence, and not about one number."""

    cause: str
    line: int
    subject: str
    message: str
    remedy: str
    severity: Severity = "warning"
    lacks: tuple[str, ...] = ()
    """The conditions of a claim that are not shown while this stands."""


def _is_extreme(number: Number, peers: list[Number]) -> bool:
    values = [peer.written.value for peer in peers]
    return number.written.value in (min(values), max(values))


def misplaced_bold(layout: Layout) -> Iterator[Remark]:
    """A remark for each bold number that is not the best, where the table's other bold numbers are."""
    firsts = {n for n, number in enumerate(layout.numbers) if not layout.columns[number.column].part}
    rows, columns = (
        [[layout.numbers[n] for n in line if n in firsts] for line in lines]
        for lines in (layout.by_row, layout.by_column)
    )
    # A row that is bold throughout is a highlight.
    bold = [number for row in rows if not all(n.cell.bold for n in row) for number in row if number.cell.bold]
    in_columns = [number for number in bold if _is_extreme(number, columns[number.column])]
    in_rows = [number for number in bold if _is_extreme(number, rows[number.row])]
    along_rows = len(in_rows) > len(in_columns)
    best = in_rows if along_rows else in_columns
    if len(best) < max(2, 0.66 * len(bold)) or len({n.column if along_rows else n.row for n in bold}) < 2:
        return
    for number in bold:
        peers = rows[number.row] if along_rows else columns[number.column]
        if number not in best and sum(peer.cell.bold for peer in peers) == 1:
            text, where = number.written.text, "row" if along_rows else "column"
            message = f"has {text} in bold, which is neither the highest nor the lowest of its {where}"
            yield Remark(
                "bold", number.cell.line, f"{text} for {layout.label(number)}", message, "Move the bold mark."
            )


def repeated_labels(layout: Layout) -> Iterator[Remark]:
    """A remark for each row that repeats a label with other numbers, where labels are mostly distinct."""
    rows = [
        (label, [layout.numbers[n] for n in numbers])
        for label, numbers in zip(layout.rows, layout.by_row, strict=True)
        if numbers and label and layout.columns[layout.numbers[numbers[0]].column].position
    ]
    times = Counter(label for label, _ in rows)
    if 5 * (len(rows) - len(times)) > len(rows):
        return
    seen: dict[str, list[Number]] = {}
    for label, numbers in rows:
        first = seen.setdefault(label, numbers)
        differing = [
            (a.written, b.written) for a, b in zip(first, numbers, strict=False) if a.written != b.written
        ]
        # A leading whole number that differs, such as a size or a resolution, tells the rows apart.
        if differing and not all(number.whole for number in differing[0]):
            message = f'repeats the row label "{label}" of line {first[0].cell.line}, with other numbers'
            yield Remark(
                "repeated-label", numbers[0].cell.line, label, message, "Give each row its own label."
            )


@lru_cache(2**12)
def _numbered(text: str) -> set[tuple[str, str]]:
    """Each word that a number follows, with that number: iter and 3, for "iter_03"."""
    pairs = pairwise(name_words(text))
    return {(word, number.lstrip("0")) for word, number in pairs if word.isalpha() and number.isdecimal()}


def misnumbered_labels(layout: Layout, outcomes: list[Trace]) -> Iterator[Remark]:
    """A remark for each row such as "iter 2" whose every number was found under "iter3"."""
    for label, numbers in zip(layout.rows, layout.by_row, strict=True):
        sources = [
            one for at in numbers if outcomes[at].stored_at is not None and (one := outcomes[at].source)
        ]
        own = _numbered(label)
        stored = [_numbered(one.path) | _numbered(one.key) for one in sources] if own else []
        shared = set.intersection(*stored) - own if stored else set()
        for word, number in sorted(own - set().union(*stored)):
            for other in sorted(other for name, other in shared if name == word)[:1]:
                message = (
                    f'labels a row "{word} {number or 0}", but its numbers are those of "{word} {other or 0}"'
                )
                line = layout.numbers[numbers[0]].cell.line
                yield Remark("misnumbered-label", line, label, message, "Correct the label or the numbers.")
