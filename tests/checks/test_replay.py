import hashlib
import json
import os
import sys

import numpy as np
import pytest
import torch
from packages import errors, sha256
from safetensors.torch import save_file

import glyphaudit

SEG = "models/seg_best.pt"


def reseal(root, change):
    """Make a change, then carry each new digest into every file that quotes the old one."""
    digests = {path: sha256(path) for path in root.rglob("*") if path.is_file()}
    change()
    while moved := {
        old: sha256(path) for path, old in digests.items() if path.exists() and sha256(path) != old
    }:
        digests = {path: sha256(path) for path in digests if path.exists()}
        for path in (path for path in digests if path.suffix in (".json", ".md")):
            text = path.read_text("utf-8")
            for old, new in moved.items():
                text = text.replace(old, new)
            path.write_text(text, "utf-8")


def resave(root, change):
    saved = torch.load(root / SEG, weights_only=True)
    change(saved)
    reseal(root, lambda: torch.save(saved, root / SEG))


def replay_errors(root, **options):
    return [f for f in errors(glyphaudit.audit(root, replay=True, **options)) if f.rule == "claims.replay"]


def checkpoint_evidence(report):
    return [claim.conditions[0].evidence for claim in report.claims]


def test_a_replay_raises_the_checkpoint_to_recomputed(example):
    assert checkpoint_evidence(glyphaudit.audit(example)) == ["recorded", "recorded"]
    report = glyphaudit.audit(example, replay=True)
    assert (report.status, checkpoint_evidence(report)) == ("pass", ["recomputed", "recomputed"])


def test_other_weights_do_not_reproduce_the_masks(example):
    resave(example, lambda saved: next(iter(saved["model_state_dict"].values())).mul_(0.5))
    assert "does not reproduce the masks" in replay_errors(example)[0].message


def test_changed_logits_are_found_by_sample(example):
    path = example / "artifacts/cnn_clean_logits.npy"
    logits = np.load(path)
    logits[7] += 0.01
    reseal(example, lambda: np.save(path, logits))
    [finding] = replay_errors(example)
    assert finding.samples == (str(np.load(example / "artifacts/test_index.npy")[7]),)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda saved: saved["model_state_dict"].update(extra=torch.zeros(1)), "do not match the model"),
        (lambda saved: saved.update(threshold=0.25), "threshold 0.5"),
        (lambda saved: saved.update(epoch=1), "epoch"),
    ],
)
def test_a_checkpoint_that_contradicts_the_package_is_an_error(example, change, words):
    resave(example, change)
    assert words in replay_errors(example)[0].message


def test_the_card_must_give_the_real_parameter_count(example):
    card = json.loads((example / "model_card.json").read_text())
    reseal(example, lambda: (example / "model_card.json").write_text(json.dumps(card | {"params": 5})))
    assert "parameter count 5" in replay_errors(example)[0].message


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_code_bearing_checkpoint_is_refused_and_nothing_runs(example, tmp_path):
    resave(example, lambda saved: saved.update(hook=MakesAFolder(tmp_path / "ran")))
    assert "Nothing in it was run" in replay_errors(example)[0].message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04cut", hashlib.sha512(b"noise").digest()])
def test_a_corrupt_checkpoint_is_refused(example, content):
    reseal(example, lambda: (example / SEG).write_bytes(content))
    assert "damaged" in replay_errors(example)[0].message


def test_another_architecture_needs_the_auditors_own_class(example, tmp_path, monkeypatch, cli):
    resave(example, lambda saved: saved.update(arch="os:system"))
    report = glyphaudit.audit(example, replay=True)
    assert checkpoint_evidence(report) == ["recorded", "recomputed"]
    assert any("--model" in finding.remedy for finding in report.findings)
    assert (
        checkpoint_evidence(glyphaudit.audit(example, replay=True, model="glyphaudit.networks:SmallUNet"))[0]
        == "recomputed"
    )
    (example / "theirs.py").write_text("open('ran', 'w')")
    monkeypatch.setattr(sys, "path", [*sys.path, str(example)])
    monkeypatch.chdir(tmp_path)
    outcome = cli("check", example, "--replay", "--model", "theirs:Net")
    assert (outcome.code, "inside the package" in outcome.err, (tmp_path / "ran").exists()) == (
        2,
        True,
        False,
    )


def test_without_torch_it_says_how_to_install_it(example, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    outcome = cli("check", example, "--replay")
    assert (outcome.code, 'pip install "glyphaudit[torch]"' in outcome.err) == (2, True)
    assert cli("check", example).code == 0


UNET = "glyphaudit.networks:SmallUNet"


@pytest.mark.parametrize(
    "layout",
    [
        lambda state: state,
        lambda state: {"ema": {key: 0 * value for key, value in state.items()}, "model": state},
        lambda state: {"generator": state, "optimizer": {"state": {}, "param_groups": []}},
        lambda state: {"state_dict": {f"module._orig_mod.{key}": value for key, value in state.items()}},
    ],
)
def test_the_weights_are_found_where_training_scripts_put_them(example, layout):
    state = torch.load(example / SEG, weights_only=True)["model_state_dict"]
    reseal(example, lambda: torch.save(layout(state), example / SEG))
    assert checkpoint_evidence(glyphaudit.audit(example, replay=True, model=UNET))[0] == "recomputed"


def test_two_sets_of_weights_are_never_guessed_between(example):
    state = torch.load(example / SEG, weights_only=True)["model_state_dict"]
    reseal(example, lambda: torch.save({"student": state, "teacher": state}, example / SEG))
    assert "student and teacher" in replay_errors(example, model=UNET)[0].message


def test_a_safetensors_file_is_replayed(example):
    state, path = torch.load(example / SEG, weights_only=True)["model_state_dict"], example / "w.safetensors"
    (example / SEG).rename(path)

    def convert():
        save_file({key: value.contiguous() for key, value in state.items()}, path)
        for text in (one for one in example.rglob("*") if one.suffix in (".json", ".md", ".toml")):
            text.write_text(text.read_text("utf-8").replace(SEG, path.name), "utf-8")

    reseal(example, convert)
    assert checkpoint_evidence(glyphaudit.audit(example, replay=True, model=UNET))[0] == "recomputed"
    reseal(example, lambda: path.write_bytes(path.read_bytes()[:-9]))
    assert "damaged" in replay_errors(example, model=UNET)[0].message
