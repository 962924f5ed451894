"""Hard labels beside other variants' scores, under a metric of scores such as AUROC."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, about, warning
from glyphaudit.core import RunScores, Task
from glyphaudit.metrics import registry
from glyphaudit.model.words import listing, number
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.repairs import skill
from glyphaudit.study.load import Study


def find(study: Study) -> Iterator[Doubt]:
    """A doubt for each task where a metric needs scores and only some variants give them.

    It is no error, since a decision tree honestly gives only 0 and 1.
    """
    for task in study.evaluations if study.plan.metrics else ():
        everyone = {name: one for name, one in task.of_kind(Classifications).items() if one.decided}
        hard = [n for n, one in everyone.items() if one.scores is None or np.isin(one.scores, (0, 1)).all()]
        soft = [name for name in everyone if name not in hard and name in task.scores]
        hard = [name for name in hard if not _only_guesses(everyone[name])]
        if not hard or not soft or (asked := _asked_of_scores(study, task, soft[0])) is None:
            continue
        alike = {name: _as_hard_labels(task, name, asked) for name in (*hard[:2], *soft[:2])}
        told = listing(f"{number(value)} for {name}" for name, value in alike.items())
        message = (
            f"There are only hard labels in {listing(hard)}, where {asked.metric.name} needs scores such as "
            f"those of {listing(soft)}. With hard labels for all, it is {told}"
        )
        remedy = "Export the probabilities, as predict_proba gives them, or compare by a metric of labels."
        finding = warning("pairing.cutoff.hard-labels", message, remedy, **about(task, *hard))
        yield Doubt(finding, (task.name,), "every variant is reduced to hard labels", _all_hard)


def _only_guesses(labels: Classifications) -> bool:
    """Whether the labels are at chance and name every class, as a random baseline's do.

    A model that never names a rare class may still have ranked it well.
    """
    true, predicted, k = labels.true[labels.present], labels.predicted[labels.present], len(labels.classes)
    names_each = (2 * np.bincount(predicted, minlength=k) >= np.bincount(true, minlength=k)).all()
    is_at_chance = skill.of_labels(true, predicted).surprise < skill.SOME
    return labels.scores is not None and bool(names_each) and is_at_chance


def _asked_of_scores(study: Study, task: Task, variant: str) -> RunScores | None:
    """The variant's scores under the first metric of the plan that needs class scores, or None."""
    labels_alone = replace(task.of_kind(Classifications)[variant], scores=None)
    for name, scores in task.scores[variant].items():
        if any(registry.same(name, one) for one in study.plan.metrics) and scores.under(labels_alone) is None:
            return scores
    return None


def _hardened(labels: Classifications) -> Classifications:
    columns = len(labels.classes) if labels.scores is None else labels.scores.shape[1]
    return replace(labels, scores=(labels.predicted[:, None] == np.arange(columns)).astype(np.float64))


def _as_hard_labels(task: Task, variant: str, metric: RunScores) -> float | None:
    own = replace(metric, sample=task.runs[variant].sample)
    scores = own.under(_hardened(task.of_kind(Classifications)[variant]))
    return scores.value(scores.usable) if scores else None


def _all_hard(task: Task) -> Task:
    decided = {name: one for name, one in task.of_kind(Classifications).items() if one.decided}
    return task.under({name: _hardened(one) for name, one in decided.items()})
