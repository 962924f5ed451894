"""The Python API. The command line builds its requests with the same functions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from glyphaudit.model import ReadError, Report, Request, UsageError
from glyphaudit.model.answers import for_python
from glyphaudit.model.locations import as_typed
from glyphaudit.model.options import compare_plan, seeds_plan
from glyphaudit.storage.locate import is_plain_results, package_path
from glyphaudit.storage.roles import kind_of

PathLike = str | os.PathLike[str]
Results = Any
"""A file, a folder, a glob or a URL; or a DataFrame, an Arrow table, a Series, an array, a list or a dict."""
_COLUMN_OPTIONS = ("id", "variant", "score", "label", "prediction", "group", "seed", "step", "task_column")


def audit(
    path: PathLike = ".",
    *,
    data: PathLike | None = None,
    plan: PathLike | None = None,
    review: PathLike | None = None,
    replay: bool = False,
    model: str | None = None,
    allowed_signers: PathLike | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Report:
    """Audit a package, or a folder of results, as `glyphaudit check --headless` does.

    `claim` and `truth` are your own, beside the package's plan. Files with no plan take every option of
    `compare`.

    Raises UsageError where the command would exit 2.
    """
    with _in_python():
        request = check_request(
            Path(path),
            options,
            data=Path(data) if data else None,
            plan=Path(plan) if plan else None,
            replay=replay,
            model=model,
            allowed_signers=Path(allowed_signers) if allowed_signers else None,
            scheduler=scheduler,
        )
        return _report(request, review)


def compare(
    *variants: Results | Mapping[str, Results], review: PathLike | None = None, **options: Any
) -> Report:
    """Audit results, as `glyphaudit compare` does: does the second variant beat the first?

    Give the variants in order, or as one mapping from name to results. A mapping of columns, or of scores
    by id, is one table. A named index is the id, and so is the index of a Series.

    Each option of the command is a keyword, such as `claim="mean better"`,
    `group="patient"`, `higher_is_better=True` or `class_=2`; `truth` and `metadata` may be in memory too.
    """
    with _in_python():
        return _report(compare_request(_named(variants, options), options), review)


def seeds(*runs: Results | Mapping[str, Results], review: PathLike | None = None, **options: Any) -> Report:
    """Audit repeated training runs, as `glyphaudit seeds` does, with its options as keywords.

    Give a table or a tracker's store, or the runs of each variant: in order, or as one mapping by name.
    """
    with _in_python():
        return _report(seeds_request(_named(runs, options), options), review)


def trace(
    path: PathLike = ".",
    *,
    report: PathLike | Iterable[PathLike] = (),
    since: str | None = None,
    review: PathLike | None = None,
    scheduler: str | None = None,
) -> Report:
    """Check the numbers in a folder's reports against its result files, as `glyphaudit trace` does.

    `report` names one or more reports. Left out, they are the folder's Markdown and LaTeX files.
    `since` is a git revision, whose results tell which numbers are stale.
    """
    reports = [report] if isinstance(report, str | os.PathLike) else report
    with _in_python():
        request = Request(path=Path(path), trace=tuple(map(Path, reports)), since=since, scheduler=scheduler)
        return _report(request, review)


def _report_in(folder: Path) -> Path | None:
    """The folder's report.md, in any case, which is checked as a package's is. None if it has none."""
    return next((path for path in sorted(folder.glob("*")) if kind_of(path.name) == "report"), None)


def check_request(
    path: Path | None, options: Mapping[str, Any], *, scheduler: str | None = None, **of_package: Any
) -> Request:
    """The audit of a package, with the recipient's `options`. Plain results are read as by `compare`."""
    folder = Path() if path is None and options else path
    if folder is not None and is_plain_results(folder) and not any(of_package.values()):
        report = options.get("report") or _report_in(folder)
        return compare_request([(None, folder)], {**options, "report": report, "scheduler": scheduler})
    request = Request(path=package_path(path), scheduler=scheduler, **of_package)
    if all(value is None for value in options.values()):
        return request
    own = compare_request([(None, ".")], options)
    return replace(request, terms=own.bare, in_memory=own.in_memory)


def compare_request(variants: list[tuple[Any, Results]], options: Mapping[str, Any]) -> Request:
    """The request for `compare`, from its options and each variant's (name or None, results)."""
    if not variants:
        raise UsageError("Give the results of at least one variant.")
    options, in_memory = dict(options), dict[str, Any]()
    scheduler, specs = options.pop("scheduler", None), []
    for position, (name, results) in enumerate(variants):
        if name is None and not isinstance(results, str | os.PathLike):
            name = _default_names([one for _, one in variants])[position]
        specs.append((None if name is None else str(name), _path(results, str(name), in_memory)))
    for key in ("truth", "metadata", "normalise"):
        if key == "truth" and _are_paths(options.get(key)):
            options[key] = list(map(as_typed, options[key]))
        elif options.get(key) is not None:
            options[key] = _path(options[key], f"the {key}", in_memory)
    return Request(bare=compare_plan(specs, options), in_memory=in_memory, scheduler=scheduler)


def seeds_request(runs: list[tuple[Any, Results]], options: Mapping[str, Any]) -> Request:
    """The request for `seeds`, from its options and each variant's (name or None, runs)."""
    options, in_memory = dict(options), dict[str, Any]()
    scheduler = options.pop("scheduler", None)
    if options.get("normalise") is not None:
        options["normalise"] = _path(options["normalise"], "the normalise", in_memory)
    given = [str(name) for name, _ in runs if name is not None]
    if not runs or 0 < len(set(given)) < len(runs):
        raise UsageError("Give the runs of at least one variant, and a name of its own to each or to none.")
    labels = given or (_default_names([one for _, one in runs]) if len(runs) > 1 else ["the runs"])
    paths = [_path(one, label, in_memory) for (_, one), label in zip(runs, labels, strict=True)]
    if given or (len(runs) > 1 and in_memory.keys() >= set(paths)):
        plan = seeds_plan(dict(zip(labels, paths, strict=True)), options)
    else:
        plan = seeds_plan(paths if len(paths) > 1 else paths[0], options)
    return Request(bare=plan, in_memory=in_memory, scheduler=scheduler)


def _are_paths(value: object) -> bool:
    """Whether a value is a list of paths.

    A list of strings is the labels or the references themselves, unless each names a file.
    """
    if not isinstance(value, list | tuple) or not value:
        return False
    if all(isinstance(one, os.PathLike) for one in value):
        return True
    return all(isinstance(one, str) and os.path.isfile(one) for one in value)  # noqa: PTH113


def _named(variants: tuple[Any, ...], options: Mapping[str, Any]) -> list[tuple[Any, Results]]:
    """Each variant's name, or None, and its results."""
    if len(variants) == 1 and isinstance(variants[0], Mapping):
        from glyphaudit.meaning.mappings import is_one_table

        columns = [options[key] for key in _COLUMN_OPTIONS if isinstance(options.get(key), str)]
        if not is_one_table(variants[0], columns):
            return list(variants[0].items())
    return [(None, one) for one in variants]


def _default_names(variants: list[Results]) -> list[str]:
    """Names for unnamed variants: those of their Series, or else "baseline" and "candidate" or numbers."""
    own = [one.name if getattr(one, "ndim", 0) == 1 and hasattr(one, "iloc") else None for one in variants]
    if len(own) > 1 and None not in own and len(set(map(str, own))) == len(own):
        return list(map(str, own))
    usual = {1: ["results"], 2: ["baseline", "candidate"]}
    return usual.get(len(own), [f"variant {number + 1}" for number in range(len(own))])


def _path(results: Results, name: str, in_memory: dict[str, Any]) -> str:
    """The path of some results. Those in memory are put into `in_memory`, under "<name>" as their path."""
    if isinstance(results, str | os.PathLike):
        return as_typed(os.fspath(results))
    from glyphaudit.readers.memory import read_memory

    ref = f"<{name}>"
    in_memory[ref] = read_memory(results, ref)
    return ref


@contextmanager
def _in_python() -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise UsageError(str(error)) from None
    except UsageError as error:
        raise for_python(error) from None


def _report(request: Request, review: PathLike | None) -> Report:
    """Run a request, and return its report."""
    from glyphaudit.engine import run
    from glyphaudit.evidence.sample_table import sample_table

    audited = run(request)
    report = audited.report
    if review:
        from glyphaudit.handoff.review_file import apply_file

        report = apply_file(report, Path(review), request.path)
    return report.with_samples(sample_table(audited.evidence.study, report))
