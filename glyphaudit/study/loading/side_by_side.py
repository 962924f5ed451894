"""Read the variants on several cores or on a cluster, with the result of reading them in turn."""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Any

from glyphaudit.core import Diagnostics
from glyphaudit.model import ReadError
from glyphaudit.model.plan import Plan, Variant, names
from glyphaudit.readers import arrow
from glyphaudit.storage.executor import Cluster
from glyphaudit.storage.files import Files, attempt
from glyphaudit.study.loading.arrays import Arrays
from glyphaudit.study.loading.loader import Loader, Started
from glyphaudit.study.loading.variant_names import default_names

_READ_BY_ARROW = (".csv", ".tsv", ".parquet", ".jsonl")
_LARGE_BYTES = 2**20
"""The size from which threads help. A smaller file's time goes to Python, not to Arrow."""


def start_variants(loader: Loader) -> Iterator[tuple[str, list[Started] | ReadError]]:
    """Each variant's name, with its runs or what keeps it from being read, in the plan's order."""
    specs = loader.plan.variants
    parsed = {} if isinstance(loader.files.executor, Cluster) else loader.parsed
    start = partial(_start, loader.plan, loader.in_memory, loader.reads_lines, parsed)
    variants = list(zip(default_names(specs), specs, strict=True))
    large = bool(specs) and all(_is_large(loader, spec) for spec in specs)
    results = loader.files.each(start, variants, "reading results", threads=large)
    for (name, _), result in zip(variants, results, strict=True):
        try:
            runs, diagnostics = result()
        except ReadError as error:  # another reader saw other bytes in one of its files
            runs, diagnostics = error, Diagnostics()
        loader.diagnostics.extend(diagnostics)
        yield name, runs
    if large:
        arrow.POOL.release_unused()  # each thread keeps what it frees to itself
        # Arrow pairs the ids next, on one core. The other can load what the intervals will need.
        Thread(target=import_module, args=("scipy.special",)).start()


def _start(
    plan: Plan,
    in_memory: Mapping[str, Any],
    reads_lines: bool,
    parsed: dict[Any, Any],
    files: Files,
    variant: tuple[str, Variant],
) -> tuple[list[Started] | ReadError, Diagnostics]:
    loader = Loader(files, plan, Diagnostics(), Arrays(files, plan), in_memory, reads_lines, parsed)
    return attempt(lambda one: loader.start_seeds(*one), variant), loader.diagnostics


def _is_large(loader: Loader, spec: Variant) -> bool:
    tables = [path for path in names(spec.path or ()) if path.lower().endswith(_READ_BY_ARROW)]
    try:
        return sum(loader.files.size(loader.files.ref(path)) for path in tables) >= _LARGE_BYTES
    except ReadError:
        return False
