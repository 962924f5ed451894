"""Wrong order under right ids, which only the content shows."""

import posixpath
from dataclasses import dataclass

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.pairs import units_in
from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.metrics import overlap
from glyphaudit.model.words import count, listing, number
from glyphaudit.order import matching, reorderings
from glyphaudit.order.matching import Probe, Take
from glyphaudit.study.records import Index, Part, Rows
from glyphaudit.study.scans import grid_of

_MEND_AT_MOST = 2000


@dataclass(frozen=True)
class _Disorder:
    rows: Rows
    path: str
    against: str
    probe: Probe
    held: Index
    """The samples that were probed."""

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
    after=("pairing.rows", "pairing.repeats"),
    contradicts="pairing",
)
def order_rule(context: Context, sheet: Sheet) -> None:
    """Arrays carry no ids, so rows can be in the wrong order under correct ids and correct hashes.

    Each variant's masks or labels are matched against the truth, and its inputs against the first
    variant's. A poor model or look-alike samples raise no error; the check then says that it could not
    tell.
    """
    unclear: list[str] = []
    by_part: dict[int, tuple[Part, list[Rows]]] = {}
    for part, rows in sheet.variants():
        by_part.setdefault(id(part), (part, []))[1].append(rows)
    for part, variants in by_part.values():
        wrong_inputs = _probe_inputs(sheet, part, variants, unclear)
        found = [
            d
            for rows in variants
            if rows.name not in wrong_inputs and (d := _probe_predictions(sheet, part, rows, unclear))
        ]
        same = len({(d.probe.way, d.samples.tobytes()) for d in found}) == 1
        if (
            len(found) > 1
            and same
            and len(found)
            == sum((r.name in part.masks) == (found[0].rows.name in part.masks) for r in variants)
        ):
            _report(
                sheet,
                part,
                found[0],
                [d.rows.name for d in found],
                " Every variant is off alike, so the truth may be what moved.",
            )
        else:
            for disorder in found:
                _report(sheet, part, disorder, [disorder.rows.name])
    if unclear:
        sheet.reason = f"the probe could not tell for {listing(unclear)}"
        sheet.note(
            "pairing.order.unclear",
            f"The order probe could not tell for {listing(unclear)}: the rows are too few, "
            "too alike, or too far from the truth",
            remedy="Nothing shows that the order is wrong. Look at a few samples in the workbench.",
        )


def _probe_inputs(sheet: Sheet, part: Part, variants: list[Rows], unclear: list[str]) -> set[str]:
    """Returns the variants whose inputs are out of order, since their predictions then are too."""
    users: dict[str, list[Rows]] = {}
    for rows in variants:
        if rows.inputs:
            users.setdefault(rows.inputs.ref, []).append(rows)
    wrong: set[str] = set()
    reference: tuple[str, Take, tuple[int, ...]] | None = None
    # An array that covers every split is addressed by the global index, so it is the surer reference.
    for ref, (rows, *_) in sorted(users.items(), key=lambda item: -len(item[1][0].inputs or ())):
        assert rows.inputs is not None
        names, sketches = [user.name for user in users[ref]], _input_sketches(part, rows)
        if sketches is None:
            message = (
                f"{ref} has {count(len(rows.inputs), 'row')}, "
                f"which cannot be paired with {count(len(part.samples), 'sample')}"
            )
            sheet.error("pairing.order.length", message, path=ref, variants=tuple(names))
        elif reference is None:
            reference = ref, sketches, grid_of(rows.inputs.shape)
        elif reference[2] == grid_of(rows.inputs.shape):
            everyone = np.arange(len(part.samples))
            probe = _probe(part, everyone, sketches, reference[1])
            sheet.examined += len(everyone) * (probe.outcome != "unclear")
            unclear += [ref] * (probe.outcome == "unclear")
            if probe.outcome == "misordered":
                wrong.update(names)
                _report(sheet, part, _Disorder(rows, ref, reference[0], probe, everyone), names)
    return wrong


def _probe_predictions(sheet: Sheet, part: Part, rows: Rows, unclear: list[str]) -> _Disorder | None:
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
        if not cause and len(held) > 2 and reorderings.worse_than_guessing(true, predicted):
            sheet.warn(
                "pairing.order.below-chance",
                f"{rows.name} is right far less often than guessing would be",
                path=rows.path,
                variants=(rows.name,),
                remedy="Check that its rows are in order, "
                "and that its classes are numbered as the truth's are.",
                subject=part.name,
            )
        moved = np.flatnonzero(true[cause[1]] != true) if cause else held[:0]
        probe = Probe("misordered", 0, cause[0], moved, cause[1]) if cause else Probe("ordered", 0)
    else:
        return None
    sheet.examined += len(held) * (probe.outcome != "unclear")
    unclear += [rows.name] * (probe.outcome == "unclear")
    path = rows.stack.ref if rows.stack else posixpath.dirname(rows.path) if rows.mask_files else rows.path
    return _Disorder(rows, path, "the truth", probe, held) if probe.outcome == "misordered" else None


def _report(sheet: Sheet, part: Part, disorder: _Disorder, variants: list[str], remark: str = "") -> None:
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
    mended = _mended(sheet.context, part, disorder)
    sheet.error(
        "pairing.order.misordered",
        f"{what}, judged by their content against {disorder.against}.{mended}{remark}".rstrip("."),
        path=disorder.path,
        samples=samples.names(np.sort(moved)),
        expected=f"correlation {probe.mended:.2f}, as in the mended order"
        if probe.mended is not None
        else None,
        found=f"correlation {probe.correlation:.2f}" if probe.mended is not None else None,
        variants=tuple(variants),
        subject=part.name,
    )


def _mended(context: Context, part: Part, disorder: _Disorder) -> str:
    """What the variant's figure would be with its rows put back."""
    name, held, plan = disorder.rows.name, disorder.held, context.study.plan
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
        if moved.sum() > _MEND_AT_MOST or metric[-1].isdigit():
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
    return f" Once mended, the mean {metric} of {name} would be {number(after)}, not {number(before)}."
