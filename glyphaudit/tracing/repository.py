"""Trace a folder's reports against its result files, with no plan and no manifest."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glyphaudit.model import (
    CheckResult,
    FileEntry,
    Finding,
    ReadError,
    Report,
    Request,
    TracedNumber,
    UsageError,
)
from glyphaudit.model.plan import Plan
from glyphaudit.model.report import with_distinct_keys
from glyphaudit.model.verdict import conclude
from glyphaudit.model.words import listing
from glyphaudit.storage import git, limits, parsing, stream
from glyphaudit.storage.executor import Executor
from glyphaudit.storage.files import Files
from glyphaudit.storage.package import Package
from glyphaudit.study.documents import Documents
from glyphaudit.study.load import Study
from glyphaudit.tracing import coverage, findings, since
from glyphaudit.tracing.audit import Implied, folder_tracer
from glyphaudit.tracing.documents import FORMATS, Document, most_bytes, read_document, read_report
from glyphaudit.tracing.sources.folder import Sources, own_files, read_sources
from glyphaudit.tracing.tracer import TracedReport, Tracer

_OUR_OWN_OUTPUT = re.compile(r"## \S+ (?:PASS|FAIL|UNPROVEN): ")
_FOUND_UNASKED = (".md", ".markdown", ".tex")


def _named_report(files: Files, root: Path, path: Path) -> tuple[str, Document]:
    """The name and content of a report that --report gives.

    A relative path is looked for in the folder, and then where the command runs.
    """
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


def _found_reports(files: Files, unread: dict[str, str]) -> Iterator[tuple[str, Document]]:
    for path in files.present:
        if path.lower().endswith(_FOUND_UNASKED):
            try:
                content = parsing.text(files.read(path, limits.DOCUMENT_BYTES, document=True))
                if _OUR_OWN_OUTPUT.match(content):
                    files.digests.pop(path)
                elif re.search(r"\d", content):
                    yield path, read_document(path, content)
            except ReadError as error:
                unread[path] = error.cause


def _entries(folder: "_TracedFolder") -> Iterator[FileEntry]:
    for role, paths in (("report", list(folder.documents)), ("results", folder.sources.read)):
        for path in paths:
            digest = folder.files.digests[path]
            yield FileEntry(path=path, role=role, size=digest.size, status="unchecked", actual=digest.sha256)
    yield from (FileEntry(path=path, status="unreadable") for path in folder.sources.skipped | folder.unread)


def _skipped(path: str, cause: str) -> Finding:
    return Finding.of(f"{findings.RULE}.skipped", "note", f"{path} is skipped: it {cause}", path=path)


def _unread(path: str, cause: str) -> Finding:
    message = f"{path} {cause}, so any numbers in it are not checked"
    remedy = "Make it readable, or name the reports to check with --report."
    return Finding.of(f"{findings.RULE}.unread", "warning", message, path=path, remedy=remedy)


def _check(numbers: list[TracedNumber], found: list[Finding]) -> CheckResult:
    examined = sum(number.status != "untraced" for number in numbers)
    failed = any(finding.severity == "error" for finding in found)
    return CheckResult(
        rule=findings.RULE,
        stage="claims",
        title=findings.TITLE,
        outcome="failed" if failed else "passed" if examined else "skipped",
        examined=examined,
        reason=None if examined else "no stated number could be traced",
    )


@dataclass(frozen=True)
class _TracedFolder:
    files: Files
    documents: dict[str, Document]
    sources: Sources
    unread: dict[str, str]
    """Why each report that was not read, and each folder that was not listed, could not be."""
    tracer: Tracer
    reports: list[TracedReport]

    @property
    def numbers(self) -> list[TracedNumber]:
        return [number for report in self.reports for number in report.numbers]


def _traced(root: Path, named: Sequence[Path], executor: Executor, implied: Implied) -> _TracedFolder:
    files = Files(root, executor)
    files.present, unread = own_files(str(files.root))
    documents = dict([_named_report(files, root, path) for path in named] or _found_reports(files, unread))
    others = [path for path in files.present if path not in documents]
    sources = read_sources(files, others, list(documents.values()))
    tracer = folder_tracer(root, sources, executor, implied)
    reports = [tracer.report(path, document) for path, document in documents.items()]
    return _TracedFolder(files, documents, sources, unread, tracer, reports)


def _lost_since(
    revision: str, now: _TracedFolder, are_named: bool, implied: Implied
) -> tuple[list[TracedNumber], list[Finding]]:
    """The folder's numbers, with those wrong whose old source has changed; and an error for each lost one."""
    assert now.files.root is not None
    with git.folder_at(revision, now.files.root, lambda _, size: size <= limits.SOURCE_BYTES) as root:
        named = [Path(path) for path in now.documents if are_named and (root / path).is_file()]
        then = _traced(root, named, now.files.executor, implied)
    before, after = (since.by_place(one.numbers, one.documents) for one in (then, now))
    traces = {old: trace for report in then.reports for old, trace in report.traced}
    changed, found = {}, []
    for old, new in since.lost_numbers(before, after):
        value = since.value_now(traces[old], then.tracer.store, now.tracer.store)
        changed[new] = since.against_old_source(old, new, value)
        if changed[new].status != "traced":
            found.append(since.lost_finding(old, changed[new], revision))
    return [changed.get(number, number) for number in now.numbers], found


def _findings(folder: _TracedFolder, are_named: bool) -> Iterator[Finding]:
    for report in folder.reports:
        yield from findings.of_numbers(report.traced)
        yield from (findings.of_remark(report.path, remark) for remark in report.remarks)
    yield from coverage.low_coverage(folder.reports, are_named)
    # A folder that cannot be listed holds none of the reports that were named.
    yield from ((_skipped if are_named else _unread)(*item) for item in folder.unread.items())
    yield from (_skipped(*item) for item in folder.sources.skipped.items())
    yield from coverage.summaries_only(folder.reports)


def trace_folder(request: Request, executor: Executor, implied: Implied) -> tuple[Report, Study]:
    """The report of tracing a folder, and a study that holds only its files and texts, for the workbench.

    With no reports named, they are the folder's Markdown and LaTeX files.
    """
    root, named = request.path or Path(), request.trace or ()
    if root.is_file() and not named and root.suffix.lower() in FORMATS:
        root, named = root.parent, (Path(root.name),)
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder." if root.exists() else f"There is no folder {root}.")
    if not os.access(root, os.R_OK | os.X_OK):
        raise UsageError(f"{root} cannot be listed: permission denied.")
    folder = _traced(root, named, executor, implied)
    numbers, found = folder.numbers, list[Finding]()
    if request.since:
        numbers, found = _lost_since(request.since, folder, bool(named), implied)
    found += _findings(folder, bool(named))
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
        checks=(_check(numbers, found),),
        files=tuple(_entries(folder)),
    )
    texts = Documents(reports={path: "\n".join(one.lines) for path, one in folder.documents.items()})
    return conclude(report), Study(
        request, Package(report.subject, folder.files), plan, plan, "options", texts
    )
