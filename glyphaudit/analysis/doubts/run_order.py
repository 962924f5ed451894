"""Training runs that state no seed, and are paired only by the order of their paths."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.core import Samples, Task
from glyphaudit.readers.texts import Texts
from glyphaudit.study.load import Study
from glyphaudit.study.training.trainings import trainings_of


def find(study: Study) -> Iterator[Doubt]:
    for task in study.experiments:
        is_numbered = any(not own.states_seeds for own in trainings_of(task).values())
        if is_numbered and len(task.samples) > 1 and len(task.scores) > 1 and _pairing_helps(task):
            finding = warning(
                "seeds.runs.paired-by-order",
                "No run states its seed, and pairing them in the order of their paths narrows the interval",
                "If runs with the same number share a seed, give --seed-pattern with that number.",
                variants=(task.name,),
            )
            yield Doubt(finding, (task.name,), "the runs are taken as unpaired", _unpaired)


def _pairing_helps(task: Task) -> bool:
    """Whether the scores of some two variants rise and fall together from run to run."""
    sides = (task.main_scores(name) for name in task.scores)
    scores = np.array([side.values for side in sides if side and side.values is not None])
    scores = scores[:, np.isfinite(scores).all(0)]
    if min(scores.shape) < 2:
        return False
    return bool((np.triu(np.cov(scores), 1) > 0).any())


def _unpaired(task: Task) -> Task:
    """The task in which each variant has runs of its own, which no other variant shares."""
    size = len(task.samples)
    total = size * len(task.runs)
    first = {name: place * size for place, name in enumerate(task.runs)}
    runs = {n: replace(run, sample=run.sample + first[n], n_samples=total) for n, run in task.runs.items()}
    scores = {
        name: {metric: replace(one, sample=runs[name].sample, n_samples=total) for metric, one in own.items()}
        for name, own in task.scores.items()
    }
    samples = Samples(Texts(map(str, range(total))), unit=task.samples.unit)
    return replace(task, samples=samples, runs=runs, scores=scores, other_scores={}, unpaired=True)
