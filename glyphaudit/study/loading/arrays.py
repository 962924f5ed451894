"""Load a study's arrays side by side, and say what each one holds."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from msgspec import Struct

from glyphaudit.core import Diagnostics, Floats, Run
from glyphaudit.metrics import registry
from glyphaudit.model import Question, ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.model.words import listing
from glyphaudit.predictions import forecasts, label_sets
from glyphaudit.predictions.answers import Answers
from glyphaudit.predictions.forecasts import Forecasts, StepValues
from glyphaudit.predictions.masks import MaskOutputs
from glyphaudit.readers import cells
from glyphaudit.readers.arrays import keys as usual_keys
from glyphaudit.readers.arrays import streaming
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.streaming import ArrayTask, InputStack, Loaded, MaskStack
from glyphaudit.readers.texts import Texts
from glyphaudit.storage.files import Files, attempt

SUFFIXES = (".npy", ".npz")
Want = tuple[str, bool, float | None]
"""A file, whether it holds inputs, and the threshold for soft masks."""


class ArrayFile(Struct, frozen=True):
    """A run's outputs before they are loaded. All large arrays of a study are then read in parallel."""

    ref: str
    threshold: float | None = None
    masks: MaskOutputs | None = None
    """What another file says about the masks that this one should hold."""

    def __len__(self) -> int:
        return 0

    def describe(self) -> str:
        return "an array"


def _wants_values(plan: Plan) -> bool:
    """Whether arrays of three dimensions are forecasts, not masks, going by the metrics asked for."""
    return registry.all_ask_for(Forecasts, plan.metrics)


class Arrays:
    def __init__(self, files: Files, plan: Plan | None = None) -> None:
        self._files = files
        self._as_values = plan is not None and _wants_values(plan)
        self._loaded: dict[Want, Loaded | ReadError] = {}

    def load(self, wanted: Iterable[Want]) -> None:
        tasks: dict[Want, ArrayTask] = {}
        for want in dict.fromkeys(wanted):
            source = attempt(self._files.source, want[0])
            if isinstance(source, ReadError):
                self._loaded[want] = self._files.refusal(want[0], source)
            elif want not in self._loaded:
                tasks[want] = ArrayTask(source, *want[1:], as_values=self._as_values)
        sizes = [self._files.size(want[0]) for want in tasks]
        for want, result in zip(
            tasks, self._files.run(streaming.load_array, [*tasks.values()], sizes), strict=True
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
    written = (v.decode(errors="replace") if isinstance(v, bytes) else cells.cell(v) for v in values.tolist())
    return cells.labels(Texts(written))[positions]


def filled(run: Run, file: ArrayFile, loaded: Loaded, plan: Plan, truth: bool, notes: Diagnostics) -> Run:
    """The run with its array's content: masks, class scores, or one prediction a row."""
    labels = None
    if isinstance(loaded, dict):
        run, array, labels = _from_npz(run, file.ref, loaded, plan, truth, notes)
        loaded = array if _wants_values(plan) else streaming.from_memory(file.ref, array, file.threshold)
    assert not isinstance(loaded, InputStack)
    if run.ids is not None and len(run.ids) != len(loaded):
        raise ReadError(f"holds {len(loaded):,} rows for {len(run.ids):,} ids", file.ref)
    if isinstance(loaded, MaskStack):
        return replace(
            run, outputs=replace(MaskOutputs() if file.masks is None else file.masks, stack=loaded)
        )
    if file.masks is not None:
        raise ReadError("holds no masks: it has too few dimensions", file.ref)
    if loaded.size == len(loaded):
        assert not isinstance(labels, np.ndarray)
        return replace(run, outputs=Answers(as_texts(loaded), truth=labels))
    if loaded.dtype.kind in "US":
        raise ReadError(f"holds text of shape {loaded.shape}, not one label a row", file.ref)
    if isinstance(labels, np.ndarray) or len(streaming.grid_of(loaded.shape)) > 1:
        true = labels if isinstance(labels, np.ndarray) else None
        return replace(run, outputs=StepValues(loaded.astype(np.float64), true))
    class_scores = loaded.reshape(len(loaded), -1).astype(np.float64)
    return replace(run, outputs=Answers(class_scores=class_scores, truth=labels))


def _from_npz(
    run: Run, ref: str, arrays: dict[str, Array], plan: Plan, truth: bool, diagnostics: Diagnostics
) -> tuple[Run, Array, Texts | Floats | None]:
    """The run with its ids, the array that is meant, and the true labels or values beside it."""
    diagnostics.use("id", "label", "prediction", "score")
    id_key = usual_keys.of_ids(arrays, plan.samples.id)
    keys = [key for key in arrays if key != id_key]
    label_key = usual_keys.of_truth(keys, plan.results.label)
    if len(keys) == 1:
        label_key = None
    given = [key for key in names(plan.results.prediction) or names(plan.results.score) if key in keys]
    choices = [label_key] if truth and label_key else given or [key for key in keys if key != label_key]
    if len(choices) != 1:
        option = "label" if truth else "prediction"
        raise Question(
            f"Which array of {ref} is meant? Give --{option} with {listing(arrays, 20, 'or')}.",
            [{option: key} for key in keys],
        )
    if len(arrays) > 1:
        diagnostics.infer(f'the {"truth" if truth else "prediction"} is the array "{choices[0]}"')
    array = arrays[choices[0]]
    if id_key:
        run = replace(run, ids=as_texts(arrays[id_key]))
    if not label_key or truth or plan.truth.path:
        return run, array, None
    if array.size > len(array) and arrays[label_key].shape == array.shape and array.dtype.kind not in "US":
        true = arrays[label_key].astype(np.float64)
        if _wants_values(plan) or (array.ndim == 2 and forecasts.are_values(true)):
            return run, array, true
        if array.ndim == 2:
            return run, array, label_sets.from_indicators(true, None, ref)
    if arrays[label_key].size != len(array):
        raise UsageError(
            f'The array "{label_key}" in {ref} has {arrays[label_key].size:,} values for {len(array):,} '
            "predictions. If it holds the true masks, give them with --truth."
        )
    diagnostics.infer(f'the true label is the array "{label_key}"')
    return run, array, as_texts(arrays[label_key])
