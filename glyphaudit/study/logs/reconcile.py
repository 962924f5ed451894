"""Make the variants' logs of one task comparable: their rows, their settings and their names."""

from collections import Counter
from dataclasses import replace

import numpy as np
from msgspec import structs

from glyphaudit.core import Diagnostics, Run
from glyphaudit.model.words import count
from glyphaudit.predictions.logged import LogScores
from glyphaudit.readers.lmeval.results import PROMPT_SETTINGS
from glyphaudit.readers.logs import Log, digest
from glyphaudit.readers.texts import Texts
from glyphaudit.study.logs.scores import as_run

_LONG_NAME = 24


def reconciled(runs: list[Run], diagnostics: Diagnostics) -> list[Run]:
    """The runs in the same order, with their logs made comparable. Other runs are unchanged."""
    by_task: dict[tuple[str | None, str | None], dict[Run, Log]] = {}
    for run in runs:
        if isinstance(run.source, Log):
            by_task.setdefault((run.task, run.filter), {})[run] = run.source
    changed: dict[Run, Run] = {}
    for logs in by_task.values():
        own = _with_common_rows(logs, diagnostics)
        own = _with_inapplicable(own, diagnostics)
        for before, run, settings in zip(logs, own, _settings([*logs.values()]), strict=True):
            changed[before] = replace(run, settings=settings)
    return _named_by_model([changed.get(run, run) for run in runs], diagnostics)


def _with_common_rows(logs: dict[Run, Log], diagnostics: Diagnostics) -> list[Run]:
    """The runs with rows that can be paired.

    Epochs are paired one to one if every sample has equally many, and otherwise averaged first.
    """
    if all(log.epochs is None for log in logs.values()):
        return list(logs)
    numbers = {number for log in logs.values() for number in Counter(log.ids).values()}
    if len(numbers) == 1 and all(log.epochs is not None for log in logs.values()):
        return [as_run(run, _by_epoch(log)) for run, log in logs.items()]
    diagnostics.infer(f"samples have {min(numbers)} to {max(numbers)} epochs, so each is scored by its mean")
    return [as_run(run, _by_sample(log)) for run, log in logs.items()]


def _by_epoch(log: Log) -> Log:
    def numbered(texts: Texts) -> Texts:
        pairs = zip(texts, log.epochs or (), strict=True)
        return Texts(f"{text}#{epoch}" if text else "" for text, epoch in pairs)

    contents = None if log.contents is None else numbered(log.contents)
    return replace(log, ids=numbered(log.ids), groups=log.ids, contents=contents)


def _by_sample(log: Log) -> Log:
    """The log with one row for each sample, the mean of its epochs.

    A sample has no score if one of its epochs has none, and has failed if one of them has.
    """
    codes, _ = log.ids.factorize()
    first = np.unique(codes, return_index=True)[1]
    return replace(
        log.take(first),
        epochs=None,
        scores={name: np.bincount(codes, one) / np.bincount(codes) for name, one in log.scores.items()},
        failures=[one._replace(rows=np.bincount(codes, one.rows) > 0) for one in log.failures],
    )


def _with_inapplicable(runs: list[Run], diagnostics: Diagnostics) -> list[Run]:
    """The runs, with the documents that every variant's metric skips marked as not applicable.

    Where only some variants skip one, that may depend on their answers, so it stays missing.
    """
    logs = [run.source for run in runs if isinstance(run.source, Log)]
    scored: dict[str, set[str]] = {metric: set() for log in logs for metric in log.optional}
    for log in logs:
        for metric in scored.keys() & log.scores.keys():
            scored[metric].update(log.ids[~np.isnan(log.scores[metric])])
    changed = []
    for run, log in zip(runs, logs, strict=True):
        assert isinstance(run.outputs, LogScores)
        skipped = {metric: ~log.ids.isin(scored[metric]) for metric in log.optional if metric in log.scores}
        for metric, rows in skipped.items():
            share = f"{int((~rows).sum()):,} of {count(len(rows), 'row')}"
            if rows.any():
                diagnostics.infer(f"{log.task}: {metric} applies to {share}, and is averaged over those")
        changed.append(replace(run, outputs=replace(run.outputs, inapplicable=skipped)))
    return changed


def _settings(logs: list[Log]) -> list[dict[str, str]]:
    """Each log's settings, with two that only a comparison shows: the prompts, and a reducer's threshold."""
    settings = [dict(log.settings) for log in logs]
    prompts = _shared_prompts(logs)
    is_explained = any(
        len({s[key] for s in settings if key in s}) > 1 for key in ("prompt", *PROMPT_SETTINGS)
    )
    for own, prompt in zip(settings, prompts, strict=False):
        if len(set(prompts)) == 1:
            own.pop("prompt", None)
        elif not is_explained:
            own["prompt"] = f"#{prompt[:8]}"
    for metric in logs[0].thresholds:
        ranges = [log.thresholds.get(metric, logs[0].thresholds[metric]) for log in logs]
        if max(low for low, _ in ranges) >= min(high for _, high in ranges):
            for own, (_, high) in zip(settings, ranges, strict=True):
                own[f"{metric}_threshold"] = f"{high:g}"
    return settings


def _shared_prompts(logs: list[Log]) -> list[str]:
    """A digest of each log's prompts for the documents that all hold; empty where some log cannot tell."""
    prompts = [
        dict(zip(zip(log.ids, log.questions, strict=True), log.prompts, strict=True))
        for log in logs
        if log.prompts is not None and (log.prompts != "").all()
    ]
    if len(prompts) < len(logs) or not (shared := sorted(set(prompts[0]).intersection(*prompts))):
        return []
    return [digest([own[document] for document in shared]) for own in prompts]


def _named_by_model(runs: list[Run], diagnostics: Diagnostics) -> list[Run]:
    """The runs named after their logs' models, not their time-stamped files.

    Runs of one model are numbered.
    """
    models = {r.name: r.source.model for r in runs if isinstance(r.source, Log) and not r.spec.name}
    if not all(models.values()):
        return runs
    if len(set(models.values())) < len(models):
        if max(map(len, models)) <= _LONG_NAME:
            return runs
        models = {name: f"{model}#{n}" for n, (name, model) in enumerate(models.items(), 1)}
        for name, model in models.items():
            diagnostics.infer(f"{model} is {name}")
    diagnostics.findings[:] = [
        structs.replace(one, variants=tuple(models.get(name, name) for name in one.variants))
        for one in diagnostics.findings
    ]
    return [replace(run, name=models.get(run.name, run.name)) for run in runs]
