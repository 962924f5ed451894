"""Signatures over the manifest, made and checked by OpenSSH."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glyphaudit.model import Signature, UsageError

NAMESPACE = "glyphaudit"
_ARMOUR = b"-----BEGIN SSH SIGNATURE-----"


def _keygen(*arguments: str | Path, data: bytes | None = b"") -> subprocess.CompletedProcess[bytes]:
    """With no `data`, ssh-keygen keeps our standard input."""
    program = shutil.which("ssh-keygen")
    if program is None:
        raise UsageError("Signatures need ssh-keygen, from OpenSSH 8.2 or later. Install the OpenSSH client.")
    return subprocess.run([program, "-Y", *arguments], input=data, capture_output=True, check=False)


def _complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(result.stderr.decode(errors="replace").split())


@contextmanager
def _saved(content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="glyphaudit-") as folder:
        path = Path(folder) / "saved"
        path.write_bytes(content)
        yield path


def sign(manifest: bytes, key: Path) -> bytes:
    """The manifest goes in as a file, which leaves standard input free for a passphrase."""
    with _saved(manifest) as saved:
        answers = None if os.isatty(0) else b""
        result = _keygen("sign", "-q", "-n", NAMESPACE, "-f", key.absolute(), saved, data=answers)
        made = saved.with_suffix(".sig")
        if result.returncode or not made.is_file():
            raise UsageError(f"ssh-keygen could not sign with {key}: {_complaint(result)}")
        return made.read_bytes()


def fits(manifest: bytes, signature: bytes) -> bool:
    """Whether some key made this signature over these bytes. It says nothing about whose key."""
    with _saved(signature) as saved:
        return not _keygen("check-novalidate", "-n", NAMESPACE, "-s", saved, data=manifest).returncode


def verify(manifest: bytes, signature: bytes, allowed_signers: Path) -> tuple[Signature, str]:
    """The outcome, and the cause where it is not verified."""
    if not os.access(allowed_signers, os.R_OK):
        raise UsageError(f"--allowed-signers {allowed_signers} cannot be read: permission denied.")
    if allowed_signers.read_bytes().startswith((b"ssh-", b"ecdsa-sha2-", b"sk-ssh-", b"sk-ecdsa-")):
        raise UsageError(
            f"--allowed-signers {allowed_signers} is a bare public key. "
            "Each line needs the signer's name first: NAME ssh-ed25519 AAAA…"
        )
    if not signature.startswith(_ARMOUR):
        return Signature("invalid"), "is not an SSH signature"
    if not fits(manifest, signature):
        return Signature("invalid"), "does not fit the manifest: one of them has changed since it was signed"
    with _saved(signature) as saved:
        given = ("-f", allowed_signers.absolute(), "-s", saved)
        found = _keygen("find-principals", *given)
        for signer in found.stdout.decode(errors="replace").splitlines() if not found.returncode else ():
            if not _keygen("verify", "-n", NAMESPACE, "-I", signer, *given, data=manifest).returncode:
                return Signature("verified", signer), ""
    return Signature("invalid"), f"was made with a key that {allowed_signers.name} does not allow"
