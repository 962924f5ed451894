"""Refuse an option that has no effect on the files at hand, since its writer expects one."""

import msgspec

from glyphaudit.model.errors import UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Plan

_APPLIES_TO = {
    "task": "evaluation logs, or tables with --task-column",
    "task_column": "tables",
    "step": "training logs and other series",
    "pick": "training logs and other series",
    "folds": "tables with a row for each fold",
    "seed": "tables that have that column",
    "seed_pattern": "files whose paths it matches",
    "filter": "lm-evaluation-harness output",
    "id": "tables",
    "id_pattern": "folders of masks",
    "metadata_id": "the table that --metadata names",
    "records": "JSON files and workbooks",
    "variant": "tables",
    "score": "tables and logs",
    "label": "predicted labels or values",
    "prediction": "tables and .npz files",
    "higher_is_better": "a column of scores, or a metric of that direction",
    "lower_is_better": "a column of scores, or a metric of that direction",
    "class": "masks or detections",
    "normalise_text": "generated text",
    "positive": "a metric of one class, such as f1, or results in words",
    "threshold": "soft predictions",
    "truth_threshold": "masks",
    "ignore_label": "masks or labels",
    "empty": "masks",
    "region": "masks",
    "tolerance": "the surface Dice of masks",
    "truth": "predictions",
}
"""The keys that apply only to some files, each with those files."""


def refuse_unused(plan: Plan, used: set[str], stored: bool) -> None:
    """Raise UsageError for an option that had no effect on these files.

    `used` holds the keys that had one. In a plan that is `stored` in a file, only the keys that choose mask
    classes and pixels are checked, so that a package that was already sealed still opens.
    """
    sections = [plan.masks] if stored else [plan.samples, plan.results, plan.masks]
    given = [key for section in sections for key in msgspec.to_builtins(section)]
    if plan.truth.path and not stored:
        given.append("truth")
    for key in given:
        if key in _APPLIES_TO and key not in used and not (stored and key in ("empty", "threshold")):
            raise UsageError(f"{flag(key)} has no effect on these files: it is for {_APPLIES_TO[key]}.")
