"""What a package's own plan makes easier for its sender."""

import re
from os.path import commonprefix

from glyphaudit.checks.claims.terms import stated_by
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.rule import Extension
from glyphaudit.model import ReadError
from glyphaudit.model.words import count, listing, percent
from glyphaudit.readers.arrays import npy
from glyphaudit.readers.arrays.streaming import holds_masks
from glyphaudit.storage import stream
from glyphaudit.storage.files import DATA, Files
from glyphaudit.storage.manifest import normal_path

_ID_ARRAY = re.compile(r"(.*[/_-])?(index|indices|ids?)([_-][^/]*)?\.npy", re.IGNORECASE)
_CLAIM_WORDS = re.compile(
    r"[≥≤]|[<>]=|\b(?:than|better|beats?|outperforms?|improves?|equivalent|inferior|at (?:least|most)"
    r"|legalább|legfeljebb)\b"
)
"""Without one, "R1:" opens a reviewer's remark, and "R50:" names a ResNet."""
_CLAIM_ID = re.compile(r"\s*([RC]\d{1,3})[:.]\s")


def relaxations(facts: Facts, extension: Extension) -> tuple[str, ...]:
    """What the package's own plan relaxes. A plan that the recipient gave relaxes nothing."""
    study, plan = facts.study, facts.study.plan
    if facts.trusts_plan:
        return ()
    found = [f"it skips {rule_id}" for rule_id in plan.skip]
    for name, claim in zip(plan.claim_ids, plan.claims, strict=True):
        if stated_by(study, name) == "recipient":
            continue
        if claim.level < 0.95:
            found.append(f"{name} uses a level of {percent(claim.level)}")
        if claim.interval == "bootstrap":
            found.append(f"{name} is decided by the percentile bootstrap")
        if claim.basis == "observed":
            found.append(f"{name} rests on the observed value, with no interval")
    found += [f"{seeds.name} uses alpha {seeds.alpha:g}" for seeds in plan.seeds if seeds.alpha > 0.05]
    found += [*study.diagnostics.relaxations, *facts.analysis.relaxations]
    if plan.samples.split and plan.samples.evaluate.casefold() != "test":
        found.append(f'it evaluates the split "{plan.samples.evaluate}"')
    counts = [one for one in facts.analysis.denominators if one.part not in plan.experiments]
    if plan.samples.missing != "error" and any(one.present < one.expected or one.extra for one in counts):
        found.append(f'it sets missing = "{plan.samples.missing}"')
    if plan.samples.repeats != "error" and any(one.repeated for one in counts):
        found.append("it averages repeated ids")
    return (*found, *_left_out(facts), *_files_left_out(facts), *extension.relaxations(facts))


def _left_out(facts: Facts) -> list[str]:
    """The report's claims and the records' predictions that the plan does not name."""
    study = facts.study
    planned = [name for name in study.plan.claim_ids if stated_by(study, name) != "recipient"]
    lines = (text for document in facts.reports.values() for _, text in document.prose)
    claiming = (text for text in lines if _CLAIM_WORDS.search(text))
    stated = dict.fromkeys(match[1] for text in claiming if (match := _CLAIM_ID.match(text)))
    found = [f"it leaves out the report's claim {name}" for name in stated if planned and name not in planned]
    used = facts.files.used
    for record in study.documents.load_records.values() if not study.waiting else ():
        outputs = [normal_path(path) for path in record.outputs if normal_path(path) in facts.files.present]
        if unused := [path for path in outputs if path not in used]:
            found.append(f"it leaves out the predictions {listing(unused, 2)}")
    return found


def _like(paths: tuple[str, ...]) -> re.Pattern[str]:
    """The names of a series: case_03_pred.png and case_07_pred.png give case_<digits>_pred.png."""
    head = commonprefix(paths).rstrip("0123456789")  # noqa: RUF071 - by character, as is meant
    tail = commonprefix([path[len(head) :][::-1] for path in paths]).rstrip("0123456789")[::-1]  # noqa: RUF071
    numbered = all(path[len(head) : len(path) - len(tail)].isdigit() for path in paths)
    return re.compile(re.escape(head) + (r"\d+" if numbered else "[^/]+") + re.escape(tail))


def _files_left_out(facts: Facts) -> list[str]:
    """The rest of a variant's series of files, an index that would pair its rows, and the model's inputs."""
    study, files = facts.study, facts.files
    if study.waiting:
        return []
    named = {path for run in study.runs for path in run.paths}
    # Of the files that the plan points to, our own reading decides which are results.
    named |= {files.ref(one.path) for one in study.reading.files}
    unused = sorted({*files.present, *files.expected} - files.used - named)
    series = [_like(run.paths) for run in study.runs if run.is_series]
    found = []
    if rest := [path for path in unused if any(pattern.fullmatch(path) for pattern in series)]:
        found.append(f"it leaves out {count(len(rest), 'file')} of results, such as {rest[0]}")
    if any(run.ids is None for run in study.runs):
        found += [f"it pairs rows by position, not by {path}" for path in unused if _ID_ARRAY.fullmatch(path)]
    if any(run.inputs is None for run in study.runs):
        images = [path for path in unused if path.startswith(DATA) and _holds_images(files, path)]
        if images:
            found.append(f"it gives no variant the listed inputs {listing(images, 2)}")
    return found


def _holds_images(files: Files, ref: str) -> bool:
    try:
        with stream.opened(files.source(ref)) as file:
            return holds_masks(npy.read_header(file))
    except ReadError:
        return False
