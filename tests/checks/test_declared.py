"""A package is held to what its split files and cards say of its samples."""

import json
import random

import pytest
from two_tables import PLAN

IDS = [f"img{number}" for number in random.Random(0).sample(range(900), 300)]
TRAIN, VAL, TEST = IDS[:160], IDS[160:220], IDS[220:]


def lines(ids, form="{}"):
    return "".join(form.format(one) + "\n" for one in ids)


LAYOUTS = {
    "lists": lambda train, test: {"meta/ids.json": json.dumps({"train": train, "val": VAL, "test": test})},
    "nested": lambda train, test: {"run.json": json.dumps({"data": {"train_idx": train, "test_idx": test}})},
    "by id": lambda train, test: {
        "a.json": json.dumps(dict.fromkeys(test, "test") | dict.fromkeys(train, "train"))
    },
    "paths": lambda train, test: {
        "sets/train.txt": lines(train, "images/{}.jpg 3"),
        "sets/test.txt": lines(test, "images/{}.jpg 3"),
    },
    "table": lambda train, test: {
        "index.csv": "name,use\n" + lines(train, "{},train") + lines(test, "{},test")
    },
}


@pytest.fixture
def audit(tmp_path, cli):
    def run(ids, files):
        noise = random.Random(1)
        for name, level in (("old", 0.5), ("new", 0.7)):
            rows = "".join(f"{one},{level + noise.random() / 5:.4f}\n" for one in ids)
            (tmp_path / f"{name}.csv").write_text("id,dice\n" + rows)
        for name, content in {"audit.toml": PLAN, **files}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        report = cli("check", tmp_path, "--format", "json").json
        found = [one["code"] for one in report["findings"] if one["rule"] == "manifest.samples"]
        return report["claims"][0]["verdict"], [code.rpartition(".")[2] for code in found]

    return run


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_split_file(audit, layout):
    assert audit(TEST, layout(TRAIN, TEST)) == ("supported", [])
    assert audit(TEST[:70], layout(TRAIN, TEST)) == ("unverified", ["absent"])
    assert audit(TEST, layout(TRAIN + TEST[:3], TEST)) == ("unverified", ["trained-on"])
    assert audit(TRAIN, layout(TRAIN, TEST)) == ("unverified", ["on-training"])


def test_row_numbers_are_compared_only_by_their_count(audit):
    numbers = random.Random(2).sample(range(300), 300)
    files = {"split.json": json.dumps({"train": numbers[80:], "test": numbers[:80]})}
    assert audit(range(80), files) == ("supported", [])
    assert audit(range(70), files) == ("unverified", ["count"])
    assert (
        audit(range(80), {"split.json": json.dumps({"train": [*range(220)], "test": [*range(80)]})})[1] == []
    )


def test_validation_results_and_folds_are_honest(audit):
    assert audit(VAL, LAYOUTS["lists"](TRAIN, TEST)) == ("supported", [])
    folds = [{"val": IDS[k::5], "train": sorted(set(IDS) - set(IDS[k::5]))} for k in range(5)]
    files = {"meta/ids.json": json.dumps(folds)}
    assert audit(IDS, files) == audit(IDS[2::5], files) == ("supported", [])
    assert audit(IDS[20:], files) == ("unverified", ["absent"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("info.json", '{"n_train": 900, "n_test": 80, "test_batch_size": 512}'),
        ("split.json", '{"train": 900, "test": 80}'),
        ("model_card.json", '{"data": {"split": "test", "num_examples": 80}}'),
        ("model_card.md", "---\nsplits:\n- name: test\n  num_examples: 80\n---\n# Model\n"),
        ("model_card.md", "# Model\n\nIt was trained on 9,000 images, and scored on 80 test images.\n"),
    ],
)
def test_a_stated_count(audit, name, content):
    assert audit(TEST, {name: content})[1] == []
    assert audit(TEST[:70], {name: content}) == ("unverified", ["count"])
