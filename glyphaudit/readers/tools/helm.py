"""HELM's per_instance_stats.json."""

from typing import Any

from msgspec import Struct

from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table
from glyphaudit.readers.tools.records import Row, table_of
from glyphaudit.storage import parsing


class _Name(Struct):
    name: str
    split: str | None = None
    sub_split: str | None = None
    perturbation: Any = None


class _Stat(Struct):
    name: _Name
    mean: float | None = None


class _Instance(Struct):
    instance_id: str
    train_trial_index: int
    stats: list[_Stat]
    perturbation: Any = None


def read(file: InputFile) -> Table:
    """A row for each unperturbed instance and trial. Each metric class lists the instance once more."""
    rows: dict[tuple[str, int], Row] = {}
    for one in parsing.typed(file.json, list[_Instance], "list of HELM's statistics"):
        for stat in one.stats:
            if one.perturbation or stat.name.perturbation or stat.mean is None:
                continue
            row = rows.setdefault(
                (one.instance_id, one.train_trial_index),
                {"instance_id": one.instance_id, "train_trial_index": one.train_trial_index},
            )
            splits = {"split": stat.name.split, "sub_split": stat.name.sub_split}
            row |= {title: value for title, value in splits.items() if value}
            row[stat.name.name] = stat.mean
    return table_of(list(rows.values()))
