"""Wrong order under right ids, which only the content shows."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.pairs import units_in
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, note, warning
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.metrics import overlap
from glyphaudit.model.words import count, listing, number
from glyphaudit.order import matching, reorderings
from glyphaudit.order.matching import Probe, Take
from glyphaudit.study.records import Index, Part, Rows
from glyphaudit.study.scans import InputStack, grid_of

_AFTER = ("pairing.rows", "pairing.repeats")
_RESCORE_AT_MOST = 2000


@dataclass(frozen=True)
class _Probed:
    """An input array or a variant's predictions, matched against a reference."""

    name: str
    rows: Rows
    variants: tuple[str, ...]
    path: str
    against: str
    probe: Probe
    held: Index
    """The samples that were probed."""
    below_chance: bool = False

    @property
    def misordered(self) -> bool:
        return self.probe.outcome == "misordered"

    @property
    def samples(self) -> Index:
        return self.held[self.probe.moved]


def _probe(part: Part, held: Index, rows: Take, reference: Take) -> Probe:
    return matching.probe(
        lambda at: rows(held[at]), lambda at: reference(held[at]), part.samples.ids[held].tolist()
    )


def _input_sketches(part: Part, rows: Rows) -> Take | None:
    inputs = rows.inputs
    places = part.samples.rows_in(len(inputs)) if inputs else None
    return None if inputs is None or places is None else lambda at: inputs.sketches.take(places[at])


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
    tell.
    """
    scored, waiting = scored_variants(facts, _AFTER)
    yield waiting
    unclear = []
    for part in facts.study.evaluations:
        variants = [rows for own, rows in scored if own is part]
        yield from _check_input_lengths(part, variants)
        inputs = list(_probe_inputs(part, variants))
        # Predictions made from misordered inputs are misordered too, for the same cause.
        explained = {name for one in inputs if one.misordered for name in one.variants}
        predictions = [
            one for rows in variants if rows.name not in explained and (one := _probe_predictions(part, rows))
        ]
        for one in (*inputs, *predictions):
            if one.probe.outcome == "unclear":
                unclear.append(one.name)
            else:
                yield Outcome(examined=len(one.held))
        yield from (_report(facts, part, one, one.variants) for one in inputs if one.misordered)
        yield from _report_predictions(facts, part, variants, predictions)
    if unclear:
        yield Outcome(reason=f"the probe could not tell for {listing(unclear)}")
        yield note(
            "pairing.order.unclear",
            f"The order probe could not tell for {listing(unclear)}: the rows are too few, "
            "too alike, or too far from the truth",
            remedy="Nothing shows that the order is wrong. Look at a few samples in the workbench.",
        )


def _report_predictions(facts: Facts, part: Part, variants: list[Rows], probed: list[_Probed]) -> Steps:
    for one in probed:
        if one.below_chance:
            yield warning(
                "pairing.order.below-chance",
                f"{one.name} is right far less often than guessing would be",
                path=one.rows.path,
                variants=one.variants,
                remedy="Check that its rows are in order, "
                "and that its classes are numbered as the truth's are.",
                subject=part.name,
            )
    found = [one for one in probed if one.misordered]
    if len(found) > 1 and len({(one.probe.way, one.samples.tobytes()) for one in found}) == 1:
        same_kind = [rows for rows in variants if (rows.name in part.masks) == (found[0].name in part.masks)]
        if len(found) == len(same_kind):
            remark = " Every variant is off alike, so the truth may be what moved."
            yield _report(facts, part, found[0], tuple(one.name for one in found), remark)
            return
    yield from (_report(facts, part, one, one.variants) for one in found)


def _input_files(variants: list[Rows]) -> list[tuple[InputStack, Rows, tuple[str, ...]]]:
    """Each input array, the first variant that uses it, and the names of all that do.

    The longest comes first: an array that covers every split is addressed by the global index, so it is the
    surer reference.
    """
    files: dict[str, tuple[InputStack, Rows, tuple[str, ...]]] = {}
    for rows in variants:
        if rows.inputs:
            inputs, first, names = files.get(rows.inputs.ref, (rows.inputs, rows, ()))
            files[inputs.ref] = inputs, first, (*names, rows.name)
    return sorted(files.values(), key=lambda entry: -len(entry[0]))


def _check_input_lengths(part: Part, variants: list[Rows]) -> Steps:
    for inputs, _, names in _input_files(variants):
        if part.samples.rows_in(len(inputs)) is None:
            message = (
                f"{inputs.ref} has {count(len(inputs), 'row')}, "
                f"which cannot be paired with {count(len(part.samples), 'sample')}"
            )
            yield error("pairing.order.length", message, path=inputs.ref, variants=names)


def _probe_inputs(part: Part, variants: list[Rows]) -> Iterator[_Probed]:
    reference: tuple[InputStack, Take] | None = None
    for inputs, rows, names in _input_files(variants):
        if (sketches := _input_sketches(part, rows)) is None:
            continue
        if reference is None:
            reference = inputs, sketches
        elif grid_of(reference[0].shape) == grid_of(inputs.shape):
            everyone = np.arange(len(part.samples))
            probe = _probe(part, everyone, sketches, reference[1])
            yield _Probed(inputs.ref, rows, names, inputs.ref, reference[0].ref, probe, everyone)


def _probe_predictions(part: Part, rows: Rows) -> _Probed | None:
    below_chance = False
    if pair := part.masks.get(rows.name):
        held = np.flatnonzero(pair.present)
        probe = _probe(part, held, pair.sketches, pair.truth_sketches)
    elif labels := part.labels.get(rows.name):
        # In the file's own order, which is where a shift or a reversal happened.
        held = rows.sample[rows.sample >= 0]
        held = held[labels.true[held] >= 0]
        true, predicted = labels.true[held], labels.predicted[held]
        units = units_in(part, labels.true >= 0)
        cause = (
            reorderings.probe_labels(true, predicted, part.samples.ids[held].tolist(), units)
            if len(held) > 2
            else None
        )
        below_chance = not cause and len(held) > 2 and reorderings.worse_than_guessing(true, predicted)
        moved = np.flatnonzero(true[cause[1]] != true) if cause else held[:0]
        probe = Probe("misordered", 0, cause[0], moved, cause[1]) if cause else Probe("ordered", 0)
    else:
        return None
    path = rows.stack.ref if rows.stack else posixpath.dirname(rows.path) if rows.mask_files else rows.path
    return _Probed(rows.name, rows, (rows.name,), path, "the truth", probe, held, below_chance)


def _report(
    facts: Facts, part: Part, disorder: _Probed, variants: tuple[str, ...], remark: str = ""
) -> Outcome:
    samples, probe, moved = part.samples, disorder.probe, disorder.samples
    what = f"The rows of {disorder.path} are {probe.way}"
    if probe.way in ("swapped", "out of order"):
        grouped = samples.groups is not None and samples.group_names is not None
        units = (
            np.asarray(samples.group_names)[np.asarray(samples.groups)[moved]]
            if grouped
            else samples.ids[moved]
        )
        what = (
            f"In {disorder.path}, the rows of {samples.unit} {listing(dict.fromkeys(units))} are {probe.way}"
        )
    fixed = _score_once_fixed(facts, part, disorder)
    return error(
        "pairing.order.misordered",
        f"{what}, judged by their content against {disorder.against}.{fixed}{remark}".rstrip("."),
        path=disorder.path,
        samples=samples.names(np.sort(moved)),
        expected=f"correlation {probe.mended:.2f}, as in the corrected order"
        if probe.mended is not None
        else None,
        found=f"correlation {probe.correlation:.2f}" if probe.mended is not None else None,
        variants=variants,
        subject=part.name,
    )


def _score_once_fixed(facts: Facts, part: Part, disorder: _Probed) -> str:
    """What the variant's score would be with its rows put back."""
    name, held, plan = disorder.rows.name, disorder.held, facts.study.plan
    metric, measure = next(iter(part.measures[name].items()))
    if (
        disorder.probe.order is None
        or measure.values is None
        or not metric.startswith(("accuracy", "dice", "iou", "mask_iou"))
    ):
        return ""
    source, target, scores = held, held[disorder.probe.order], measure.values.copy()
    if pair := part.masks.get(name):
        moved = source != target
        if moved.sum() > _RESCORE_AT_MOST or metric[-1].isdigit():
            return ""
        for here, there in zip(source[moved].tolist(), target[moved].tolist(), strict=True):
            predicted, true = pair.load(here), pair.load_truth(there)
            if predicted.shape != true.shape:
                return ""
            sides = [((predicted == one) & (true >= 0), true == one) for one in pair.counts]
            counts = overlap.Counts(*np.array([[(p & t).sum(), p.sum(), t.sum()] for p, t in sides], float).T)
            each = overlap.per_sample(metric.removeprefix("mask_"), counts, plan.masks.empty)
            scores[there] = each[np.isfinite(each)].mean() if np.isfinite(each).any() else np.nan
    else:
        scores[target] = part.labels[name].predicted[source] == part.labels[name].true[target]
    keep = np.isfinite(scores) & np.isfinite(measure.values)
    groups = (
        part.samples.groups[keep]
        if part.samples.groups is not None and plan.samples.weight == "group"
        else None
    )
    before, after = (
        float(stats.unit_means(values[keep], groups).mean()) for values in (measure.values, scores)
    )
    if after < before:
        return f" The predictions fit the truth as they are, so the mean {metric} stays {number(before)}."
    return f" Once fixed, the mean {metric} of {name} would be {number(after)}, not {number(before)}."
