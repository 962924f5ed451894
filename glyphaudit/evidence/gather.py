"""Look up the rows and pixels behind a report in its study."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from glyphaudit import stats
from glyphaudit.analysis.comparisons import any_pair
from glyphaudit.analysis.missing import estimand
from glyphaudit.evidence import changes, confusions, listings, samples
from glyphaudit.evidence.records import Listing, SampleView, UnitDifferences
from glyphaudit.evidence.reports import Excerpt, excerpt
from glyphaudit.model import Classification, Comparison, Finding, ReadError, Score, TracedNumber
from glyphaudit.predictions.labels import Classifications
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.files import attempt
from glyphaudit.study.load import Study


class Evidence:
    """Looks up the samples behind a report. A `part` is a task's name, as in `Comparison.part`: "" if only
    one.
    """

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
        """The resolved paths of the audited files."""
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
        """The comparison of a score's variant with `baseline`, whether or not the report lists that pair."""
        return any_pair(self._compared[score.part], self.study.plan, score.metric, baseline, score.variant)

    def units(self, comparison: Comparison) -> UnitDifferences | None:
        """A comparison's difference for each sample or group. None where no sample has a score of its own."""
        return self._units(comparison)

    def _sort_units(self, comparison: Comparison) -> UnitDifferences | None:
        if not comparison.baseline:
            return None
        task = self._compared[comparison.part]
        pair = estimand(task, self.study.plan, comparison.metric, comparison.baseline, comparison.candidate)
        first, second = (
            changes.sample_scores(task, name, side)
            for name, side in zip(pair.variants, pair.sides, strict=True)
        )
        if first is None or second is None or not pair.keep.any():
            return None
        stand_in = "" if first.metric == pair.sides[0].metric.name else first.metric
        if stand_in and first.higher_is_better != comparison.higher_is_better:
            return None
        kept, groups = np.flatnonzero(pair.keep), pair.groups
        a, b = (stats.group_means(side.values[kept], groups) for side in (first, second))
        numbers = kept if groups is None else np.unique(groups)
        names = task.samples.ids if groups is None else np.asarray(task.samples.group_names)
        order = np.argsort((b - a) * (1 if comparison.higher_is_better else -1), kind="stable")

        def members(position: int) -> list[int]:
            code = numbers[order[position]]
            return [int(code)] if groups is None else list(kept[groups == code].tolist())

        return UnitDifferences(
            names[numbers[order]].tolist(), a[order], b[order], (b - a)[order], members, stand_in
        )

    def changed(self, comparison: Comparison) -> changes.Paired | None:
        """The samples that the two variants score differently, the worst regression first."""
        both = changes.paired(self.study, comparison)
        return both and both.take(np.flatnonzero(np.abs(both.gains) > changes.TIE)).worst_first()

    def answers(self, comparison: Comparison, sample: int) -> tuple[str, str, str] | None:
        """The truth, and the baseline's and the candidate's prediction, where each is one text."""
        task = self._compared[comparison.part]
        names = (comparison.baseline, comparison.candidate)
        if task.is_pooled or not all(name in task.predictions for name in names):
            return None
        a, b = (task.predictions[name].view(int(task.runs[name].first_rows[sample])) for name in names)
        if "prediction" not in a or "prediction" not in b:
            return None
        truth = "" if task.samples.label is None else task.samples.label[sample]
        return a.get(task.predictions[names[0]].truth_name, truth), a["prediction"], b["prediction"]

    def worst(self, score: Score) -> list[int]:
        """A variant's samples, the worst first. Empty where nothing scores a single sample."""
        task = self._compared[score.part]
        scores = task.scores.get(score.variant, {}).get(score.metric)
        if scores is None or not (found := changes.sample_scores(task, score.variant, scores)):
            return []
        order = np.argsort(found.values * (-1 if found.higher_is_better is False else 1), kind="stable")
        return list(order[np.isfinite(found.values[order])].tolist())

    def mistaken(self, part_name: str, variant: str, true_class: str) -> list[int]:
        """The samples of one class that a classifier gets wrong."""
        return confusions.mistaken(self._parts[part_name], variant, true_class)

    def classified_runs(self, score: Score) -> int:
        """The number of runs of a score's variant that predict classes."""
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
