"""Set up the tracer: for an audit, which has a study, and for a folder, in which one may be found."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from glyphaudit.analysis.results import Analysis, analyse
from glyphaudit.model import ReadError, Request, UsageError
from glyphaudit.model.options import compare_plan
from glyphaudit.model.plan import Plan
from glyphaudit.storage import limits
from glyphaudit.storage.executor import Executor
from glyphaudit.storage.files import Files
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.storage.locate import is_package
from glyphaudit.storage.package import Package, open_package
from glyphaudit.study.load import Study, load_study
from glyphaudit.study.plans import ChosenPlan, choose_plan
from glyphaudit.tracing.recomputed.study import Recomputed
from glyphaudit.tracing.recomputed.values import study_values
from glyphaudit.tracing.sources.folder import Sources, read_sources
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.tracer import Tracer

Implied = Callable[[Package], Plan]
"""Gives the plan that a package's format implies."""
_MOST_PREDICTIONS = 50


def _store(analysis: Analysis) -> Store:
    """The values that a package's report may quote: the recomputed ones, and those in its files.

    Reading these files does not count them as audited, since no verdict rests on them.
    """
    study, audited = analysis.study, analysis.study.package.files
    no_sources = {*MANIFEST_FILES, *study.documents.card_paths, *study.documents.reports}
    paths = [p for p in audited.present if p not in no_sources and audited.size(p) <= limits.DOCUMENT_BYTES]
    files = audited.unread()
    return Store([study_values(analysis), *read_sources(files, paths).values])


def audit_tracer(analysis: Analysis, doubted: Callable[[tuple[str, ...]], bool] = lambda _: False) -> Tracer:
    """The tracer for the reports of an audited package.

    `doubted` says whether some variants' recomputed scores cannot be trusted to contradict anything.
    """
    return Tracer(partial(_store, analysis), Recomputed(analysis, doubted), is_audit=True)


def _planned(root: Path, executor: Executor, implied: Implied) -> Study:
    request = Request(path=root)
    package = open_package(request, executor)
    return load_study(request, package, choose_plan(request, package, implied))


def _compared(root: Path, paths: list[str], executor: Executor) -> Study:
    plan = compare_plan([(None, path) for path in paths], {})
    return load_study(Request(bare=plan), Package("", Files(root, executor)), ChosenPlan(plan, "options"))


def folder_tracer(root: Path, sources: Sources, executor: Executor, implied: Implied) -> Tracer:
    """The tracer for a folder, with recomputed values where `check` or `compare` can read it.

    Where neither can without a question, it has only the values stored in the files.
    """
    loaders = [(partial(_planned, root, executor, implied), False)] if is_package(root) else []
    if 0 < len(sources.predictions) <= _MOST_PREDICTIONS:
        loaders.append((partial(_compared, root, sources.predictions, executor), True))
    tracer = partial(Tracer, empty=sources.empty_by_name())
    for load, is_guess in loaders:
        with suppress(UsageError, ReadError):
            if (analysis := analyse(load())).scores:
                values = [study_values(analysis), *sources.values]
                return tracer(partial(Store, values), Recomputed(analysis, is_guess=is_guess))
    return tracer(partial(Store, sources.values))
