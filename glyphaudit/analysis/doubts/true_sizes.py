"""Summaries of segmentations whose true masks differ in size, though their cases have the same names."""

from collections.abc import Iterator

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt
from glyphaudit.model import Finding
from glyphaudit.model.words import count
from glyphaudit.readers.logs import Log
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    """It is no error, since one annotation has other voxel counts on another grid."""
    for task in study.evaluations:
        logs = [(run, run.source) for run in task.runs.values() if isinstance(run.source, Log)]
        sized = [(run, log.true_sizes[run.first_rows]) for run, log in logs if log.true_sizes is not None]
        for run, sizes in sized[1:]:
            first, expected = sized[0]
            differing = np.flatnonzero((first.copies > 0) & (run.copies > 0) & (sizes != expected))
            if not differing.size:
                continue
            finding = Finding.of(
                "pairing.agreement.true-sizes",
                "warning",
                f"In {count(len(differing), 'case')} the true mask of {run.name} has "
                "another size than that of "
                f"{first.name}",
                path=run.path,
                variants=(run.name,),
                samples=task.samples.names(differing),
                expected=f"{expected[differing[0]][:100]} in {task.samples.ids[differing[0]]}",
                found=sizes[differing[0]][:100],
                remedy="Evaluate both against the same masks. If only the grid differs, waive "
                "pairing.agreement in a review.",
            )
            yield Doubt(finding, (task.name,), "another ground truth could explain the difference")
