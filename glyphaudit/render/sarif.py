"""The report as SARIF 2.1.0. A location is relative to where the audit ran, as code scanning wants it."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from glyphaudit.model import Report
from glyphaudit.model.words import visible
from glyphaudit.render import obstacles, phrases

Json = dict[str, Any]

_ARCHIVE = re.compile(r".*\.(zip|tar|tar\.gz|tgz)", re.IGNORECASE)
_ANCHORS = ("audit.toml", "manifest.json", "SHA256SUMS")
_DATA = "data:"
_VERDICT = "claims.verdict"


def _anchor(report: Report) -> str:
    """The file at which to show a result that is about no file, since code scanning would drop it."""
    paths = [entry.path for entry in report.files if entry.actual and not entry.path.startswith(_DATA)]
    return next((name for name in _ANCHORS if name in paths), next(iter(paths), "."))


def _place(report: Report, path: str | None, line: int | None) -> tuple[str, int | None]:
    if report.kind == "files":
        return path or _anchor(report), line
    if report.kind == "trace" and path:
        return posixpath.join(report.subject, path), line
    if _ARCHIVE.fullmatch(report.subject):
        return report.subject, None
    base, name = report.subject, path or ""
    if name.startswith(_DATA):
        base, name = (report.data, name.removeprefix(_DATA)) if report.data else (base, "")
    if not name or posixpath.isabs(name) or ".." in name.split("/"):
        base, name, line = report.subject, _anchor(report), None
    return posixpath.join(base, name), line


def _location(report: Report, path: str | None, line: int | None) -> Json:
    place, line = _place(report, path, line)
    uri = quote(posixpath.normpath(place), errors="backslashreplace")
    artifact = {"uri": f"file://{uri}"} if uri.startswith("/") else {"uri": uri, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line or 1}}}


def _text(lines: list[str]) -> str:
    """The lines as one message, escaped so that SARIF does not read [text](target) as a link."""
    text = "\n".join(map(visible, lines))
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text


def _result(rule: str, key: str, level: str, lines: list[str], location: Json) -> Json:
    return {
        "ruleId": rule,
        "level": level,
        "message": {"text": _text(lines)},
        "locations": [location],
        "partialFingerprints": {"glyphaudit/v2": hashlib.sha256(key.encode()).hexdigest()[:32]},
    }


def _results(report: Report) -> Iterator[Json]:
    for finding in phrases.by_severity(report):
        # GitHub code scanning ignores `suppressions`, so a waived result would stay an open alert.
        if not finding.waived:
            place = _location(report, finding.path, finding.line)
            yield _result(finding.rule, finding.key, finding.severity, obstacles.of_finding(finding), place)
    nowhere = _location(report, None, None)
    told = {finding.subject for finding in report.findings if finding.code == f"{_VERDICT}.refuted"}
    for claim in report.claims:
        if claim.verdict == "supported" or claim.id in told:
            continue
        level = "error" if claim.verdict == "refuted" else "warning"
        result = _result(
            _VERDICT, json.dumps([_VERDICT, claim.id]), level, obstacles.of_claim(claim), nowhere
        )
        yield result | {"properties": {"claim": visible(claim.id), "verdict": claim.verdict}}
    for status, cause in obstacles.of_status(report):
        level = "error" if status == "fail" else "warning"
        yield _result(_VERDICT, json.dumps([_VERDICT, status, cause]), level, [cause], nowhere)


def render(report: Report) -> str:
    rules = [
        {
            "id": check.rule,
            "shortDescription": {"text": check.title},
            "fullDescription": {"text": f"{check.title}."},
            "help": {"text": f"Run `glyphaudit explain {check.rule}` to see why it matters."},
            "properties": {"tags": [check.stage]},
        }
        for check in report.checks
    ]
    waived = [
        {"ruleId": one.rule, "message": visible(one.message), "justification": visible(one.waived)}
        for one in report.findings
        if one.waived
    ]
    run = {
        "tool": {"driver": {"name": "glyphaudit", "version": version("glyphaudit"), "rules": rules}},
        "invocations": [{"executionSuccessful": True}],
        "results": list(_results(report)),
        "properties": {"status": report.status, "summary": visible(report.summary), "waived": waived},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"
