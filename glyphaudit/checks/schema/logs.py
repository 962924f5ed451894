"""Do an evaluation log's totals follow from its samples?"""

import math

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding, term, warning
from glyphaudit.checks.rule import rule
from glyphaudit.model.words import count, listing, number
from glyphaudit.readers.logs import GroupScore, Log, Problem, TaskGroup, agrees

_WEIGHTINGS = {True: "weights its tasks by their documents", False: "weights its tasks equally"}


@rule(
    "schema.log",
    "Evaluation logs are whole and match their headline",
    remedy="Use the whole log of a finished run.",
    idle="there is no evaluation log",
    needs=("variants",),
    contradicts="metric",
)
def log(facts: Facts) -> Steps:
    """An lm-eval, Inspect or nnU-Net log states how many samples it ran and what they scored, by task and by
    group of tasks.

    All of that must follow from the samples that it holds, the run must have finished, and the variants must
    average a group in the same way. A run that was limited or stopped early is a warning.
    """
    logs = [(run.name, run.source) for run in facts.study.runs if isinstance(run.source, Log)]
    yield Outcome(examined=len(logs))
    limited: dict[tuple[str, str], list[Problem]] = {}
    for variant, own in logs:
        yield from _headlines(variant, own)
        for problem in own.problems:
            if problem.code == "limited":
                limited.setdefault((variant, problem.path), []).append(problem)
            elif problem.code != "stopped-early":  # That is a doubt.
                yield from _problem(variant, problem)
    for (variant, _), problems in limited.items():
        first, others = problems[0], len({problem.cause for problem in problems}) - 1
        more = f", and likewise in {count(others, 'other task')}" if others else ""
        yield from _problem(variant, first._replace(cause=first.cause + more))
    yield from _groups({(variant, group.name): group for variant, own in logs for group in own.task_groups})


def _problem(variant: str, problem: Problem) -> Steps:
    if problem.code == "incomplete":
        yield term(problem.path, "whole", "every sample of a finished run", problem.cause, False)
    yield finding(
        problem.severity,
        f"schema.log.{problem.code}",
        f"{problem.path} {problem.cause}",
        path=problem.path,
        variants=(variant,),
        samples=problem.samples,
        remedy=problem.remedy,
    )


def _headlines(variant: str, own: Log) -> Steps:
    for line in own.headlines:
        # One results file holds the headlines of all its tasks.
        name = _name(line.metric, own.filter, own.task if own.invocation else None)
        same = agrees(line.stated, line.recomputed)
        yield term(line.path, name, number(line.recomputed), number(line.stated), same)
        if not same:
            yield error(
                "schema.log.headline",
                f"{line.path} states {number(line.stated)} for {name}, "
                f"but its samples give {number(line.recomputed)}",
                path=line.path,
                expected=str(line.recomputed),
                found=str(line.stated),
                variants=(variant,),
                subject=name,
            )


def _name(metric: str, filter_name: str | None, task: str | None) -> str:
    name = metric if filter_name in (None, "none") else f"{metric}, {filter_name}"
    return f"{name} of {task}" if task else name


def _groups(groups: dict[tuple[str, str], TaskGroup]) -> Steps:
    weightings: dict[str, dict[bool, dict[str, float]]] = {}
    for (variant, _), group in groups.items():
        for score in group.scores:
            name = _name(score.metric, score.filter, f"the group {group.name}")
            yield from _group_score(variant, group.path, name, score)
            if score.weighted is not None:
                weightings.setdefault(name, {}).setdefault(score.weighted, {})[variant] = score.stated
    for name, by_weighting in weightings.items():
        if len(by_weighting) < 2:
            continue
        told = [f"{listing(own)} {_WEIGHTINGS[weighted]}" for weighted, own in by_weighting.items()]
        alike = [
            f"{variant} {number(score.by_documents)}"
            for (variant, _), group in groups.items()
            for score in group.scores
            if _name(score.metric, score.filter, f"the group {group.name}") == name
        ]
        yield error(
            "schema.log.weighting",
            f"The stated scores for {name} are not comparable: {told[0]}, and {told[1]}. "
            f"With every document weighted equally, they are {listing(alike)}",
            variants=tuple(variant for own in by_weighting.values() for variant in own),
            subject=name,
            remedy="Run every variant with the same weight_by_size.",
        )


def _group_score(variant: str, path: str, name: str, score: GroupScore) -> Steps:
    expected = score.by_tasks if score.weighted is False else score.by_documents
    same = agrees(score.stated, expected)
    yield term(path, name, number(expected), number(score.stated), same)
    if math.isnan(expected):
        message = f"{path} states {number(score.stated)} for {name}, which none of its tasks has"
        yield warning("schema.log.group-unchecked", message, path=path, variants=(variant,), subject=name)
    elif not same:
        means = number(score.by_documents)
        if not agrees(score.by_documents, score.by_tasks):
            means += f" weighted by their documents, and {number(score.by_tasks)} weighted equally"
        yield error(
            "schema.log.group",
            f"{path} states {number(score.stated)} for {name}, but its tasks give {means}",
            path=path,
            expected=str(expected),
            found=str(score.stated),
            variants=(variant,),
            subject=name,
        )
