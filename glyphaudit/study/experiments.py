"""The runs of a seed experiment, from its tables or its training logs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run, Task
from glyphaudit.meaning import baseline, selection, variants
from glyphaudit.meaning import names as matching
from glyphaudit.meaning.claims import Claim, typed_names
from glyphaudit.meaning.infer import Inference
from glyphaudit.metrics import registry
from glyphaudit.model import Question, UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Plan, Results, Samples, Seeds, Variant, names
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions.scores import score_columns
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers.log import RunLog
from glyphaudit.study.loading import tables
from glyphaudit.study.loading.loader import Loader
from glyphaudit.study.loading.survey import names_one_variant
from glyphaudit.study.loading.variant_names import default_names

TaskRuns = tuple[str | None, list[Run], Seeds]
"""A task, its runs, and the experiment's options with what was inferred."""
_SHARED_KEYS = set(Seeds.__struct_fields__) - {"name", "path"}


def as_plan(spec: Seeds, plan: Plan) -> Plan:
    """The experiment as a plan of variants, so that its files are read as any others are."""
    if not spec.paths:
        raise UsageError(f'The seed experiment "{spec.name}" needs a path.')
    given = structs.asdict(spec)
    samples, results = (
        {key: given[key] for key in _SHARED_KEYS & set(kind.__struct_fields__)} for kind in (Samples, Results)
    )
    named = list(spec.path) if isinstance(spec.path, dict) else [None] * len(spec.paths)
    listed = [Variant(name=name, path=path) for name, path in zip(named, spec.paths, strict=True)]
    if spec.variant and not isinstance(spec.path, dict):  # the paths are parts of one store
        listed = [Variant(path=spec.paths)]
    return Plan(
        version=1,
        samples=Samples(**samples),
        results=Results(**results),
        variants=tuple(listed),
        report=plan.report,
    )


def from_options(plan: Plan, name: str) -> Seeds:
    """The experiment that a plan of variants stands for, once its rows turn out to be runs or steps."""
    given = {
        **msgspec.to_builtins(plan.samples),
        **msgspec.to_builtins(plan.results),
        **msgspec.to_builtins(plan.masks),
    }
    given |= {"truth": plan.truth.path} if plan.truth.path else {}
    if (
        idle := given.keys()
        - _SHARED_KEYS
        - {"metric", "seed", "records", "independent", "missing", "unpaired", "task"}
    ):
        raise UsageError(
            f"{flag(min(idle))} has no effect on these files: their rows are training runs, not test samples."
        )
    own = {key: value for key, value in given.items() if key in _SHARED_KEYS}
    own |= {key: bool(own[key]) for key in ("higher_is_better", "lower_is_better") if key in own}
    paths = [path for spec in plan.variants for path in names(spec.path)]
    return msgspec.convert({**own, "name": name, "path": paths}, Seeds)


def of_tables(found: Inference, spec: Seeds, diagnostics: Diagnostics) -> Iterator[TaskRuns]:
    """The runs of each task, from tables that have a row for each training run."""
    first = found.sheets[0]
    for key in ("pick", "early_stopping"):
        if getattr(spec, key):
            raise UsageError(
                f"{flag(key)} has no effect on {first.rows.table.path}: it is for training logs."
            )
    run_id, column = first.key.of("seed", "fold"), found.division.column
    spec = structs.replace(
        spec, id=run_id, variant=column, folds=found.folds, task_column=first.key.of("task")
    )
    scores = listing(dict.fromkeys(f'"{title}"' for sheet in found.sheets for title in sheet.outputs.results))
    diagnostics.infer(said := f'runs are named by "{run_id}", and the scores are in {scores}')
    diagnostics.shown.add(said)
    by_task: dict[tuple[str | None, str], list[Run]] = {}
    for sheet in found.sheets:
        for run in tables.runs_of_trainings(sheet, found.plan, diagnostics):
            for metric, scores_ in score_columns(run).items():
                one = replace(run.outputs, columns={metric: scores_})  # type: ignore[type-var]
                several = len(score_columns(run)) > 1
                by_task.setdefault((run.task, metric if several else ""), []).append(
                    replace(run, outputs=one)
                )
    for (task, metric), runs in by_task.items():
        _require_one_score(runs, spec)
        yield ", ".join(filter(None, (task, metric))) or None, runs, spec


def _require_one_score(runs: list[Run], spec: Seeds) -> None:
    if len({run.name for run in runs}) < len(runs):
        raise UsageError("Several tables hold the same configuration. Give each a name, as NAME=PATH.")
    columns = [column for run in runs for column in score_columns(run).items()]
    if len(metrics := dict(columns)) > 1:
        raise Question(
            f"The tables hold different scores: {listing(metrics)}. Give the columns one name.", []
        )
    name, values = columns[0][0], np.concatenate([values for _, values in columns])
    metric, is_declared = registry.of_column(name), spec.higher_is_better or spec.lower_is_better
    is_negated = (values < 0).any() and not (values > 0).any()
    if metric and metric.higher_is_better is False and is_negated and not is_declared:
        raise Question(
            f"No {name} is above zero, as when scikit-learn negates a loss. "
            "Give --higher-is-better if it is negated, and otherwise --lower-is-better.",
            [{"higher_is_better": True}, {"lower_is_better": True}],
        )


def of_logs(
    loader: Loader, spec: Seeds, claims: Sequence[Claim], denoted: dict[str, str]
) -> Iterator[TaskRuns]:
    """The runs of each task, from training logs or other series.

    The variants that the claims' names stand for are added to `denoted`.
    """
    from glyphaudit.study.training import experiment, logs

    listed = loader.plan.variants
    are_named = len(listed) > 1 or names_one_variant(listed[0], typed_names(claims))
    labels = default_names(listed) if are_named else [""]
    metrics = (
        list(dict.fromkeys(claim.metric for claim in claims if claim.metric)) or loader.plan.results.metrics
    )
    for metric in metrics if metrics and not spec.score else [None]:
        own = structs.replace(spec, score=metric) if metric else spec
        read = [
            (name, log)
            for name, one in zip(labels, listed, strict=True)
            for log in logs.read_runs(loader, names(one.path), own)
        ]
        read, own = _as_claimed(read, own, claims, denoted, is_given=bool(spec.score))
        for task, runs, used in experiment.runs_in(read, own, loader.diagnostics):
            yield ", ".join(filter(None, (task, metric if len(metrics) > 1 else None))) or None, runs, used


def _as_claimed(
    read: list[tuple[str, RunLog]],
    spec: Seeds,
    claims: Sequence[Claim],
    denoted: dict[str, str],
    is_given: bool,
) -> tuple[list[tuple[str, RunLog]], Seeds]:
    """The logs, and the options under which the claims' names and "on" values choose among them.

    Those may be values of the runs' parameters, or the runs' names. `is_given` says that an option named the
    score, and not a claim.
    """
    from glyphaudit.study.training import picking
    from glyphaudit.study.training.configurations import without_seed

    configs = [{"name": without_seed(log.name), **log.config} for _, log in read]
    keys = dict.fromkeys(key for config in configs for key in config)
    table = Table.of({key: Texts(config.get(key, "") for config in configs) for key in keys}, read[0][1].path)
    values = claims[0].on if claims else ()
    # A value that the name and the path of every run hold chooses none of them.
    is_in_all = all(
        matching.matches(v, [text]) for v in values for _, log in read for text in (log.name, log.path)
    )
    where, unknown = selection.rows_on(values, [table.without("name") if is_in_all else table])
    logs = [log for _, log in read]
    in_series = [one for one in unknown if picking.is_in_series(logs, one)]
    if strange := [
        one
        for one in unknown
        if one not in in_series and not all(matching.matches(one, [log.path]) for log in logs)
    ]:
        raise UsageError(
            f'The claim is "on {strange[0]}", but no parameter, path or logged metric of the runs holds that.'
        )
    if in_series or (claims and not is_given and picking.has_one_score(logs, spec)):
        spec = structs.replace(spec, score=picking.score_on(logs, spec, in_series))
    spec = structs.replace(spec, where={**spec.where, **where})
    if denoted or not typed_names(claims) or spec.variant or read[0][0]:
        return read, spec
    column = variants.column_with(table, typed_names(claims))
    return read, structs.replace(spec, variant=column) if column else spec


def with_roles(task: Task, spec: Seeds, is_ordered: bool) -> Task:
    """The task with its baseline and candidate. `is_ordered` says that the first run is the baseline."""
    first, candidate = (_configuration(task, name) for name in (spec.baseline, spec.candidate))
    rest = [name for name in task.runs if name != candidate]
    first = first or baseline.named(rest)
    if first is None and rest and (is_ordered or len(rest) == 1):
        first = None if baseline.contradicts_order(rest) else rest[0]
    return replace(task, baseline=first, seeds=structs.replace(spec, baseline=first, candidate=candidate))


def _configuration(task: Task, name: str | None) -> str | None:
    """The name of the run that has this name or this column. Raises UsageError if none has."""
    if name is None:
        return None
    for run in task.runs.values():
        if canonical(name) in (canonical(run.name), canonical(run.column)):
            return run.name
    raise UsageError(f'The seed table has no configuration "{name}"; it has {listing(task.runs, 40)}.')


def require_whole_splits(task: Task, folds: int) -> None:
    if len(task.samples) % folds:
        raise UsageError(
            f"{task.first.path} holds {count(len(task.samples), 'result')} for each configuration, which is "
            f"not a multiple of {folds} folds. Add the missing folds, or correct --folds."
        )
