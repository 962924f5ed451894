"""`glyphaudit init`: propose a plan for a folder, and try it."""

import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import msgspec
import tomli_w

from glyphaudit.delivery_format.plans import builtin_text, plan_for_artifacts
from glyphaudit.engine import run
from glyphaudit.handoff.init.survey import Survey, survey
from glyphaudit.model import Request, UsageError, parse_relation
from glyphaudit.model.plan import Plan, Variant
from glyphaudit.model.words import fold, listing, visible
from glyphaudit.storage import atomic
from glyphaudit.storage.locate import MARKERS
from glyphaudit.storage.roles import PLAN
from glyphaudit.study.loader import default_names
from glyphaudit.study.meaning.baseline import is_baseline


@dataclass(frozen=True)
class WrittenPlan:
    files: dict[str, str]
    next_steps: list[str]


def _key(name: str, value: object, example: object = None, about: str = "") -> str:
    """A key with its value, or else commented out with an example."""
    line = tomli_w.dumps({name: example if value is None else value}).strip()
    line = re.sub(r"\[\n\s*(.*),\n\]", lambda m: f"[{' '.join(m[1].split(chr(10)))}]", line, flags=re.S)
    return f"{'# ' if value is None else ''}{line}{f'  # {about}' if about else ''}"


def write_plan(
    folder: Path, claims: tuple[str, ...], baseline: str | None, metric: str | None, force: bool
) -> WrittenPlan:
    target = folder / PLAN
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if target.exists() and not force:
        raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
    for claim in claims:
        parse_relation(claim)
    if (folder / MARKERS[-1]).exists():
        found = Survey(
            files={MARKERS[-1]: "a delivery in format 1.1, so the plan starts from the built-in one"}
        )
        content = builtin_text().partition("\n")[2]
        content += "".join(
            _claim(text, f"C{n}", metric or "mask_iou", baseline or "corrupt")
            for n, text in enumerate(claims, 1)
        )
    elif (own := _delivery(folder)).variants:
        names = [variant.name or "" for variant in own.variants]
        if claims and baseline not in names:
            raise UsageError(f"The claim needs a baseline. Give --baseline with {listing(names, 40, 'or')}.")
        found = Survey(files={str(v.path): f'the variant "{v.name}", in format 1.1' for v in own.variants})
        content = tomli_w.dumps(msgspec.to_builtins(own))
        content += "".join(
            _claim(text, f"C{n}", metric or "mask_iou", baseline) for n, text in enumerate(claims, 1)
        )
    elif inner := [path.parents[1] for path in folder.glob(f"*/{MARKERS[-1]}")]:
        raise UsageError(
            f"{inner[0]} is a delivery of its own. Run `glyphaudit check {inner[0]}`, or init that folder."
        )
    else:
        found = survey(folder)
        if not found.variants and not found.seeds:
            raise UsageError(
                f"{folder} holds no results that glyphaudit reads: tables, arrays, masks or evaluation logs."
            )
        content = _plan(found, folder, claims, baseline, metric)
    kept = []
    if target.exists() and (old := target.read_bytes()) != content.encode():
        atomic.write(backup := atomic.backup_path(target), old)
        kept.append(f"The old plan is kept in {backup}.")
    atomic.write(target, content.encode())
    return WrittenPlan(found.files, [*kept, *_trial(folder)])


def _delivery(folder: Path) -> Plan:
    """The plan for a delivery in format 1.1 whose variants have other names."""
    paths = (path for path in sorted(folder.glob("artifacts/*.json")) if b'"mask_file"' in path.read_bytes())
    return plan_for_artifacts(path.relative_to(folder).as_posix() for path in paths)


def _claim(text: str, name: str, metric: str | None, baseline: str | None, seeds: str | None = None) -> str:
    keys = {"id": name, "claim": text, "metric": metric, "baseline": baseline, "seeds": seeds}
    return "\n[[claims]]\n" + "".join(_key(key, value) + "\n" for key, value in keys.items() if value)


def _plan(
    found: Survey, folder: Path, claims: tuple[str, ...], baseline: str | None, metric: str | None
) -> str:
    names = default_names([Variant(path=str(folder / path)) for path in found.variants])
    if baseline and len(names) > 1 and baseline not in names:
        raise UsageError(
            f'There is no variant "{baseline}". Give --baseline with {listing(names, 40, "or")}.'
        )
    usual = [name for name in names if is_baseline(name)]
    if claims and len(names) > 1 and not baseline and len(usual) != 1:
        raise UsageError(
            f"Which variant is the claim measured against? Give --baseline with {listing(names, 40, 'or')}."
        )
    baseline = baseline or next(iter(usual or names[:1]), None) if len(names) > 1 else baseline
    ordered = sorted(zip(names, found.variants, strict=True), key=lambda pair: pair[0] != baseline)
    for name, path in ordered:
        role = "the baseline" if name == baseline else "the variant"
        found.files[path] = f'{role} "{name}" ({found.variants[path]})'
    used = [*found.variants, *found.seeds, *filter(None, [found.truth, found.metadata])]
    read = [path for path in found.tables if path in used or any(fnmatch(path, one) for one in used)]
    columns = dict.fromkeys(title for path in read for title in found.tables[path].header)
    metadata = found.tables.get(found.metadata or "")
    has_split = (
        metadata is not None and metadata.has("split") and "test" in map(fold, metadata.column("split"))
    )
    lines = [
        "# The plan for this folder's audit. A key that is commented out is inferred, or not needed.",
        *([f"# Columns found: {visible(listing(columns, 40))}."] if columns else []),
        "version = 1",
        "\n[samples]",
        _key("id", None, "id", "the column that says which sample a row is"),
        _key(
            "group",
            None,
            "patient_id",
            "samples of one scene, patient or document are one unit; never inferred",
        ),
        _key(
            "metadata", found.metadata, "metadata.csv", "a table of the samples that every variant must hold"
        ),
        _key(
            "split",
            "split" if has_split else None,
            "split",
            "its test rows are audited; the others are checked for leakage",
        ),
        "\n[results]",
        _key("score", None, "correct", "a column of precomputed scores; or else:"),
        _key("label", None, "label"),
        _key("prediction", None, "prediction"),
        _key("records", None, "models[].cases[]", "where the records are in nested JSON"),
        _key("variant", None, "model", "the column that names the variant, where one file holds several"),
        "\n[truth]",
        _key("path", found.truth, "labels.csv", "true labels or masks"),
        "\n[masks]",
        _key("threshold", None, 0.5, "for soft predictions"),
        _key("truth_threshold", None, 0.5),
        "\n[report]",
        _key("path", found.report, "report.md", "its numbers are traced"),
    ]
    for name, path in ordered:
        lines += ["\n[[variants]]", _key("name", name), _key("path", path)]
    seed_names = default_names([Variant(path=path) for path in found.seeds])
    for name, path in zip(seed_names, found.seeds, strict=True):
        lines += [
            "\n[[seeds]]",
            _key("name", name),
            _key("path", path),
            _key("expect_seeds", None, [1, 2, 3], "fixed beforehand"),
        ]
    lines.append(
        "\n# A claim is about candidate - baseline: mean or median, then >= D, <= D, better, "
        "non-inferior D or equivalent D."
    )
    written = [
        _claim(text, f"C{n}", metric, baseline, None if names else seed_names[0])
        for n, text in enumerate(claims, 1)
    ]
    example = "".join(
        f"# {line}\n" for line in _claim("mean better", "C1", metric, baseline).strip().split("\n")
    )
    return "\n".join(lines) + ("".join(written) or f"\n{example}")


def _trial(folder: Path) -> list[str]:
    try:
        report = run(Request(path=folder, sealed=False)).report
    except UsageError as error:
        return [f"It leaves a choice to you: {error}"]
    steps = [f"Inferred: {'; '.join(report.inferred)}."] if report.inferred else []
    steps.append(f"A trial audit gives {report.status.upper()}: {report.summary}.")
    if any(finding.rule == "pairing.rows" for finding in report.findings):
        steps.append(
            f"If a file above is not a variant's results, delete its [[variants]] entry from {PLAN}."
        )
    claim = "" if report.claims else "Add your claim to it. "
    return [
        *steps,
        f"{claim}Next: `glyphaudit check {folder}`, "
        f"or `glyphaudit report {folder}` and `glyphaudit pack {folder}`.",
    ]
