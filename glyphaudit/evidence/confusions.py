"""The confusion matrix of a variant that has several runs."""

from collections import Counter

import numpy as np

from glyphaudit.core import Task
from glyphaudit.model import Classification
from glyphaudit.predictions.labels import Classifications


def runs_of(task: Task, variant: str) -> dict[str, Classifications]:
    """The predicted labels of each of a variant's runs, in a task of single runs."""
    labels = task.of_kind(Classifications)
    return {name: own for name, own in labels.items() if variant in (name, task.runs[name].variant)}


def over_runs(task: Task, variant: str) -> Classification | None:
    """The sum of the runs' matrices. None if the variant is no classifier, or has too many classes."""
    own = [
        labels.classification(task.runs[name].sample >= 0, task.runs[name].sample, task.samples.ids)
        for name, labels in runs_of(task, variant).items()
    ]
    if not own or not all(one.confusion for one in own):
        return None
    classes = list(dict.fromkeys(name for one in own for name in one.classes))
    total = np.zeros((len(classes), len(classes)), int)
    for one in own:
        # A class that only some runs predict is known only to those.
        places = [classes.index(name) for name in one.classes]
        total[np.ix_(places, places)] += one.confusion
    return Classification(
        classes=tuple(classes),
        recall=tuple(float(row[i] / row.sum()) if row.any() else None for i, row in enumerate(total)),
        confusion=tuple(map(tuple, total.tolist())),
        n_failures=sum(one.n_failures for one in own),
        failures=tuple(dict.fromkeys(sample for one in own for sample in one.failures)),
    )


def mistaken(task: Task, variant: str, true_class: str) -> list[int]:
    """The samples of one class that a variant gets wrong, those that most of its runs miss first."""
    misses: Counter[int] = Counter()
    for name, labels in runs_of(task, variant).items():
        if true_class in labels.classes:
            sample = task.runs[name].sample
            own = (labels.true == labels.classes.index(true_class)) & labels.present & (sample >= 0)
            misses.update(np.unique(sample[own & (labels.predicted != labels.true)]).tolist())
    return [sample for sample, _ in misses.most_common()]
