import subprocess

import pytest

from glyphaudit.model import UsageError
from glyphaudit.storage import signature


def test_openssh_alone_verifies_what_pack_signed(cli, scored, new_key):
    folder, (key, allowed) = scored(), new_key()
    cli("pack", folder, "--sign", key)
    command = ["ssh-keygen", "-Y", "verify", "-n", "glyphaudit", "-I", "sender@example.org", "-f", allowed]
    manifest = (folder / "manifest.json").read_bytes()
    subprocess.run([*command, "-s", folder / "manifest.json.sig"], input=manifest, check=True)


def test_a_signature_stays_only_while_it_fits(cli, scored, new_key):
    folder = scored()
    cli("pack", folder, "--sign", new_key()[0])
    assert ", signed." in cli("pack", folder).out
    (folder / "manifest.json.sig").write_text("damaged")
    assert cli("pack", folder, "--reseal").code == 0
    assert not (folder / "manifest.json.sig").exists()


def test_a_signature_for_another_purpose_is_not_verified(new_key):
    key, allowed = new_key()
    command = ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", key]
    made = subprocess.run(command, input=b"manifest", capture_output=True, check=True).stdout
    assert signature.verify(b"manifest", made, allowed)[0].state == "invalid"
    assert signature.verify(b"manifest", b"", allowed)[1] == "is not an SSH signature"


@pytest.mark.parametrize("option", ['namespaces="git"', 'valid-before="20000101"'])
def test_a_key_that_is_allowed_for_something_else_is_not_verified(new_key, option):
    key, allowed = new_key()
    allowed.write_text(allowed.read_text().replace(" ", f" {option} ", 1))
    assert signature.verify(b"manifest", signature.sign(b"manifest", key), allowed)[0].state == "invalid"


def test_a_key_that_cannot_sign_leaves_the_folder_alone(cli, scored, new_key, snapshot):
    folder, (key, allowed) = scored(), new_key()
    inside = key.rename(folder / "key")
    before = snapshot(folder)
    for given, words in ((allowed, "could not sign"), (key, "not a file"), (inside, "inside the package")):
        outcome = cli("pack", folder, "--sign", given)
        assert (outcome.code, words in outcome.err) == (2, True)
    assert snapshot(folder) == before


def test_without_openssh_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="OpenSSH"):
        signature.sign(b"manifest", tmp_path / "key")


def test_a_bare_public_key_is_the_recipients_likely_cause(new_key):
    key, _ = new_key()
    with pytest.raises(UsageError, match="bare public key"):
        signature.verify(b"manifest", signature.sign(b"manifest", key), key.with_suffix(".pub"))


@pytest.mark.parametrize(
    ("lines", "signer"),
    [
        ('a@git namespaces="git" {key}\nb@work namespaces="glyphaudit" {key}', "b@work"),
        ('old valid-before="20000101" {key}\n\n# renewed\nnew {key}', "new"),
        ('a@git namespaces="git" {key}\nb@work namespaces="file" {key}', None),
        ("# gone {key}", None),
        ("ssh-release@example.org {key}", "ssh-release@example.org"),
        ("\ufeffada {key}\r\n", "ada"),
    ],
)
def test_any_line_of_the_allowed_signers_may_accept_the_key(new_key, lines, signer):
    key, allowed = new_key()
    allowed.write_bytes(lines.format(key=key.with_suffix(".pub").read_text().strip()).encode())
    found, _ = signature.verify(b"manifest", signature.sign(b"manifest", key), allowed)
    assert (found.state, found.signer) == ("verified" if signer else "invalid", signer)
