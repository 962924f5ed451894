"""Look up the rows and pixels behind a report in its study."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.comparisons import any_pair
from glyphaudit.analysis.missing import estimand
from glyphaudit.core import Floats, RunScores, Sums, Task
from glyphaudit.evidence import confusions, listings, samples
from glyphaudit.evidence.records import Listing, SampleView, UnitDifferences
from glyphaudit.evidence.reports import Excerpt, excerpt
from glyphaudit.model import Classification, Comparison, Finding, ReadError, Score, TracedNumber
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.segments import Segments
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study


class Evidence:
    """Parts are named as in the report: `Comparison.part`, which is "" for a plain study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._parts = {task.name: task for task in study.tasks}
        self._compared = {task.name: task for task in study.compared}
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
        for name, task in self._parts.items():
            if (found := np.flatnonzero(task.samples.ids == sample_id)).size:
                return name, int(found[0])
        return None

    def side_by_side(self, part_name: str, findings: Sequence[Finding] = ()) -> Listing:
        return listings.side_by_side(self._parts[part_name], findings)

    def offending(self, finding: Finding) -> Listing | None:
        """The rows that a finding names, as its file gives them. None where they are in no sample table."""
        for task in self._parts.values():
            owners = [run for run in task.runs.values() if finding.path in run.paths]
            owners += [run for name, run in task.runs.items() if name in finding.variants]
            if owners and (chosen := np.flatnonzero(listings.named_by(task, finding))).size:
                return listings.as_filed(task, owners[0], chosen)
        return None

    def pair(self, score: Score, baseline: str) -> Comparison:
        """A score's variant against any other, whether or not the report lists that pair."""
        return any_pair(self._compared[score.part], self.study.plan, score.metric, baseline, score.variant)

    def units(self, comparison: Comparison) -> UnitDifferences | None:
        """None for a metric that has neither a score for each sample nor a stand-in."""
        return self._units(comparison)

    def _sort_units(self, comparison: Comparison) -> UnitDifferences | None:
        if not comparison.baseline:
            return None
        task = self._compared[comparison.part]
        pair = estimand(task, self.study.plan, comparison.metric, comparison.baseline, comparison.candidate)
        sides = [
            _sample_scores(task, name, side) for name, side in zip(pair.variants, pair.sides, strict=True)
        ]
        if not all(sides) or not pair.keep.any():
            return None
        stand_in, scores = zip(*filter(None, sides), strict=True)
        kept, groups = np.flatnonzero(pair.keep), pair.groups
        a, b = (stats.unit_means(side[kept], groups) for side in scores)
        numbers = kept if groups is None else np.unique(groups)
        names = task.samples.ids if groups is None else np.asarray(task.samples.group_names)
        order = np.argsort((b - a) * (1 if comparison.higher_is_better else -1), kind="stable")

        def members(position: int) -> list[int]:
            code = numbers[order[position]]
            return [int(code)] if groups is None else list(kept[groups == code].tolist())

        return UnitDifferences(
            names[numbers[order]].tolist(), a[order], b[order], (b - a)[order], members, stand_in[0]
        )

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
        return confusions.mistaken(self._parts[part_name], variant, true_class)

    def classified_runs(self, score: Score) -> int:
        """How many runs that predict classes stand behind a score."""
        return self._classified_runs[score.part, score.variant]

    @cached_property
    def _classified_runs(self) -> Counter[tuple[str, str]]:
        tasks = self._parts.values()
        return Counter((t.name, t.runs[name].variant) for t in tasks for name in t.of_kind(Classifications))

    def confusion_over_runs(self, score: Score) -> Classification | None:
        return confusions.over_runs(self._parts[score.part], score.variant)

    def sample(
        self, part_name: str, sample: int, variants: Sequence[str] = (), plane: int | None = None
    ) -> SampleView:
        return samples.view(self._parts[part_name], self.study.package.files, sample, variants, plane)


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
