"""Trace a folder's reports against its result files, with no plan and no manifest."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from glyphaudit.model import (
    CheckResult,
    FileEntry,
    Finding,
    ReadError,
    Report,
    Request,
    Severity,
    TracedNumber,
    UsageError,
)
from glyphaudit.model.plan import Plan
from glyphaudit.model.report import with_distinct_keys
from glyphaudit.model.words import listing
from glyphaudit.storage import limits, parsing, stream
from glyphaudit.storage.executor import Executor
from glyphaudit.storage.files import Files
from glyphaudit.storage.package import Package
from glyphaudit.study.documents import Documents
from glyphaudit.study.load import Study
from glyphaudit.tracing import findings
from glyphaudit.tracing.documents import FORMATS, Document, most_bytes, read_document, read_report
from glyphaudit.tracing.sources.folder import Sources, own_files, read_sources
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.tracer import Tracer
from glyphaudit.verdict import conclude

_OUR_OWN_OUTPUT = re.compile(r"## \S+ (?:PASS|FAIL|UNPROVEN): ")
_FOUND_UNASKED = (".md", ".markdown", ".tex")


def _named_report(files: Files, root: Path, path: Path) -> tuple[str, Document]:
    """A relative path is looked for in the folder, and then where the command runs."""
    location = root / path if (root / path).is_file() else path
    if not location.is_file():
        raise UsageError(f"There is no report {path}.")
    if location.suffix.lower() not in FORMATS:
        raise UsageError(f"{path} is not a report that trace reads. Those are {listing(FORMATS, 10)}.")
    ref = Path(os.path.relpath(location, root)).as_posix()
    try:
        data, digest = stream.whole(stream.Source(ref, str(location)), most_bytes(ref))
        files.accept(digest, document=True)
        return ref, read_report(ref, data)
    except ReadError as error:
        raise UsageError(f"{path} {error.cause}. {error.remedy}".strip()) from error


def _found_reports(files: Files, skipped: dict[str, str]) -> Iterator[tuple[str, Document]]:
    for path in files.present:
        if path.lower().endswith(_FOUND_UNASKED):
            try:
                content = parsing.text(files.read(path, limits.DOCUMENT_BYTES, document=True))
                if _OUR_OWN_OUTPUT.match(content):
                    files.digests.pop(path)
                elif re.search(r"\d", content):
                    yield path, read_document(path, content)
            except ReadError as error:
                skipped[path] = error.cause


def _entries(files: Files, reports: list[str], sources: Sources) -> Iterator[FileEntry]:
    for role, paths in (("report", reports), ("results", sources.read)):
        for path in paths:
            digest = files.digests[path]
            yield FileEntry(path=path, role=role, size=digest.size, status="unchecked", actual=digest.sha256)
    yield from (FileEntry(path=path, status="unreadable") for path in sources.skipped)


def _skipped(path: str, cause: str, is_report: bool) -> Finding:
    severity: Severity = "warning" if is_report else "note"
    return Finding.of(f"{findings.RULE}.skipped", severity, f"{path} is skipped: it {cause}", path=path)


def _check(numbers: list[TracedNumber]) -> CheckResult:
    examined = sum(number.status != "untraced" for number in numbers)
    failed = any(number.status == "wrong" for number in numbers)
    return CheckResult(
        rule=findings.RULE,
        stage="claims",
        title=findings.TITLE,
        outcome="failed" if failed else "passed" if examined else "skipped",
        examined=examined,
        reason=None if examined else "no stated number could be traced",
    )


def trace_folder(request: Request, executor: Executor) -> tuple[Report, Study]:
    """With no reports named, they are the folder's Markdown and LaTeX files.

    The study holds only the files and the reports' text, for the workbench to show.
    """
    root, named = request.path or Path(), request.trace or ()
    if root.is_file() and not named and root.suffix.lower() in FORMATS:
        root, named = root.parent, (Path(root.name),)
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder." if root.exists() else f"There is no folder {root}.")
    files = Files(root, executor)
    files.present, unread = own_files(str(files.root))
    documents = dict([_named_report(files, root, path) for path in named] or _found_reports(files, unread))
    sources = read_sources(
        files, [path for path in files.present if path not in documents], list(documents.values())
    )
    sources.skipped |= unread
    tracer = Tracer(lambda: Store(sources.values))
    traced = [tracer.report(path, document) for path, document in documents.items()]
    numbers = [number for report in traced for number in report.numbers]
    found = list(findings.of_numbers(numbers))
    found += [findings.of_remark(report.path, remark) for report in traced for remark in report.remarks]
    found += [_skipped(path, cause, path in unread) for path, cause in sources.skipped.items()]
    plan = Plan(version=1)
    report = Report(
        status="unproven",
        summary="",
        subject=root.as_posix(),
        kind="trace",
        plan="options",
        plan_sha256=plan.sha256,
        findings=tuple(with_distinct_keys(found)),
        figures=tuple(numbers),
        checks=(_check(numbers),),
        files=tuple(_entries(files, list(documents), sources)),
    )
    texts = Documents(reports={path: "\n".join(document.lines) for path, document in documents.items()})
    return conclude(report), Study(request, Package(report.subject, files), plan, plan, "options", texts)
