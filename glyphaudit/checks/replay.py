"""Run the checkpoint again, and compare what it gives with what was delivered."""

from typing import TYPE_CHECKING, Any

import numpy as np

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model import ReadError
from glyphaudit.model.words import count
from glyphaudit.readers import npy
from glyphaudit.readers.npy import Array
from glyphaudit.storage.extras import need
from glyphaudit.storage.files import Blocked
from glyphaudit.storage.manifest import normal_digest
from glyphaudit.storage.stream import naming
from glyphaudit.study.records import Part, Rows

if TYPE_CHECKING:
    from glyphaudit.study.checkpoint import Checkpoint

TOLERANCE = 1e-4


@rule(
    "claims.replay",
    "The checkpoint reproduces the predictions",
    remedy="Export the predictions from the delivered checkpoint, in eval mode.",
    idle="it runs only with --replay",
    needs=("variants",),
    after=("pairing.rows", "pairing.order"),
    contradicts="checkpoint",
)
def replay(context: Context, sheet: Sheet) -> None:
    """With --replay, each checkpoint is loaded with weights_only=True and strict keys, and run in eval mode
    on the hashed inputs. Masks and labels must be the delivered ones, and logits agree within 1e-4; a pixel
    that close to the threshold is no mismatch. No code from the package runs.
    """
    if not context.study.request.replay:
        return
    need("torch", "torch", "--replay")
    from glyphaudit.study.checkpoint import load_checkpoint

    users: dict[str, list[tuple[Part, Rows]]] = {path: [] for path in context.checkpoint_digests}
    for part, rows in sheet.variants():
        if len(paths := context.checkpoints_of(rows.name)) == 1 and rows.inputs:
            users[paths[0]].append((part, rows))
    sheet.reason = None if any(users.values()) else "no variant names both a checkpoint and its inputs"
    for path, variants in users.items():
        names = tuple(rows.name for _, rows in variants)
        try:
            with naming(path):
                checkpoint = load_checkpoint(
                    context.files.read(path), context.study.request.model, context.files.root
                )
                if checkpoint is None:
                    sheet.waits_for = f"it needs --model module:Class for {path}"
                    sheet.warn(
                        "claims.replay.no-model",
                        f"{path} names no architecture of the lab, so it was not replayed",
                        path=path,
                        remedy="Give --model module:Class.",
                    )
                    continue
                agrees = _agrees_with_papers(context, sheet, path, checkpoint, names)
                for part, rows in variants:
                    if _reproduces(context, sheet, path, checkpoint, part, rows) and agrees:
                        context.replayed.add(rows.name)
        except ReadError as error:
            if isinstance(error, Blocked):
                sheet.waits_for = error.need
            else:
                sheet.error(
                    "claims.replay.unreadable",
                    str(error),
                    path=error.path,
                    variants=names,
                    remedy=error.remedy,
                )


def _agrees_with_papers(
    context: Context, sheet: Sheet, path: str, checkpoint: "Checkpoint", names: tuple[str, ...]
) -> bool:
    digest, papers = context.digest_of(path), context.study.papers
    terms: list[tuple[str, str, Any, float | None, str]] = []
    for card in papers.cards:
        if normal_digest(card.text("checkpoint_sha256")) == digest or len(context.checkpoint_digests) == 1:
            terms.append(
                (card.path, "parameter count", card.fields.get("params"), checkpoint.parameters, "checkpoint")
            )
            terms.append(
                (card.path, "threshold", card.fields.get("threshold"), checkpoint.threshold, "checkpoint")
            )
    for source, log in papers.training_logs.items():
        if normal_digest(log.checkpoint_sha256) == digest:
            terms.append((source, "epoch", log.selected_epoch, checkpoint.epoch, "selection"))
    wrong = [
        term
        for term in terms
        if isinstance(term[2], int | float) and term[3] is not None and abs(term[2] - term[3]) > 1e-6
    ]
    for source, what, stated, found, condition in wrong:
        message = f"{source} gives the {what} {stated}, but {path} has {found}"
        sheet.error(
            "claims.replay.metadata",
            message,
            path=source,
            expected=str(found),
            found=str(stated),
            variants=names,
            contradicts=condition,
            subject=what,
        )
    return not wrong


def _reproduces(
    context: Context, sheet: Sheet, path: str, checkpoint: "Checkpoint", part: Part, rows: Rows
) -> bool:
    assert rows.inputs is not None
    places, held = part.samples.rows_in(len(rows.inputs)), np.flatnonzero(rows.sample >= 0)
    if places is None or not (rows.stack or rows.class_scores is not None or rows.prediction is not None):
        return False
    inputs = npy.read_npy(context.files.read(rows.inputs.ref))
    stated = rows.artifact.threshold if rows.artifact else context.study.plan.masks.threshold
    threshold = next(value for value in (checkpoint.threshold, stated, 0.5) if value is not None)
    outputs = checkpoint.run(inputs, places[rows.sample[held]])
    wrong = [
        row for row, logits in zip(held, outputs, strict=True) if not _same(rows, int(row), logits, threshold)
    ]
    sheet.examined += len(held)
    if wrong:
        what = "masks" if rows.stack else "logits or labels"
        sheet.error(
            "claims.replay.mismatch",
            f"{path} does not reproduce the {what} of {rows.name} in {count(len(wrong), 'sample')}",
            path=rows.stack.ref if rows.stack else rows.path,
            samples=part.samples.names(rows.sample[wrong]),
            variants=(rows.name,),
        )
    return not wrong


def _same(rows: Rows, row: int, logits: Array, threshold: float) -> bool:
    if not np.isfinite(logits).all():
        return False
    if rows.stack:
        mask, logits = rows.stack.row(row), logits.squeeze()
        if logits.shape == mask.shape:
            chance = (1 + np.tanh(logits / 2)) / 2
            return bool(
                (((chance > threshold) == (mask > 0)) | (np.abs(chance - threshold) <= TOLERANCE)).all()
            )
        if logits.shape[1:] != mask.shape or mask.max() >= len(logits):
            return False
        return bool(
            (np.take_along_axis(logits, mask[None].astype(int), 0)[0] >= logits.max(0) - TOLERANCE).all()
        )
    logits = logits.ravel()
    if rows.class_scores is not None:
        saved, raised = rows.class_scores[row], np.exp(logits - logits.max())
        return saved.shape == logits.shape and any(
            np.allclose(saved, form, TOLERANCE, TOLERANCE) for form in (logits, raised / raised.sum())
        )
    assert rows.prediction is not None
    return rows.prediction[row] in map(str, np.flatnonzero(logits >= logits.max() - TOLERANCE))
