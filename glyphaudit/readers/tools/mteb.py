"""MTEB's result file for one task."""

from statistics import fmean
from typing import Any

from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tabular.nested import flat
from glyphaudit.readers.tools.records import Row, numbers_in, table_of
from glyphaudit.storage import parsing

_Subsets = dict[str, dict[str, Any]]
_DISTANCES = ("cos_sim", "euclidean", "manhattan", "dot", "max", "v_measures")
"""Before version 1.11, these hold scores where another task has its subsets."""


def read(file: InputFile) -> Table:
    """A table of one row, with each metric's mean over the subsets of the test split.

    Each task thus has the same weight in a suite.
    """
    splits = _old_splits(file.json) if "mteb_dataset_name" in file.json else _splits(file.json["scores"])
    if "test" in splits:
        splits = {"test": splits["test"]}
    scored = {
        f"{split}/{subset}": numbers_in(flat(scores))
        for split, subsets in splits.items()
        for subset, scores in subsets.items()
    }
    row: Row = {
        "task_name": file.json.get("task_name") or file.json.get("mteb_dataset_name"),
        "subsets": " ".join(sorted(scored)),
    }
    for metric in next(iter(scored.values()), {}):
        if all(metric in scores for scores in scored.values()):
            row[metric] = fmean(scores[metric] for scores in scored.values())
    return table_of([row] if scored else [])


def _splits(scores: Any) -> dict[str, _Subsets]:
    listed = parsing.typed(scores, dict[str, list[dict[str, Any]]], "MTEB result")
    return {
        split: {str(one.get("hf_subset", "default")): one for one in own} for split, own in listed.items()
    }


def _old_splits(document: dict[str, Any]) -> dict[str, _Subsets]:
    splits = {}
    for split, scores in document.items():
        if isinstance(scores, dict):
            subsets = {
                key: one for key, one in scores.items() if isinstance(one, dict) and key not in _DISTANCES
            }
            splits[split] = subsets or {"default": scores}
    return splits
