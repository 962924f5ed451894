"""Who sealed the package?"""

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule
from glyphaudit.model import ReadError, Signature, UsageError
from glyphaudit.storage import limits, signature
from glyphaudit.storage.manifest import MANIFEST, SIGNATURE
from glyphaudit.study.load import Study


def verify_signature(study: Study) -> tuple[Signature, str | None]:
    """The state of the package's signature and, if it is invalid, the cause."""
    package, allowed = study.package, study.request.allowed_signers
    has_one = SIGNATURE in package.files.present and package.sealed
    if allowed is None:
        return Signature("unchecked" if has_one else "unsigned"), None
    if not allowed.is_file():
        raise UsageError(f"--allowed-signers {allowed} is not a file.")
    if not has_one or package.manifest_path != MANIFEST:
        return Signature("unsigned"), None
    try:
        data = package.files.read(SIGNATURE, limits.DOCUMENT_BYTES, document=True)
        return signature.verify(package.manifest_bytes, data, allowed)
    except ReadError as problem:
        return Signature("invalid"), problem.cause


@rule(
    "manifest.signature",
    "The manifest is signed by an allowed signer",
    remedy="Ask the sender for a package signed with `glyphaudit pack --sign KEY`, "
    "and check their public key.",
    idle="the package is unsigned",
)
def signed(facts: Facts) -> Steps:
    """Anyone who changes a file can write a new manifest; only a signature shows who sealed it.
    With --allowed-signers, anything short of a verified signature is an error.
    """
    if facts.study.request.allowed_signers is None:
        if facts.signature.state == "unchecked":
            yield Outcome(reason="it is signed, but not checked (give --allowed-signers FILE)")
        return
    yield Outcome(examined=1)
    if facts.signature_problem:
        yield error("manifest.signature.invalid", f"{SIGNATURE} {facts.signature_problem}", path=SIGNATURE)
    elif facts.signature.state != "verified":
        message = "The package is unsigned, and a signature is required"
        yield error("manifest.signature.unsigned", message, path=SIGNATURE)
