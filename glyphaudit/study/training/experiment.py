"""Training logs as a seed experiment: a run for each variant, whose rows are its seeds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.meaning import paths, selection, settings, training
from glyphaudit.model import Question, UsageError
from glyphaudit.model.plan import MOST_VARIANTS, Seeds, condition
from glyphaudit.model.words import canonical, count, listing
from glyphaudit.predictions.scores import Precomputed
from glyphaudit.readers import cells
from glyphaudit.readers.table import Table
from glyphaudit.readers.texts import Texts
from glyphaudit.readers.trackers.log import FINISHED, RunLog
from glyphaudit.study.loading.loader import captured
from glyphaudit.study.training import configurations, curves, evaluations, picking
from glyphaudit.study.training.curves import SAME_LENGTH, Attempt, Pick
from glyphaudit.study.training.trainings import Trainings

_VERSION = re.compile(r"(^|/)version_\d+$")
Named = list[tuple[str, RunLog]]
"""Each log with its variant."""


def runs_in(
    sources: Named, spec: Seeds, diagnostics: Diagnostics
) -> Iterator[tuple[str | None, list[Run], Seeds]]:
    """For each task: its runs, and `spec` with what was inferred. A source's name is blank if it has none."""
    sources = [(name, evaluations.named_apart(log)) for name, log in _spelled_alike(sources)]
    kept = _where(sources, spec, diagnostics)
    spec = structs.replace(spec, task_column=spec.task_column or _task_folder(sources, spec))
    spec = structs.replace(spec, variant=spec.variant or _variant_key(kept, spec))
    spec = structs.replace(spec, task_column=spec.task_column or _task_parameter(kept, spec))
    if spec.variant:
        diagnostics.infer(f'the configurations are named by "{spec.variant}"')
    everyone, named = _by_variant(sources, spec), _by_variant(kept, spec)
    if strays := [log.name for name, log in named if not name]:
        diagnostics.add(
            "seeds.runs.unassigned",
            f'{count(len(strays), "run")} without "{spec.variant}" cannot be compared: {listing(strays)}',
            "warning",
            variants=(spec.name,),
            remedy="Check that none of them is a run of these configurations.",
        )
    named = [(name, log) for name, log in named if name]
    logs = [log for _, log in named]
    metric = picking.score_of(logs, spec)
    pick = picking.pick_of(logs, metric, spec, diagnostics)
    spec = _with_family(spec, configurations.tried(everyone, logs, spec.task_column) - 1, named, diagnostics)
    tasks = configurations.values_of(logs, spec.task_column, "task-column") if spec.task_column else None
    for task in sorted(set(tasks)) if tasks else [None]:
        own = [one for place, one in enumerate(named) if not tasks or tasks[place] == task]
        yield task, _runs(own, metric, pick, spec, diagnostics), spec


def _spelled_alike(sources: Named) -> Named:
    """The logs, with each metric spelled as in the first that holds it: Val Acc is val_acc."""
    first: dict[str, str] = {}
    found = []
    for name, log in sources:
        if len(set(map(canonical, log.series))) == len(log.series):
            log = replace(
                log, series={first.setdefault(canonical(k), k): own for k, own in log.series.items()}
            )
        found.append((name, log))
    return found


def _where(sources: Named, spec: Seeds, diagnostics: Diagnostics) -> Named:
    """The runs that meet the --where conditions, which are on parameters, `status` or `name`."""
    logs = [replace(log, config={"name": log.name, **log.config, "status": log.status}) for _, log in sources]
    columns = [condition(key)[0] for key in spec.where]
    cells_of = {column: Texts(configurations.values_of(logs, column, "where")) for column in columns}
    table = Table.of(cells_of, sources[0][1].path, np.arange(len(logs)))
    return [sources[row] for row in np.flatnonzero(selection.subset(table, spec.where, diagnostics))]


def _task_folder(sources: Named, spec: Seeds) -> str | None:
    """The part of the paths under whose every value each variant ran its seeds, such as a data set's name."""
    keys = [
        key for key in configurations.keys_of(log for _, log in sources) if key.startswith(paths.PATH_PART)
    ]
    if len(keys) != 1 or spec.variant or not sources[0][0]:
        return None
    held = {(name, log.config.get(keys[0])) for name, log in sources}
    names, values = map(set, zip(*held, strict=True))
    return keys[0] if None not in values and len(held) == len(names) * len(values) else None


def _task_parameter(sources: Named, spec: Seeds) -> str | None:
    """A parameter such as dataset, under several of whose values each variant ran."""
    named, are_named = _by_variant(sources, spec), bool(spec.variant or sources[0][0])
    for key in configurations.varying([log for _, log in sources]):
        held = {(name, log.config.get(key)) for name, log in named}
        names, values = map(set, zip(*held, strict=True))
        is_task = (training.is_about_data(key) and "split" not in key) or paths.is_plain(key)
        if is_task and are_named and None not in values and len(held) == len(names) * len(values):
            return key
    return None


def _variant_key(sources: Named, spec: Seeds) -> str | None:
    """The parameter that names the variants, where the paths do not and the runs are not all alike."""
    if sources[0][0]:
        return None
    logs = [log for _, log in sources]
    task = training.parameter(spec.task_column or "", configurations.keys_of(logs))
    offered = [key for key in configurations.varying(logs) if key != task]
    if not offered and len({log.config.get("experiment") for log in logs}) > 1:
        offered = ["experiment"]
    if len(offered) > 1:
        raise configurations.which("Which parameter names the configurations?", "variant", offered)
    return next(iter(offered), None)


def _by_variant(sources: Named, spec: Seeds) -> Named:
    if not spec.variant:
        return [(name or "runs", log) for name, log in sources]
    logs = [
        replace(log, config={"name": configurations.without_seed(log.name), **log.config})
        for _, log in sources
    ]
    values = configurations.values_of(logs, spec.variant, "variant")
    if len(set(values)) > MOST_VARIANTS:
        raise UsageError(f'"{spec.variant}" has {len(set(values)):,} values; the most is {MOST_VARIANTS:,}.')
    found = [
        (value and "/".join(filter(None, (n, value))), log)
        for (n, log), value in zip(sources, values, strict=True)
    ]
    return found if sources[0][0] else sorted(found, key=lambda pair: pair[0])


def _with_family(spec: Seeds, tried: int, named: Named, diagnostics: Diagnostics) -> Seeds:
    if tried < len({name for name, _ in named}):
        return spec
    diagnostics.infer(f"{count(tried + 1, 'configuration')} were tried, and the intervals allow for all")
    if spec.family is not None and spec.family < tried:
        diagnostics.add(
            "seeds.family.too-small",
            f"The number of comparisons (--family) is given as {spec.family}, "
            f"but the runs hold {tried} comparisons with the baseline",
            expected=f"at least {tried}",
            found=str(spec.family),
            variants=(spec.name,),
        )
    return structs.replace(spec, family=max(tried, spec.family or 0))


def _seeds(logs: Sequence[RunLog], spec: Seeds) -> list[str]:
    """Each run's seed, or a blank if nothing gives it. In cross-validation, the fold follows the seed."""
    if spec.seed_pattern:
        return cells.names(captured(Texts(log.name for log in logs), spec.seed_pattern, "seed")).tolist()
    seeds = configurations.values_of(logs, spec.id, "id") if spec.id else configurations.seeds_of(logs)
    folds = configurations.folds_of(logs)
    if len(set(folds) - {""}) < 2:
        return seeds
    if not spec.folds:
        raise Question(
            "The runs are cross-validation folds, which share their training data. "
            "Give --folds K, the number of folds in one split.",
            [{"folds": str(len(set(folds) - {""}))}],
        )
    return folds if len(set(seeds)) == 1 or seeds == folds else list(map("{}/{}".format, seeds, folds))


def _runs(named: Named, metric: str, pick: Pick, spec: Seeds, diagnostics: Diagnostics) -> list[Run]:
    logs = [log for _, log in named]
    seeds = _seeds(logs, spec)
    groups: dict[str, dict[str, list[RunLog]]] = {}
    for (name, log), seed in zip(named, seeds, strict=True):
        # With no seed, only the logs of one folder or of Lightning's versions can be parts of one run.
        key = seed or _VERSION.sub("", log.name)
        groups.setdefault(name, {}).setdefault(key, []).append(log)
    if not any(seeds) and any(len(by_seed) > 1 for by_seed in groups.values()):
        diagnostics.infer("no run states its seed, so they are paired in order (--seed-pattern gives seeds)")
    keys, runs = configurations.varying(logs), []
    watched = picking.watched(logs, metric, spec)
    # With one run of each variant there is an estimate and no interval, so no seed has anything to pair.
    is_one_each = all(len(by_seed) == 1 for by_seed in groups.values()) and not spec.expect_seeds
    for name, by_seed in groups.items():
        found = [
            Attempt(log, "1" if is_one_each and len(set(seeds)) > 1 else seed, metric, pick, watched)
            for seed, own in by_seed.items()
            for log in curves.attempts(own, metric)
        ]
        if is_one_each and len(found) == 1:
            found = [_as_far_as_it_got(found[0], spec, diagnostics)]
        if not any(seeds):
            found = _numbered(found)
        trainings = _trainings(found if spec.early_stopping else _marked(found), any(seeds))
        _require_one_configuration(name, trainings.attempts, any(seeds), spec)
        runs.append(_as_run(name, trainings, keys, spec))
    return runs


def _as_far_as_it_got(only: Attempt, spec: Seeds, diagnostics: Diagnostics) -> Attempt:
    """A variant's only run, scored with a warning even if it is unfinished.

    One run supports no claim anyway.
    """
    scored = replace(only, log=replace(only.log, status=""))
    if not only.problem or scored.problem or only.log.status == "deleted":
        return only
    diagnostics.add(
        "seeds.runs.unfinished",
        f"The run {only.log.name} {only.problem}, and is scored as far as it got",
        "warning",
        path=only.log.path,
        variants=(spec.name,),
        remedy="Give the log of the finished run.",
    )
    return scored


def _numbered(attempts: list[Attempt]) -> list[Attempt]:
    """The attempts with the seeds 1, 2 and so on.

    Lightning makes a version for every start, so one that logged nothing shares the next one's number.
    """
    found, number = [], 1
    total = sum(not _is_false_start(one.log) for one in attempts)
    for one in attempts:
        found.append(replace(one, seed=str(min(number, total) or 1)))
        number += not _is_false_start(one.log)
    return found


def _is_false_start(log: RunLog) -> bool:
    return not log.series and bool(_VERSION.search(log.name))


def _marked(attempts: list[Attempt]) -> list[Attempt]:
    """The attempts, with those marked as cut short that state no end, are shorter and still improved."""
    longest = max((one.progress[-1] for one in attempts if len(one.curve.steps) > 1), default=0)

    def is_cut_short(one: Attempt) -> bool:
        is_short = len(one.curve.steps) > 0 and one.progress[-1] < SAME_LENGTH * longest
        return (
            is_short and one.log.is_training and one.log.status != FINISHED and not any(one.waited.values())
        )

    return [replace(one, cut_short=is_cut_short(one)) for one in attempts]


def _trainings(attempts: list[Attempt], states_seeds: bool) -> Trainings:
    """One variant's attempts by seed. Two whole runs of one seed both stay, and are reported."""
    whole = [one for one in attempts if one.problem is None]
    scored = {one.seed for one in whole}
    kept = whole + list({one.seed: one for one in attempts if one.seed not in scored}.values())
    retried = [one for one in attempts if one not in kept]
    return Trainings([one for one in attempts if one in kept], retried, states_seeds)


def _require_one_configuration(name: str, attempts: list[Attempt], has_seeds: bool, spec: Seeds) -> None:
    """Raise an error if runs share a seed and differ in a setting: they are a sweep, not repeats."""
    if has_seeds and len({one.seed for one in attempts}) == len(attempts):
        return
    logs = [one.log for one in attempts if one.log.config]
    known = ("experiment", *configurations.varying(logs))
    held = {key: sorted({log.config.get(key, "") for log in logs}) for key in known}
    if keys := [key for key in held if len(held[key]) > 1]:
        joined = "+".join(filter(None, (spec.variant, *keys)))
        raise Question(
            f"The runs of {name} differ in {listing(keys)}. Compare them all with --variant {joined}, or "
            f"keep some with --where {keys[0]}=VALUE. The intervals allow for all that were tried.",
            [{"variant": joined}, *({"where": f"{keys[0]}={value}"} for value in held[keys[0]])],
        )


def _length(attempts: list[Attempt]) -> dict[str, str]:
    """How far the runs got, as a setting."""
    ends = [(one.progress[-1], one.unit) for one in attempts if len(one.curve.steps)]
    return {f"{max(ends)[1]}s": f"up to {max(ends)[0]:.10g}"} if ends else {}


def _as_run(name: str, trainings: Trainings, keys: list[str], spec: Seeds) -> Run:
    attempts = trainings.attempts
    logs, metric = [one.log for one in attempts], attempts[0].metric
    ids = Texts(one.seed for one in attempts)
    scores = np.array([np.nan if one.problem else one.score() for one in attempts])
    hardware = filter(training.is_hardware, configurations.keys_of(logs))
    columns = {key: Texts(log.config.get(key, "") for log in logs) for key in hardware}
    compared = {training.parameter(key, keys) for key in (spec.variant or "").split("+")}
    shown = configurations.other_settings(logs)
    shown |= configurations.summary(logs, [key for key in keys if key not in compared])
    stated = {key: value for key, value in shown.items() if training.could_explain_a_gain(key)}
    if not any(map(settings.is_budget, keys)):
        shown |= _length(attempts)
    return Run(
        name,
        tuple(dict.fromkeys(log.path for log in logs)),
        Precomputed(len(attempts), {canonical(metric): scores}),
        ids,
        Table.of({"seed": ids, **columns, metric: scores}, logs[0].path),
        column=name,
        source=trainings,
        settings=stated,
        configuration=shown,
    )
