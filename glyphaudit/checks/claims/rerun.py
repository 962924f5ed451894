"""Run the checkpoints again, and compare what they give with what was delivered."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import Struct

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.rule import scored_variants
from glyphaudit.core import Run, Task
from glyphaudit.model import ReadError
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.masks import masks_of, stack_of
from glyphaudit.readers.arrays import npy
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.storage.extras import need
from glyphaudit.storage.manifest import normal_digest
from glyphaudit.storage.stream import naming

if TYPE_CHECKING:
    from glyphaudit.study.checkpoint import Checkpoint

TOLERANCE = 1e-4
AFTER = ("pairing.rows", "pairing.order")


class Statement(NamedTuple):
    """What a card or a training log says of a checkpoint, beside what the checkpoint holds."""

    source: str
    what: str
    stated: Any
    found: float | None
    condition: str


class Rerun(NamedTuple):
    run: Run
    examined: int
    differing: tuple[str, ...]


class Replay(Struct, frozen=True):
    """The result of loading and running one checkpoint."""

    path: str
    variants: tuple[str, ...]
    needs_model: bool = False
    problem: ReadError | None = None
    conflicts: tuple[Statement, ...] = ()
    reruns: tuple[Rerun, ...] = ()

    @property
    def reproduced(self) -> list[str]:
        return [one.run.name for one in self.reruns if not one.differing and not self.conflicts]


def replay_checkpoints(facts: Facts) -> tuple[Replay, ...]:
    if not facts.study.request.replay or facts.skips("claims.replay"):
        return ()
    need("torch", "torch", "--replay")
    users: dict[str, list[tuple[Task, Run]]] = {path: [] for path in facts.checkpoint_digests}
    for task, run in scored_variants(facts, AFTER)[0]:
        if len(paths := facts.checkpoints_of(run.name)) == 1 and run.inputs:
            users[paths[0]].append((task, run))
    return tuple(_replay(facts, path, variants) for path, variants in users.items())


def _replay(facts: Facts, path: str, variants: list[tuple[Task, Run]]) -> Replay:
    from glyphaudit.study.checkpoint import load_checkpoint

    names = tuple(run.name for _, run in variants)
    conflicts: tuple[Statement, ...] = ()
    reruns = []
    try:
        with naming(path):
            checkpoint = load_checkpoint(
                path, facts.files.read(path), facts.study.request.model, facts.files.root
            )
            if checkpoint is None:
                return Replay(path, names, needs_model=True)
            conflicts = tuple(
                one
                for one in _statements(facts, path, checkpoint)
                if isinstance(one.stated, int | float)
                and one.found is not None
                and abs(one.stated - one.found) > 1e-6
            )
            for task, run in variants:
                if rerun := _rerun(facts, checkpoint, task, run):
                    reruns.append(rerun)
    except ReadError as problem:
        return Replay(path, names, problem=problem, conflicts=conflicts, reruns=tuple(reruns))
    return Replay(path, names, conflicts=conflicts, reruns=tuple(reruns))


def _statements(facts: Facts, path: str, checkpoint: "Checkpoint") -> Iterator[Statement]:
    digest, documents = facts.digest_of(path), facts.study.documents
    for card in documents.cards:
        if normal_digest(card.text("checkpoint_sha256")) == digest or len(facts.checkpoint_digests) == 1:
            stated = card.fields.get
            yield Statement(
                card.path, "parameter count", stated("params"), checkpoint.parameters, "checkpoint"
            )
            yield Statement(card.path, "threshold", stated("threshold"), checkpoint.threshold, "checkpoint")
    for source, log in documents.training_logs.items():
        if normal_digest(log.checkpoint_sha256) == digest:
            yield Statement(source, "epoch", log.selected_epoch, checkpoint.epoch, "selection")


def _rerun(facts: Facts, checkpoint: "Checkpoint", task: Task, run: Run) -> Rerun | None:
    assert run.inputs is not None
    places, held = task.samples.rows_in(len(run.inputs)), np.flatnonzero(run.sample >= 0)
    if places is None or not (stack_of(run) or isinstance(run.outputs, Answers)):
        return None
    inputs = npy.read_npy(facts.files.read(run.inputs.ref))
    masks = masks_of(run)
    thresholds = (
        checkpoint.threshold,
        None if masks is None else masks.threshold,
        facts.study.plan.masks.threshold,
        0.5,
    )
    threshold = next(value for value in thresholds if value is not None)
    outputs = checkpoint.run(inputs, places[run.sample[held]])
    wrong = [
        row for row, logits in zip(held, outputs, strict=True) if not _same(run, int(row), logits, threshold)
    ]
    return Rerun(run, len(held), task.samples.names(run.sample[wrong]))


def _same(run: Run, row: int, logits: Array, threshold: float) -> bool:
    if not np.isfinite(logits).all():
        return False
    if stack := stack_of(run):
        mask, logits = stack.row(row), logits.squeeze()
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
    logits, answers = logits.ravel(), run.outputs
    assert isinstance(answers, Answers)
    if answers.class_scores is not None:
        saved, raised = answers.class_scores[row], np.exp(logits - logits.max())
        return saved.shape == logits.shape and any(
            np.allclose(saved, form, TOLERANCE, TOLERANCE) for form in (logits, raised / raised.sum())
        )
    assert answers.texts is not None
    return answers.texts[row] in map(str, np.flatnonzero(logits >= logits.max() - TOLERANCE))
