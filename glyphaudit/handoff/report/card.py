"""Fill in the `evaluation` of a JSON model card: its split, its checkpoint and the `measured` list."""

import json
from collections.abc import Iterator
from typing import Any

from glyphaudit.checks.facts import Facts
from glyphaudit.handoff.report.validator import Validator
from glyphaudit.model import Report
from glyphaudit.model.words import canonical, number
from glyphaudit.predictions.masks import stack_of
from glyphaudit.readers.card import Card
from glyphaudit.storage import parsing
from glyphaudit.storage.manifest import normal_digest, normal_path

_OUR_KEYS = {"variant", "metric", "statistic", "value"}


class _Number(str):
    """A number kept as it was written, since 0.900 states more than 0.9 does."""


def _dumped(value: Any, indent: str = "") -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value:
        items = [f"{inner}{_dumped(key)}: {_dumped(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _dumped(item, inner) for item in value) + f"\n{indent}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _encoded(document: dict[str, Any]) -> bytes:
    return (_dumped(document) + "\n").encode(errors="backslashreplace")


def _checkpoint_of(card: Card, facts: Facts) -> str | None:
    """The digest of the checkpoint that the card is about."""
    held, main = facts.checkpoint_digests, facts.package.path_of("checkpoint")
    only = next(iter(held.values())) if len(held) == 1 else None
    return normal_digest(card.text("checkpoint_sha256")) or held.get(main or "") or only


def _variants(facts: Facts, digest: str | None) -> Iterator[str]:
    """The variants that the checkpoint made. With no checkpoint in the package, all of them."""
    records = facts.study.documents.load_records.values()
    own = [record for record in records if normal_digest(record.checkpoint_sha256) == digest]
    loaded = {normal_path(path) for record in own for path in record.outputs}
    for run in facts.study.runs:
        makers = {facts.digest_of(path) for path in facts.checkpoints_of(run.name)}
        if makers <= {digest} or loaded & {*run.paths, run.content_path if stack_of(run) else ""}:
            yield run.name


def _entries(report: Report, variants: set[str]) -> Iterator[dict[str, str]]:
    for score in report.sample_scores:
        if score.variant in variants:
            labels = {"variant": score.variant, "metric": score.metric}
            labels |= {"part": score.part} if score.part else {}
            statistics = {"mean" if score.unit_mean is not None else "overall": score.mean}
            if score.n_units != score.n_samples and not score.classification:
                statistics["median per group"] = score.unit_median
            for statistic, value in statistics.items():
                if value is not None:
                    yield labels | {"statistic": statistic, "value": _Number(number(value))}


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.keys() - {"part"} == _OUR_KEYS


def with_evaluation(card: Card, content: bytes, report: Report, validator: Validator) -> bytes:
    """The card's content with its evaluation refreshed."""
    facts, samples = Facts(validator.study, validator.analysis), validator.study.plan.samples
    document = json.loads(parsing.text(content), parse_float=_Number)
    key = next((key for key in document if canonical(key) == "evaluation"), "evaluation")
    given = document.get(key) or {}
    evaluation = dict(given) if isinstance(given, dict) else {"results": given}
    evaluation["split"] = samples.evaluate if samples.split else evaluation.get("split") or "all samples"
    if digest := _checkpoint_of(card, facts):
        evaluation["checkpoint_sha256"] = digest
    earlier = evaluation.get("measured") or []
    authors = [
        entry for entry in (earlier if isinstance(earlier, list) else [earlier]) if not _is_ours(entry)
    ]
    ours = _entries(report, set(_variants(facts, digest)))
    evaluation["measured"] = authors + [
        one for one in ours if validator.accepts_card(_encoded({"evaluation": one}))
    ]
    return content if evaluation == given else _encoded(document | {key: evaluation})
