"""What artifacts, cards and logs say about themselves."""

import re

import numpy as np

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model.words import listing, number
from glyphaudit.readers.card import Card

CARD_FIELDS = (
    *("model_id", "architecture", "params", "input_schema", "output_schema", "threshold", "target_contract"),
    *("training_split", "selection_rule", "checkpoint_sha256", "license", "validity_scope", "evaluation"),
)
_SPLITS = frozenset({"train", "val", "validation", "dev", "test"})
_NO_ARTIFACT = "there is no prediction artifact"


def _is_threshold(text: str, threshold: float) -> bool:
    try:
        return abs(float(text.replace(",", ".")) - threshold) < 1e-6
    except ValueError:
        return False


def _check_card_splits(context: Context, sheet: Sheet, card: Card) -> None:
    audited, evaluation = context.study.plan.samples.evaluate.casefold(), card.fields.get("evaluation")
    stated = str(evaluation.get("split") or "").casefold() if isinstance(evaluation, dict) else ""
    sheet.examined += bool(stated) + bool(card.text("training_split"))
    if context.study.plan.samples.split and stated in _SPLITS - {audited}:
        sheet.error(
            "schema.consistent.evaluated-split",
            f"{card.path} evaluates the split {stated}, but the results are for {audited}",
            path=card.path,
        )
    if audited in re.split(r"\s*(?:[+,/&]|\band\b)\s*", card.text("training_split").casefold()):
        sheet.error(
            "schema.consistent.training-split",
            f"{card.path} gives the audited split, {audited}, as a training split",
            path=card.path,
        )
    rule_words = card.text("selection_rule").casefold()
    if re.search(r"\bte(st|szt)", rule_words) and not re.search(r"\b(val|dev)", rule_words):
        sheet.warn(
            "schema.consistent.selection-rule",
            f'{card.path} names the test set in its selection rule: "{card.text("selection_rule")}"',
            path=card.path,
        )


@rule(
    "schema.consistent",
    "Card, manifest and artifacts agree",
    remedy="Export the artifacts and the card together, from one checkpoint.",
    idle=_NO_ARTIFACT,
    needs=("variants", "papers"),
    contradicts="pairing",
)
def consistent(context: Context, sheet: Sheet) -> None:
    """An artifact's variant must be the one that it is listed as, its split the audited one, and its model
    and threshold those of the card and of the other artifacts from the same checkpoint. The card may not
    evaluate another split, nor give the audited one as its training split.
    """
    study = context.study
    found = [(rows, rows.artifact) for rows in study.variants if rows.artifact] if context.files.root else []
    names = {rows.name for rows in study.variants}
    card = next((card for card in study.papers.cards if card.structured), None)
    main = context.package.path_of("checkpoint") or next(iter(context.checkpoint_digests), None)
    if card:
        _check_card_splits(context, sheet, card)
    for rows, own in found:
        renamed = context.package.roles.get(rows.path) == own.variant and own.variant not in names
        terms: list[tuple[str, object, object, str]] = [
            ("variant", own.variant if renamed else rows.name, own.variant, "the manifest and the plan"),
            ("split", study.plan.samples.evaluate.casefold(), own.split.casefold(), "the plan"),
        ]
        made_by = context.checkpoints_of(rows.name)
        siblings = [
            (r, a) for r, a in found if len(made_by) == 1 and context.checkpoints_of(r.name) == made_by
        ]
        described = made_by == [main] or (not made_by and len({a.model_id for _, a in found}) == 1)
        for key in ("model_id", "threshold"):
            if card and described and card.text(key):
                terms.append((key, card.text(key), getattr(own, key), card.path))
            elif siblings:
                terms.append((key, getattr(siblings[0][1], key), getattr(own, key), siblings[0][0].path))
        for key, expected, held, source in terms:
            sheet.examined += 1
            # A card may write the threshold as text: "0,5".
            same = expected == held or (key == "threshold" and _is_threshold(str(expected), own.threshold))
            context.record(rows.path, key, expected, held, same)
            if same:
                continue
            if source == (card and card.path) and len({getattr(a, key) for _, a in siblings or found}) == 1:
                sheet.error(
                    "schema.consistent.card",
                    f"{source} gives the {key} {expected}, but the artifacts give {held}",
                    path=source,
                    expected=str(held),
                    found=str(expected),
                    contradicts="checkpoint",
                    subject=key,
                )
            else:
                sheet.error(
                    "schema.consistent.artifact",
                    f"{rows.path} gives the {key} {held}, against {expected} in {source}",
                    path=rows.path,
                    expected=str(expected),
                    found=str(held),
                    variants=(rows.name,),
                    subject=key,
                )


@rule(
    "schema.card",
    "The model card has its fields",
    remedy="Add the fields to the model card.",
    idle="there is no JSON model card",
    needs=("papers",),
)
def card_fields(context: Context, sheet: Sheet) -> None:
    """A card states what the model is, how it was chosen and where it is valid.

    An absent field is a warning.
    """
    has_masks = any(rows.stack or rows.mask_files for rows in context.study.variants)
    due = [name for name in CARD_FIELDS if name != "threshold" or has_masks]
    due = [name for name in due if name != "checkpoint_sha256" or context.checkpoint_digests]
    for card in context.study.papers.cards:
        if card.structured:
            sheet.examined += len(due)
            absent = [name for name in due if not card.text(name)]
            context.record(
                card.path,
                "fields",
                f"all {len(due)}",
                f"no {listing(absent, 20, 'or')}" if absent else f"all {len(due)}",
                not absent,
            )
            if absent:
                sheet.warn("schema.card.fields", f"{card.path} lacks {listing(absent, 20)}", path=card.path)
    if context.checkpoint_digests and not context.study.papers.card_paths:
        sheet.warn(
            "schema.card.absent",
            "The package holds a checkpoint but no model card",
            remedy="Add model_card.json.",
        )


@rule(
    "schema.log",
    "Evaluation logs are whole and match their headline",
    remedy="Use the whole log of a finished run.",
    idle="there is no evaluation log",
    needs=("variants",),
    contradicts="metric",
)
def log(context: Context, sheet: Sheet) -> None:
    """An lm-eval or Inspect log states how many samples it ran and what they scored.

    Both must follow from the samples that it holds, and the run must have finished.
    """
    for rows in context.study.variants:
        if run := rows.run:
            sheet.examined += 1
            for path, cause in run.faults:
                context.record(path, "whole", "every sample of a finished run", cause, False)
                sheet.error(
                    "schema.log.incomplete",
                    f"{path} {cause}",
                    path=path,
                    variants=(rows.name,),
                    subject=run.filter or "",
                )
            for line in run.headlines:
                name = ", ".join(filter(None, (line.metric, run.filter)))
                same = bool(np.isclose(line.stated, line.recomputed, rtol=1e-6, atol=1e-6))
                context.record(line.path, name, number(line.recomputed), number(line.stated), same)
                if not same:
                    sheet.error(
                        "schema.log.headline",
                        f"{line.path} states {number(line.stated)} for {name}, "
                        f"but its samples give {number(line.recomputed)}",
                        path=line.path,
                        expected=str(line.recomputed),
                        found=str(line.stated),
                        variants=(rows.name,),
                        subject=name,
                    )
