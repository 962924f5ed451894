"""What a tracker recorded about one training run."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import yaml

from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Files
from glyphaudit.storage.stream import naming

CONFIG_FILES = ("args.yaml", "config.yaml", ".hydra/config.yaml", "hparams.yaml")
FINISHED = "finished"


class Series(NamedTuple):
    """One metric, in the order in which it was logged. Steps may repeat, and values may be NaN."""

    steps: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class TrainingLog:
    path: str
    """The file that it was read from."""
    name: str
    """The run's folder, or its name in the tracker."""
    series: dict[str, Series] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)
    status: str = ""
    """FINISHED, a word for what went wrong such as "failed" or "deleted", or blank where nothing says."""
    step_name: str = "step"


def as_series(points: Iterable[tuple[str, float, float]]) -> dict[str, Series]:
    """From the metric, step and value of each point."""
    found: dict[str, list[tuple[float, float]]] = {}
    for metric, step, value in points:
        found.setdefault(metric, []).append((step, value))
    return {metric: Series(*np.array(own, np.float64).T) for metric, own in found.items()}


def as_config(settings: dict[str, Any]) -> dict[str, str]:
    return {key: cells.label(cells.cell(value)) for key, value in settings.items()}


def read_yaml(files: Files, ref: str) -> dict[str, str]:
    """Flat, with keys such as "trainer.max_epochs". No object is built, so Python's tags do no harm."""
    with naming(ref):
        text = parsing.text(files.read(ref, limits.DOCUMENT_BYTES))
        try:
            return as_config(dict(_leaves(yaml.compose(text, yaml.BaseLoader), "", set())))
        except (yaml.YAMLError, RecursionError) as error:
            raise ReadError(f"is not valid YAML: {' '.join(str(error).split())}") from error


def _leaves(node: yaml.Node | None, key: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    if isinstance(node, yaml.ScalarNode):
        yield key, "" if node.value == "null" else node.value
    elif isinstance(node, yaml.SequenceNode):
        yield key, ", ".join(one.value for one in node.value if isinstance(one, yaml.ScalarNode))
    elif node is not None and id(node) not in seen:
        seen.add(id(node))
        for name, value in node.value:
            if isinstance(name, yaml.ScalarNode):
                yield from _leaves(value, f"{key}.{name.value}" if key else name.value, seen)


def config_in(files: Files, folder: str, refs: set[str]) -> dict[str, str]:
    """What the configuration files in a run's folder say."""
    found = (posixpath.join(folder, name) for name in CONFIG_FILES)
    return {key: value for ref in found if ref in refs for key, value in read_yaml(files, ref).items()}
