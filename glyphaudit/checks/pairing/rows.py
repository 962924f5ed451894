"""Do the variants hold the same samples?"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, finding
from glyphaudit.checks.rule import rule
from glyphaudit.core import SET_ASIDE, UNKNOWN, Flags, Run, Task
from glyphaudit.model.words import count, listing, number
from glyphaudit.predictions.masks import masks_of
from glyphaudit.readers.texts import Texts

_ADOPT = "The package's own plan allows this. To adopt it, give --plan."

_IMPUTED = "Export them if you can. A claim passes only if it holds whether they would score best or worst."


def _score_if_missing(task: Task, name: str) -> str:
    """The sentence that gives a run's score on the samples that it has, and with the missing ones scored
    worst.
    """
    lacking = (one for one in task.scores.get(name, {}).values() if one.required and not one.present.all())
    measure = next((one for one in lacking if one.values is not None), None) or task.main_scores(name)
    if measure is None or not (scores := np.asarray(measure.values)[measure.usable]).size:
        return ""
    metric, n = measure.metric, int(task.expected(name).sum())
    show = (lambda value: f"{value:.2%}") if np.isin(scores, (0, 1)).all() else number
    text = f". Its {metric.name} is {show(float(scores.mean()))} on {count(len(scores), 'sample')}"
    if metric.bounds and metric.higher_is_better is not None:
        imputed = (scores.sum() + metric.worst * (n - len(scores))) / n
        text += f", but {show(float(imputed))} on all {n:,} with the missing scored worst"
    return text


def _shared_scores(task: Task) -> str:
    measures = {name: measure for name in task.scores if (measure := task.main_scores(name))}
    shared = np.logical_and.reduce([np.isfinite(np.asarray(measure.values)) for measure in measures.values()])
    if not 1 < len(measures) < 5 or not shared.any():
        return ""
    means = (f"{name} {number(float(np.asarray(m.values)[shared].mean()))}" for name, m in measures.items())
    return f". On the {count(int(shared.sum()), 'shared id')}: {listing(means)}"


def _id_hint(missing: Texts, strays: Texts) -> str:
    """The sentence that says how two sets of ids are spelt differently, or ""."""
    spellings: dict[str, Callable[[str], str]] = {
        "leading zeros were lost or added": lambda name: name.lstrip("0"),
        "they differ in case": str.casefold,
        "they differ in folder or file suffix": lambda name: (
            name.replace("\\", "/").rsplit("/", 1)[-1].split(".")[0]
        ),
        "they differ in a prefix or suffix (for file names, give --id-pattern)": lambda name: re.sub(
            r"^\D+(?=\d)|(?<=\d)\D+$", "", name
        ),
    }
    for cause, plain in spellings.items():
        wanted = set(map(plain, missing[:100_000].tolist()))
        if len(strays) and np.mean([plain(name) in wanted for name in strays[:1000].tolist()]) > 0.5:
            return f". The ids are spelt differently: {cause}"
    return ""


def _was_reset(task: Task, run: Run) -> bool:
    """Whether the ids are row numbers, from 0 or 1, where the samples have others."""
    masks, n = masks_of(run), len(task.samples)
    if run.ids is None or (masks is not None and masks.files) or len(run) != n or (run.sample >= 0).all():
        return False
    return any(run.ids.tolist() == list(map(str, range(start, start + n))) for start in (0, 1))


@rule(
    "pairing.rows",
    "Every variant holds exactly the expected samples",
    remedy="Export every sample, or go on with --missing drop or --missing worst.",
    idle="there are no variants",
    needs=("variants",),
    contradicts="pairing",
)
def rows_rule(facts: Facts) -> Steps:
    """A missing, blank or extra row changes the denominator, and a mean hides that. The finding says how the
    score would move. An artifact must also hold its rows in the reference order, under their global index."""
    study = facts.study
    for task in study.evaluations:
        # Another variant's unpaired samples are not missing from this one.
        present = {name: task.present(name) | ~task.expected(name) for name in task.runs}
        held = [name for name, run in task.runs.items() if (run.sample >= 0).any()]
        yield Outcome(examined=sum(len(run) for run in task.runs.values()))
        is_listed = task.samples.metadata_rows is not None
        must_share = len(held) > 1 and not is_listed and not task.unpaired
        if must_share and np.max(sum(task.runs[n].copies > 0 for n in held)) == 1:
            ids = {name: own for name in held[:2] if (own := task.runs[name].ids) is not None}
            hint = _id_hint(*ids.values()) if len(ids) == 2 else ""
            examples = listing(f"{name} has {own[0]}" for name, own in ids.items())
            yield error(
                "pairing.rows.disjoint",
                f"{listing(held)} share no sample, so nothing can be paired ({examples}){hint}",
                path=task.runs[held[-1]].path,
                variants=tuple(held),
                remedy="Compare results on the same samples, under the same ids.",
                subject=task.name,
            )
            continue
        for name, run in task.runs.items():
            yield from _account(facts, task, run, present[name])
        if absent := [name for name in task.absent if name not in study.diagnostics.blocked]:
            yield finding(
                "warning" if study.plan.samples.missing == "drop" and facts.trusts_plan else "error",
                "pairing.rows.no-results",
                f"{listing(absent)} has no results for {task.name or 'the samples of the others'}",
                variants=tuple(absent),
                remedy="Choose what the variants share with --task and --filter.",
                subject=task.name,
            )


def _account(facts: Facts, task: Task, run: Run, present: Flags) -> Steps:
    samples, policy = task.samples, facts.study.plan.samples.missing
    about: dict[str, Any] = {"path": run.path, "variants": (run.name,)}
    ordered = run.in_order or bool(run.spec.index)
    if _was_reset(task, run):
        assert run.ids is not None
        if index := run.spec.index:
            users = tuple(other.name for other in task.runs.values() if other.spec.index == index)
            about = {"path": facts.files.ref(index), "variants": users}
        yield error(
            "pairing.rows.index-reset",
            f"In {about['path']} the index was reset: it holds row numbers, not the samples' global index",
            samples=samples.names(samples.ids != run.ids),
            expected=listing(samples.ids, 3),
            found=listing(run.ids, 3),
            remedy="Keep the index of the full table; do not call reset_index before the export.",
            **about,
        )
        return
    is_whole = ordered and not facts.study.diagnostics.relaxations and not facts.study.plan.samples.where
    stray = (run.sample == UNKNOWN) | ((run.sample == SET_ASIDE) & is_whole)
    strays = run.ids[stray] if run.ids is not None else Texts([])
    forgiven = policy != "error" and facts.trusts_plan
    adopt = _ADOPT if policy != "error" and not forgiven else ""
    if not present.all():
        blank = int((~present & (run.copies > 0)).sum())
        parts = {"missing": int((~present).sum()) - blank, "with a blank result": blank}
        what = listing(f"{count(n, 'id')} {kind}" for kind, n in parts.items() if n)
        where = f" in {task.name}" if task.name else ""
        done = f"; {'dropped' if policy == 'drop' else 'scored worst'}, as asked" if forgiven else ""
        others = samples.ids[present] if run.ids is not None and not len(strays) else strays
        yield finding(
            "warning" if forgiven and present.any() else "error",
            "pairing.rows.missing",
            f"{run.name} has {what}{where}{done}{_score_if_missing(task, run.name)}{_shared_scores(task)}"
            + _id_hint(samples.ids[~present], others),
            samples=samples.names(~present),
            expected=count(int(task.expected(run.name).sum()), "sample"),
            found=f"{task.present(run.name).sum():,}",
            remedy=adopt or (_IMPUTED if forgiven else ""),
            **about,
            subject=task.name,
        )
    # Where no id is recognised, the extra rows are the missing ones.
    if len(strays) and present.any():
        yield finding(
            "warning" if forgiven else "error",
            "pairing.rows.extra",
            f"{run.name} has {count(len(strays), 'extra row')}, whose ids are not among the expected samples",
            samples=tuple(strays.tolist()),
            remedy=adopt or "Export only the evaluated samples, or go on with --missing drop.",
            **about,
            subject=task.name,
        )
    own = run.sample[run.sample >= 0]
    if ordered and len(set(own.tolist())) == len(own) and (moved := own != np.sort(own)).any():
        text_sorted = samples.ids[own].tolist() == sorted(samples.ids[own].tolist())
        way = "reversed" if (np.diff(own) < 0).all() else "reordered"
        yield error(
            "pairing.rows.reordered",
            f"The rows of {run.path} are {'text-sorted (1, 10, 2)' if text_sorted else way}: "
            "they must follow the reference table",
            samples=samples.names(own[moved]),
            expected=listing(samples.ids[np.sort(own)[moved]], 3),
            found=listing(samples.ids[own[moved]], 3),
            remedy="Export the rows in the order of the reference table, without shuffling or sorting.",
            **about,
        )
