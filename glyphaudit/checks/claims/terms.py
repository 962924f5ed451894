"""Which claims and files are the recipient's own."""

from typing import Literal

from glyphaudit.model.plan import names
from glyphaudit.storage.files import DATA, OWN
from glyphaudit.study.load import Study


def stated_by(study: Study, claim_id: str) -> Literal["sender", "recipient"] | None:
    """Whose claim it is. None outside a package, and in the audit that a sender runs before sealing."""
    request = study.request
    if request.bare is not None or not request.sealed:
        return None
    ids = study.written_plan.claim_ids
    added = ids[len(ids) - len(request.terms.claims) :] if request.terms else []
    return "recipient" if study.origin == "recipient" or claim_id in added else "sender"


def results_taken_from_recipient(study: Study) -> list[str]:
    """The recipient's files that the package presents as a variant's results."""
    files = study.package.files
    if study.request.bare is not None:
        return []
    refs = (ref for run in study.runs for ref in (*run.paths, run.content_path, run.spec.logits or ""))
    return sorted({ref for ref in map(files.ref, refs) if ref.startswith(OWN)})


def recipients_files(study: Study) -> set[str]:
    """The files that the recipient supplied, which the sender's manifest cannot list."""
    files, request = study.package.files, study.request
    own = {ref for ref in files.digests if ref.startswith(OWN)}
    if request.data is None or files.data is None or files.data.is_relative_to(files.base):
        return own
    in_data = {ref for ref in files.digests if ref.startswith(DATA)}
    if study.origin == "recipient":
        return own | in_data
    # The sender's plan may take only its truth from a folder of the recipient's, and never its results.
    references = (*names(study.plan.truth.path or ()), study.plan.samples.metadata or "")
    starts = tuple(files.ref(path).partition("*")[0] for path in references if path)
    results = {ref for run in study.runs for ref in (*run.paths, run.content_path)}
    return own | {ref for ref in in_data - results if ref.startswith(starts)}
