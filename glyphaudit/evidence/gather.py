"""Look up the rows and pixels behind a report in its study. Large tables are made a row at a time."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit import stats
from glyphaudit.analysis.pairs import pair_of
from glyphaudit.evidence.panels import (
    FALSE_POSITIVE,
    HIT,
    MISS,
    Box,
    Panel,
    box_of,
    busiest,
    codes,
    grey,
    sliced,
)
from glyphaudit.evidence.records import Listing, SampleView, Units
from glyphaudit.model import Comparison, Finding, ReadError, Score
from glyphaudit.model.words import number
from glyphaudit.readers import npy
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study
from glyphaudit.study.records import UNKNOWN, Part, Rows


class Evidence:
    """Parts are named as in the report: `Comparison.part`, which is "" for a plain study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._parts = {part.name: part for part in study.parts}
        self._units = lru_cache(8)(self._sort_units)
        # Stepping through a volume's slices must not read it again each time.
        self._masks = lru_cache(1)(self._load_masks)
        self._first = cache(
            lambda part, name: self._parts[part].rows[name].first_rows(len(self._parts[part].samples))
        )

    @property
    def parts(self) -> list[str]:
        return list(self._parts)

    @property
    def reports(self) -> dict[str, str]:
        """The text of each written report, by path."""
        return self.study.papers.reports

    def locations(self) -> set[Path]:
        """Where the audited files really lie."""
        files = self.study.package.files
        found = (attempt(files.source, ref) for ref in files.digests)
        return {Path(source.location).resolve() for source in found if not isinstance(source, ReadError)}

    def find(self, sample_id: str) -> tuple[str, int] | None:
        """The part and sample number of an id from a finding."""
        for name, part in self._parts.items():
            if (found := np.flatnonzero(part.samples.ids == sample_id)).size:
                return name, int(found[0])
        return None

    def side_by_side(self, part_name: str, findings: Sequence[Finding] = ()) -> Listing:
        """A row for each expected sample and each stray row. Those that `findings` name are marked too."""
        part = self._parts[part_name]
        samples, n = part.samples, len(part.samples)
        copies = {name: rows.copies(n) for name, rows in part.rows.items()}
        strays = [
            (r.name, i, r.ids[i])
            for r in part.rows.values()
            if r.ids is not None
            for i in np.flatnonzero(r.sample == UNKNOWN)
        ]
        wrong = {name: (copies[name] != 1) | ~part.present(name) for name in part.rows}
        explained = np.logical_or.reduce([np.zeros(n, bool), *wrong.values()])
        marked, blamed = explained.copy(), dict(wrong)
        for finding in findings:
            named = _named(part, finding)
            marked |= named
            # A finding may name several variants. Where the rows show which is at fault, only that one is.
            unexplained = named & ~explained
            for name in set(finding.variants) & set(blamed):
                blamed[name] = blamed[name] | unexplained

        def faulty(position: int) -> list[str]:
            if position >= n:
                return [strays[position - n][0]]
            return [name for name, flags in blamed.items() if flags[position]]

        def cell(name: str, sample: int) -> str:
            if copies[name][sample] != 1:
                return f"{copies[name][sample]} rows" if copies[name][sample] else "missing"
            score = next(iter(self._scores(part, name, sample).values()), "")
            return f"#{self._first(part_name, name)[sample] + 1} {score}"

        # The first column is the group, if there is one. The others must not push the variants out of sight.
        before, after = list(samples.columns)[:1], list(samples.columns)[1:]

        def row(position: int) -> list[str]:
            if position >= n:
                owner, place, stray = strays[position - n]
                return [
                    stray,
                    *[""] * len(before),
                    *(f"#{place + 1} extra" if v == owner else "" for v in part.rows),
                    *[""] * len(after),
                ]
            own = [values[position] for values in samples.columns.values()]
            return [samples.ids[position], *own[:1], *(cell(name, position) for name in part.rows), *own[1:]]

        return Listing(
            ("seed" if part.seeds else "id", *before, *part.rows, *after),
            n + len(strays),
            row,
            np.r_[marked, np.ones(len(strays), bool)],
            np.r_[np.arange(n), np.full(len(strays), -1)],
            part_name,
            faulty,
        )

    def offending(self, finding: Finding) -> Listing | None:
        """The rows that a finding names, as its file gives them. None where they are in no sample table."""
        for part in self._parts.values():
            owners = [rows for rows in part.rows.values() if finding.path in rows.paths]
            owners += [rows for name, rows in part.rows.items() if name in finding.variants]
            if owners and (chosen := np.flatnonzero(_named(part, finding))).size:
                return self._as_filed(part, owners[0], chosen)
        return None

    def _as_filed(self, part: Part, rows: Rows, chosen: NDArray[np.intp]) -> Listing:
        def fields(sample: int) -> dict[str, str]:
            place, pair = int(self._first(part.name, rows.name)[sample]), part.masks.get(rows.name)
            own = {"id": part.samples.ids[sample], "row": f"#{place + 1}"} | self._fields(part, rows, sample)
            if pair and pair.boxes is not None and place >= 0:
                own["box of the mask"] = ", ".join(map(str, pair.boxes[sample].tolist()))
                own["pixels in the mask"] = f"{sum(c.predicted[sample] for c in pair.counts.values()):.0f}"
            return own

        first = [fields(sample) for sample in chosen[:50]]
        keys = dict.fromkeys(key for own in first for key in own)
        echoes = {key for key in keys if key != "id" and all(own.get(key) == own["id"] for own in first)}
        # What only says which sample this is goes last, so that the values at fault are in sight.
        columns = tuple(sorted(keys, key=lambda key: key in echoes or key in part.samples.columns))

        def row(position: int) -> list[str]:
            own = fields(chosen[position])
            return [own.get(column, "") for column in columns]

        return Listing(columns, len(chosen), row, np.ones(len(chosen), bool), chosen, part.name)

    def units(self, comparison: Comparison) -> Units | None:
        """None for a figure that is not a mean of sample scores."""
        return self._units(comparison)

    def _sort_units(self, comparison: Comparison) -> Units | None:
        part = self._parts[comparison.part]
        pair = pair_of(part, self.study.plan, comparison.metric, comparison.baseline, comparison.candidate)
        if pair.a is None or not pair.keep.any():
            return None
        kept, groups = np.flatnonzero(pair.keep), pair.groups
        a, b = (stats.unit_means(side, groups) for side in pair.scores)
        numbers = kept if groups is None else np.unique(groups)
        names = part.samples.ids if groups is None else np.asarray(part.samples.group_names)
        order = np.argsort((b - a) * (1 if comparison.higher_is_better else -1), kind="stable")

        def samples(position: int) -> list[int]:
            code = numbers[order[position]]
            return [int(code)] if groups is None else list(kept[groups == code].tolist())

        return Units(names[numbers[order]].tolist(), a[order], b[order], (b - a)[order], samples)

    def worst(self, score: Score) -> list[int]:
        """A variant's samples, the worst first. Empty for a figure that is not a mean of sample scores."""
        measure = self._parts[score.part].measures.get(score.variant, {}).get(score.metric)
        if measure is None or measure.values is None:
            return []
        order = np.argsort(measure.values * (1 if score.higher_is_better else -1), kind="stable")
        return list(order[np.isfinite(measure.values[order])].tolist())

    def mistaken(self, part_name: str, variant: str, true_class: str) -> list[int]:
        """The samples of one class that a classifier gets wrong."""
        labels = self._parts[part_name].labels.get(variant)
        if labels is None or true_class not in labels.classes:
            return []
        own = (labels.true == labels.classes.index(true_class)) & (labels.predicted >= 0)
        return list(np.flatnonzero(own & (labels.predicted != labels.true)).tolist())

    def sample(
        self, part_name: str, sample: int, variants: Sequence[str] = (), plane: int | None = None
    ) -> SampleView:
        """With no `variants`, all of them. With no `plane`, a volume shows the slice with the most errors."""
        part = self._parts[part_name]
        chosen = [rows for name, rows in part.rows.items() if not variants or name in variants]
        shared = {name: values[sample] for name, values in part.samples.columns.items()}
        if part.samples.label is not None:
            shared["true label"] = part.samples.label[sample]
        fields = {rows.name: self._fields(part, rows, sample) for rows in chosen}
        for key, value in next(iter(fields.values()), {}).items() if len(fields) > 1 else ():
            if key not in ("prediction", "response", "answer") and all(
                own.get(key) == value for own in fields.values()
            ):
                shared.setdefault(key, value)
        answers = {
            name: self._scores(part, name, sample)
            | {k: v for k, v in own.items() if shared.get(k) != v and k not in part.measures.get(name, {})}
            for name, own in fields.items()
        }
        try:
            panels, note, plane = self._panels(part, chosen, sample, plane)
        except ReadError as error:
            panels, note, plane = [], str(error), None
        return SampleView(part.samples.ids[sample], shared, answers, tuple(panels), note, plane)

    def _scores(self, part: Part, name: str, sample: int) -> dict[str, str]:
        measures = part.measures.get(name, {}).items()
        values = {metric: m.values[sample] for metric, m in measures if m.values is not None}
        return {metric: number(value) if np.isfinite(value) else "blank" for metric, value in values.items()}

    def _fields(self, part: Part, rows: Rows, sample: int) -> dict[str, str]:
        row = int(self._first(part.name, rows.name)[sample])
        if row < 0:
            return {"row": "missing"}
        fields = (
            {key: value for key, value in rows.table.row(row).items() if value}
            if rows.table is not None
            else {}
        )
        if rows.name in part.labels and (code := part.labels[rows.name].predicted[sample]) >= 0:
            fields = {"prediction": part.labels[rows.name].classes[code]} | fields
        if rows.artifact:
            stated = rows.artifact.predictions[row]
            fields |= {
                "bbox": ", ".join(f"{edge:g}" for edge in stated.bbox),
                "fg_pixels": str(stated.fg_pixels),
            }
        return fields

    def _panels(
        self, part: Part, chosen: list[Rows], sample: int, plane: int | None
    ) -> tuple[list[Panel], str, int | None]:
        pairs = {
            rows.name: pair for rows in chosen if (pair := part.masks.get(rows.name)) and pair.present[sample]
        }
        truth, predicted = self._masks(part.name, tuple(pairs), sample) if pairs else (None, {})
        cut: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
        note = ""
        if truth is not None and truth.ndim > 2:
            # Scans are coarsest across their slices, and NIfTI puts that axis last.
            axis = truth.ndim - 1 - int(np.argmin(truth.shape[::-1]))
            depth = truth.shape[axis]
            plane = busiest(truth, list(predicted.values()), axis) if plane is None else plane % depth
            cut, note = partial(sliced, axis, plane), f"slice {plane + 1} of {depth} on axis {axis}"
        else:
            plane = None
        inputs: dict[str, Panel] = {}
        for rows in chosen:
            ref = rows.inputs.ref if rows.inputs else None
            if ref and ref not in inputs and (image := self._input(part, rows, sample)) is not None:
                image = cut(image) if truth is not None and image.shape == truth.shape else image
                inputs[ref] = Panel("input", "input", grey(image), caption=ref.removeprefix("data:"))
        panels = list(inputs.values())
        if truth is not None:
            true, classes = cut(truth), list(next(iter(pairs.values())).counts)
            inside = np.isin(true, classes)
            panels.append(
                Panel("truth", "truth", codes(true, [inside], [HIT]), box_of(inside), f"{inside.sum()} px")
            )
            for name, whole in predicted.items():
                own, rows = cut(whole), part.rows[name]
                drawn = np.isin(own, classes)
                pixels = codes(true, [drawn & (own == true), drawn, inside], [HIT, FALSE_POSITIVE, MISS])
                metric, score = next(iter(self._scores(part, name, sample).items()), ("", ""))
                source = inputs.get(rows.inputs.ref) if rows.inputs else None
                under = source.pixels if source and source.pixels.shape == pixels.shape else None
                box, stated = box_of(drawn), self._stated_box(part, rows, sample)
                stated = None if stated == box else stated
                panels.append(Panel(name, "overlay", pixels, box, f"{metric} {score}", stated, under))
        return panels, note, plane

    def _load_masks(
        self, part_name: str, names: tuple[str, ...], sample: int
    ) -> tuple[NDArray[np.int32], dict[str, NDArray[np.int32]]]:
        pairs = self._parts[part_name].masks
        truth = pairs[names[0]].load_truth(sample).astype(np.int32)
        return truth, {name: pairs[name].load(sample).astype(np.int32) for name in names}

    def _stated_box(self, part: Part, rows: Rows, sample: int) -> Box | None:
        if rows.artifact is None:
            return None
        edges = rows.artifact.predictions[int(self._first(part.name, rows.name)[sample])].bbox
        if not all(0 <= edge < 1e6 for edge in edges):
            return None
        x0, y0, x1, y1 = map(round, edges)
        return x0, y0, x1, y1

    def _input(self, part: Part, rows: Rows, sample: int) -> NDArray[Any] | None:
        """Inputs are too large to keep, so this one row is read again and held to its checksum."""
        stack = rows.inputs
        places = part.samples.rows_in(len(stack)) if stack else None
        if stack is None or places is None:
            return None
        image = npy.read_row(self.study.package.files.source(stack.ref), int(places[sample]))
        if not stack.holds(int(places[sample]), image):
            raise ReadError("has changed since it was audited", stack.ref)
        return image.squeeze() if image.squeeze().ndim >= 2 else None


def _named(part: Part, finding: Finding) -> NDArray[np.bool_]:
    wanted, ids = set(finding.samples), part.samples.ids
    return np.fromiter(map(wanted.__contains__, ids.tolist()), bool, len(ids))
