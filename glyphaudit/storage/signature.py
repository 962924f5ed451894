"""Signatures over the manifest, made and checked by OpenSSH."""

import codecs
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glyphaudit.model import Signature, UsageError

NAMESPACE = "glyphaudit"
_ARMOUR = b"-----BEGIN SSH SIGNATURE-----"
_BARE_KEY = re.compile(rb"(ssh|ecdsa|sk)-\S+\s+AAAA")


def _keygen(*arguments: str | Path, data: bytes | None = b"") -> subprocess.CompletedProcess[bytes]:
    """Run `ssh-keygen -Y`. With no `data`, it keeps our standard input."""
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
    """The manifest's SSH signature.

    The manifest goes in as a file, which leaves standard input free for a passphrase.
    """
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


def _signer(manifest: bytes, signature: Path, entry: bytes) -> str | None:
    """The name under which one line of an allowed-signers file accepts the signature."""
    with _saved(entry + b"\n") as allowed:
        given = ("-f", allowed, "-s", signature)
        found = _keygen("find-principals", *given)
        for signer in found.stdout.decode(errors="replace").splitlines() if not found.returncode else ():
            if not _keygen("verify", "-n", NAMESPACE, "-I", signer, *given, data=manifest).returncode:
                return signer
    return None


def verify(manifest: bytes, signature: bytes, allowed_signers: Path) -> tuple[Signature, str]:
    """The signature's status, and if it is not verified, why, in words that follow the file's name."""
    if not os.access(allowed_signers, os.R_OK):
        raise UsageError(f"--allowed-signers {allowed_signers} cannot be read: permission denied.")
    lines = allowed_signers.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    entries = [line for line in map(bytes.strip, lines) if line and not line.startswith(b"#")]
    if entries and all(map(_BARE_KEY.match, entries)):
        raise UsageError(
            f"--allowed-signers {allowed_signers} is a bare public key. "
            "Each line needs the signer's name first: NAME ssh-ed25519 AAAA…"
        )
    if not signature.startswith(_ARMOUR):
        return Signature("invalid"), "is not an SSH signature"
    if not fits(manifest, signature):
        return Signature("invalid"), "does not fit the manifest: one of them has changed since it was signed"
    # A line at a time, since find-principals stops at the first line with the key, whatever its namespaces.
    with _saved(signature) as saved:
        for entry in entries:
            if signer := _signer(manifest, saved, entry):
                return Signature("verified", signer), ""
    return Signature("invalid"), f"was made with a key that {allowed_signers.name} does not allow"
