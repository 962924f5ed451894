"""Model cards: JSON, or Markdown with Hugging Face front matter."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from glyphaudit.model import ReadError
from glyphaudit.model.words import canonical
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.parsing import objects_in

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_SCOPE_HEADING = re.compile(
    r"^#+ [^\n]*(?:intended use|scope|limitations)[^\n]*\n+([^#\n][^\n]*)", re.I | re.M
)
_VALUE_KEYS = ("value", "score", "estimate")
_LABEL_KEYS = ("variant", "metric", "statistic", "unit")
_NAME_KEYS = (*_LABEL_KEYS, "part", "split", "checkpoint_sha256")
"""The keys whose text is a name, and never a score, even where it is all digits."""


class HubEntry(Struct, frozen=True):
    """Where a number stands in a Hugging Face model-index."""

    model: str
    dataset: str
    metric_type: str
    is_only_entry: bool
    """Whether the card has no other results entry."""


Labelled = tuple[str, float | str, HubEntry | None]


class CardNumber(Struct, frozen=True):
    """A number in the card's evaluation, as written, with the words that label it."""

    label: str
    text: str
    line: int
    entry: HubEntry | None


class Card(Struct, frozen=True):
    path: str
    fields: dict[str, Any]
    numbers: tuple[CardNumber, ...]
    structured: bool
    """Whether the card is JSON, and so must have the fields that the package format lists."""

    def text(self, field: str) -> str:
        """A field as text, or "" if it is absent or empty."""
        value = self.fields.get(field)
        value = ", ".join(map(str, value)) if isinstance(value, list) else value
        return "" if value in (None, {}) else str(value).strip()


def read_card(path: str, data: bytes) -> Card:
    """The fields of a model card, and the numbers that it states for its evaluation."""
    content = re.sub(r"\r\n?", "\n", parsing.text(data))
    structured = path.lower().endswith(".json")
    given = parsing.json_object(data) if structured else _front_matter(content)
    fields = {canonical(str(key)): value for key, value in given.items()}
    if "licence" in fields:
        fields.setdefault("license", fields["licence"])
    if not structured and (scope := _SCOPE_HEADING.search(content)):
        fields.setdefault("validity_scope", scope[1])
    labelled = [*_evaluation(fields.get("evaluation"), ""), *_model_index(fields.get("model_index"))]
    return Card(path, fields, tuple(_located(labelled, content)), structured)


def _front_matter(content: str) -> dict[str, Any]:
    import yaml

    if not (match := FRONT_MATTER.match(content)):
        return {}
    try:
        # Aliases let a few lines expand without bound.
        limits.within(sum(isinstance(t, yaml.AliasToken) for t in yaml.scan(match[1])), 20, "YAML aliases")
        fields = yaml.safe_load(match[1])
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        complaint = parsing.yaml_complaint(error, content.count("\n", 0, match.start(1)) + 1)
        raise ReadError(f"has front matter that is not valid YAML: {complaint}") from error
    return fields if isinstance(fields, dict) else {}


def _evaluation(value: Any, label: str, depth: int = 0) -> Iterator[Labelled]:
    limits.within(depth, limits.NESTING, "levels of nesting")
    if isinstance(value, dict):
        label = " ".join([label, *(value[key] for key in _LABEL_KEYS if isinstance(value.get(key), str))])
        for key, item in value.items():
            if not (key in _NAME_KEYS and isinstance(item, str)):
                yield from _evaluation(item, label if key in _VALUE_KEYS else f"{label} {key}", depth + 1)
    elif isinstance(value, list):
        for item in objects_in(value):
            yield from _evaluation(item, label, depth + 1)
    elif _is_number(value):
        yield label.strip(), value, None


def _model_index(models: Any) -> Iterator[Labelled]:
    results = [(model, result) for model in objects_in(models) for result in objects_in(model.get("results"))]
    for model, result in results:
        dataset = result["dataset"] if isinstance(result.get("dataset"), dict) else {}
        about = " ".join(str(dataset.get(key) or "") for key in ("name", "config", "split"))
        for metric in objects_in(result.get("metrics")):
            if _is_number(metric.get("value")):
                name, kind = str(model.get("name") or ""), str(metric.get("type") or "")
                yield (
                    str(metric.get("name") or ""),
                    metric["value"],
                    HubEntry(name, about, kind, len(results) == 1),
                )


def _is_number(value: Any) -> bool:
    if isinstance(value, str):
        # Text such as "99%" or "0.9 ± 0.1". The tracer reads it as it reads a table's cell.
        return bool(re.match(r"[\s≈~]*[-+−]?\.?\d", value))
    return isinstance(value, int | float) and not isinstance(value, bool)


def _located(labelled: list[Labelled], content: str) -> Iterator[CardNumber]:
    """Each number as it is written, with its line. The written 0.900 has more digits than the parsed 0.9."""
    written = list(re.finditer(r"(?<![\w.])[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?(?![\w.])", content))
    start = max(content.find("evaluation"), content.find("model-index"), 0)
    for label, value, entry in labelled:
        if isinstance(value, str):
            text, start = value, max(start, content.find(value, start))
        elif match := next((m for m in written if m.start() >= start and float(m[0]) == value), None):
            text, start = match[0], match.end()
        else:
            text = str(value)
        yield CardNumber(label, text, content.count("\n", 0, start) + 1, entry)
