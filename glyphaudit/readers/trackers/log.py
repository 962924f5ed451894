"""What a tracker recorded about one training run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.readers import cells
from glyphaudit.readers.cells import Floats
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Absent, Files
from glyphaudit.storage.stream import naming

CONFIG_FILES = ("args.yaml", "config.yaml", "hparams.yaml")
FINISHED = "finished"


class Series(NamedTuple):
    """One metric, in the order in which it was logged. Steps may repeat, and values may be NaN."""

    steps: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class RunLog:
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
    import yaml

    with naming(ref):
        text = parsing.text(files.read(ref, limits.DOCUMENT_BYTES))
        try:
            return as_config(dict(_leaves(yaml.compose(text, yaml.BaseLoader), "", set())))
        except (yaml.YAMLError, RecursionError) as error:
            raise ReadError(f"is not valid YAML: {' '.join(str(error).split())}") from error


def _leaves(node: Any, key: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    import yaml

    if isinstance(node, yaml.ScalarNode):
        yield key, "" if node.value == "null" else node.value
    elif isinstance(node, yaml.SequenceNode):
        items = [one.value for one in node.value if isinstance(one, yaml.ScalarNode)]
        limits.within(sum(map(len, items)), limits.DOCUMENT_BYTES, "bytes once its aliases are expanded")
        yield key, ", ".join(items)
    elif node is not None and id(node) not in seen:
        seen.add(id(node))
        for name, value in node.value:
            if isinstance(name, yaml.ScalarNode):
                yield from _leaves(value, f"{key}.{name.value}" if key else name.value, seen)


def config_in(files: Files, folder: str) -> dict[str, str]:
    """What the configuration files of a run's folder say. Hydra's lies above Lightning's own folders."""
    above = re.sub(r"[^/]+/version_\d+$", "", folder)
    refs = [posixpath.join(above, ".hydra/config.yaml"), *(posixpath.join(folder, n) for n in CONFIG_FILES)]
    config: dict[str, str] = {}
    for ref in refs:
        with suppress(Absent):
            config |= read_yaml(files, ref)
    return config
