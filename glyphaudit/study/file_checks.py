"""Errors that the result files' names and folders show: a run with no result, or swapped files."""

import posixpath
from collections.abc import Iterator, Sequence

from glyphaudit.core import Diagnostics
from glyphaudit.meaning import paths
from glyphaudit.meaning.folder import statements
from glyphaudit.meaning.variants import Rows
from glyphaudit.model.plan import Variant
from glyphaudit.model.words import count, listing
from glyphaudit.study.loading.loader import Loader


def check_run_folders(rows: Rows, experiment: str | None, loader: Loader) -> None:
    """Add an error for run folders that hold no result, as a crashed run leaves them.

    The runs that survive are no fair sample. `experiment` names the seed experiment, where the rows are runs.
    """
    own = [path for path in rows.paths if path not in loader.in_memory]
    if missing := sorted(set(_without_results(own, loader))):
        loader.diagnostics.add(
            "seeds.runs.no-result" if experiment else "pairing.rows.no-result",
            f"{count(len(missing), 'run folder')} beside those of {rows.name} "
            f"{'holds' if len(missing) == 1 else 'hold'} no result: {listing(missing)}",
            path=missing[0],
            variants=(experiment or rows.name,),
            remedy="Add the result of every run that was started. If a folder is no run, remove it.",
        )


def _without_results(results: list[str], loader: Loader) -> Iterator[str]:
    by_parent: dict[str, dict[str, str]] = {}
    for path in results:
        parts = path.split("/")
        for depth, part in enumerate(parts[:-1]):
            by_parent.setdefault("/".join([*parts[:depth], ""]), {})[part] = path
    for parent, held in by_parent.items():
        runs = [one for one in held if paths.other_runs(one, [one])]
        if len(runs) < 2:
            continue
        entries = [posixpath.basename(one) for one in loader.files.siblings(parent + runs[0])]
        entries = [one for one in entries if one not in held]
        other_runs = {other: run for run in runs for other in paths.other_runs(run, entries)}
        for other, run in other_runs.items():
            inside = loader.files_of(Variant(path=parent + other))
            # A run that the paths merely leave out has its result.
            if inside != [parent + other] and paths.shape(held[run]) not in map(paths.shape, inside):
                yield parent + other


def check_names(sources: Sequence[Rows], diagnostics: Diagnostics) -> None:
    """Add an error if a file is named after one variant and names another in every row."""
    for one, title, value, other in statements.contradictions(sources):
        diagnostics.add(
            "pairing.agreement.names",
            f'{one.paths[0]} is audited as {one.name}, but its column "{title}" says {value}, '
            f"and that of {other.paths[0]} does not",
            path=one.paths[0],
            variants=(one.name, other.name),
            remedy="Check whether the files were swapped, and name each after the model that it holds.",
        )
        return
