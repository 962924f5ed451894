"""One sample as each variant answered it: its fields, scores and pictures."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from glyphaudit.core import Run, Task
from glyphaudit.evidence import detections, masks, texts
from glyphaudit.evidence.panels import Drawing, Shown, input_panels
from glyphaudit.evidence.records import SampleView
from glyphaudit.model import ReadError
from glyphaudit.model.words import number
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.segments import Segments
from glyphaudit.readers.arrays import npy
from glyphaudit.storage.files import Files

DRAWERS: dict[type, Callable[[list[Shown], int | None], Drawing]] = {
    Segmentations: masks.draw,
    Detections: detections.draw,
    Segments: texts.draw,
}
"""The function that draws each kind of prediction. Any other kind shows its inputs, if the plan has them."""


def view(
    task: Task, files: Files, sample: int, variants: Sequence[str] = (), plane: int | None = None
) -> SampleView:
    """One sample as `variants` answered it, or all variants if none is given.

    With no `plane`, a volume shows the slice with the most errors.
    """
    chosen = [run for run in task.runs.values() if not variants or {run.name, run.variant} & {*variants}]
    shared = {name: values[sample] for name, values in task.samples.columns.items()}
    if task.samples.label is not None:
        truth_name = next((one.truth_name for one in task.predictions.values()), "true label")
        shared[truth_name] = task.samples.label[sample]
    try:
        drawn = _draw(task, files, chosen, sample, plane)
    except ReadError as error:
        drawn = Drawing(note=str(error))
    fields = {run.name: row_fields(task, run, sample) for run in chosen}
    if said := {own[key] for own in fields.values() for key in drawn.replaces if key in own}:
        shared = {key: value for key, value in shared.items() if value not in said}
        fields = {name: {k: v for k, v in own.items() if v not in said} for name, own in fields.items()}
    for key, value in next(iter(fields.values()), {}).items() if len(fields) > 1 else ():
        if key not in ("prediction", "response", "answer") and all(
            own.get(key) == value for own in fields.values()
        ):
            shared.setdefault(key, value)
    answers = {
        name: _scores(task, name, sample)
        | {k: v for k, v in own.items() if shared.get(k) != v and k not in task.scores.get(name, {})}
        for name, own in fields.items()
    }
    return SampleView(**vars(drawn), id=task.samples.ids[sample], shared=shared, variants=answers)


def _scores(task: Task, name: str, sample: int) -> dict[str, str]:
    measures = task.scores.get(name, {}).items()
    values = {metric: m.values[sample] for metric, m in measures if m.values is not None}
    return {metric: score_text(value) for metric, value in values.items()}


def row_fields(task: Task, run: Run, sample: int) -> dict[str, str]:
    row = int(run.first_rows[sample])
    if row < 0:
        return {"row": "missing"}
    fields = (
        {key: value for key, value in run.table.row(row).items() if value} if run.table is not None else {}
    )
    predictions = task.predictions.get(run.name)
    return (predictions.view(row) if predictions else {}) | fields


def _draw(task: Task, files: Files, chosen: list[Run], sample: int, plane: int | None) -> Drawing:
    shown = [
        Shown(
            run.name,
            task.predictions[run.name],
            int(run.first_rows[sample]),
            " ".join(next(iter(_scores(task, run.name, sample).items()), ())),
            files,
            task.truth.path if task.truth else "",
            run.inputs.ref if run.inputs else "",
            _input(task, files, run, sample),
        )
        for run in chosen
        if run.name in task.predictions and run.first_rows[sample] >= 0
    ]
    draw = next((DRAWERS[kind] for one in shown if (kind := type(one.predictions)) in DRAWERS), None)
    return draw(shown, plane) if draw else Drawing(list(input_panels(shown).values()))


def _input(task: Task, files: Files, run: Run, sample: int) -> NDArray[Any] | None:
    """One sample's input image, or None. Inputs are too large to keep, so it is read again and its digest
    checked.
    """
    stack = run.inputs
    places = task.samples.rows_in(len(stack)) if stack else None
    if stack is None or places is None:
        return None
    image = npy.read_row(files.source(stack.ref), int(places[sample]))
    if not stack.holds(int(places[sample]), image):
        raise ReadError("has changed since it was audited", stack.ref)
    return image.squeeze() if image.squeeze().ndim >= 2 else None


def score_text(value: float) -> str:
    return number(value) if math.isfinite(value) else "blank"
