"""The outside cases, each with its known figure and exit code."""

import json
import shutil

import pytest
from pytest import approx  # noqa: PT013

COLUMNS = ("--id", "imagename", "--label", "category", "--prediction", "object_response")


@pytest.fixture
def run(cli, cases, monkeypatch):
    monkeypatch.chdir(cases)

    def invoke(code, *arguments):
        outcome = cli(*arguments, "--format", "json")
        assert outcome.code == code, outcome.err
        return outcome.json

    return invoke


@pytest.fixture
def expected(cases):
    return json.loads((cases / "glyphlab-1.1/expected.json").read_text())


def close(value):
    return approx(value, abs=1e-6)


def span(estimate):
    return [estimate["estimate"], estimate["low"], estimate["high"]]


def messages(report, severity="error"):
    return " ".join(finding["message"] for finding in report["findings"] if finding["severity"] == severity)


def means(report):
    return [score["mean"] for score in report["scores"] if score["unit_mean"] is not None]


def test_glyphlab_delivery(run, expected):
    report = run(3, "check", "glyphlab-1.1/delivery")
    for metric in ("mask_iou", "bbox_iou"):
        figures = expected["segmentation"][metric]
        medians = [score["unit_median"] for score in report["scores"] if score["metric"] == metric]
        [comparison] = [c for c in report["comparisons"] if c["metric"] == metric]
        assert medians == close([figures["clean_scene_median"], figures["corrupt_scene_median"]])
        assert [comparison[key]["estimate"] for key in ("median", "mean")] == close(
            [figures["paired_median_D"], figures["mean_D"]]
        )
    figures, comparison = expected["segmentation"]["mask_iou"], report["comparisons"][0]
    assert span(comparison["median"])[1:] == close(figures["median_D_order_statistic_ci"])
    assert span(comparison["mean"])[1:] == close(figures["mean_D_t_ci"])
    [claim] = report["claims"]
    assert (claim["verdict"], messages(report)) == ("unverified", "")
    assert [c["name"] for c in claim["conditions"] if c["evidence"] == "missing"] == [
        "checkpoint",
        "selection",
    ]
    assert [figure["status"] for figure in report["figures"]] == ["traced"] * 10


def test_glyphlab_report_with_the_difference_of_medians(run, cases, tmp_path):
    copy = shutil.copytree(cases / "glyphlab-1.1", tmp_path / "case", copy_function=shutil.copyfile)
    path = copy / "delivery/report.md"
    path.write_text(path.read_text("utf-8").replace("0,542", "0,545"), "utf-8")
    [finding] = [f for f in run(1, "check", copy / "delivery")["findings"] if f["severity"] == "error"]
    assert (finding["line"], finding["expected"]) == (20, "+0,542")
    assert finding["message"].endswith("Likely cause: the difference of medians")


def test_glyphlab_seeds(run, expected):
    [comparison] = run(0, "seeds", "glyphlab-1.1/results/seed_repeats.csv")["comparisons"]
    figures = expected["seed_repeats"]
    assert (comparison["unit"], comparison["difference"]) == ("seed", "B - A")
    assert span(comparison["mean"]) == close([figures["mean_B_minus_A"], *figures["t_ci"]])


def test_glyphlab_classification(run, expected):
    files = [f"glyphlab-1.1/results/n151_pred_{name}.npy" for name in ("clean", "corrupt")]
    options = (
        "--metadata glyphlab-1.1/data/metadata.csv --where split=test --label label --group scene_id "
        "--strata label"
    )
    report, cnn = run(0, "compare", *files, *options.split()), expected["classification"]["cnn"]
    comparison = report["comparisons"][0]
    assert means(report) == close([cnn["clean_img"], cnn["corrupt_img"]])
    assert report["scores"][0]["classification"]["confusion"] == cnn["confusion_clean"]
    assert (report["scores"][1]["metric"], report["scores"][1]["mean"]) == (
        "macro_accuracy",
        close(cnn["macro"]),
    )
    for key, interval in (("mean", "plus_two_ci"), ("bootstrap", "bootstrap_ci")):
        assert span(comparison[key]) == close([-cnn["paired_mean"], -cnn[interval][1], -cnn[interval][0]])


def swebench(*names):
    return [f"pass-swebench-pro/{name}-10132025/eval_results.json" for name in names]


def test_swebench_missing_ids(run):
    text = messages(run(1, "compare", *swebench("claude-4sonnet", "claude-45sonnet")))
    assert "168 ids missing" in text
    assert "42.70% on 562 samples, but 32.88% on all 730" in text


def test_swebench_missing_worst(run):
    report = run(
        3,
        "compare",
        *swebench("claude-4sonnet", "claude-45sonnet"),
        "--missing",
        "worst",
        "--claim",
        "mean better",
    )
    assert report["claims"][0]["verdict"] == "inconclusive"
    assert report["comparisons"][0]["filled"] == approx([-0.122, 0.108], abs=5e-4)


def test_swebench_by_repository(run):
    options = ("--missing", "drop", "--group-pattern", "instance_(.+?)-[0-9a-f]{40}")
    mean = run(0, "compare", *swebench("gpt-5-250-turns", "claude-45sonnet"), *options)["comparisons"][0][
        "mean"
    ]
    assert [*span(mean), mean["se"]] == close([0.074074, 0.016463, 0.131685, 0.025461])
    assert mean["df"] == approx(8.986, abs=1e-3)


@pytest.mark.parametrize(
    ("group", "interval"), [((), [0.051711, 0.068325]), (("--group", "category"), [0.031884, 0.088205])]
)
def test_colour_grey(run, group, interval):
    files = ("cls-colour-grey/*specialised*.csv", "cls-colour-grey/*sixteen01v4*.csv")
    report = run(0, "compare", *files, *COLUMNS, "--where", "condition=cr", "--metric", "accuracy", *group)
    assert means(report) == close([0.906473, 0.966518])
    assert span(report["comparisons"][0]["mean"]) == close([0.060045, *interval])


def test_conditions_that_share_no_image(run):
    assert "share no sample" in messages(
        run(1, "compare", "cls-colour-grey/*specialised*", *COLUMNS, "--variant", "condition")
    )


def test_duplicate_rows(run):
    files = "cls-duplicate-rows/*session*.csv"
    assert "every id twice (8,960 ids), 367 of them" in messages(run(1, "compare", files, *COLUMNS))
    assert means(run(0, "compare", files, *COLUMNS, "--repeats", "mean", "--where", "condition=cr")) == close(
        [0.956696]
    )


KITS_PLAN = """version = 1
[samples]
id = "case_id"
[results]
records = "models[].per_organ.kidney.per_case[]"
variant = "name"
score = ["dice", "hd95", "nsd", "assd"]
[report]
path = "index.md"
[[variants]]
path = "kits23_modal.json"
"""


def test_kits23_table_traces(run, tmp_path):
    (tmp_path / "plan.toml").write_text(KITS_PLAN)
    report = run(0, "check", "seg-table-kits23", "--plan", tmp_path / "plan.toml", "--fail-on", "error")
    dice = {score["variant"]: score["mean"] for score in report["scores"] if score["metric"] == "dice"}
    assert dice == close({"TotalSegmentator": 0.903995, "CT-FM": 0.890539, "MOOSE": 0.905369})
    table = [figure for figure in report["figures"] if 25 <= figure["line"] <= 27]
    assert [figure["status"] for figure in table] == ["traced"] * 24
    assert sum("bootstrap" in figure["quantity"] for figure in table) == 12


def test_soft_png_masks(run):
    options = (
        "--truth",
        "seg-png-pysod/masks",
        "--metric",
        "dice",
        "--threshold",
        "0.5",
        "--truth-threshold",
        "0.5",
    )
    report = run(0, "compare", "seg-png-pysod/preds", *options)
    assert [report["scores"][0][key] for key in ("mean", "pooled")] == close([0.573838, 0.851742])
    assert "1 of 3 true masks is empty" in messages(report, "note")


def test_lmeval_filters_stay_apart(run):
    strict, flexible = run(
        0, "compare", "lmeval-counting/distilbert__distilgpt2", "lmeval-counting/openai-community__gpt2"
    )["comparisons"]
    assert (strict["filter"], strict["mean"]["estimate"]) == ("strict-match", close(-0.05))
    assert (flexible["filter"], span(flexible["mean"])) == (
        "flexible-extract",
        close([0.083333, -0.048141, 0.209431]),
    )


def test_lmeval_truncated(run, cases):
    report = run(1, "compare", *sorted(cases.glob("lmeval-gsm8k-truncated/samples*")))
    assert messages(report).count("says 100 documents of gsm8k were run; the samples hold 3") == 2


def test_inspect_eval_logs(run, cases):
    def log(pattern):
        return next(cases.glob(f"inspect-eval-popularity/*/{pattern}"))

    both = (log("*DN2w*.eval"), log("*mj7k*.eval"))
    report = run(1, "compare", *both)
    assert (means(report), "90 ids missing" in messages(report)) == (close([0.63, 0.8]), True)
    assert means(run(0, "compare", *both, "--missing", "drop")) == close([0.8, 0.8])
    assert "is unscored" in messages(run(1, "compare", log("*dPiJ*.eval")))
    assert '"cancelled"' in messages(run(1, "compare", log("*.json")))


def test_inspect_json_logs(run):
    files = (f"inspect-json-arc/data_arc_{name}.json" for name in ("sonnet", "qwen"))
    report = run(0, "compare", *files, "--missing", "drop")
    assert (means(report), report["comparisons"][0]["n_samples"]) == (close([1.0, 1 / 3]), 3)


def test_berts_of_a_feather(run):
    report = run(
        0, "seeds", "seeds-berts-feather/berts_of_a_feather_accuracies_by_run.csv", "--score", "MNLI dev acc."
    )
    [score] = report["scores"]
    assert [score[key] for key in ("n_units", "mean", "sd")] == approx(
        [100, 0.843392765, 0.00241974], abs=1e-9
    )
    assert next(check["examined"] for check in report["checks"] if check["rule"] == "seeds.summary") == 104


def test_sleep(run):
    report = run(
        0,
        "compare",
        "stats-sleep/sleep.csv",
        "--id",
        "ID",
        "--variant",
        "group",
        "--score",
        "extra",
        "--baseline",
        "1",
    )
    assert span(report["comparisons"][0]["mean"]) == close([1.58, 0.700114, 2.459886])
