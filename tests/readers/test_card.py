"""A model card's values are checked however they are written."""

import json

import pytest
from tables import write

from glyphaudit.readers.card import read_card

HUB = """---
model-index:
- name: m
  results:
  - dataset: {name: reviews, split: test}
    metrics:
    - type: accuracy
      value: VALUE
---
"""
FORMS = ["{:.0%}", "{:.2f} +/- 0.06", "{:.2f} ± 0.06", "{:.1%}", "~{:.2f}", "{:.1e}", " {:.2f} "]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("card", ["README.md", "model_card.json"])
def test_a_value_written_as_text_is_checked(tmp_path, cli, card, form):
    write(tmp_path / "m.csv", id=range(50), label=[0, 1] * 25, prediction=[0, 1] * 20 + [1, 0] * 5)
    (tmp_path / "audit.toml").write_text('version = 1\n[[variants]]\npath = "m.csv"\n')
    for value, status in ((0.8, "traced"), (0.99, "wrong")):
        text = form.format(value)
        own = json.dumps({"evaluation": {"variant": "m", "split": "2024", "accuracy": text}})
        (tmp_path / card).write_text(
            HUB.replace("VALUE", f'"{text}"') if card == "README.md" else own, "utf-8"
        )
        assert cli("check", tmp_path, "--format", "json").json["figures"][0]["status"] == status


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_front_matter_is_read_with_any_line_ending(newline):
    card = read_card("README.md", HUB.replace("VALUE", "0.90").replace("\n", newline).encode())
    assert [(stated.text, stated.line) for stated in card.numbers] == [("0.90", 8)]


@pytest.mark.parametrize("card", [HUB.replace("\n", "\r"), HUB.replace("model-index", '"model-index"')])
def test_a_readme_is_known_as_a_card_however_it_is_saved(tmp_path, cli, card):
    write(tmp_path / "m.csv", id=range(50), label=[0, 1] * 25, prediction=[0, 1] * 20 + [1, 0] * 5)
    (tmp_path / "audit.toml").write_text('version = 1\n[[variants]]\npath = "m.csv"\n')
    (tmp_path / "README.md").write_bytes(card.replace("VALUE", "0.99").encode())
    assert [one["status"] for one in cli("check", tmp_path, "--format", "json").json["figures"]] == ["wrong"]
