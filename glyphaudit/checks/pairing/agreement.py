"""Does an id mean the same sample everywhere, and is each group whole?"""

import numpy as np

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
    idle="only ids tie the variants together",
    needs=("variants",),
    after=AFTER,
    contradicts="pairing",
)
def agreement(facts: Facts) -> Steps:
    """Under one id, the files must agree on the true label, the group and the view, and language-model logs
    on the document and the target. Otherwise different questions are being compared.
    """
    variants, waiting = scored_variants(facts, AFTER)
    yield waiting
    yield Outcome(
        examined=sum(
            int((rows.sample >= 0).sum()) for part, rows in variants if part.samples.label is not None
        )
    )
    for part in facts.study.evaluations:
        runs = [(rows, rows.source) for rows in part.runs.values() if isinstance(rows.source, Log)]
        for rows, run in runs[1:]:
            other, first = runs[0]
            theirs = rows.by_row(other.first_rows, -1)
            held = np.flatnonzero(theirs >= 0)
            expected, found = first.questions[theirs[held]], run.questions[held]
            what = f"another document or target than {other.name}"
            yield from check_same("pairing.agreement.document", part, rows, held, expected, found, what)


def check_same(
    code: str, part: Task, rows: Run, held: Index, expected: Texts, found: Texts, what: str
) -> Steps:
    """`expected` and `found` hold a value for each of the rows `held`. A blank agrees with anything."""
    yield Outcome(examined=len(held))
    if (wrong := np.flatnonzero((expected != found) & (expected != "") & (found != ""))).size:
        ids = part.samples.names(rows.sample[held[wrong]])
        yield error(
            code,
            f"{rows.name} gives {count(len(wrong), 'sample')} {what}",
            path=rows.path,
            samples=ids,
            expected=f"{expected[wrong[0]][:64]} for {ids[0]}",
            found=found[wrong[0]][:64],
            variants=(rows.name,),
            subject=part.name,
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
    for part in facts.study.evaluations:
        samples = part.samples
        if samples.groups is None or samples.group_names is None:
            continue
        path = samples.metadata.path if samples.metadata is not None else None
        faults: dict[tuple[str, str], Flags] = {}
        if spec.strata:
            yield from check_one_label(facts, part, spec.strata)
        if spec.view:
            views = samples.columns[spec.view]
            times = {
                view: np.bincount(samples.groups, views == view)
                for view in {*views.tolist(), *map(str, spec.views)}
            }
            faults["repeated-view", "a view twice"] = np.logical_or.reduce(
                [held > 1 for held in times.values()]
            )
            if spec.views:
                faults["missing-view", f"a missing view: the plan asks for {listing(spec.views)}"] = (
                    np.logical_or.reduce([times[str(view)] == 0 for view in spec.views])
                )
        yield Outcome(examined=len(samples.group_names) if faults else 0)
        for (cause, what), bad in faults.items():
            if bad.any():
                message = (
                    f"{samples.unit} {listing(samples.group_names[bad])} "
                    f"{'has' if bad.sum() == 1 else 'have'} {what}"
                )
                yield error(
                    f"pairing.groups.{cause}",
                    message,
                    path=path,
                    samples=samples.names(bad[samples.groups]),
                    subject=part.name,
                )


def check_one_label(facts: Facts, part: Task, column: str) -> Steps:
    """Each group must have one value in the column: in every split, if the reference table has both."""
    samples, table = part.samples, part.samples.metadata
    if (
        table is not None
        and samples.metadata_ids is not None
        and table.has(column)
        and table.has(samples.unit)
    ):
        ids, labels = samples.metadata_ids, table.names(column).factorize(sort=True)[0]
        groups, names = table.names(samples.unit).factorize(sort=True)
    elif samples.strata is not None and samples.groups is not None and samples.group_names is not None:
        ids, labels, groups, names = samples.ids, samples.strata, samples.groups, samples.group_names
    else:
        return
    units = groups
    if ids is samples.metadata_ids and table is not None and (split := split_column(table, facts.study.plan)):
        # A group that spans splits is leakage, which has its own finding.
        units = split_names(table, split).factorize(sort=True)[0] * len(names) + groups
    last = np.zeros(units.max() + 1, np.intp)
    last[units] = labels
    yield Outcome(examined=len(names))
    if (mixed := (np.bincount(groups, last[units] != labels) > 0) & (names != "")).any():
        yield error(
            "pairing.groups.mixed-labels",
            f"{samples.unit} {listing(names[mixed])} {'has' if mixed.sum() == 1 else 'have'} more "
            f"than one {column}",
            path=table.path if table is not None else None,
            samples=tuple(ids[mixed[groups]].tolist()),
            subject=column,
        )
