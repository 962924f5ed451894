"""A file in the wrong place is one finding, however many documents and numbers it then contradicts."""

import json
import shutil

import numpy as np
import pytest
from packages import errors, sha256

import glyphaudit

CLEAN, CORRUPT = "artifacts/clean_masks.npy", "artifacts/corrupt_masks.npy"


def relisted(root):
    manifest = json.loads((root / "manifest.json").read_text())
    for entry in manifest["files"].values():
        entry["sha256"] = sha256(root / entry["path"])
    (root / "manifest.json").write_text(json.dumps(manifest))
    return glyphaudit.audit(root)


def swap(first, second):
    held = first.read_bytes()
    shutil.copy(second, first)
    second.write_bytes(held)


def verdicts(report):
    return [claim.verdict for claim in report.claims]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("models/seg_best.pt", ["unverified", "supported"]),
        ("models/cnn_best.pt", ["supported", "unverified"]),
    ],
)
def test_a_replaced_checkpoint_is_named_and_fails_only_its_own_claim(example, path, expected):
    (example / path).write_bytes(b"another model")
    report = relisted(example)
    assert [(one.code, one.path) for one in report.findings] == [("manifest.card.replaced", path)]
    assert verdicts(report) == expected


def test_mask_files_swapped_after_and_before_sealing(example):
    swap(example / CLEAN, example / CORRUPT)
    assert [one.code for one in errors(glyphaudit.audit(example))] == ["manifest.changed.swapped"]
    report = relisted(example)
    [finding] = report.findings
    assert f"{CLEAN} holds the masks of corrupt" in finding.message
    assert verdicts(report) == ["unverified", "supported"]


def test_masks_from_another_run(example):
    masks = np.load(example / CORRUPT)
    np.save(example / CORRUPT, masks | np.roll(masks, 1, axis=-1))
    assert [(one.code, one.path) for one in errors(relisted(example))] == [
        ("schema.masks.other-file", CORRUPT)
    ]
