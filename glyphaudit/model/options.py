"""Build a plan from a command's options or a function's keywords. Each is the plan's key of that name."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import fields

from glyphaudit.model.errors import UsageError
from glyphaudit.model.plan import (
    Masks,
    Names,
    Plan,
    Results,
    Samples,
    Section,
    Seeds,
    Where,
    names,
)
from glyphaudit.model.sentence import parse_sentence
from glyphaudit.model.words import canonical

SECTIONS: dict[str, type[Section]] = {"samples": Samples, "results": Results, "masks": Masks}
_OF_CLAIMS = ("basis", "max_drop")
_MOST_SEEDS = 100_000


def keys_of(section: type[Section]) -> set[str]:
    return {field.encode_name for field in fields(section)}


def section_of(key: str) -> str | None:
    """Which of `SECTIONS` has this key, if any."""
    return next((name for name, section in SECTIONS.items() if key in keys_of(section)), None)


def _plain(value: Any) -> Any:
    """The value, with a NumPy number or array turned into a Python number or list."""
    return value.tolist() if hasattr(value, "tolist") else value


def refuse_denied_direction(options: Mapping[str, Any]) -> None:
    """Raise UsageError for higher_is_better=False.

    False is the default, and would be ignored, although its writer may mean that lower is better.
    """
    if options.get("higher_is_better") is False and "lower_is_better" not in options:
        raise UsageError(
            "higher_is_better can only be true. If lower is better, set lower_is_better instead."
        )


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as the plan's keys and values. Python's `class_` becomes `class`."""
    found = {key.rstrip("_"): _plain(value) for key, value in options.items() if value is not None}
    refuse_denied_direction(found)
    for key in ("metric", "claim"):
        _converted(found.get(key, ()), Names, key)
    for key in ("baseline", "candidate"):
        if isinstance(found.get(key), int):
            found[key] = str(found[key])
    if "where" in found:
        found["where"] = conditions(found["where"])
    if "region" in found and not isinstance(found["region"], Mapping):
        found["region"] = _regions(names(found["region"]))
    return found


def _plan(document: dict[str, Any], options: dict[str, Any], metrics: Sequence[str | None]) -> Plan:
    """The plan made of `document` and the claims in `options`. Any other option left there is refused."""
    of_claims = {key: options.pop(key) for key in _OF_CLAIMS if key in options}
    claims = names(options.pop("claim", ()))
    if options:
        raise UsageError(f"There is no option {next(iter(options))}.")
    if of_claims and not claims:
        raise UsageError(f"{flag(next(iter(of_claims)))} has an effect only with --claim.")
    document["claims"] = [
        {"claim": text, "metric": metric, **of_claims}
        for text in claims
        for metric in metrics_for_claim(text, metrics)
    ]
    plan: Plan = _converted({"version": 1, **document}, Plan)
    return plan


def metrics_for_claim(claim: str, metrics: Sequence[str | None]) -> Sequence[str | None]:
    """The metrics to test a claim on: each --metric, or [None] if the claim names its own.

    A --metric that is a form of the claim's metric, as pooled_wer is of wer, is tested in its place.
    """
    sentence = parse_sentence(claim)
    if sentence is None or sentence.metric is None:
        return metrics
    ending = f"_{canonical(sentence.metric)}"
    return [next((metric for metric in metrics if metric and canonical(metric).endswith(ending)), None)]


def _converted(value: Any, kind: Any, key: str | None = None) -> Any:
    try:
        # Not strict, since a question's choices give numbers as text, as the command line does.
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{flag(key) if key else 'An option'} is not valid: {error}.") from error


def compare_plan(variants: Sequence[tuple[str | None, str]], options: Mapping[str, Any]) -> Plan:
    """The plan for `compare`, from its options and each variant's (name or None, path)."""
    rest = _given(options)
    document: dict[str, Any] = {
        name: {key: rest.pop(key) for key in keys_of(section) & rest.keys()}
        for name, section in SECTIONS.items()
    }
    document["truth"] = {"path": rest.pop("truth", None)}
    if "report" in rest:
        document["report"] = {"path": os.fspath(rest.pop("report"))}
    document["variants"] = [{"name": name, "path": path} for name, path in variants]
    return _plan(document, rest, names(document["results"].get("metric", ())) or [None])


def seeds_plan(path: str | list[str] | dict[str, str], options: Mapping[str, Any]) -> Plan:
    """The plan for `seeds`, from its options and the path of the runs, or a path for each variant."""
    rest = _given(options)
    spec = {key: rest.pop(key) for key in (keys_of(Seeds) - {"path", "name"}) & rest.keys()}
    if "expect_seeds" in spec:
        given = spec["expect_seeds"]
        spec["expect_seeds"] = _seed_list(given) if isinstance(given, str) else list(map(str, given))
    return _plan({"seeds": [{"path": path, **spec}]}, rest, [None])


def _seed_list(given: str) -> list[str]:
    """The seeds that a text such as "0-4,7" names."""
    found: list[str] = []
    for item in filter(None, (item.strip() for item in re.split(r"[,;]|(?<=\d) +(?=\d)", given))):
        span = re.fullmatch(r"(\d{1,20}) *(?:-|\.\.) *(\d{1,20})", item)
        if span and not 0 <= int(span[2]) - int(span[1]) < _MOST_SEEDS:
            raise UsageError(
                f'--expect-seeds "{item}" must run upwards, and span fewer than {_MOST_SEEDS:,} seeds.'
            )
        found += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [item]
    return found


def conditions(where: str | Sequence[str] | Where) -> Where:
    """The plan's `where` table, from texts such as COL=VALUE and COL>=VALUE, or from a dict.

    A column that is given several values with = may equal any of them.
    """
    if isinstance(where, dict):
        return {column: _wanted(_plain(value)) for column, value in where.items()}
    found: dict[str, tuple[str, ...]] = {}
    for key, value in map(parse_condition, [where] if isinstance(where, str) else where):
        found[key] = (*found.get(key, ()), value)
    return dict(found)


def parse_condition(text: str) -> tuple[str, str]:
    """The key and the value of one --where: ("split", "test") for split=test, ("age>=", "18") for age>=18."""
    # The first = decides, so that income=>50K asks for the value ">50K".
    match = re.fullmatch(r"([^=]*?)([!<>]?=)=?(.*)" if "=" in text else r"(.*?)([<>])(.*)", text, re.DOTALL)
    if match is None or not match[1].strip():
        raise UsageError(f'--where takes COL=VALUE, or !=, <, <=, > or >= in place of =, not "{text}".')
    return match[1].strip() + ("" if match[2] == "=" else match[2]), match[3]


def _wanted(value: Any) -> Any:
    """A value of `where` as a plan holds it: a bool becomes its text, and a collection a tuple of texts."""
    if isinstance(value, list | tuple | set | range):
        return tuple(map(str, sorted(value, key=str) if isinstance(value, set) else value))
    return str(value) if isinstance(value, bool) else value


def _regions(texts: Sequence[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for text in texts:
        match = re.fullmatch(r"\s*([^\W\d_]\w*)\s*=\s*(\d{1,9}(?:\s*[,+]\s*\d{1,9})*)\s*", text)
        if not match:
            raise UsageError(f'--region takes a name and class numbers, such as tumour=1,2, not "{text}".')
        if match[1] in found:
            raise UsageError(f"--region names {match[1]} twice.")
        found[match[1]] = [int(label) for label in re.findall(r"\d+", match[2])]
    return found


def flag(key: str) -> str:
    """The option for a plan's key: --task-column for task_column."""
    return "--" + key.replace("_", "-")
