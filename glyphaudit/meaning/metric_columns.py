"""The column that a claim's metric names."""

from collections.abc import Sequence

from glyphaudit.meaning import (
    measured,
    names,
    selection,
    text_columns,
    titles,
)
from glyphaudit.meaning.claims import Claim
from glyphaudit.meaning.prose import is_free_text
from glyphaudit.metrics import registry
from glyphaudit.model import Question
from glyphaudit.model.plan import Plan
from glyphaudit.model.sentence import reworded
from glyphaudit.model.words import listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.table import Table


def is_computed(name: str) -> bool:
    """Whether a metric of this name can be computed from predictions and their truth."""
    return any(metric.kind not in (None, Precomputed) for metric in registry.named(name))


def column_of(table: Table, name: str, plan: Plan, claims: Sequence[Claim]) -> str | None:
    """The column that a claim's metric names; None if it is to be computed, or nothing fits."""
    aliases = table.declared.aliases
    if plan.results.score or plan.results.prediction:
        return None
    numeric = [title for title in table.header if table.is_numeric(title) or title in table.declared.roles]
    numeric = [title for title in numeric if table.declared.roles.get(title, "score") in ("score", "measure")]
    whole = [title for title in numeric if names.closeness(name, title) < names.SOME_WORDS]
    whole = names.matches(name, whole) or [
        aliases[one] for one in aliases if names.closeness(name, one) < names.SOME_WORDS
    ]
    is_corpus = is_computed(name) and not all(metric.is_mean for metric in registry.named(name))
    is_summary = all(measured.is_summary(table, title) for title in whole)
    if (not whole or is_corpus or is_summary) and is_computed(name) and _has_predictions(table, plan):
        return None
    if registry.over_attempts([name]) and not whole:
        return None
    claim = next(claim for claim in claims if claim.metric == name)
    alike = list(dict.fromkeys([*whole, *selection.same_metric(name, numeric), *_in_part(name, numeric)]))
    found = whole or selection.same_metric(name, numeric)
    # A known metric's name may be a word of another quantity, as acc is of acc_drop.
    is_doubtful = not found and registry.of_column(name) is not None
    found = found or names.matches(name, numeric)
    if chosen := [t for t in alike if any(selection.mentions(t, value) for value in claim.on)]:
        found = [t for t in chosen if all(selection.mentions(t, value) for value in claim.on)] or chosen
        is_doubtful = False
    elif not selection.split_in(name) and not table.declared.source:
        found = _held_out(table, name, found, alike)
    if len(found) > 1 or (found and is_doubtful):
        raise Question(
            f'"{name}" could be the column {listing(found, 12, "or")} of {table.path}. Write it in full.',
            [{"claim": reworded(claim.written, name, title)} for title in found],
            is_complete=True,
        )
    return next(iter(found), None)


def _held_out(table: Table, name: str, found: list[str], alike: list[str]) -> list[str]:
    """Those of the `found` columns that were scored on test or validation data.

    `alike` are all the columns of that metric. It asks where val_acc stands beside a bare acc, since that is
    often the training accuracy.
    """
    splits = {title: selection.split_in(title) for title in (*alike, *found)}
    held_out = [title for title in alike if splits[title] in ("test", "validation")]
    if len(found) == 1 and not splits[found[0]] and held_out:
        offered = [*held_out, *found]
        raise Question(
            f'In {table.path}, "{found[0]}" stands beside {listing(held_out)}, so it may be of training. '
            f"Give --score with {listing(offered, 12, 'or')}.",
            [{"score": title} for title in offered],
            is_complete=True,
        )
    if found and not held_out and all(splits[title] == "train" for title in found):
        raise Question(
            f"The only {name} in {table.path} is that of the training set. If the claim is about that, "
            f'write "{found[0]}" in it.',
            [],
        )
    return [title for title in found if splits[title] == "test"] or found


def _has_predictions(table: Table, plan: Plan) -> bool:
    """Whether the table holds a model's outputs and there is a truth to score them against."""
    outputs = titles.any_of(titles.OUTPUT_TEXT, titles.PROBABILITY, titles.CLASS_SCORE)
    has_truth = plan.results.label or plan.samples.metadata or titles.matching(table, titles.REFERENCE_TEXT)
    if not plan.truth.path and not has_truth:
        return False
    labels = titles.matching(table, titles.LABEL)
    if labels and titles.of_quality(table.header) and is_free_text(table, labels[0]):
        return text_columns.output_columns(table, plan) != []  # an answer may be right without being equal
    return bool(plan.truth.path or titles.matching(table, outputs))


def _in_part(name: str, held: list[str]) -> list[str]:
    """The titles that hold the name's words, other than those of another metric: dice_loss is no dice."""
    found = names.matches(name, held)
    return [title for title in found if not (registry.of_column(name) and registry.of_column(title))]
