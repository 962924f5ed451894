"""Groups of tasks, and what a run reports beyond the samples at hand."""

import math

from glyphaudit.model.words import listing
from glyphaudit.readers.lmeval.results import ResultsFile
from glyphaudit.readers.logs import GroupScore, Log, Problem, TaskGroup, agrees


def add_groups(logs: list[Log]) -> None:
    """Give each log the groups that hold its task, with their scores recomputed."""
    for results, own in _by_run(logs):
        groups = [_group(name, results, own) for name in members(own[0])]
        for log in own:
            log.task_groups = tuple(group for group in groups if log.task in group.tasks)


def members(log: Log) -> dict[str, tuple[str, ...]]:
    """The tasks of each group that was run together with this log's."""
    subtasks = log.invocation.group_subtasks if isinstance(log.invocation, ResultsFile) else {}
    return {name: _tasks(name, subtasks) for name, own in subtasks.items() if own}


def note_lost_tasks(logs: list[Log], unreadable: set[str]) -> None:
    """Mark the logs as incomplete if the results list a task whose samples are absent.

    It could have been left out for its result.
    """
    held = {log.task for log in logs} | unreadable
    for results, own in _by_run(logs):
        if lost := [task for task in results.tasks if task not in held]:
            cause = f"comes from a run that also reports {listing(lost)}, whose samples are absent"
            own[0].problems.append(Problem("incomplete", results.path, cause))


def _by_run(logs: list[Log]) -> list[tuple[ResultsFile, list[Log]]]:
    by_path: dict[str, list[Log]] = {}
    for log in logs:
        if isinstance(log.invocation, ResultsFile):
            by_path.setdefault(log.invocation.path, []).append(log)
    return [(own[0].invocation, own) for own in by_path.values()]


def _tasks(name: str, subtasks: dict[str, list[str]]) -> tuple[str, ...]:
    """The tasks at any depth below a group."""
    found, seen = [name], {name}
    for member in found:
        found += [one for one in subtasks.get(member, ()) if one not in seen]
        seen.update(found)
    return tuple(member for member in found if not subtasks.get(member))


def _group(name: str, results: ResultsFile, logs: list[Log]) -> TaskGroup:
    """A group of tasks, with its stated and recomputed scores.

    `logs` are those of the run that `results` is about.
    """
    sizes = {str(log.task): len(log.ids) for log in logs}
    sizes |= {task: n["effective"] for task, n in results.n_samples.items() if "effective" in n}
    recomputed = {(log.task, one.metric, log.filter): one.recomputed for log in logs for one in log.headlines}
    tasks = _tasks(name, results.group_subtasks)
    by_task = {task: results.scores(task) for task in tasks}
    scores = []
    for key, stated in results.scores(name).items():
        having = [task for task in tasks if key in by_task[task]]
        weights = [sizes.get(task, 0) for task in having]
        if math.isnan(stated) or not all(weights):
            continue
        score = _means(key, stated, [recomputed.get((t, *key), by_task[t][key]) for t in having], weights)
        as_stated = _means(key, stated, [by_task[task][key] for task in having], weights)
        # A group that merely follows a task's wrong score is that task's fault, and is reported there.
        follows = agrees(stated, as_stated.by_documents) or agrees(stated, as_stated.by_tasks)
        scores.append(as_stated if follows else score)
    return TaskGroup(name, results.path, tasks, tuple(scores))


def _means(key: tuple[str, str], stated: float, values: list[float], sizes: list[int]) -> GroupScore:
    if not values:
        return GroupScore(*key, stated, math.nan, math.nan)
    by_documents = sum(value * size for value, size in zip(values, sizes, strict=True)) / sum(sizes)
    return GroupScore(*key, stated, by_documents, sum(values) / len(values))
