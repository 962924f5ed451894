"""The Layout and Names laws, over generated studies of every kind of prediction that a table can hold."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import glyphaudit

MODELS = ("forest", "lasso")
WORDS = np.array(["the", "cat", "dog", "sat", "ran", "on", "by", "a", "mat", "log", "red", "big"])


def scores(rng, skill, truth):
    return {"dice": np.clip(rng.normal(0.4 + 0.4 * skill, 0.1), 0, 1).round(6)}


def labels(rng, skill, truth):
    label = (truth * 3).astype(int)
    wrong = (label + rng.integers(1, 3, len(label))) % 3
    return {"label": label, "prediction": np.where(rng.random(len(label)) < 0.4 + 0.5 * skill, label, wrong)}


def probabilities(rng, skill, truth):
    label = (truth > 0.5).astype(int)
    return {
        "label": label,
        "probability": (1 / (1 + np.exp(-rng.normal(3 * skill * (label - 0.5))))).round(6),
    }


def values(rng, skill, truth):
    return {"label": (10 * truth).round(6), "prediction": (10 * truth + rng.normal(0, 1.5 - skill)).round(6)}


def text(rng, skill, truth):
    words = WORDS[np.random.default_rng(0).integers(0, len(WORDS), (len(truth), 8))]
    heard = np.where(
        rng.random(words.shape) < 0.6 + 0.35 * skill[:, None], words, rng.choice(WORDS, words.shape)
    )
    return {"reference": list(map(" ".join, words)), "prediction": list(map(" ".join, heard))}


KINDS = {"dice": scores, "accuracy": labels, "auroc": probabilities, "mae": values, "wer": text}


@dataclass
class Generated:
    metric: str
    frames: dict

    @property
    def claim(self):
        return f"lasso beats forest in {self.metric}"

    @property
    def long(self):
        return pd.concat([one.assign(method=name) for name, one in self.frames.items()], ignore_index=True)


def generated(metric, seed, n=90, runs=1, gain=None, columns=lambda name: {}):
    """`gain` is the candidate's further skill in each row of one run."""
    rng = np.random.default_rng(seed)
    truth, frames = rng.random(n), {}
    gain = np.full(n, rng.choice([0, 0.1, 0.4])) if gain is None else gain
    for name in MODELS:
        parts = []
        for run in range(runs):
            skill = 0.5 + (gain if name == "lasso" else np.zeros(n))
            own = {"id": [f"s{i:03d}" for i in range(n)], **KINDS[metric](rng, skill, truth), **columns(name)}
            parts.append(pd.DataFrame(own | ({"seed": run} if runs > 1 else {})))
        frames[name] = pd.concat(parts, ignore_index=True)
    return Generated(metric, frames)


def in_files(study, folder):
    for name, frame in study.frames.items():
        frame.to_csv(folder / f"{name}_results.csv", index=False)
    (folder / "config.json").write_text('{"lr": 0.1}')
    return [folder]


def in_other_formats(study, folder):
    study.frames["forest"].to_parquet(folder / "forest.parquet")
    study.frames["lasso"].to_json(folder / "lasso.json", orient="records", lines=True)
    return [folder / "lasso.json", folder / "forest.parquet"]


def in_a_long_table(study, folder):
    study.long.to_csv(folder / "all.tsv", sep="\t")
    return [folder / "all.tsv"]


def in_a_wide_table(study, folder):
    own = study.frames["forest"].columns.intersection(["dice", "prediction", "probability"])[0]
    wide = study.frames["forest"].drop(columns=own)
    return [wide.assign(**{f"{own}_{name}": frame[own] for name, frame in study.frames.items()})]


def in_nested_json(study, folder):
    document = {name: json.loads(frame.to_json(orient="records")) for name, frame in study.frames.items()}
    (folder / "all.json").write_text(json.dumps(document))
    return [folder / "all.json"]


def in_folders(study, folder):
    for name, frame in study.frames.items():
        for seed, rows in frame.groupby("seed") if "seed" in frame else [(0, frame)]:
            (run := folder / name / f"seed_{seed}").mkdir(parents=True)
            rows.drop(columns="seed", errors="ignore").to_csv(run / "test.csv", index=False)
            (run / "notes.md").write_text("A run.")
    return [folder]


def outcome(report):
    [claim] = report.claims
    [estimate] = (test.estimate for test in claim.tests)
    return report.status, claim.verdict, [estimate.estimate, estimate.low, estimate.high]


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("metric", KINDS)
def test_another_layout_gives_the_same_estimate_and_verdict(tmp_path, metric, runs):
    study = generated(metric, seed=runs + len(metric), runs=runs)
    status, verdict, numbers = outcome(glyphaudit.compare(study.frames, claim=study.claim))
    for layout in (in_files, in_other_formats, in_a_long_table, in_a_wide_table, in_nested_json, in_folders):
        (folder := tmp_path / layout.__name__).mkdir()
        found = outcome(glyphaudit.compare(*layout(study, folder), claim=study.claim))
        assert (layout.__name__, *found) == (layout.__name__, status, verdict, pytest.approx(numbers))


def passes(frames, claim):
    try:
        return glyphaudit.compare(frames, claim=claim).status == "pass"
    except glyphaudit.UsageError:
        return False


def with_patients(metric, seed):
    """The gain is large for some patients, and the other way for others."""
    patient = np.arange(480) // 60
    gain = np.array([0.45, -0.4, 0.45, 0.45, -0.4, 0.45, 0.45, -0.4])[patient]
    return generated(metric, seed, n=480, gain=gain, columns=lambda name: {"patient": patient})


def with_shots(metric, seed):
    return generated(
        metric, seed, gain=np.full(90, 0.45), columns=lambda name: {"shots": 5 * (name == "lasso")}
    )


def with_seeds(metric, seed):
    """One lucky run carries the candidate."""
    study = generated(metric, seed, runs=3, gain=np.zeros(90))
    lucky = generated(metric, seed, gain=np.full(90, 0.49)).frames["lasso"]
    study.frames["lasso"] = pd.concat(
        [lucky.assign(seed=0), study.frames["lasso"].query("seed > 0")], ignore_index=True
    )
    return study


def with_splits(metric, seed):
    """The candidate leads on its training rows alone."""
    is_train = np.arange(300) % 3 > 0
    split = np.where(is_train, "train", "test")
    return generated(
        metric, seed, n=300, gain=np.where(is_train, 0.45, -0.1), columns=lambda name: {"split": split}
    )


def as_a_series(title):
    def made(metric, seed):
        rng = np.random.default_rng(seed)
        curves = {name: 0.7 + 0.01 * place + rng.normal(0, 0.01, 12) for place, name in enumerate(MODELS)}
        return Generated(
            "dice", {name: pd.DataFrame({title: range(12), "dice": own}) for name, own in curves.items()}
        )

    return made


TRAPS = [(trap, metric) for trap in (with_patients, with_shots, with_seeds, with_splits) for metric in KINDS]


@pytest.mark.parametrize(
    ("trap", "metric"), [*TRAPS, (as_a_series("epoch"), "dice"), (as_a_series("fold"), "dice")]
)
def test_a_meaningless_title_never_makes_a_pass(trap, metric):
    study = trap(metric, seed=len(metric))
    assert not passes(study.frames, study.claim)
    for title in study.frames["lasso"]:
        renamed = {name: frame.rename(columns={title: "zork"}) for name, frame in study.frames.items()}
        assert (title, passes(renamed, study.claim)) == (title, False)
