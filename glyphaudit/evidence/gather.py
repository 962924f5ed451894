"""Look up the rows and pixels behind a report in its study. Large tables are made a row at a time."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glyphaudit import stats
from glyphaudit.analysis.comparisons import any_pair
from glyphaudit.analysis.missing import estimand
from glyphaudit.core import UNKNOWN, Floats, Run, RunScores, Sums, Task
from glyphaudit.evidence import detections, masks, texts
from glyphaudit.evidence.panels import Drawing, Shown, input_panels
from glyphaudit.evidence.records import Listing, SampleView, Units
from glyphaudit.evidence.reports import Excerpt, excerpt
from glyphaudit.model import Comparison, Finding, ReadError, Score, TracedNumber
from glyphaudit.model.words import number
from glyphaudit.predictions.detections import Detections
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.masks import Segmentations
from glyphaudit.predictions.segments import Segments
from glyphaudit.readers import npy
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study

DRAWERS: dict[type, Callable[[list[Shown], int | None], Drawing]] = {
    Segmentations: masks.draw,
    Detections: detections.draw,
    Segments: texts.draw,
}
"""By kind of prediction. A kind that has none shows its inputs, if the plan names them."""


class Evidence:
    """Parts are named as in the report: `Comparison.part`, which is "" for a plain study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._parts = {part.name: part for part in study.tasks}
        self._compared = {part.name: part for part in study.compared}
        self._units = lru_cache(8)(self._sort_units)
        self._text = lru_cache(4)(self._read_text)

    @property
    def parts(self) -> list[str]:
        return list(self._parts)

    @property
    def reports(self) -> dict[str, str]:
        """The text of each written report, by path."""
        return self.study.documents.reports

    def source(self, number: TracedNumber) -> Excerpt | None:
        """The file that a stated number was traced to, at its value. None if it has no one file."""
        if number.source_path is None:
            return None
        try:
            return excerpt(self._text(number.source_path), number)
        except ReadError as error:
            computed = "computed from the file; " if number.source_value is None else ""
            return Excerpt({}, note=f"{computed}not shown: it {error.cause}")

    def _read_text(self, ref: str) -> str:
        files = self.study.package.files
        data, digest = stream.whole(files.source(ref), limits.DOCUMENT_BYTES)
        if files.digests.get(ref, digest) != digest:
            raise ReadError("has changed since it was audited", ref)
        if b"\0" in data:
            raise ReadError("is not text", ref)
        return parsing.text(data)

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
        copies = {name: rows.copies for name, rows in part.runs.items()}
        strays = [
            (r.name, i, r.ids[i])
            for r in part.runs.values()
            if r.ids is not None
            for i in np.flatnonzero(r.sample == UNKNOWN)
        ]
        wrong = {name: (copies[name] != 1) | ~part.present(name) for name in part.runs}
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

        # The first column is the group, if there is one. The others must not push the variants out of sight.
        before, after = list(samples.columns)[:1], list(samples.columns)[1:]

        def texts(rows: slice) -> list[list[str]]:
            own, extra = (
                slice(min(rows.start, n), min(rows.stop, n)),
                strays[max(0, rows.start - n) : max(0, rows.stop - n)],
            )
            shared = [values[own].tolist() + [""] * len(extra) for values in samples.columns.values()]
            runs = [
                _placed(part, name, own)
                + [f"#{place + 1} extra" if owner == name else "" for owner, place, _ in extra]
                for name in part.runs
            ]
            return [
                samples.ids[own].tolist() + [stray for *_, stray in extra],
                *shared[:1],
                *runs,
                *shared[1:],
            ]

        return Listing(
            ("seed" if part.seeds else "id", *before, *part.runs, *after),
            n + len(strays),
            lambda position: [column[0] for column in texts(slice(position, position + 1))],
            np.r_[marked, np.ones(len(strays), bool)],
            np.r_[np.arange(n), np.full(len(strays), -1)],
            part_name,
            faulty,
            texts,
        )

    def offending(self, finding: Finding) -> Listing | None:
        """The rows that a finding names, as its file gives them. None where they are in no sample table."""
        for part in self._parts.values():
            owners = [rows for rows in part.runs.values() if finding.path in rows.paths]
            owners += [rows for name, rows in part.runs.items() if name in finding.variants]
            if owners and (chosen := np.flatnonzero(_named(part, finding))).size:
                return self._as_filed(part, owners[0], chosen)
        return None

    def _as_filed(self, part: Task, rows: Run, chosen: NDArray[np.intp]) -> Listing:
        def fields(sample: int) -> dict[str, str]:
            place, predictions = int(rows.first_rows[sample]), part.predictions.get(rows.name)
            own = {"id": part.samples.ids[sample], "row": f"#{place + 1}"} | self._fields(part, rows, sample)
            return own | (predictions.recomputed(place) if predictions and place >= 0 else {})

        first = [fields(sample) for sample in chosen[:50]]
        keys = dict.fromkeys(key for own in first for key in own)
        echoes = {key for key in keys if key != "id" and all(own.get(key) == own["id"] for own in first)}
        # What only says which sample this is goes last, so that the values at fault are in sight.
        columns = tuple(sorted(keys, key=lambda key: key in echoes or key in part.samples.columns))

        def row(position: int) -> list[str]:
            own = fields(chosen[position])
            return [own.get(column, "") for column in columns]

        return Listing(columns, len(chosen), row, np.ones(len(chosen), bool), chosen, part.name)

    def pair(self, score: Score, baseline: str) -> Comparison:
        """A score's variant against any other, whether or not the report lists that pair."""
        return any_pair(self._compared[score.part], self.study.plan, score.metric, baseline, score.variant)

    def units(self, comparison: Comparison) -> Units | None:
        """None for a metric that has neither a score for each sample nor a stand-in."""
        return self._units(comparison)

    def _sort_units(self, comparison: Comparison) -> Units | None:
        if not comparison.baseline:
            return None
        part = self._compared[comparison.part]
        pair = estimand(part, self.study.plan, comparison.metric, comparison.baseline, comparison.candidate)
        sides = [
            _sample_scores(part, name, side) for name, side in zip(pair.variants, pair.sides, strict=True)
        ]
        if not all(sides) or not pair.keep.any():
            return None
        stand_in, scores = zip(*filter(None, sides), strict=True)
        kept, groups = np.flatnonzero(pair.keep), pair.groups
        a, b = (stats.unit_means(side[kept], groups) for side in scores)
        numbers = kept if groups is None else np.unique(groups)
        names = part.samples.ids if groups is None else np.asarray(part.samples.group_names)
        order = np.argsort((b - a) * (1 if comparison.higher_is_better else -1), kind="stable")

        def samples(position: int) -> list[int]:
            code = numbers[order[position]]
            return [int(code)] if groups is None else list(kept[groups == code].tolist())

        return Units(names[numbers[order]].tolist(), a[order], b[order], (b - a)[order], samples, stand_in[0])

    def worst(self, score: Score) -> list[int]:
        """A variant's samples, the worst first. Empty where nothing scores a single sample."""
        task = self._compared[score.part]
        scores = task.scores.get(score.variant, {}).get(score.metric)
        if scores is None or not (found := _sample_scores(task, score.variant, scores)):
            return []
        order = np.argsort(found[1] * (1 if score.higher_is_better else -1), kind="stable")
        return list(order[np.isfinite(found[1][order])].tolist())

    def mistaken(self, part_name: str, variant: str, true_class: str) -> list[int]:
        """The samples of one class that a classifier gets wrong."""
        task = self._parts[part_name]
        labels = task.of_kind(Classifications).get(variant)
        if labels is None or true_class not in labels.classes:
            return []
        own = (labels.true == labels.classes.index(true_class)) & labels.present
        return list(np.unique(task.runs[variant].sample[own & (labels.predicted != labels.true)]).tolist())

    def sample(
        self, part_name: str, sample: int, variants: Sequence[str] = (), plane: int | None = None
    ) -> SampleView:
        """With no `variants`, all of them. With no `plane`, a volume shows the slice with the most errors."""
        part = self._parts[part_name]
        chosen = [
            rows for rows in part.runs.values() if not variants or {rows.name, rows.variant} & {*variants}
        ]
        shared = {name: values[sample] for name, values in part.samples.columns.items()}
        if part.samples.label is not None:
            truth_name = next((one.truth_name for one in part.predictions.values()), "true label")
            shared[truth_name] = part.samples.label[sample]
        try:
            drawn = self._draw(part, chosen, sample, plane)
        except ReadError as error:
            drawn = Drawing(note=str(error))
        fields = {rows.name: self._fields(part, rows, sample) for rows in chosen}
        if said := {own[key] for own in fields.values() for key in drawn.replaces if key in own}:
            shared = {key: value for key, value in shared.items() if value not in said}
            fields = {name: {k: v for k, v in own.items() if v not in said} for name, own in fields.items()}
        for key, value in next(iter(fields.values()), {}).items() if len(fields) > 1 else ():
            if key not in ("prediction", "response", "answer") and all(
                own.get(key) == value for own in fields.values()
            ):
                shared.setdefault(key, value)
        answers = {
            name: self._scores(part, name, sample)
            | {k: v for k, v in own.items() if shared.get(k) != v and k not in part.scores.get(name, {})}
            for name, own in fields.items()
        }
        return SampleView(
            part.samples.ids[sample],
            shared,
            answers,
            tuple(drawn.panels),
            drawn.note,
            drawn.plane,
            tuple(drawn.passages),
        )

    def _scores(self, part: Task, name: str, sample: int) -> dict[str, str]:
        measures = part.scores.get(name, {}).items()
        values = {metric: m.values[sample] for metric, m in measures if m.values is not None}
        return {metric: _score_text(value) for metric, value in values.items()}

    def _fields(self, part: Task, rows: Run, sample: int) -> dict[str, str]:
        row = int(rows.first_rows[sample])
        if row < 0:
            return {"row": "missing"}
        fields = (
            {key: value for key, value in rows.table.row(row).items() if value}
            if rows.table is not None
            else {}
        )
        predictions = part.predictions.get(rows.name)
        return (predictions.view(row) if predictions else {}) | fields

    def _draw(self, part: Task, chosen: list[Run], sample: int, plane: int | None) -> Drawing:
        shown = [
            Shown(
                run.name,
                part.predictions[run.name],
                int(run.first_rows[sample]),
                " ".join(next(iter(self._scores(part, run.name, sample).items()), ())),
                self.study.package.files,
                part.truth.path if part.truth else "",
                run.inputs.ref if run.inputs else "",
                self._input(part, run, sample),
            )
            for run in chosen
            if run.name in part.predictions and run.first_rows[sample] >= 0
        ]
        draw = next((DRAWERS[kind] for one in shown if (kind := type(one.predictions)) in DRAWERS), None)
        return draw(shown, plane) if draw else Drawing(list(input_panels(shown).values()))

    def _input(self, part: Task, rows: Run, sample: int) -> NDArray[Any] | None:
        """Inputs are too large to keep, so this one row is read again and held to its checksum."""
        stack = rows.inputs
        places = part.samples.rows_in(len(stack)) if stack else None
        if stack is None or places is None:
            return None
        image = npy.read_row(self.study.package.files.source(stack.ref), int(places[sample]))
        if not stack.holds(int(places[sample]), image):
            raise ReadError("has changed since it was audited", stack.ref)
        return image.squeeze() if image.squeeze().ndim >= 2 else None


def _score_text(value: float) -> str:
    return number(value) if math.isfinite(value) else "blank"


def _placed(task: Task, name: str, samples: slice) -> list[str]:
    """For each sample, its row in a run's file and its first score, or else that it has none or several."""
    run = task.runs[name]
    copies, rows = run.copies[samples].tolist(), run.first_rows[samples].tolist()
    values = next((one.values for one in task.scores.get(name, {}).values() if one.values is not None), None)
    scores = repeat("") if values is None else map(_score_text, values[samples].tolist())
    return [
        f"#{row + 1} {score}" if times == 1 else f"{times} rows" if times else "missing"
        for times, row, score in zip(copies, rows, scores, strict=False)
    ]


def _sample_scores(task: Task, variant: str, scores: RunScores) -> tuple[str, Floats] | None:
    """Each sample's own score, or else a stand-in with its name."""
    if task.suite:
        return None
    if scores.values is not None:
        return "", scores.values
    if isinstance(scores.statistics, Sums) and isinstance(task.predictions.get(variant), Segments):
        sums, rows = scores.statistics, task.runs[variant].first_rows
        with np.errstate(invalid="ignore", divide="ignore"):
            own = np.nan_to_num(sums.formula(sums.counts), posinf=1)
        return f"segment {scores.metric.name}", np.where(scores.present, own[rows], np.nan)
    if (
        scores.seeds
        or not scores.metric.higher_is_better
        or not (stand_in := task.predictions[variant].stand_in())
    ):
        return None
    rows = task.runs[variant].first_rows
    return stand_in[0], np.where(rows >= 0, stand_in[1][rows], np.nan)


def _named(part: Task, finding: Finding) -> NDArray[np.bool_]:
    return part.samples.ids.isin(finding.samples)
