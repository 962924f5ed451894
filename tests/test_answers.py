"""A question's answers, as written for Python and for a plan, work when they are pasted in."""

import re

import numpy as np
import pandas as pd
import pytest

import glyphaudit

SCORES = np.random.default_rng(0).uniform(0.6, 0.8, (2, 12))
RUNS = pd.DataFrame(
    {"model": ["a"] * 6 + ["b"] * 6, "seed": [*range(6)] * 2, "accuracy": SCORES[0], "macro_f1": SCORES[1]}
)


def asked(function, *arguments, **options):
    with pytest.raises(glyphaudit.Question) as raised:
        function(*arguments, **options)
    return raised.value


def test_keywords_can_be_pasted(tmp_path):
    maps = np.random.default_rng(0).random((3, 6, 8, 8))
    arguments = [tmp_path / "a.npy", tmp_path / "b.npy"]
    for path, values in zip([*arguments, tmp_path / "truth.npy"], [*maps[:2], maps[2] > 0.5], strict=True):
        np.save(path, values)
    question = asked(glyphaudit.compare, *arguments, truth=tmp_path / "truth.npy")
    assert question.lines[-2:] == ["In Python, answer with:", "  threshold=0.5"]
    by_choice = glyphaudit.compare(*arguments, truth=tmp_path / "truth.npy", **question.choices[0])
    assert by_choice == glyphaudit.compare(*arguments, truth=tmp_path / "truth.npy", threshold=0.5)


def test_a_plans_key_can_be_pasted(tmp_path):
    RUNS.to_csv(tmp_path / "runs.csv", index=False)
    plan = tmp_path / "audit.toml"
    plan.write_text('version = 1\n[[seeds]]\npath = "runs.csv"\n')
    question = asked(glyphaudit.audit, tmp_path)
    assert question.lines[1:] == [
        'Set score = "accuracy" under [[seeds]] in audit.toml.',
        'Or set score = "macro_f1" under [[seeds]] in audit.toml.',
    ]
    plan.write_text(plan.read_text() + re.search("Set (.*) under", str(question))[1])
    assert {score.metric for score in glyphaudit.audit(tmp_path).scores} == {"accuracy"}


def test_another_error_keeps_its_words_and_gets_a_note():
    with pytest.raises(glyphaudit.UsageError) as raised:
        glyphaudit.seeds(RUNS, basis="observed")
    assert str(raised.value) == "--basis has an effect only with --claim."
    assert "is the keyword" in raised.value.__notes__[0]
