"""The report as JUnit XML: a suite for each stage, a case for each rule and for each claim."""

from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from glyphaudit.model import STAGES, CheckResult, Finding, Report
from glyphaudit.model.words import count, visible
from glyphaudit.render import obstacles


def _case(suite: str, name: str) -> Element:
    return Element("testcase", classname=f"glyphaudit.{suite}", name=visible(name), time="0")


def _add(case: Element, tag: str, lines: Iterable[str], **attributes: str) -> None:
    child = SubElement(case, tag, {key: visible(value) for key, value in attributes.items()})
    child.text = "\n".join(map(visible, lines))


def _lines(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        message, *details = obstacles.of_finding(finding)
        yield f"{'waived' if finding.waived else finding.severity}: {message}"
        yield from (f"  {detail}" for detail in details)


def _check(check: CheckResult, report: Report) -> Element:
    case = _case(check.stage, f"{check.rule}: {check.title}")
    own = [finding for finding in report.findings if finding.rule == check.rule]
    if errors := [finding for finding in own if finding.severity == "error"]:
        more = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        _add(case, "failure", _lines(errors), message=errors[0].message + more, type="error")
    elif check.outcome != "passed":
        _add(case, "skipped", (), message=f"{check.outcome}: {check.reason}")
    others = [finding for finding in own if finding.severity != "error"]
    _add(case, "system-out", [f"{count(check.examined, 'item')} examined", *_lines(others)])
    return case


def _verdicts(report: Report) -> Iterator[Element]:
    """A test case for each claim. An unproven claim fails, since a skipped case would read as green."""
    for claim in report.claims:
        case, lines = _case("verdicts", f"claim {claim.id}"), obstacles.of_claim(claim)
        if claim.verdict == "supported":
            _add(case, "system-out", lines)
        else:
            kind = "refuted" if claim.verdict == "refuted" else "unproven"
            _add(case, "failure", lines, message=lines[0], type=kind)
        yield case
    if causes := obstacles.of_status(report):
        case = _case("verdicts", "status")
        _add(case, "failure", (text for _, text in causes), message=causes[-1][1], type=causes[-1][0])
        yield case


def _counted(tag: str, name: str, children: list[Element]) -> Element:
    element = Element(tag, name=name)
    element.extend(children)
    for attribute, found in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        element.set(attribute, str(len(element.findall(f".//{found}"))))
    element.attrib.update(errors="0", time="0")
    return element


def render(report: Report) -> str:
    cases: dict[str, list[Element]] = {
        stage: [_check(check, report) for check in report.checks if check.stage == stage] for stage in STAGES
    }
    cases["verdicts"] = list(_verdicts(report))
    suites = [_counted("testsuite", f"glyphaudit.{name}", own) for name, own in cases.items() if own]
    root = _counted("testsuites", visible(f"glyphaudit: {report.subject}"), suites)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
