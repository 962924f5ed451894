"""Are the rows in the order that their ids claim? Only their content can show that they are not."""

import posixpath
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from glyphaudit.analysis.missing import estimand
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.core import Index, Run, Task
from glyphaudit.model.words import count, listing, number
from glyphaudit.predictions.masks import masks_of
from glyphaudit.readers.arrays.streaming import InputStack, grid_of
from glyphaudit.stats.order import matching
from glyphaudit.stats.order.matching import Probe, Take
from glyphaudit.study.repairs import probed_order

_AFTER = ("pairing.rows", "pairing.repeats")


class _Probed(Struct, frozen=True):
    """An input array or a variant's predictions, matched against a reference."""

    name: str
    run: Run
    variants: tuple[str, ...]
    path: str
    against: str
    probe: Probe
    held: Index
    """The samples that were probed."""

    @property
    def misordered(self) -> bool:
        return self.probe.outcome == "misordered"

    @property
    def samples(self) -> Index:
        return self.held[self.probe.moved]


@rule(
    "pairing.order",
    "Contents are in the order that the ids claim",
    remedy="Write the arrays in the order of the reference table: sort file names by number, "
    "and do not shuffle.",
    idle="there are no arrays or labels to probe",
    needs=("variants",),
    after=_AFTER,
    contradicts="pairing",
)
def order_rule(facts: Facts) -> Steps:
    """Arrays carry no ids, so rows can be in the wrong order under correct ids and correct hashes.

    Each variant's masks or labels are matched against the truth, and its inputs against the first
    variant's. A poor model or look-alike samples raise no error; the check then says that it could not
    tell. Labels that are right far less often than guessing, with no cause found, are a warning, and in a
    baseline they leave a claim inconclusive.
    """
    scored, waiting = scored_variants(facts, _AFTER)
    yield waiting
    unclear = []
    for task in facts.study.evaluations:
        variants = [run for own, run in scored if own is task]
        yield from _check_input_lengths(task, variants)
        inputs = list(_probe_inputs(task, variants))
        # Predictions made from misordered inputs are misordered too, for the same cause.
        explained = {name for one in inputs if one.misordered for name in one.variants}
        probed = (_probe_predictions(task, run) for run in variants if run.name not in explained)
        predictions = list(filter(None, probed))
        for one in (*inputs, *predictions):
            if one.probe.outcome == "unclear":
                unclear.append(one.name)
            else:
                yield Outcome(examined=len(one.held))
        yield from (_report(facts, task, one, one.variants) for one in inputs if one.misordered)
        yield from _report_predictions(facts, task, variants, predictions)
    if unclear:
        yield Outcome(reason=f"the probe could not tell for {listing(unclear)}")
        yield note(
            "pairing.order.unclear",
            f"The order of the rows of {listing(unclear)} could not be checked: they are too few, "
            "too alike, or too far from the truth",
            remedy="There is no sign that the order is wrong. Look at a few samples in the workbench.",
        )


def _report_predictions(facts: Facts, task: Task, variants: list[Run], probed: list[_Probed]) -> Steps:
    found = [one for one in probed if one.misordered]
    kinds = {type(task.predictions[one.name]) for one in found}
    is_everyone = len(found) == sum(type(task.predictions[run.name]) in kinds for run in variants) > 1
    if is_everyone and len({(one.probe.way, one.samples.tobytes()) for one in found}) == 1:
        remark = " Every variant is off in the same way, so the truth's order may be wrong."
        yield _report(facts, task, found[0], tuple(one.name for one in found), remark)
    else:
        yield from (_report(facts, task, one, one.variants) for one in found)


def _input_files(variants: list[Run]) -> list[tuple[InputStack, Run, tuple[str, ...]]]:
    """Each input array, the first variant that uses it, and the names of all that do.

    The longest comes first: an array that covers every split is indexed by sample id, so it is the surer
    reference.
    """
    files: dict[str, tuple[InputStack, Run, tuple[str, ...]]] = {}
    for run in variants:
        if run.inputs:
            inputs, first, names = files.get(run.inputs.ref, (run.inputs, run, ()))
            files[inputs.ref] = inputs, first, (*names, run.name)
    return sorted(files.values(), key=lambda entry: -len(entry[0]))


def _check_input_lengths(task: Task, variants: list[Run]) -> Steps:
    for inputs, _, names in _input_files(variants):
        if task.samples.rows_in(len(inputs)) is None:
            message = (
                f"{inputs.ref} has {count(len(inputs), 'row')}, "
                f"which cannot be paired with {count(len(task.samples), 'sample')}"
            )
            yield error("pairing.order.length", message, path=inputs.ref, variants=names)


def _probe_inputs(task: Task, variants: list[Run]) -> Iterator[_Probed]:
    fitting = [one for one in _input_files(variants) if task.samples.rows_in(len(one[0])) is not None]
    for inputs, run, names in fitting[1:]:
        reference, ids = fitting[0][0], task.samples.ids.tolist()
        if grid_of(reference.shape) == grid_of(inputs.shape):
            probe = matching.probe(_sketches(task, inputs), _sketches(task, reference), ids)
            yield _Probed(inputs.ref, run, names, inputs.ref, reference.ref, probe, np.arange(len(ids)))


def _sketches(task: Task, inputs: InputStack) -> Take:
    places = np.asarray(task.samples.rows_in(len(inputs)))
    return lambda samples: inputs.sketches.take(places[samples])


def _probe_predictions(task: Task, run: Run) -> _Probed | None:
    probe, held = probed_order(task, run.name)
    if probe is None:
        return None
    masks = masks_of(run)
    path = posixpath.dirname(run.path) if masks is not None and masks.files else run.content_path
    return _Probed(run.name, run, (run.name,), path, "the truth", probe, held)


def _report(
    facts: Facts, task: Task, disorder: _Probed, variants: tuple[str, ...], remark: str = ""
) -> Outcome:
    samples, probe, moved = task.samples, disorder.probe, disorder.samples
    what = f"The rows of {disorder.path} are {probe.way}"
    if probe.way in ("swapped", "out of order"):
        units = listing(samples.unit_names(moved).distinct())
        what = f"In {disorder.path}, the rows of {samples.unit} {units} are {probe.way}"
    fixed, measured = _score_once_fixed(facts, task, disorder), probe.corrected is not None
    return error(
        "pairing.order.misordered",
        f"{what}, judged by their content against {disorder.against}.{fixed}{remark}".rstrip("."),
        path=disorder.path,
        samples=samples.names(np.sort(moved)),
        expected=f"correlation {probe.corrected:.2f}, as in the corrected order" if measured else None,
        found=f"correlation {probe.correlation:.2f}" if measured else None,
        variants=variants,
        subject=task.name,
    )


def _score_once_fixed(facts: Facts, task: Task, disorder: _Probed) -> str:
    """What the variant's score would be with its rows put back."""
    name, order, plan = disorder.run.name, disorder.probe.order, facts.study.plan
    scores, rows = task.main_scores(name), disorder.run.first_rows[disorder.held]
    if order is None or scores is None or (rows < 0).any():
        return ""
    if (fixed := task.predictions[name].rematched(rows, rows[order])) is None:
        return ""
    metric = scores.metric.name
    before, after = (estimand(one, plan, metric, name).value for one in (task, task.under({name: fixed})))
    if before is None or after is None or before == after:
        return ""
    if after < before:
        return f" The predictions fit the truth as they are, so the mean {metric} stays {number(before)}."
    return f" Once fixed, the mean {metric} of {name} would be {number(after)}, not {number(before)}."
