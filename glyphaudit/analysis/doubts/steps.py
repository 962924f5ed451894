"""Training runs whose score depends on which step was picked, how long they ran, or a rerun seed."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.analysis.doubts.doubt import Doubt, warning
from glyphaudit.core import Task
from glyphaudit.meaning import settings, training
from glyphaudit.model import Finding
from glyphaudit.model.plan import names
from glyphaudit.model.words import listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers.trackers.log import FINISHED
from glyphaudit.study.load import Study
from glyphaudit.study.training.curves import SAME_LENGTH, Attempt, Pick
from glyphaudit.study.training.trainings import trainings_of


def find(study: Study) -> Iterator[Doubt]:
    for task in study.experiments:
        yield from _logged_best(task)
        if trainings_of(task):
            yield from _selection(task)
            yield from _lengths(task)
            yield from _second_tries(task)
            yield from _broken_parents(task)
            yield from _unread_configs(task)


def _selected(task: Task, sign: str, remedy: str) -> Finding:
    message = f"{sign}. That is selection on this data, and flatters noisy runs most"
    return warning("seeds.steps.selected", message, remedy, variants=(task.name,))


def _rescored(score: Callable[[Attempt], float]) -> Callable[[Task], Task]:
    def reread(task: Task) -> Task:
        changed = {}
        for name, own in trainings_of(task).items():
            values = np.array([np.nan if one.problem else score(one) for one in own.attempts])
            changed[name] = Precomputed(len(values), dict.fromkeys(task.metrics, values))
        return task.under(changed)

    return reread


def _selection(task: Task) -> Iterator[Doubt]:
    first = next(iter(trainings_of(task).values())).attempts[0]
    if first.pick.by == first.metric:
        sign = f"Each run's step was picked by {first.metric}, the very score that is reported"
        remedy = "Report a score on other data than those that pick the step, or give --pick last."
        last = _rescored(lambda one: replace(one, pick=Pick()).score())
        yield Doubt(_selected(task, sign, remedy), (task.name,), "the last step of each run is taken", last)


def _logged_best(task: Task) -> Iterator[Doubt]:
    """A doubt for each metric that is logged as a run's best value, such as best_val_acc.

    The training script has picked the step, so no other step can be tried.
    """
    for name in filter(training.is_best_of_steps, task.metrics):
        sign = f"By its name, {name} is each run's best value of the very score that is reported"
        remedy = (
            "Give --score with the last step's score, or with one on other data than those that picked the "
            "step. If this is such a score, waive seeds.steps."
        )
        yield Doubt(
            _selected(task, sign, remedy), (task.name,), "picking the best step could explain the difference"
        )


def _lengths(task: Task) -> Iterator[Doubt]:
    assert task.seeds is not None
    sound = {n: [one for one in own.attempts if not one.problem] for n, own in trainings_of(task).items()}
    runs = {name: own for name, own in sound.items() if own}
    ends = {name: [float(one.progress[-1]) for one in own] for name, own in runs.items()}
    shortest = min(map(min, ends.values()), default=0)
    if shortest >= SAME_LENGTH * max(map(max, ends.values()), default=0):
        return
    everyone = [one for own in runs.values() for one in own]
    is_planned = all(min(own) >= SAME_LENGTH * max(own) for own in ends.values())
    has_curves = any(len(one.curve.steps) > 1 for one in everyone)
    # Of a score that was logged once, the step may be anything. Only an epoch says how long the run was.
    if not has_curves and not (is_planned and all(one.unit == "epoch" for one in everyone)):
        return
    # A budget that the runs state is a setting, and has its own doubt.
    budgets = {key for run in task.runs.values() for key in run.settings if settings.is_budget(key)}
    stated = any(len({run.settings.get(key) for run in task.runs.values()}) > 1 for key in budgets)
    if stated if is_planned else _stopped_by_a_rule(everyone):
        return
    unit = everyone[0].unit
    told = (f"{listing((f'{end:.10g}' for end in sorted(set(own))), 4)} for {n}" for n, own in ends.items())
    finding = warning(
        "seeds.steps.uneven",
        f"The runs do not end at the same {unit}: {'; '.join(told)}",
        f"Train them equally long. If a rule stopped them, give --early-stopping, and if the length is what "
        f"is compared, --differs {unit}s.",
        variants=(task.name,),
    )
    settled = task.seeds.early_stopping or any(map(settings.is_budget, names(task.seeds.differs)))
    yield Doubt(
        finding,
        (task.name,),
        f"every run is cut at {unit} {shortest:.10g}"
        if has_curves
        else "the runs' lengths could explain the difference",
        _rescored(lambda one: one.score(shortest)) if has_curves else None,
        "it lets the runs differ in length" if settled else None,
    )


def _stopped_by_a_rule(attempts: list[Attempt]) -> bool:
    """Whether early stopping explains the runs' lengths.

    It does if they finished under a stated patience, or all short ones ended equally long after their best.
    """
    is_finished = all(one.log.status == FINISHED for one in attempts)
    if is_finished and all(any(map(training.is_patience, one.log.config)) for one in attempts):
        return True
    longest = max(one.progress[-1] for one in attempts)
    waits = [set(one.waited.items()) for one in attempts if one.progress[-1] < SAME_LENGTH * longest]
    return len(waits) > 2 and any(times > 0 for _, times in set.intersection(*waits))


def _second_tries(task: Task) -> Iterator[Doubt]:
    """A doubt where seeds were run again. It changes no verdict if the first tries logged no score."""
    retried = [(name, one) for name, own in trainings_of(task).items() for one in own.retried]
    told = listing(f"{one.log.name} of {name}, seed {one.seed}, {one.problem}" for name, one in retried)
    finding = warning(
        "seeds.runs.retried",
        f"Some seeds were run again: {told}",
        "Check that no run was replaced for its score. --where status!=deleted leaves deleted runs out.",
        variants=(task.name,),
    )
    if any(len(one.curve.steps) for _, one in retried):
        yield Doubt(finding, (task.name,), "the replaced runs could have scored anything")
    elif retried:
        yield Doubt(finding, (task.name,), "the tries that logged no score are left out", lambda same: same)


def _broken_parents(task: Task) -> Iterator[Doubt]:
    """A doubt where the parent of nested runs did not finish, and so may not have started them all."""
    assert task.seeds is not None
    logs = [(name, one.log) for name, own in trainings_of(task).items() for one in own.attempts]
    broken = {name: log.parent_status for name, log in logs if log.parent_status}
    if broken and not task.seeds.expect_seeds:
        told = listing(f'"{status}" for {name}' for name, status in broken.items())
        finding = warning(
            "seeds.runs.parent-unfinished",
            f"The parent run did not finish, so more runs may have been planned: its status is {told}",
            "Give --expect-seeds with the seeds that were planned.",
            variants=(task.name,),
        )
        yield Doubt(finding, (task.name,), "the runs that were never started could have scored anything")


def _unread_configs(task: Task) -> Iterator[Doubt]:
    """A doubt where a run's configuration cannot be read, since it could hide a setting that differs."""
    logs = [one.log for own in trainings_of(task).values() for one in own.attempts]
    if causes := dict.fromkeys(cause for log in logs for cause in log.unread_configs):
        finding = warning(
            "seeds.runs.unread-config",
            f"The settings of some runs are unknown: {listing(causes, 2)}",
            "Correct the file, or move it out of the run's folder.",
            variants=(task.name,),
        )
        yield Doubt(finding, (task.name,), "an unknown setting could explain the difference")
