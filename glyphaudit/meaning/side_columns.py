"""The columns that the checks look for beside the scored ones, by their titles."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from glyphaudit.core import Run
from glyphaudit.meaning import prose, titles
from glyphaudit.metrics import registry
from glyphaudit.model.words import canonical
from glyphaudit.readers.table import Table

_ITEM = re.compile(
    r"question|query|problem|text|sentence|input|instruction|source|src"
    r"|((doc|image|content|input)_)?(hash|md5|sha256)"
)
_CONTEXT = re.compile(
    r"context|passage|choices|options|(option_|choice_)?[a-e]|premise|hypothesis|(image|question)_id|answer"
    r"|lang(uage)?|task"
)
_INPUT_OR_OUTPUT = re.compile(r"((input|source|prompt|question)_)?text|prompt|instruction|content")
_PROBABILITY = re.compile(
    rf"{titles.PROBABILITY.pattern}|(pred(icted)?_)?score|p|(p|proba?)_(class_)?(1|pos|positive)"
)
_NEVER_ABOVE = (
    *(("iou", "dice"), ("iou", "dsc"), ("jaccard", "dice"), ("mae", "rmse"), ("top1", "top5")),
    *(("top_1", "top_5"), ("hd95", "hd"), ("hd95", "hausdorff"), ("ap", "ap50"), ("ap75", "ap50")),
)
"""Of the same predictions, the first of each pair is never the larger."""
_GROWS_WITH_K = re.compile(r"(hits?|hr|recall|pass|success|mrr)@(\d+)")


def item_texts(table: Table) -> list[str]:
    """The columns that may hold the test item itself, or its hash."""
    return titles.matching(table, _ITEM)


def item_details(table: Table) -> list[str]:
    """The columns that can tell two items with the same text apart."""
    return titles.matching(table, titles.any_of(_CONTEXT, titles.LABEL, titles.FILE, titles.INDIVIDUAL))


def loose_texts(first: Table, second: Table) -> list[str]:
    """The texts in both tables that may be inputs or outputs; none if another column ties the rows."""
    found = [title for title in titles.matching(first, _INPUT_OR_OUTPUT) if second.has(title)]
    compared = titles.any_of(titles.FILE, titles.DESCRIBES_SAMPLE, titles.REFERENCE_TEXT)
    tying = [title for title in titles.matching(first, compared) if second.has(title)]
    return [] if not found or any(prose.is_free_text(first, title) for title in tying) else found


def _only(run: Run, pattern: re.Pattern[str]) -> str | None:
    found = [] if run.table is None else titles.matching(run.table, pattern, [run.column])
    return found[0] if len(found) == 1 else None


def probability_beside(run: Run) -> str | None:
    """The one column of probabilities beside the scored labels."""
    return _only(run, _PROBABILITY)


def labels_beside(run: Run) -> str | None:
    """The one column of predicted labels beside the scored probabilities."""
    return _only(run, titles.PREDICTED)


def is_confidence(title: str) -> bool:
    """Whether a column says how sure a model is, which is no measure of how good it is."""
    return any(
        one.fullmatch(canonical(title)) for one in (titles.CONFIDENCE, _PROBABILITY, titles.CLASS_SCORE)
    )


def correct_column(table: Table) -> tuple[str, str, str] | None:
    """A column that says whether each row is right, with the label and prediction columns that decide it."""
    name = next(filter(table.has, ("correct", "is_correct")), None)
    return (name, *answers) if name and (answers := titles.answer_columns(table)) else None


def individuals(table: Table, taken: list[str | None]) -> list[str]:
    """The columns that name a patient, a speaker or the like."""
    found = titles.matching(table, titles.INDIVIDUAL, taken)
    return [one for one in found if not titles.is_school_subject(one, table.names(one)[:200].distinct())]


def ordered_pairs(table: Table) -> Iterator[tuple[str, str]]:
    """The pairs of columns of which the first cannot exceed the second, such as val_iou and val_dice."""
    return iter(_ordered_pairs(table.header))


@lru_cache(8)  # each variant of a wide table has all of its columns
def _ordered_pairs(header: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = []
    by_words = {"_" + "_".join(registry.words(title)) + "_": title for title in header}
    for lower, upper in _NEVER_ABOVE:
        plain = registry.of_column(lower)
        lower, upper = ("_" + "_".join(registry.words(name)) + "_" for name in (lower, upper))
        for words, title in by_words.items():
            partner = by_words.get(words.replace(lower, upper))
            own = registry.of_column(title) if partner != title else None
            # The order does not hold of a metric's opposite, such as top1_err or dice_loss.
            if partner and own and plain and own.higher_is_better == plain.higher_is_better:
                pairs.append((title, partner))
    ranked = sorted(
        (match[1], int(match[2]), title)
        for title in header
        if (match := _GROWS_WITH_K.fullmatch(canonical(title)))
    )
    for (name, _, title), (next_name, _, next_title) in pairwise(ranked):
        if name == next_name:
            pairs.append((title, next_title))
    return pairs
