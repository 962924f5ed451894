"""Does an id mean the same sample everywhere, and is each group whole?"""

import numpy as np

from glyphaudit.analysis.doubts.doubt import about
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.core import Flags, Index, Run, Task
from glyphaudit.model.words import count, listing
from glyphaudit.readers.logs import Log
from glyphaudit.readers.texts import Texts
from glyphaudit.study.samples.alignment import split_column, split_names

AFTER = ("pairing.rows",)


@rule(
    "pairing.agreement",
    "An id means the same sample everywhere",
    remedy="Evaluate every variant on the same version of the data.",
    idle="the files share no column but the ids",
    needs=("variants",),
    after=AFTER,
    contradicts="pairing",
)
def agreement(facts: Facts) -> Steps:
    """Under one id, the files must agree on the true label, the group and the view, and language-model logs
    on the document and the target. Otherwise different questions are being compared. A column of text may
    hold each model's output, but where it is unrelated under the same id, a claim is inconclusive.
    """
    variants, waiting = scored_variants(facts, AFTER)
    yield waiting
    for task, run in variants:
        yield Outcome(examined=0 if task.samples.label is None else int((run.sample >= 0).sum()))
    for task in facts.study.evaluations:
        logs = [(run, run.source) for run in task.runs.values() if isinstance(run.source, Log)]
        for run, log in logs[1:]:
            other, first = logs[0]
            theirs = run.by_row(other.first_rows, -1)
            held = np.flatnonzero(theirs >= 0)
            expected, found = first.questions[theirs[held]], log.questions[held]
            what = f"another document or target than {other.name}"
            yield from check_same("pairing.agreement.document", task, run, held, expected, found, what)


def check_same(
    code: str, task: Task, run: Run, held: Index, expected: Texts, found: Texts, what: str
) -> Steps:
    """An error for the rows `held` in which `found` differs from `expected`. A blank agrees with anything."""
    yield Outcome(examined=len(held))
    if (wrong := np.flatnonzero((expected != found) & (expected != "") & (found != ""))).size:
        ids = task.samples.names(run.sample[held[wrong]])
        yield error(
            code,
            f"{run.name} gives {count(len(wrong), 'sample')} {what}",
            samples=ids,
            expected=f"sample {ids[0]}: {expected[wrong[0]][:64]}",
            found=found[wrong[0]][:64],
            **about(task, run.name),
        )


@rule(
    "pairing.groups",
    "Each group has its views and one label",
    remedy="Fix the reference table, and export again.",
    idle="no views or strata are declared for groups",
    needs=("variants",),
    contradicts="metric",
)
def groups(facts: Facts) -> Steps:
    """A group is one scene, patient or document. It lies in one stratum, holds no view twice, and holds every
    view that the plan lists. Otherwise its mean is not comparable with the others.
    """
    spec = facts.study.plan.samples
    for task in facts.study.evaluations:
        samples = task.samples
        if samples.groups is None or samples.group_names is None:
            continue
        path = samples.metadata.path if samples.metadata is not None else None
        faults: dict[tuple[str, str], Flags] = {}
        if spec.strata:
            yield from check_one_label(facts, task, spec.strata)
        if spec.view:
            views, planned = samples.columns[spec.view], list(map(str, spec.views))
            times = {one: np.bincount(samples.groups, views == one) for one in (*views.distinct(), *planned)}
            faults["repeated-view", "a view twice"] = np.max(list(times.values()), axis=0) > 1
            if planned:
                lacking = np.min([times[view] for view in planned], axis=0) == 0
                faults["missing-view", f"a missing view: the plan asks for {listing(planned)}"] = lacking
        yield Outcome(examined=len(samples.group_names) if faults else 0)
        for (cause, what), bad in faults.items():
            if bad.any():
                message = f"{_have(samples.unit, samples.group_names[bad])} {what}"
                ids = samples.names(bad[samples.groups])
                yield error(f"pairing.groups.{cause}", message, path=path, samples=ids, subject=task.name)


def _have(unit: str, groups: Texts) -> str:
    return f"{unit} {listing(groups)} {'has' if len(groups) == 1 else 'have'}"


def check_one_label(facts: Facts, task: Task, column: str) -> Steps:
    """Each group must have one value in the column: in every split, if the reference table has both."""
    samples, table, ids = task.samples, task.samples.metadata, task.samples.metadata_ids
    if table is not None and ids is not None and table.has(column) and table.has(samples.unit):
        labels = table.names(column).factorize(sort=True)[0]
        groups, names = table.names(samples.unit).factorize(sort=True)
        units = groups
        # A group that spans splits is leakage, which has its own finding.
        if split := split_column(table, facts.study.plan):
            units = split_names(table, split).factorize(sort=True)[0] * len(names) + groups
    elif samples.strata is not None and samples.groups is not None and samples.group_names is not None:
        ids, labels, names = samples.ids, samples.strata, samples.group_names
        units = groups = samples.groups
    else:
        return
    last = np.zeros(units.max() + 1, np.intp)
    last[units] = labels
    yield Outcome(examined=len(names))
    if (mixed := (np.bincount(groups, last[units] != labels) > 0) & (names != "")).any():
        yield error(
            "pairing.groups.mixed-labels",
            f"{_have(samples.unit, names[mixed])} more than one {column}",
            path=table.path if table is not None else None,
            samples=tuple(ids[mixed[groups]].tolist()),
            subject=column,
        )
