"""Ordinary honest comparisons, under the column names that common tools write, pass with no option."""

import numpy as np
import pandas as pd
import pytest
from tables import found, pair, write

N = 240
SHARED = np.random.default_rng(11)
CLASS, TARGET = SHARED.integers(0, 3, N), SHARED.normal(50, 10, N)
FLAG, NAMES = CLASS % 2, np.array(["cat", "dog", "owl"])
ROWS = np.arange(N)


class Model:
    """Makes a variant's columns. A higher `skill`, from 0 to 1, is better under every metric."""

    def __init__(self, name, skill):
        self.name, self.skill, self.rng = name, skill, np.random.default_rng(len(name))
        self.right = self.rng.random(N) < skill
        self.classes = np.where(self.right, CLASS, (CLASS + self.rng.integers(1, 3, N)) % 3)
        self.probability = 1 / (1 + np.exp(-(4 * skill - 1.7) * (2 * FLAG - 1) - self.rng.normal(size=N)))
        self.values = TARGET + self.rng.normal(0, 10 * (1 - skill), N)

    def good(self, scale=1):
        return scale * self.rng.beta(20 * self.skill, 20 * (1 - self.skill), N)

    def bad(self, scale=1):
        return scale - self.good(scale)

    def noise(self, scale=1):
        return scale * self.rng.random(N)


def ids(form):
    return [form.format(row) for row in ROWS]


SAMPLES = {
    "plain Dice": lambda m: {"id": ROWS, "dice": m.good()},
    "plain labels": lambda m: {"id": ROWS, "label": CLASS, "prediction": m.classes},
    "scikit-learn classes": lambda m: {"y_true": CLASS, "y_pred": m.classes},
    "scikit-learn split": lambda m: {
        "y_test": FLAG,
        "y_pred": 1 * (m.probability > 0.5),
        "y_proba": m.probability,
    },
    "scikit-learn regression": lambda m: {"": ROWS, "y_true": TARGET, "y_pred": m.values},
    "out of fold": lambda m: {"id": ROWS, "fold": ROWS % 5, "target": FLAG, "pred": m.probability},
    "PyCaret": lambda m: {"target": CLASS, "prediction_label": m.classes, "prediction_score": m.noise()},
    "pipeline": lambda m: {
        "text": ids("review {}"),
        "label": NAMES[CLASS],
        "pred": NAMES[m.classes],
        "score": m.noise(),
    },
    "image classes": lambda m: {
        "filename": ids("{}.jpg"),
        "true_label": NAMES[CLASS],
        "predicted_label": NAMES[m.classes],
        "confidence": m.noise(),
    },
    "with loss": lambda m: {
        "index": ROWS,
        "label": CLASS,
        "pred": m.classes,
        "loss": m.noise(),
        "correct": m.right,
    },
    "forecast": lambda m: {"date": pd.date_range("2020", periods=N), "actual": TARGET, "predicted": m.values},
    "MONAI": lambda m: {
        "filename": ids("case_{}.nii.gz"),
        "mean_dice": m.good(),
        "hausdorff_distance": m.bad(30),
    },
    "medical": lambda m: {
        "case_id": ids("c{}"),
        "Dice": m.good(),
        "IoU": m.good() / 3,
        "HD95": m.bad(20),
        "ASSD": m.bad(4),
    },
    "DSC in percent": lambda m: {"Case": ids("c{}"), "DSC (%)": m.good(100)},
    "surface distance": lambda m: {"case": ids("c{}"), "hd95_mm": m.bad(25)},
    "slices": lambda m: {"image": ids("s{}.png"), "patient_id": ROWS // 4, "dice_score": m.good()},
    "restoration": lambda m: {
        "image_name": ids("{}.png"),
        "PSNR": m.good(40),
        "SSIM": m.good(),
        "LPIPS": m.bad(),
    },
    "depth": lambda m: {"frame_id": ROWS, "abs_rel": m.bad(), "rmse": m.bad(5)},
    "HumanEval": lambda m: {
        "task_id": ids("HumanEval/{}"),
        "result": np.where(m.right, "passed", "failed: x"),
        "passed": m.right,
    },
    "SWE-bench": lambda m: {
        "instance_id": ids("repo__{}"),
        "resolved": m.right,
        "cost": m.noise(3),
        "steps": m.rng.integers(5, 90, N),
    },
    "graded answers": lambda m: {
        "question": ids("Why {}?"),
        "reference": ids("Because {}"),
        "prediction": ids("It is {}."),
        "is_correct": m.right,
    },
    "judge": lambda m: {
        "question_id": ROWS,
        "model": m.name,
        "score": m.good(10).round(),
        "tstamp": 1.7e9 + m.noise(999),
    },
    "promptfoo": lambda m: {
        "id": ROWS,
        "success": m.right,
        "score": m.good(),
        "latencyMs": m.noise(900),
        "provider": m.name,
    },
    "Ragas": lambda m: {
        "user_input": ids("q {}"),
        "faithfulness": m.good(),
        "answer_relevancy": m.good(),
        "context_recall": m.good(),
    },
    "SQuAD": lambda m: {"id": ids("5a{}"), "exact_match": m.right, "f1": m.good()},
    "summaries": lambda m: {"doc_id": ROWS, "rouge1": m.good(), "rouge2": m.good(), "rougeL": m.good()},
    "translation": lambda m: {"segment_id": ROWS, "chrF": m.good(100), "COMET": m.good()},
    "speech": lambda m: {
        "utt_id": ids("u{}"),
        "speaker": ids("spk{}"),
        "duration": TARGET / 9,
        "reference": ids("say {}"),
        "prediction": ids("sey {}"),
        "wer": m.bad(),
        "cer": m.bad(),
    },
    "separation": lambda m: {"file": ids("mix{}.wav"), "si_sdr": m.good(20), "pesq": m.good(4)},
    "retrieval": lambda m: {"query_id": ROWS, "nDCG@10": m.good(), "recall@100": m.good()},
    "trec_eval": lambda m: {"measure": "map", "query_id": ROWS, "value": m.good()},
    "episodes": lambda m: {"episode": ROWS, "reward": m.good(500), "length": m.rng.integers(10, 200, N)},
    "language model": lambda m: {"sample_id": ROWS, "n_tokens": 90 + CLASS, "nll": m.bad(6)},
    "timing": lambda m: {"request_id": ROWS, "latency_ms": m.bad(400)},
    "own name": lambda m: {"id": ROWS, f"{m.name}_accuracy": m.right},
}
ONE_TABLE = {
    "wide": lambda a, b: {"id": ROWS, "new_mae": b.bad(), "old_mae": a.bad()},
    "two roles": lambda a, b: {"case": ROWS, "dice_baseline": a.good(), "dice_ours": b.good()},
}
RUNS = {
    "wide": lambda a, b: {"seed": range(8), "A_acc": a.good()[:8], "B_acc": b.good()[:8]},
    "losses": lambda a, b: {"seed": range(8), "adam_val_loss": a.bad()[:8], "muon_val_loss": b.bad()[:8]},
    "own GPU": lambda a, b: {
        "seed": range(8),
        "gpu": ["A100", "H100"] * 4,
        "base_f1": a.good()[:8],
        "ours_f1": b.good()[:8],
    },
    "long": lambda a, b: {
        "method": ["ours"] * 8 + ["ppo"] * 8,
        "seed": [*range(8)] * 2,
        "epochs": 50,
        "runtime": a.noise(99)[:16],
        "mean_reward": [*b.good(99)[:8], *a.good(99)[:8]],
    },
}


def assert_passes(outcome):
    assert outcome.code == 0, outcome.err + outcome.out
    assert (outcome.json["claims"][0]["verdict"], found(outcome.json, "warning")) == ("supported", [])


@pytest.mark.parametrize("layout", SAMPLES)
def test_two_files(tmp_path, cli, layout):
    models = (Model("unet", 0.55), Model("transformer", 0.85))
    files = [write(tmp_path / f"{model.name}.csv", **SAMPLES[layout](model)) for model in models]
    assert_passes(cli("compare", *files, "--claim", "mean better", "--format", "json"))
    assert cli("compare", *files[::-1], "--claim", "mean better").code == 1


@pytest.mark.parametrize(
    ("command", "make"),
    [*(("compare", m) for m in ONE_TABLE.values()), *(("seeds", m) for m in RUNS.values())],
)
def test_one_table(tmp_path, cli, command, make):
    path = write(tmp_path / "results.csv", **make(Model("unet", 0.55), Model("transformer", 0.85)))
    assert_passes(cli(command, path, "--claim", "mean better", "--format", "json"))


def test_samples_with_a_blank_group_form_one_with_a_warning(tmp_path, compare):
    files = pair(tmp_path, Model("a", 0.55).good(), Model("bb", 0.85).good(), "dice")
    sites = write(tmp_path / "meta.csv", id=ids("s{}"), site=np.where(ROWS < 5, "", (ROWS % 30).astype(str)))
    report = compare(*files, "--metadata", sites, "--group", "site", "--claim", "mean better")
    assert (report["status"], report["scores"][0]["n_units"]) == ("pass", 31)
    assert [rule for rule, _ in found(report, "warning")] == ["pairing.groups"]


def test_a_length_is_no_match_rate(tmp_path, compare):
    report = compare(*pair(tmp_path, 200 + ROWS, 300 + ROWS * 2, "match_length"), "--claim", "mean >= 50")
    assert (report["status"], found(report)) == ("pass", [])
