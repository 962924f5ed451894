"""The text of a commented plan. It states what the user or a file's name established, and nothing else."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import tomli_w

from glyphaudit.handoff.init.survey import Survey, variant_names
from glyphaudit.meaning import baseline as baselines
from glyphaudit.model import Question, UsageError
from glyphaudit.model.options import flag
from glyphaudit.model.plan import Seeds
from glyphaudit.model.words import listing, visible

_KEYS: dict[str, list[tuple[str, object, str]]] = {
    "samples": [
        ("id", "id", "the column that says which sample a row is"),
        ("group", "patient_id", "samples of one scene, patient or document are one unit; never inferred"),
        ("metadata", "metadata.csv", "a table of the samples that every variant must hold"),
        ("split", "split", "its test rows are audited; the others are checked for leakage"),
        ("task_column", "task", "the column that names each row's task, where a file holds several"),
    ],
    "results": [
        ("score", "correct", "a column of precomputed scores; or else:"),
        ("label", "label", ""),
        ("prediction", "prediction", ""),
        ("metric", "accuracy", ""),
        ("higher_is_better", True, "where the score's name does not say so; or else:"),
        ("lower_is_better", True, ""),
        ("records", "models[].cases[]", "where the records are in nested JSON"),
        ("variant", "model", "the column that names the variant, where one file holds several"),
    ],
    "truth": [("path", "labels.csv", "true labels or masks")],
    "masks": [("threshold", 0.5, "for soft predictions"), ("truth_threshold", 0.5, "")],
    "report": [("path", "report.md", "its numbers are traced")],
}
"""Each section's keys, with an example and a comment."""
_RUNS = "training runs"
_RUN_KEYS = {
    "score": ("val_acc", "the logged metric"),
    "pick": ("last", 'which step of each run counts; or "best:val_loss"'),
    "variant": ("optimizer", "the parameter that names the configurations, where the paths do not"),
    "baseline": ("NAME", ""),
    "folds": (5, "where the runs are cross-validation folds: their number in one split"),
}


@dataclass(frozen=True)
class InitOptions:
    claims: tuple[str, ...] = ()
    baseline: str | None = None
    metric: str | None = None
    keys: Mapping[str, str | int | None] = field(default_factory=dict)
    """The other options, by the plan's key. None is one that was not given."""

    @property
    def given(self) -> dict[str, str | int]:
        return {key: value for key, value in self.keys.items() if value}


def _key(name: str, value: object, example: object = None, about: str = "") -> str:
    """A key with its value, or else commented out with an example."""
    line = tomli_w.dumps({name: example if value is None else value}).strip()
    line = re.sub(r"\[\n\s*(.*),\n\]", lambda m: f"[{' '.join(m[1].split(chr(10)))}]", line, flags=re.S)
    return f"{'# ' if value is None else ''}{line}{f'  # {about}' if about else ''}"


def claim_entries(options: InitOptions, baseline: str | None, seeds: str | None = None) -> str:
    text, shared = "", {"metric": options.metric, "baseline": baseline, "seeds": seeds}
    for number, claim in enumerate(options.claims, 1):
        keys = {"id": f"C{number}", "claim": claim, **shared}
        text += "\n[[claims]]\n" + "".join(f"{_key(key, value)}\n" for key, value in keys.items() if value)
    return text


def choose_baseline(names: list[str], options: InitOptions) -> str | None:
    """The order of files in a folder means nothing, so only the option or the names decide."""
    chosen = options.baseline or baselines.named(names)
    if len(names) < 2 or chosen in names or not (chosen or options.claims):
        return chosen
    cause = f'There is no variant "{chosen}".' if chosen else "Which variant is the claim measured against?"
    choices = [{"baseline": name} for name in names]
    raise Question(f"{cause} Give --baseline with {listing(names, 40, 'or')}.", choices)


def _sections(found: Survey, options: InitOptions) -> Iterator[str]:
    values = {"metadata": found.metadata, "split": "split" if found.has_test_split else None}
    given = {"metric": options.metric, **options.given} if found.variants else {}
    paths = {"truth": found.truth, "report": found.report}
    for section, keys in _KEYS.items():
        yield f"\n[{section}]"
        own = {**values, **given, "path": paths.get(section)}
        yield from (_key(name, own.get(name), example, about) for name, example, about in keys)


def _seed_entries(found: Survey, names: list[str], options: InitOptions) -> Iterator[str]:
    """The options describe the seed tables only where the folder holds nothing else."""
    given = {} if found.variants else options.given
    if other := given.keys() - set(Seeds.__struct_fields__):
        raise UsageError(f"{flag(min(other))} has no effect on a table of seeds.")
    if found.variants and (other := options.given.keys() & {"pick", "folds"}):
        raise UsageError(f"{flag(min(other))} has no effect on test samples: it is for training runs.")
    if found.runs:
        yield from _training_entry(found.runs, options)
        given = {}
    for name, path in zip(names, found.seeds, strict=True):
        yield from ("\n[[seeds]]", _key("name", name), _key("path", path))
        yield from (_key(key, value) for key, value in given.items())
        yield _key("expect_seeds", None, [1, 2, 3], "fixed beforehand")


def _training_entry(paths: list[str], options: InitOptions) -> Iterator[str]:
    named = dict(zip(variant_names(paths), paths, strict=True))
    yield from ("\n[[seeds]]", _key("name", _RUNS))
    if len(paths) == 1:
        yield _key("path", paths[0])
    else:
        yield from (f"path.{_key(name, path)}" for name, path in named.items())
    given = {"baseline": choose_baseline(list(named), options) if len(paths) > 1 else options.baseline}
    for key, value in (dict.fromkeys(_RUN_KEYS) | given | dict(options.given)).items():
        yield _key(key, value, *_RUN_KEYS.get(key, ()))


def plan_text(found: Survey, folder: Path, options: InitOptions) -> str:
    """Also records in `found` what each variant is named."""
    names = variant_names(str(folder / path) for path in found.variants)
    seed_names = variant_names(found.seeds)
    baseline = choose_baseline(names, options)
    used = [*found.variants, *found.seeds, *filter(None, [found.truth, found.metadata])]
    read = [path for path in found.tables if path in used or any(fnmatch(path, one) for one in used)]
    columns = dict.fromkeys(title for path in read for title in found.tables[path].header)
    lines = ["# The plan for this folder's audit. A key that is commented out is inferred, or not needed."]
    if columns:
        lines.append(f"# Columns found: {visible(listing(columns, 40))}.")
    lines += ["version = 1", *_sections(found, options)]
    for name, path in sorted(zip(names, found.variants, strict=True), key=lambda pair: pair[0] != baseline):
        role = "the baseline" if name == baseline else "the variant"
        found.files[path] = f'{role} "{name}" ({found.variants[path]})'
        lines += ["\n[[variants]]", _key("name", name), _key("path", path)]
    lines += _seed_entries(found, seed_names, options)
    lines.append(
        "\n# A claim is about candidate - baseline: mean or median, then >= D, <= D, better, "
        "non-inferior D or equivalent D."
    )
    if options.claims:
        experiment = None if names else _RUNS if found.runs else seed_names[0]
        return "\n".join(lines) + claim_entries(options, baseline, experiment)
    example = claim_entries(InitOptions(("mean better",), metric=options.metric), baseline or "NAME")
    return "\n".join([*lines, *(f"# {line}" for line in example.strip().split("\n")), ""])
