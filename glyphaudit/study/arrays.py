"""Load a study's arrays side by side, and say what each one holds."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import listing
from glyphaudit.readers import cells
from glyphaudit.readers.npy import Array
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Files, attempt
from glyphaudit.study import scans
from glyphaudit.study.records import Notebook, Rows
from glyphaudit.study.scans import ArrayTask, InputStack, Loaded, MaskStack

SUFFIXES = (".npy", ".npz")
Want = tuple[str, bool, float | None]
"""A file, whether it holds inputs, and the threshold for soft masks."""

_ID_KEYS, _LABEL_KEYS = (
    ("ids", "id", "index"),
    ("labels", "label", "label_ids", "y_true", "targets", "target", "truth"),
)


class Arrays:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._loaded: dict[Want, Loaded | ReadError] = {}

    def load(self, wanted: Iterable[Want]) -> None:
        tasks: dict[Want, ArrayTask] = {}
        for want in dict.fromkeys(wanted):
            source = attempt(self._files.source, want[0])
            if isinstance(source, ReadError):
                self._loaded[want] = self._files.refusal(want[0], source)
            elif want not in self._loaded:
                tasks[want] = ArrayTask(source, *want[1:])
        sizes = [self._files.size(want[0]) for want in tasks]
        for want, result in zip(
            tasks, self._files.run(scans.load_array, [*tasks.values()], sizes), strict=True
        ):
            if isinstance(result, ReadError):
                self._loaded[want] = self._files.refusal(want[0], result)
            else:
                refused = attempt(self._files.accept, result[0])
                self._loaded[want] = result[1] if refused is None else refused

    def get(self, ref: str, threshold: float | None = None, inputs: bool = False) -> Loaded:
        self.load([(ref, inputs, threshold)])
        loaded = self._loaded[ref, inputs, threshold]
        if isinstance(loaded, ReadError):
            raise loaded
        return loaded

    def inputs(self, ref: str) -> InputStack:
        loaded = self.get(ref, inputs=True)
        assert isinstance(loaded, InputStack)
        return loaded

    def plain(self, ref: str) -> Array:
        loaded = self.get(ref)
        if not isinstance(loaded, np.ndarray):
            raise ReadError("is not a plain .npy array of one or two dimensions", ref)
        return loaded


def as_texts(vector: Array) -> Texts:
    values, positions = np.unique(vector.ravel(), return_inverse=True)
    return cells.labels(
        Texts(v.decode(errors="replace") if isinstance(v, bytes) else cells.cell(v) for v in values.tolist())
    )[positions]


def fill(rows: Rows, ref: str, loaded: Loaded, plan: Plan, truth: bool, notebook: Notebook) -> Rows:
    """Put an array's content into `rows`: masks, class scores, or one prediction a row."""
    if isinstance(loaded, dict):
        rows, array = _from_npz(rows, ref, loaded, plan, truth, notebook)
        loaded = scans.from_memory(ref, array, plan.masks.truth_threshold if truth else plan.masks.threshold)
    assert not isinstance(loaded, InputStack)
    if rows.ids is not None and len(rows.ids) != len(loaded):
        raise ReadError(f"holds {len(loaded):,} rows for {len(rows.ids):,} ids", ref)
    if isinstance(loaded, MaskStack):
        return replace(rows, stack=loaded, n=len(loaded))
    if loaded.size == len(loaded):
        return replace(rows, prediction=as_texts(loaded), n=len(loaded))
    if loaded.dtype.kind in "US":
        raise ReadError(f"holds text of shape {loaded.shape}, not one label a row", ref)
    return replace(rows, class_scores=loaded.reshape(len(loaded), -1).astype(np.float64), n=len(loaded))


def _from_npz(
    rows: Rows, ref: str, arrays: dict[str, Array], plan: Plan, truth: bool, notebook: Notebook
) -> tuple[Rows, Array]:
    id_key = next((key for key in (plan.samples.id, *_ID_KEYS) if key in arrays), None)
    keys = [key for key in arrays if key != id_key]
    label_key = next(
        (key for key in (plan.results.label, *_LABEL_KEYS) if key in keys and len(keys) > 1), None
    )
    given = [key for key in names(plan.results.prediction) or names(plan.results.score) if key in keys]
    choices = [label_key] if truth and label_key else given or [key for key in keys if key != label_key]
    if len(choices) != 1:
        option = "--label" if truth else "--prediction"
        raise UsageError(f"Which array of {ref} is meant? Give {option} with {listing(arrays, 20, 'or')}.")
    if len(arrays) > 1:
        notebook.infer(f'the {"truth" if truth else "prediction"} is the array "{choices[0]}"')
    array = arrays[choices[0]]
    if id_key:
        rows = replace(rows, ids=as_texts(arrays[id_key]))
    if label_key and not truth and not plan.truth.path:
        if arrays[label_key].size != len(array):
            raise UsageError(f'"{label_key}" in {ref} is not one label a row. Give true masks with --truth.')
        notebook.infer(f'the true label is the array "{label_key}"')
        rows = replace(rows, label=as_texts(arrays[label_key]))
    return rows, array
