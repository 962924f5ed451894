"""Which class a pixel value stands for, and whether a variant and the truth agree on that.

A `table` has four columns: the variant's row, the true class, the predicted class and the number of pixels.
"""

from collections.abc import Callable

import numpy as np

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.model import Question, Severity, UsageError
from glyphaudit.model.plan import Masks
from glyphaudit.model.words import listing
from glyphaudit.readers.arrays.npy import Array

IGNORED = -1
Decoder = Callable[[Array], Array]
_FEW_CLASSES = 32


def is_binary(values: set[int], threshold: float | None) -> bool:
    """Whether these values say only foreground or background, and name no class."""
    return threshold is not None or values - {0} in ({255}, {65535})


def decoder(values: set[int], threshold: float | None, ignore: int | None, name: str, option: str) -> Decoder:
    """A function from pixel values to class numbers, chosen from all the values that the masks hold.

    `name` names the masks in messages, and `option` is the one that sets their threshold.
    """
    held = values - {ignore if ignore is not None else IGNORED}
    top = max(held, default=0)
    table = np.arange(max(values) + 1)
    if is_binary(held, threshold):
        cut = (threshold or 0) * (1 if top <= 1 else 255 if top <= 255 else 65535)
        if 1 < top < _FEW_CLASSES and top <= cut:
            raise UsageError(
                f"{name} holds class numbers up to {top}, and {option} would empty every mask. "
                "Leave it out, or give 0 to merge the classes."
            )
        table = (table > cut).astype(np.intp)
    elif held & {255, 65535} or {253, 254} <= held:
        white = 65535 if 65535 in held else 255
        raise Question(
            f"{name} holds {len(held)} pixel values up to {top}. "
            f"For probability maps give {option} T, from 0 to 1; "
            f"if {white} marks pixels to leave out, give --ignore-label {white}; if it is a class, "
            "number the classes 1, 2 and so on.",
            [{option.removeprefix("--").replace("-", "_"): "0.5"}, {"ignore_label": str(white)}],
        )
    if ignore is not None and 0 <= ignore < len(table):
        table[ignore] = IGNORED
    if (table == np.arange(len(table))).all():
        return np.asarray
    return table.astype(np.int16 if len(table) <= 2**15 else np.int32).__getitem__


def run_decoder(name: str, values: set[int], true_values: set[int], masks: Masks) -> Decoder:
    """The `decoder` of a variant's masks.

    Asks for a threshold if they have far more values than the truth.
    """
    if masks.threshold is None and len(values - true_values) > max(8, len(true_values)):
        raise Question(
            f"{name} holds {len(values)} pixel values. For probability maps give --threshold T, from 0 to 1.",
            [{"threshold": "0.5"}],
        )
    # A 0/255 prediction is foreground even where the truth uses 255 for pixels to ignore.
    ignore = None if values <= {0, 255} or masks.threshold is not None else masks.ignore_label
    return decoder(values, masks.threshold, ignore, name, "--threshold")


def classes_in(columns: list[Array]) -> list[int]:
    return sorted({int(one) for column in columns for one in np.unique(column)} - {0, IGNORED})


def compare_codings(task: Task, run: Run, table: Array, held: list[int], diagnostics: Diagnostics) -> bool:
    """Report classes that are numbered in another way than the truth's, and return whether they are."""

    def fault(code: str, message: str, cells: Array, remedy: str, severity: Severity = "error") -> None:
        samples = task.samples.names(np.unique(run.sample[cells[:, 0]]))
        diagnostics.add(
            code, message, severity, path=run.path, variants=(run.name,), samples=samples, remedy=remedy
        )

    predicted = classes_in([table[:, 2]])
    if strange := [one for one in predicted if one not in held]:
        cells = table[np.isin(table[:, 2], strange)]
        unused = table[np.isin(table[:, 1], list(set(held) - set(predicted)))]
        recoded = len(unused) and max(_share(cells, cells[:, 1] > 0), _covered(unused, strange)) > 0.5
        fault(
            "schema.masks.unknown-class",
            f"{run.name} predicts class {listing(strange)}, which no true mask holds; "
            f"the truth has {listing(held)}",
            cells,
            "Number the classes as the truth does. No score counts a class that the truth lacks.",
            "error" if recoded else "warning",
        )
        return bool(recoded)
    if len(np.unique(table[:, 0])) > 2 and (traded := _exchanged(table, [0, *held])):
        way = (
            "inverted"
            if traded == [0, *held] == [0, 1]
            else f"miscoded: classes {listing(traded)} trade places"
        )
        fault(
            "schema.masks.miscoded",
            f"The masks of {run.name} are {way}",
            table[np.isin(table[:, 1], traded)],
            "Number the classes as the truth does, with 0 for the background.",
        )
        return True
    return False


def _share(cells: Array, chosen: Array) -> float:
    return float(cells[chosen, 3].sum() / cells[:, 3].sum())


def _covered(cells: Array, predicted: list[int]) -> float:
    return _share(cells, np.isin(cells[:, 2], predicted))


def _exchanged(table: Array, classes: list[int]) -> list[int]:
    """The classes whose numbers are exchanged: each is mostly predicted as another of them."""
    cells, n = table[table[:, 2] != IGNORED], len(classes)
    true, predicted = (np.searchsorted(classes, cells[:, column]) for column in (1, 2))
    pixels = np.bincount(true * n + predicted, cells[:, 3], n * n).reshape(n, n)
    shares = pixels / np.maximum(pixels.sum(1, keepdims=True), 1)
    moved = np.flatnonzero(shares.max(1) - shares.diagonal() > 0.5)
    return [classes[one] for one in moved] if set(shares[moved].argmax(1)) == set(moved) else []
