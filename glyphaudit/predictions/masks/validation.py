"""Checking that an array holds valid masks, of the same shape as the truth's."""

import numpy as np

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.model import Question, ReadError
from glyphaudit.model.words import count
from glyphaudit.predictions.masks.outputs import stack_of
from glyphaudit.readers.arrays import streaming
from glyphaudit.readers.arrays.streaming import MaskStack


def is_sound(task: Task, run: Run, binary: bool, users: list[Run], diagnostics: Diagnostics) -> bool:
    """Whether a run's array of masks is valid.

    If not, it records why, and blocks the `users` that need it. Single files are checked when they are read.
    """
    if (stack := stack_of(run)) is None:
        return True
    faults = _faults(stack, binary)
    if not binary and list(faults) == [streaming.FRACTIONS]:
        key = "truth_threshold" if run is task.truth else "threshold"
        raise Question(
            f"{stack.ref} holds probability maps. Give --{key.replace('_', '-')} T, from 0 to 1.",
            [{key: "0.5"}],
        )
    names = tuple(user.name for user in users)
    expected = "0 or 1" if binary else "a class number or a probability"
    for what, rows in faults.items():
        samples = run.sample[rows]
        diagnostics.add(
            "schema.masks.values",
            f"{stack.ref} holds {what} in {count(len(rows), 'row')}, where {expected} is expected",
            path=stack.ref,
            variants=names,
            subject=what,
            samples=task.samples.names(samples[samples >= 0]),
            expected=expected,
            found=what,
            remedy="Apply the sigmoid and the threshold before saving, and save 0 and 1.",
        )
    grid = (stack_of(task.truth) or stack).grid
    if stack.grid != grid:
        diagnostics.add(
            "schema.masks.shape",
            f"{stack.ref} has the wrong shape: its masks are {stack.grid}, and the true masks are {grid}",
            path=stack.ref,
            variants=names,
            expected=str(grid),
            found=str(stack.grid),
            remedy="Export one mask a sample, on the truth's grid.",
        )
    if faults or stack.grid != grid:
        diagnostics.blocked |= dict.fromkeys(names, ReadError("does not hold valid masks", stack.ref))
        return False
    return True


def _faults(stack: MaskStack, binary: bool) -> dict[str, list[int]]:
    if binary and stack.grid != streaming.grid_of(stack.shape):
        return {"one-hot channels": list(range(len(stack)))}
    if stack.faults or not binary or stack.peaks.max() <= 1:
        return stack.faults
    is_0_255 = set(stack.peaks.tolist()) <= {0, 255} and stack.packed.all()
    return {"0/255 masks" if is_0_255 else "values above 1": np.flatnonzero(stack.peaks > 1).tolist()}
