"""What a prediction artifact states about itself and its masks."""

import numpy as np

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, term, warning
from glyphaudit.checks.schema.contents import values_in
from glyphaudit.checks.schema.derived import check_true_boxes, compare_boxes
from glyphaudit.core import Run
from glyphaudit.delivery_format import artifact
from glyphaudit.delivery_format.artifact import artifact_of
from glyphaudit.delivery_format.plans import builtin_plan
from glyphaudit.model.words import count, listing
from glyphaudit.predictions.masks import stack_of
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.readers.arrays.streaming import MaskStack


def _artifacts(facts: Facts) -> list[tuple[Run, artifact.Artifact, MaskStack]]:
    usable = [run for run in facts.study.runs if not facts.in_error([run.name], ["schema.masks"])]
    return [(r, own, stack) for r in usable if (own := artifact_of(r)) and (stack := stack_of(r))]


def version(facts: Facts) -> Steps:
    unreadable = {fault.path for fault in facts.study.diagnostics.findings if fault.rule == "schema.readable"}
    name = f"artifact {artifact.VERSION}"
    for run in facts.study.runs:
        if artifact_of(run) and run.path not in unreadable:
            yield term(run.path, "format", name, f"{name}, {len(run):,} rows", True)


def binary_masks(facts: Facts) -> Steps:
    for task in facts.study.evaluations:
        for run in task.runs.values():
            if artifact_of(run) and (stack := stack_of(run)) and stack_of(task.truth):
                binary = not stack.faults and stack.peaks.max() <= 1
                yield term(stack.ref, "values", "0 or 1", values_in(stack), binary)
    yield from _own_masks(facts)


def _stated_areas(found: artifact.Artifact) -> Array:
    return np.array([row.fg_pixels for row in found.predictions], object)


def _describes_other_masks(found: artifact.Artifact, stack: MaskStack) -> bool:
    """Whether most pixel counts and some boxes differ from the masks', and not just in their order."""
    stated = _stated_areas(found)
    differing, drawn = (stated != stack.areas).sum(), ((stated > 0) | (stack.areas > 0)).sum()
    reordered = set(stated.tolist()) <= set(stack.areas.tolist())
    stated_boxes = [list(row.bbox) for row in found.predictions]
    boxes_differ = stack.boxes is not None and stated_boxes != stack.boxes.tolist()
    return bool(differing > max(drawn / 2, 2) and boxes_differ and not reordered)


def _own_masks(facts: Facts) -> Steps:
    """The finding for mask files that were swapped or replaced, in place of one for each consequence."""
    faulty = {name for fault in facts.study.diagnostics.findings for name in fault.variants}
    held = [one for one in _artifacts(facts) if one[0].name not in faulty]
    wrong = [(run, stack) for run, found, stack in held if _describes_other_masks(found, stack)]
    causes = []
    for run, stack in wrong:
        owners = (other for other, found, _ in held if np.array_equal(_stated_areas(found), stack.areas))
        if owner := next(owners, None):
            causes.append(f"{stack.ref} holds the masks of {owner.name}")
        else:
            causes.append(f"{stack.ref} holds other masks than {run.path} describes")
    if wrong:
        yield error(
            "schema.masks.other-file",
            listing(causes),
            path=wrong[0][1].ref,
            variants=tuple(run.name for run, _ in wrong),
            remedy="Export each variant's masks and its rows in one run.",
        )


def boxes(facts: Facts) -> Steps:
    """Check the stated boxes, predicted and true, against the masks that they enclose."""
    for run, found, stack in _artifacts(facts):
        if found.bbox_convention and "xyxy" not in found.bbox_convention.lower():
            convention = f'the bbox_convention "{found.bbox_convention}"'
            message = f"{run.path} declares {convention}, and the format's is xyxy"
            yield warning("schema.boxes.declared-convention", message, path=run.path, variants=(run.name,))
        if stack.boxes is not None and run.ids is not None:
            stated = np.array([row.bbox for row in found.predictions])
            yield from compare_boxes(run.path, stated, stack.boxes, stack.grid, run.ids, (run.name,))
    columns = builtin_plan().truth.boxes
    if columns and not facts.study.plan.truth.boxes and _artifacts(facts):
        for task in facts.study.evaluations:
            if (table := task.samples.metadata) is not None and all(map(table.has, columns)):
                yield from check_true_boxes(task, columns)


def pixel_counts(facts: Facts) -> Steps:
    """Check each row's stated numbers of pixels against its mask."""
    for run, found, stack in _artifacts(facts):
        stated = _stated_areas(found)
        wrong = np.flatnonzero(stated != stack.areas)
        differing = f"{len(wrong)} of {len(run)} differ"
        yield term(run.path, "fg_pixels", "each mask's count", differing, not wrong.size)
        yield Outcome(examined=len(run))
        # Rows in another order than their masks are one mistake, which the boxes have shown already.
        is_told = any(
            f.path == run.path and f.code == "schema.boxes.order" and f.samples for f in facts.findings
        )
        is_reordered = is_told and sorted(stated) == sorted(stack.areas.tolist())
        if wrong.size and run.ids is not None and not is_reordered:
            yield error(
                "schema.derived.pixel-count",
                f"{run.path} has, in {count(len(wrong), 'row')}, a pixel count that is not its mask's",
                path=run.path,
                samples=tuple(run.ids[wrong]),
                expected=f"sample {run.ids[wrong[0]]}: {stack.areas[wrong[0]]}",
                found=str(stated[wrong[0]]),
                variants=(run.name,),
            )


def _is_threshold(text: str, threshold: float) -> bool:
    try:
        return abs(float(text.replace(",", ".")) - threshold) < 1e-6
    except ValueError:
        return False


def headers(facts: Facts) -> Steps:
    """Check each artifact's variant, split, model and threshold against the plan, card and other files."""
    study = facts.study
    found = [(run, own) for run in study.runs if (own := artifact_of(run))] if facts.files.root else []
    names = {run.name for run in study.runs}
    card = next((card for card in study.documents.cards if card.structured), None)
    main = facts.package.path_of("checkpoint") or next(iter(facts.checkpoint_digests), None)
    for run, own in found:
        renamed = facts.package.roles.get(run.path) == own.variant and own.variant not in names
        terms: list[tuple[str, object, object, str]] = [
            ("variant", own.variant if renamed else run.name, own.variant, "the manifest and the plan"),
            ("split", study.plan.samples.evaluate.casefold(), own.split.casefold(), "the plan"),
        ]
        made_by = facts.checkpoints_of(run.name)
        siblings = [(r, a) for r, a in found if len(made_by) == 1 and facts.checkpoints_of(r.name) == made_by]
        described = made_by == [main] or (not made_by and len({a.model_id for _, a in found}) == 1)
        for key in ("model_id", "threshold"):
            if card and described and card.text(key):
                terms.append((key, card.text(key), getattr(own, key), card.path))
            elif siblings:
                terms.append((key, getattr(siblings[0][1], key), getattr(own, key), siblings[0][0].path))
        for key, expected, held, source in terms:
            yield Outcome(examined=1)
            # A card may write the threshold as text: "0,5".
            same = expected == held or (key == "threshold" and _is_threshold(str(expected), own.threshold))
            yield term(run.path, key, expected, held, same)
            if same:
                continue
            if source == (card and card.path) and len({getattr(a, key) for _, a in siblings or found}) == 1:
                yield error(
                    "schema.consistent.card",
                    f"{source} gives the {key} {expected}, but the artifacts give {held}",
                    path=source,
                    expected=str(held),
                    found=str(expected),
                    contradicts="checkpoint",
                    subject=key,
                )
            else:
                yield error(
                    "schema.consistent.artifact",
                    f"{run.path} gives the {key} {held}, against {expected} in {source}",
                    path=run.path,
                    expected=str(expected),
                    found=str(held),
                    variants=(run.name,),
                    subject=key,
                )
