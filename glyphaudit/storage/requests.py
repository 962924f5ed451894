"""Open what a request names, so that the rest of the audit sees no credential."""

from msgspec.structs import replace

from glyphaudit.model import Request, UsageError
from glyphaudit.model.plan import Truth, names
from glyphaudit.storage.files import OWN
from glyphaudit.storage.sources import Sources


def with_sources_open(request: Request, sources: Sources) -> Request:
    """The request with each path as `Files` knows it. Its package is left to `open_package`."""
    if request.bare is not None:
        return replace(request, bare=sources.mounted(request.bare))
    if request.trace is not None:
        folder = request.path and sources.local(request.path)
        return replace(request, path=folder, trace=tuple(map(sources.local, request.trace)))
    terms, in_memory = request.terms, request.in_memory
    if terms and terms.truth.first in in_memory:
        in_memory = {OWN + ref: content for ref, content in in_memory.items()}
        terms = replace(terms, truth=Truth(path=f"{OWN}{terms.truth.first}"))
    elif terms and terms.truth.path:
        paths = names(terms.truth.path)
        if len(paths) > 1:
            raise UsageError(
                "Give --truth once for a package. For several references, use --plan and --data."
            )
        terms = replace(terms, truth=Truth(path=sources.mount_as(OWN, paths[0])))
    return replace(
        request,
        terms=terms,
        in_memory=in_memory,
        plan=request.plan and sources.local(request.plan),
        allowed_signers=request.allowed_signers and sources.local(request.allowed_signers),
    )
