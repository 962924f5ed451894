"""The configuration files beside a run's log, as flat mappings with keys such as "trainer.max_epochs"."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from glyphaudit.model import ReadError
from glyphaudit.readers.trackers.log import RunLog, as_config, without_numbers
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.files import Absent, Files
from glyphaudit.storage.stream import naming

OF_TRACKERS = ("args.yaml", "config.yaml", "hparams.yaml")
"""The configuration files of Ultralytics and Lightning. If one cannot be read, that is an error."""
_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
_CONFIG_NAME = re.compile(r"(?i)config|cfg|param|args|arguments|options|(?<![a-z])opts?\.|settings")
_SMALL_BYTES = 2**17


def with_config(files: Files, log: RunLog, folder: str, *, named_only: bool = False) -> RunLog:
    """The log with the settings from the small files in its folder, and from Hydra's config.yaml.

    With `named_only`, only the files that are named as configurations are read.
    """
    config: dict[str, str] = {}
    other: dict[str, str] = {}
    unread = []
    for ref in _small_documents(files, folder, log.path):
        is_config = _CONFIG_NAME.search(posixpath.basename(ref))
        if named_only and not is_config:
            continue
        try:
            (config if is_config else other).update(_mapping(files, ref))
        except ReadError as error:
            if is_config:
                unread.append(f"{ref} {error.cause}")
    hydra = posixpath.join(re.sub(r"[^/]+/version_\d+$", "", folder), ".hydra/config.yaml")
    for ref in (hydra, *(posixpath.join(folder, name) for name in OF_TRACKERS)):
        with suppress(Absent):
            config |= read_yaml(files, ref)
    return replace(log, config=config | log.config, other_keys=other, unread_configs=tuple(unread))


def named_configs(files: Files, path: str) -> list[str]:
    """The files beside this one that are named as configurations."""
    documents = (ref for ref in files.siblings(path) if ref.lower().endswith(_SUFFIXES) and ref != path)
    return [ref for ref in documents if _CONFIG_NAME.search(posixpath.basename(ref))]


def _small_documents(files: Files, folder: str, log_path: str) -> list[str]:
    """The JSON, YAML and TOML files that describe a log's run.

    They are those named after the log, or else all in its folder, if that holds no other run.
    """
    siblings = sorted(files.siblings(posixpath.join(folder, "*")))
    documents = [ref for ref in siblings if ref.lower().endswith(_SUFFIXES) and ref != log_path]
    named_after = re.compile(re.escape(posixpath.splitext(log_path)[0]) + r"[._-]((?!\d)\w+\.)?[a-z]+")
    found = list(filter(named_after.fullmatch, documents))
    alike = Counter(map(without_numbers, siblings))
    if not found and (alike[without_numbers(log_path)] < 2 or "tfevents" in log_path):
        # A numbered series of files holds outputs, such as one for each sample or epoch.
        found = [ref for ref in documents if alike[without_numbers(ref)] == 1]
    found = [ref for ref in found if posixpath.basename(ref) not in OF_TRACKERS]
    return [ref for ref in found if files.size(ref) <= _SMALL_BYTES]


def _mapping(files: Files, ref: str) -> dict[str, str]:
    if ref.lower().endswith((".yaml", ".yml")):
        return read_yaml(files, ref)
    parse = parsing.toml_object if ref.lower().endswith(".toml") else parsing.json_value
    value = parse(files.read(ref))
    return as_config(dict(_flat(value, ""))) if isinstance(value, dict) else {}


def _flat(mapping: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            limits.within(prefix.count("."), limits.NESTING, "levels of nesting")
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(str(item) for item in value if not isinstance(item, dict | list))
        else:
            yield prefix + key, value


def read_yaml(files: Files, ref: str) -> dict[str, str]:
    """A YAML mapping with flat keys such as "trainer.max_epochs", and values as text.

    No object is built, so Python's tags do no harm.
    """
    with naming(ref):
        text = parsing.text(files.read(ref, limits.DOCUMENT_BYTES))
        import yaml  # only now, since most folders have no such file

        try:
            leaves = _leaves(yaml.compose(text, yaml.BaseLoader), "", set())
            return as_config({key: value for key, value in leaves if key})
        except (yaml.YAMLError, RecursionError) as error:
            raise ReadError(f"is not valid YAML: {parsing.yaml_complaint(error)}") from error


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
