"""Join each run with its truth, and compute its metrics."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphaudit.core import Metric, Predictions, Run, RunScores, Task
from glyphaudit.core.attempts import Attempts
from glyphaudit.meaning import baseline, measured
from glyphaudit.meaning.direction import column_metric
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import Results
from glyphaudit.model.plugins import blamed_on, note_use
from glyphaudit.model.words import listing
from glyphaudit.predictions import KINDS, Setup, forecasts
from glyphaudit.predictions.kind import Joined
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.storage import progress

_ROUNDING = 1e-9


def joined(task: Task, setup: Setup) -> Joined:
    """Each run's predictions joined with the truth, or the error that prevents it, by the run's name."""
    found: Joined = {}
    waiting = list(task.runs.values())
    for kind in KINDS:
        if own := [run for run in waiting if kind.accepts(task, setup, run)]:
            found |= kind.join(task, setup, own)
            waiting = [run for run in waiting if run not in own]
    if waiting:
        raise UsageError(f"{waiting[0].path} holds {waiting[0].outputs.describe()}, which cannot be scored.")
    return {name: found[name] for name in task.runs if name in found}


def scored(task: Task, predictions: dict[str, Predictions], setup: Setup, hide_unasked: bool) -> Task:
    """The task with each run's scores computed.

    `hide_unasked` keeps only the metrics that the plan names, if it names any.
    """
    task = forecasts.with_times(task, predictions)
    predictions = _with_declared_passes(_under_one_name(task, predictions), setup)
    stated = [one for one in predictions.values() if isinstance(one, Precomputed)]
    columns = _column_metrics(stated, setup)
    only_asked = hide_unasked and bool(setup.plan.results.metric)
    scores = {
        name: _of_run(own, task.runs[name], columns, setup, only_asked)
        for name, own in progress.counted(predictions.items(), "scoring")
    }
    task = _with_other_scores(replace(task, predictions=predictions, scores=scores), setup)
    _explain_unmet(task, setup)
    _check_asked(task, setup)
    if only_asked:
        kept = {
            name: {
                m: s
                for m, s in own.items()
                if _is_asked(m, setup) or _is_asked(s.metric.all_classes or m, setup)
            }
            for name, own in task.scores.items()
        }
        task = replace(task, scores=kept)
    return replace(task, scores={name: own for name, own in task.scores.items() if own})


def _of_run(
    own: Predictions, run: Run, columns: dict[str, Metric], setup: Setup, only_asked: bool
) -> dict[str, RunScores]:
    """A run's scores by metric. If one that is asked for cannot be had, the usual ones are added."""
    metrics = [columns[key] for key in own.statistics()] if isinstance(own, Precomputed) else []
    found = (compute(metric, own, run) for metric in [*metrics, *_registered(own, setup, only_asked)])
    scores = {one.metric.name: one for one in found if one}
    if only_asked and not all(any(registry.same(name, m) for m in scores) for name in setup.plan.metrics):
        return _of_run(own, run, columns, setup, only_asked=False)
    return scores


def compute(metric: Metric, predictions: Predictions, run: Run) -> RunScores | None:
    """A run's scores in a metric, or None where its predictions cannot give that metric."""
    if not (metric.kind and registry.is_added(metric.name)):
        return _computed(metric, predictions, run)
    with blamed_on(f"that computes {metric.name}"):
        if scores := _computed(metric, predictions, run):
            _require_range(scores, run)
        return scores


def _computed(metric: Metric, predictions: Predictions, run: Run) -> RunScores | None:
    registered = metric
    if metric.over_attempts and (of_attempts := metric.statistics):
        metric = replace(metric, statistics=lambda own: of_attempts(Attempts(own, run)))
    statistics = metric.statistics(predictions) if metric.statistics else None
    if statistics is None:
        return None
    note_use(registered)
    pooled = registry.computed(metric.pooled, predictions) if metric.pooled else None
    return RunScores(
        replace(metric, range=metric.range_for(predictions)) if metric.range_for else metric,
        statistics,
        run.sample,
        run.n_samples,
        convention=metric.convention(predictions) if callable(metric.convention) else metric.convention,
        pooled=compute(pooled, predictions, run) if pooled else None,
    )


def _require_range(scores: RunScores, run: Run) -> None:
    """Raise UsageError if a plug-in's scores leave its declared range, on which the intervals rest."""
    values = np.asarray([scores.value(scores.usable)] if scores.values is None else scores.values, np.float64)
    low, high = scores.metric.range
    if (outside := values[(values < low - _ROUNDING) | (values > high + _ROUNDING)]).size:
        raise UsageError(
            f"The plug-in gives {run.name} a {scores.metric.name} of {outside[0]:g}, outside the range "
            f"that it declares, {low:g} to {high:g}. Correct its range."
        )


def _registered(predictions: Predictions, setup: Setup, only_asked: bool) -> Iterator[Metric]:
    """The metrics that suit the predictions or that the plan names, each followed by its classes'."""
    shown = [metric for metric in registry.for_kind(predictions) if metric.shown(predictions)]
    shown = [metric for metric in shown if not only_asked or _is_asked(metric.name, setup)]
    asked = [registry.computed(name, predictions) for name in setup.plan.metrics]
    for metric in {metric.name: metric for metric in [*shown, *asked] if metric}.values():
        if setup.plan.results.direction(metric.name) == metric.higher_is_better:
            setup.diagnostics.use("higher_is_better", "lower_is_better")
        if not setup.plan.results.metric or _is_asked(metric.name, setup):
            setup.diagnostics.use(*metric.options)
        yield metric
        if (metric in asked or metric.classes_shown(predictions)) and len(predictions.by_class()) > 1:
            yield from registry.by_class(metric, predictions)


def _column_metrics(stated: list[Precomputed], setup: Setup) -> dict[str, Metric]:
    found = {}
    for name in dict.fromkeys(name for one in stated for name in one.statistics()):
        holders = [one for one in stated if name in one.statistics()]
        if not any(np.nan_to_num(one.columns.get(name, 1)).any() for one in holders):
            # A task of zeros does not show whether they are fractions or percentages, but its file may.
            holders += [one.whole for one in holders if one.whole]
        found[name] = column_metric(name, holders, setup.plan.results, setup.diagnostics)
    return found


def _with_declared_passes(predictions: dict[str, Predictions], setup: Setup) -> dict[str, Predictions]:
    """The predictions, with 1 taken as a pass for pass@K in a column of unknown name that --score chooses."""
    results = setup.plan.results
    if not registry.over_attempts(setup.plan.metrics) or not (results.score or results.higher_is_better):
        return predictions

    def declared(own: Precomputed) -> Precomputed:
        unknown = [name for name in own.columns if registry.of_column(name) is None]
        higher = {name: results.direction(name) is not False for name in unknown}
        return replace(own, higher_is_better=higher | own.higher_is_better)

    return {name: declared(own) if isinstance(own, Precomputed) else own for name, own in predictions.items()}


def _under_one_name(task: Task, predictions: dict[str, Predictions]) -> dict[str, Predictions]:
    """The score columns under one name, where tables spell it as unet_dice and swin_dice, or acc and
    accuracy. Raises UsageError where the names are of different metrics.
    """
    tables = {
        name: own
        for name, own in predictions.items()
        if isinstance(own, Precomputed) and len(own.columns) == 1 and task.runs[name].source is None
    }
    titles = {name: next(iter(own.columns)) for name, own in tables.items()}
    if len(tables) < len(predictions) or len(set(titles.values())) < 2:
        return predictions
    plain = [baseline.without_role(title, name) for name, title in titles.items()]
    if not any(plain) and not measured.are_metrics(list(titles.values())):
        plain = [measured.split_titles(list(titles.values()))[1] or ""]  # the titles are the variants' names
    elif not all(plain) or not all(registry.same(plain[0], other) for other in plain):
        raise UsageError(
            f"The files name their scores differently: {listing(dict.fromkeys(titles.values()))}. "
            "If these are one metric, give the columns one name."
        )
    return {
        name: replace(own, columns={plain[0] or "score": own.columns[titles[name]]}, named=bool(plain[0]))
        for name, own in tables.items()
    }


def _with_other_scores(task: Task, setup: Setup) -> Task:
    """The task with the other score columns that all runs share.

    A further column is shown if it is as likely the result as the chosen one, or if a claim names it.
    """
    runs = [task.runs[name] for name in task.scores]
    shared = (
        [name for name in runs[0].other_scores if all(name in r.other_scores for r in runs)] if runs else []
    )
    scores = {name: dict(own) for name, own in task.scores.items()}
    others: dict[str, dict[str, RunScores]] = {name: {} for name in scores}
    for name in shared:
        columns = [Precomputed(len(run), {name: run.other_scores[name]}) for run in runs]
        quiet = replace(setup.diagnostics, inferred={}, relaxations={}, used=set())
        metric = column_metric(name, columns, Results(higher_is_better=(measured.EQUAL,)), quiet)
        main = next(iter(scores[runs[0].name].values()), None)
        claimed = _is_asked(name, setup)
        rival = name != measured.EQUAL and all(task.predictions[run.name].precomputed for run in runs)
        shown = claimed or (
            rival and main and measured.is_headline(main.metric) == measured.is_headline(metric)
        )
        for run, column in zip(runs, columns, strict=True):
            if name not in scores[run.name] and (one := compute(metric, column, run)):
                (scores if shown else others)[run.name][name] = replace(one, required=claimed)
    return replace(task, scores=scores, other_scores=others)


def _is_asked(metric: str, setup: Setup) -> bool:
    of_class = metric.rpartition("_")[0] if metric[-1].isdigit() else metric
    return any(registry.same(name, one) for name in setup.plan.metrics for one in (metric, of_class))


def _explain_unmet(task: Task, setup: Setup) -> None:
    """Raise an error that says why a metric that was asked for cannot be computed, where that is known."""
    for name in setup.plan.metrics:
        lacking = [v for v, own in task.scores.items() if not any(registry.same(name, one) for one in own)]
        for variant in lacking:
            predictions = task.predictions[variant]
            if not (metric := registry.computed(name, predictions)) or not metric.why_not:
                continue
            if metric.over_attempts:
                raise metric.why_not(Attempts(predictions, task.runs[variant]))
            if len(lacking) == len(task.scores):
                raise metric.why_not(predictions)


def _check_asked(task: Task, setup: Setup) -> None:
    """Raise a Question if the files do not give a metric that --metric names.

    A task of a log may lack a metric that another has, so the logs' reader checks those.
    """
    offered = task.metrics
    if not offered or setup.diagnostics.blocked or task.first.task is not None:
        return
    for name in setup.plan.results.metrics:
        if not any(registry.same(name, metric) for metric in offered):
            raise Question(
                f'These files do not give "{name}". Give --metric with {listing(offered, 20, "or")}.',
                [{"metric": metric} for metric in offered],
            )
