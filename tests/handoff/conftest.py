import csv
import json
import shutil
import subprocess

import pytest


@pytest.fixture
def scored(tmp_path):
    """Makes a small unsealed package in which the second variant is clearly the better one."""

    def make(names=("old", "new"), metric="score", group="site", claim="mean better", scale=1.0):
        folder = tmp_path / "results"
        folder.mkdir()
        plan = ["version = 1", "[samples]", 'id = "id"', f"group = {quoted(group)}"]
        plan += ["[results]", f"score = {quoted(metric)}", "higher_is_better = true"]
        for place, name in enumerate(names):
            rows = [
                (f"s{i}", f"g{i // 2}", scale * (i % 7 / 20 + place * (0.3 + i % 5 / 50))) for i in range(60)
            ]
            with (folder / f"v{place}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", group, metric), *rows])
            plan += ["[[variants]]", f"name = {quoted(name)}", f'path = "v{place}.csv"']
        plan += ["[[claims]]", f'claim = "{claim}"', f"baseline = {quoted(names[0])}"] if claim else []
        (folder / "audit.toml").write_text("\n".join(plan) + "\n", encoding="utf-8")
        return folder

    def quoted(text):
        return json.dumps(text, ensure_ascii=False)

    return make


@pytest.fixture
def new_key(tmp_path):
    """Makes a throwaway key, and an allowed-signers file that names only it."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")

    def make(name="sender", passphrase=""):
        key, allowed = tmp_path / f"{name}_key", tmp_path / f"{name}_allowed"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", key], check=True)
        allowed.write_text(f"{name}@example.org {key.with_suffix('.pub').read_text()}")
        return key, allowed

    return make


@pytest.fixture
def snapshot():
    return lambda root: {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
