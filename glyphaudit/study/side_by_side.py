"""Read the variants' large files on several cores, with the result of reading them in turn."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from threading import Thread

from glyphaudit.core import Diagnostics, Run
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Variant, names
from glyphaudit.readers import arrow
from glyphaudit.storage.executor import Threads
from glyphaudit.study.loader import Loader, default_names

_READ_BY_ARROW = (".csv", ".tsv", ".parquet")
_LARGE_BYTES = 2**20
"""Below this, a file's time goes to Python and not to Arrow, and threads only wait for each other."""

Started = tuple[list[Run] | ReadError | UsageError, Diagnostics]


def start_variants(loader: Loader) -> Iterator[tuple[str, list[Run] | ReadError]]:
    """Each variant's name, with its runs or what keeps it from being read, in the plan's order."""

    def start(variant: tuple[str, Variant]) -> Started:
        own = Diagnostics()
        try:
            return replace(loader, diagnostics=own).start_seeds(*variant), own
        except (ReadError, UsageError) as error:
            return error, own

    specs = loader.plan.variants
    variants = list(zip(default_names(specs), specs, strict=True))
    started: Iterator[Started] = map(start, variants)
    if specs and all(_is_large(loader, spec) for spec in specs):
        started = iter(Threads().map(start, variants))
        arrow.POOL.release_unused()  # each thread keeps what it frees to itself
        # Arrow pairs the ids next, on one core. The other can load what the intervals will need.
        Thread(target=import_module, args=("scipy.special",)).start()
    for (name, _), (runs, diagnostics) in zip(variants, started, strict=True):
        loader.diagnostics.extend(diagnostics)
        if isinstance(runs, UsageError):
            raise runs
        yield name, runs


def _is_large(loader: Loader, spec: Variant) -> bool:
    tables = [path for path in names(spec.path or ()) if path.lower().endswith(_READ_BY_ARROW)]
    try:
        return sum(loader.files.size(loader.files.ref(path)) for path in tables) >= _LARGE_BYTES
    except ReadError:
        return False
