"""The documents beside the results: report, model card, load records, training logs and source trace."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct, field

from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan
from glyphaudit.model.records import LoadRecord, TrainingLog
from glyphaudit.readers.card import Card, read_card
from glyphaudit.storage import limits, parsing
from glyphaudit.storage.package import Package
from glyphaudit.storage.stream import naming

T = TypeVar("T")

BINARY_REPORTS = (".pdf", ".docx")


class Documents(Struct):
    reports: dict[str, str] = field(default_factory=dict)
    """The text of each report, by its path."""
    binary_reports: dict[str, bytes] = field(default_factory=dict)
    """PDF and Word files. Their text in `reports` is empty until the tracer has extracted it."""
    cards: list[Card] = field(default_factory=list)
    load_records: dict[str, LoadRecord] = field(default_factory=dict)
    training_logs: dict[str, TrainingLog] = field(default_factory=dict)
    traces: dict[str, dict[str, Any]] = field(default_factory=dict)
    card_paths: list[str] = field(default_factory=list)
    """The paths of all model cards, even those that cannot be read."""
    errors: list[ReadError] = field(default_factory=list)


def load_documents(package: Package, plan: Plan) -> Documents:
    """The package's reports, cards and records.

    The plan may add a report or a card, but cannot hide one that the package holds.
    """
    files, documents = package.files, Documents()

    def read(
        paths: list[str], parse: Callable[[str, bytes], T], limit: int = limits.DOCUMENT_BYTES
    ) -> dict[str, T]:
        found = {}
        for ref in dict.fromkeys(paths):
            try:
                data = files.read(ref, limit, document=True)
                with naming(ref):
                    found[ref] = parse(ref, data)
            except ReadError as error:
                documents.errors.append(files.refusal(ref, error))
        return found

    def record(kind: type[T], what: str) -> Callable[[str, bytes], T]:
        def parse(_: str, data: bytes) -> T:
            document = parsing.json_object(data)
            if document.get("schema_version") in (1, "1", "1.0"):  # msgspec is not lax about a Literal
                document["schema_version"] = 1
            return parsing.typed(document, kind, what)

        return parse

    def named(path: str | None) -> list[str]:
        return [files.ref(path)] if path else []

    kinds = package.kinds
    documents.card_paths = named(plan.report.card) + kinds["model_card"]
    if "README.md" in files.present and "README.md" not in documents.card_paths and _is_card(package):
        documents.card_paths.append("README.md")
    reports = named(plan.report.path) + kinds["report"]
    binary = [ref for ref in reports if ref.lower().endswith(BINARY_REPORTS)]
    documents.reports = read(
        [ref for ref in reports if ref not in binary], lambda _, data: parsing.text(data)
    )
    documents.binary_reports = read(binary, lambda _, data: data, limits.SOURCE_BYTES)
    documents.reports |= dict.fromkeys(documents.binary_reports, "")
    documents.cards = list(read(documents.card_paths, read_card).values())
    documents.load_records = read(kinds["load_record"], record(LoadRecord, "load record"))
    documents.training_logs = read(kinds["training_log"], record(TrainingLog, "training log"))
    documents.traces = read(kinds["source_trace"], lambda _, data: parsing.json_object(data))
    return documents


def _is_card(package: Package) -> bool:
    try:
        data = package.files.read("README.md", limits.DOCUMENT_BYTES, document=True)
    except ReadError:
        return False
    return bool(re.search(rb"""[\r\n]["']?model-index["']? *:""", data))
