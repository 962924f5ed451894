"""Masks as they arrive: one array of them, or one file a sample."""

from dataclasses import dataclass

from glyphaudit.core import Run
from glyphaudit.readers.arrays.boxes import Boxes
from glyphaudit.readers.arrays.streaming import MaskStack


@dataclass(frozen=True, eq=False)
class MaskOutputs:
    stack: MaskStack | None = None
    files: tuple[str, ...] = ()
    binary: bool = False
    """Whether the format promises 0 and 1 only."""
    threshold: float | None = None
    """The threshold that the files say was applied to the probabilities."""
    stated_boxes: Boxes | None = None
    """(rows, 4), where the files give each mask's box as well."""

    def __len__(self) -> int:
        return len(self.files if self.stack is None else self.stack)

    @property
    def path(self) -> str | None:
        return None if self.stack is None else self.stack.ref

    def describe(self) -> str:
        return "one mask a file" if self.stack is None else "an array of masks"


def masks_of(run: Run | None) -> MaskOutputs | None:
    return run.outputs if run and isinstance(run.outputs, MaskOutputs) else None


def stack_of(run: Run | None) -> MaskStack | None:
    masks = masks_of(run)
    return None if masks is None else masks.stack
