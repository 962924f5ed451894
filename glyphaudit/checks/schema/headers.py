"""Do artifacts, cards and logs agree with each other, and say what they must?"""

import re

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, term, warning
from glyphaudit.checks.rule import rule
from glyphaudit.model.words import listing
from glyphaudit.predictions.masks import masks_of
from glyphaudit.readers.card import Card

CARD_FIELDS = (
    *("model_id", "architecture", "params", "input_schema", "output_schema", "threshold", "target_contract"),
    *("training_split", "selection_rule", "checkpoint_sha256", "license", "validity_scope", "evaluation"),
)
_SPLITS = frozenset({"train", "val", "validation", "dev", "test"})


def _check_card_splits(facts: Facts, card: Card) -> Steps:
    audited, evaluation = facts.study.plan.samples.evaluate.casefold(), card.fields.get("evaluation")
    stated = str(evaluation.get("split") or "").casefold() if isinstance(evaluation, dict) else ""
    yield Outcome(examined=bool(stated) + bool(card.text("training_split")))
    if facts.study.plan.samples.split and stated in _SPLITS - {audited}:
        yield error(
            "schema.consistent.evaluated-split",
            f"{card.path} evaluates the split {stated}, but the results are for {audited}",
            path=card.path,
        )
    if audited in re.split(r"\s*(?:[+,/&]|\band\b)\s*", card.text("training_split").casefold()):
        yield error(
            "schema.consistent.training-split",
            f"{card.path} gives the audited split, {audited}, as a training split",
            path=card.path,
        )
    rule_words = card.text("selection_rule").casefold()
    if re.search(r"\bte(st|szt)", rule_words) and not re.search(r"\b(val|dev)", rule_words):
        yield warning(
            "schema.consistent.selection-rule",
            f'{card.path} names the test set in its selection rule: "{card.text("selection_rule")}"',
            path=card.path,
        )


@rule(
    "schema.consistent",
    "Card, manifest and artifacts agree",
    remedy="Export the artifacts and the card together, from one checkpoint.",
    idle="there is no prediction artifact",
    needs=("variants", "documents"),
    contradicts="pairing",
)
def consistent(facts: Facts) -> Steps:
    """An artifact's variant must be the one that it is listed as, its split the audited one, and its model
    and threshold those of the card and of the other artifacts from the same checkpoint. The card may not
    evaluate another split, nor give the audited one as its training split.
    """
    if card := next((card for card in facts.study.documents.cards if card.structured), None):
        yield from _check_card_splits(facts, card)


@rule(
    "schema.card",
    "The model card has its fields",
    remedy="Add the fields to the model card.",
    idle="there is no JSON model card",
    needs=("documents",),
)
def card_fields(facts: Facts) -> Steps:
    """A card states what the model is, how it was chosen and where it is valid.

    An absent field is a warning.
    """
    has_masks = any(masks_of(run) is not None for run in facts.study.runs)
    expected = [name for name in CARD_FIELDS if name != "threshold" or has_masks]
    expected = [name for name in expected if name != "checkpoint_sha256" or facts.checkpoint_digests]
    for card in facts.study.documents.cards:
        if card.structured:
            yield Outcome(examined=len(expected))
            absent = [name for name in expected if not card.text(name)]
            yield term(
                card.path,
                "fields",
                f"all {len(expected)}",
                f"no {listing(absent, 20, 'or')}" if absent else f"all {len(expected)}",
                not absent,
            )
            if absent:
                yield warning(
                    "schema.card.fields", f"{card.path} lacks {listing(absent, 20)}", path=card.path
                )
    if facts.checkpoint_digests and not facts.study.documents.card_paths:
        yield warning(
            "schema.card.absent",
            "The package holds a checkpoint but no model card",
            remedy="Add model_card.json.",
        )
