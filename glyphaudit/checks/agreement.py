"""Does an id mean the same sample everywhere, and is each group whole?"""

import numpy as np

from glyphaudit.checks.context import Context
from glyphaudit.checks.rule import Sheet, rule
from glyphaudit.model.words import count, listing
from glyphaudit.readers import artifact
from glyphaudit.readers.texts import Texts
from glyphaudit.study.plans import builtin_plan
from glyphaudit.study.records import Flags, Index, Part, Rows
from glyphaudit.study.samples import numbered, split_column, split_names


@rule(
    "pairing.agreement",
    "An id means the same sample everywhere",
    remedy="Evaluate every variant on the same version of the data.",
    idle="only ids tie the variants together",
    needs=("variants",),
    after=("pairing.rows",),
    contradicts="pairing",
)
def agreement(context: Context, sheet: Sheet) -> None:
    """Under one id, the files must agree on the true label, the group and the view, and language-model logs
    on the document and the target. Otherwise different questions are being compared.
    """
    spec = context.study.plan.samples
    for part, rows in sheet.variants():
        samples, held = part.samples, np.flatnonzero(rows.sample >= 0)
        sheet.examined += len(held) * (rows.label is not None)
        for own, column in ((artifact.GROUP, spec.group), (artifact.VIEW, spec.view)):
            table = samples.metadata
            column = own if table is not None and table.has(own) else column
            if (
                rows.artifact
                and rows.table is not None
                and table is not None
                and column
                and table.has(column)
            ):
                expected = table.names(column)[np.asarray(samples.metadata_rows)][rows.sample[held]]
                _differ(
                    sheet,
                    f"pairing.agreement.{own}",
                    part,
                    rows,
                    held,
                    expected,
                    rows.table.column(own)[held],
                    f"another {own} than {table.path}",
                )
    for part in context.study.evaluations:
        runs = [(rows, rows.run) for rows in part.rows.values() if rows.run]
        for rows, run in runs[1:]:
            theirs = rows.by_row(runs[0][0].first_rows(len(part.samples)), -1)
            held = np.flatnonzero(theirs >= 0)
            first, what = runs[0][1], f"another document or target than {runs[0][0].name}"
            same = _differ(
                sheet,
                "pairing.agreement.document",
                part,
                rows,
                held,
                first.questions[theirs[held]],
                run.questions[held],
                what,
            )
            if None not in (first.shots, run.shots) and first.shots != run.shots:
                sheet.warn(
                    "pairing.agreement.shots",
                    f"{rows.name} ran {part.task} {run.shots}-shot, and {runs[0][0].name} {first.shots}-shot",
                    remedy="Run both with the same number of examples, unless that is what is compared.",
                    subject=f"{rows.name} {part.name}",
                )
            if not same or first.prompts is None or run.prompts is None:
                continue
            if changed := int((first.prompts[theirs[held]] != run.prompts[held]).sum()):
                sheet.note(
                    "pairing.agreement.prompts",
                    f"{rows.name} and {runs[0][0].name} saw different prompts for "
                    f"{count(changed, 'document')} of {part.task}",
                    remedy="Check that the few-shot examples and the chat template are meant to differ.",
                    subject=f"{rows.name} {part.name}",
                )


def _differ(
    sheet: Sheet, code: str, part: Part, rows: Rows, held: Index, expected: Texts, found: Texts, what: str
) -> bool:
    """Returns True where they agree."""
    sheet.examined += len(held)
    if (wrong := np.flatnonzero((expected != found) & (expected != "") & (found != ""))).size:
        ids = part.samples.names(rows.sample[held[wrong]])
        sheet.error(
            code,
            f"{rows.name} gives {count(len(wrong), 'sample')} {what}",
            path=rows.path,
            samples=ids,
            expected=f"{expected[wrong[0]][:64]} for {ids[0]}",
            found=found[wrong[0]][:64],
            variants=(rows.name,),
            subject=part.name,
        )
    return not wrong.size


@rule(
    "pairing.groups",
    "Each group has its views and one label",
    remedy="Mend the reference table, and export again.",
    idle="no views or strata are declared for groups",
    needs=("variants",),
    contradicts="metric",
)
def groups(context: Context, sheet: Sheet) -> None:
    """A group is one scene, patient or document. It lies in one stratum, holds no view twice, and holds every
    view that the plan lists. Otherwise its mean is not comparable with the others.
    """
    spec = context.study.plan.samples
    for part in context.study.evaluations:
        samples = part.samples
        if samples.groups is None or samples.group_names is None:
            continue
        path = samples.metadata.path if samples.metadata is not None else None
        faults: dict[tuple[str, str], Flags] = {}
        if column := _constant_column(context, part):
            _check_one_label(sheet, part, column)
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
        sheet.examined += len(samples.group_names) * bool(faults)
        for (cause, what), bad in faults.items():
            if bad.any():
                message = (
                    f"{samples.unit} {listing(samples.group_names[bad])} "
                    f"{'has' if bad.sum() == 1 else 'have'} {what}"
                )
                sheet.error(
                    f"pairing.groups.{cause}",
                    message,
                    path=path,
                    samples=samples.names(bad[samples.groups]),
                    subject=part.name,
                )


def _constant_column(context: Context, part: Part) -> str | None:
    """The strata column. In format 1.1 a scene has one label, whatever the package's plan says."""
    table, usual = part.samples.metadata, builtin_plan().samples.strata
    is_format = part.samples.unit == artifact.GROUP and any(rows.artifact for rows in part.rows.values())
    implied = is_format and not context.trusts_plan and table is not None and table.has(usual or "")
    return context.study.plan.samples.strata or (usual if implied else None)


def _check_one_label(sheet: Sheet, part: Part, column: str) -> None:
    """In every split, where the metadata has both columns."""
    samples, table = part.samples, part.samples.metadata
    if (
        table is not None
        and samples.metadata_ids is not None
        and table.has(column)
        and table.has(samples.unit)
    ):
        ids, labels = samples.metadata_ids, numbered(table.names(column))[0]
        groups, names = numbered(table.names(samples.unit))
    elif samples.strata is not None and samples.groups is not None and samples.group_names is not None:
        ids, labels, groups, names = samples.ids, samples.strata, samples.groups, samples.group_names
    else:
        return
    units = groups
    if (
        ids is samples.metadata_ids
        and table is not None
        and (split := split_column(table, sheet.context.study.plan))
    ):
        # A group that spans splits is leakage, which has its own finding.
        units = numbered(split_names(table, split))[0] * len(names) + groups
    last = np.zeros(units.max() + 1, np.intp)
    last[units] = labels
    sheet.examined += len(names)
    if (mixed := (np.bincount(groups, last[units] != labels) > 0) & (names != "")).any():
        sheet.error(
            "pairing.groups.mixed-labels",
            f"{samples.unit} {listing(names[mixed])} {'has' if mixed.sum() == 1 else 'have'} more "
            f"than one {column}",
            path=table.path if table is not None else None,
            samples=tuple(ids[mixed[groups]].tolist()),
            subject=column,
        )
