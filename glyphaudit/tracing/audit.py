"""The tracer of an audit: the study's results, and the package's small result files as further sources."""

from collections.abc import Callable
from functools import partial

from glyphaudit.analysis.results import Analysis
from glyphaudit.storage import limits
from glyphaudit.storage.files import Files
from glyphaudit.storage.inventory import MANIFEST_FILES
from glyphaudit.tracing.recomputed.study import Recomputed
from glyphaudit.tracing.recomputed.values import study_values
from glyphaudit.tracing.sources.folder import read_sources
from glyphaudit.tracing.sources.store import Store
from glyphaudit.tracing.tracer import Tracer


def _store(analysis: Analysis) -> Store:
    """The files are read apart from the audit's own, since no verdict rests on them."""
    study, audited = analysis.study, analysis.study.package.files
    no_sources = {*MANIFEST_FILES, *study.documents.card_paths, *study.documents.reports}
    paths = [p for p in audited.present if p not in no_sources and audited.size(p) <= limits.DOCUMENT_BYTES]
    files = Files(audited.root, audited.executor)
    files.expected = audited.expected
    return Store([study_values(analysis), *read_sources(files, paths).values])


def audit_tracer(analysis: Analysis, doubted: Callable[[tuple[str, ...]], bool] = lambda _: False) -> Tracer:
    """`doubted` says whether some variants' recomputed scores cannot be trusted to contradict anything."""
    return Tracer(partial(_store, analysis), Recomputed(analysis, doubted))
