"""Which quantity a table or a sentence names, as people write them."""

import numpy as np
import pytest
from packages import errors
from tables import pair, write
from written import cell, trace

import glyphaudit


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("| # | Model | Accuracy |\n|-|-|-|\n| 1 | b | 0.58 |\n| 2 | a | 0.42 |", ["traced"] * 2),
        ("| Model | Total | Accuracy |\n|-|-|-|\n| b | 50 | 29/50 |", ["traced"]),
        ("| Model | Accuracy | Δ |\n|-|-|-|\n| a | 0.42 | 0 |\n| b | 0.58 | +16 pp |", ["traced"] * 3),
        ("| Model | Held-out accuracy (n=50) |\n|-|-|\n| a | 0.58 |", ["wrong"]),
        ("| Model | Accuracy |\n|-|-|\n| b | 0.68 (+0.16) |", ["wrong", "traced"]),
        ("## Test results (chosen on validation)\n| Model | Accuracy |\n|-|-|\n| b | 49/50 |", ["wrong"]),
        ("| Epoch | Model | Accuracy |\n|-|-|-|\n| 1 | b | 0.123 |", ["untraced"]),
        ("On the validation set:\n\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["untraced"]),
        ("### First 10 images only\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["untraced"]),
        ("| Model | Our special figure |\n|-|-|\n| a | 0.580 |", ["untraced"]),
        ("Here b reaches an accuracy of 0.420.", ["untraced"]),
        ("| Model | Accuracy | Dice |\n|-|-|-|\n| b | 0.58 | n/a |", ["traced"]),
        ("| Model | Accuracy |\n|-|-|\n| b | $\\mathbf{0.68} \\pm 0.07$ |", ["wrong", "traced"]),
        ("| Model | Accuracy |\n|-|-|\n| b | 0.42 (ours) |", ["wrong"]),
        ("| Model | Accuracy |\n|-|-|\n| b | 0.42, we think |", ["untraced"]),
        ("| Model | Accuracy |\n|-|-|\n| b | 0.123 |\n\n*Table 2: on validation.*", ["untraced"]),
        ("## Out-of-distribution\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["untraced"]),
        ("| Model | Accuracy |\n|-|-|\n| b | 0.58 |\n| a | 0.42 |\n| Δ | −0.16 |", ["traced"] * 3),
        (
            "| Model | Accuracy |\n|-|-|\n| a | 0.42 |\n| b | 0.58 |\n| Δ | −0.16 |",
            ["traced", "traced", "wrong"],
        ),
        ("| Model | Gain |\n|-|-|\n| b | +38.1% |", ["traced"]),
        ("Results on SST-2 (another dataset)\n\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["untraced"]),
        ("We tuned on validation.\n\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["wrong"]),
        ("Table 2: Accuracy.\n\n| a | b |\n|-|-|\n| 42.0 | 68.0 |", ["traced", "wrong"]),
        ("### Label 0\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |", ["untraced"]),
        (
            "## Training and results\n| Model | Test accuracy | Accuracy |\n|-|-|-|\n| b | 0.123 | 0.123 |",
            ["wrong", "untraced"],
        ),
        ("| Model | Gain |\n|-|-|\n| b | −38.1% |", ["wrong"]),
        ("| Model | Accuracy | Δ |\n|-|-|-|\n| a | 42.0 | |\n| b | 58.0 | +16.0 |", ["traced"] * 3),
    ],
)
def test_tables_and_sentences_as_people_write_them(folder, text, statuses):
    assert [figure.status for figure in trace(folder, text)] == statuses


@pytest.mark.parametrize(("threshold", "status"), [("0.7", "untraced"), ("0.5", "wrong")])
def test_a_table_at_another_threshold_is_not_tied(folder, threshold, status):
    text = f"## With threshold {threshold}\n| Model | Accuracy |\n|-|-|\n| b | 0.123 |"
    assert trace(folder, text)[-1].status == status


def test_a_name_is_known_however_it_is_punctuated(folder):
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text() + 'name = "resnet50"\n')
    assert cell(folder, "ResNet-50", "accuracy", "0.97")[0].status == "wrong"


@pytest.mark.parametrize(
    ("claim", "sentence", "agrees"),
    [
        ("mean better", "b beats a", True),
        ("mean better", "a is better than b", False),
        ("mean better", "b is worse than a", False),
        ("mean better", "b beats a: the mean of b − a is above zero", True),
        ("mean better", "b beats a by 16 points", True),
        ("mean better", "b beats a by 38%", True),
        ("mean better", "b beats a by 20 points", False),
        ("mean better", "b beats a on at least 50 reviews", True),
        ("mean non-inferior 0.2", "b is non-inferior to a (margin 1 point)", False),
        ("mean non-inferior 0.2", "b is non-inferior to a (margin 20 points)", True),
        ("mean better", "a is less accurate than b", True),
        ("mean better", "a has a higher accuracy than b", False),
        ("mean better", "b has a lower error than a", True),
        ("mean better", "b is not worse than a", True),
        ("mean better", "b is equivalent to a", False),
        ("mean non-inferior 0.02", "b is better than a", False),
        ("mean non-inferior 0.02", "b is at most 0.02 worse than a", True),
        ("mean better", "b beats a by at least 40 points", False),
        ("mean >= 0.02", "b gains at least 2 points", True),
        ("mean >= 0.02", "a − b ≤ −0.02", True),
        ("mean >= 0.02", "b − a ≤ 0.02", False),
        ("mean >= 0.02", "a − b is at least 0.02", False),
        ("mean >= 0.02", "the median of b − a\nis at least 0.02", False),
        ("mean >= 0.02", "the mean of b − a\nis at least 0.02. The median is at most 0.5", True),
        ("mean non-inferior 0.02", "b is at most 0.02 worse", True),
    ],
)
def test_the_reports_sentence_must_be_the_tested_one(folder, claim, sentence, agrees):
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text() + f'[[claims]]\nclaim = "{claim}"\n')
    (folder / "report.md").write_text(f"C1: {sentence}.", "utf-8")
    assert [finding.rule for finding in errors(glyphaudit.audit(folder))] == (
        [] if agrees else ["claims.wording"]
    )


def test_renaming_a_variant_in_the_plan_does_not_untie_its_numbers(folder):
    (folder / "b.csv").rename(folder / "unet_predictions.csv")
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text().replace("b.csv", "unet_predictions.csv") + 'name = "x"\n')
    assert cell(folder, "unet", "accuracy", "0.97")[0].status == "wrong"


@pytest.mark.parametrize(
    ("sentence", "agrees"),
    [
        ("The CNN on clean images is better than the linear one", True),
        ("On the clean images, the linear model's accuracy is higher than the CNN's", False),
        ("cnn_corrupt is better than cnn_clean", False),
    ],
)
def test_a_sentence_may_call_a_variant_by_its_telling_word(example, sentence, agrees):
    (example / "report.md").write_text(f"R2: {sentence}.")
    assert ("claims.wording" not in [finding.rule for finding in errors(glyphaudit.audit(example))]) == agrees


def test_each_metric_has_its_own_scale_and_an_error_changes_in_relative_terms(folder):
    for name, (dice, loss) in {"a": (0.5, 40), "b": (0.75, 30)}.items():
        write(
            folder / f"{name}.csv",
            id=["x", "y"],
            dice=[dice] * 2,
            iou=[dice / 2] * 2,
            loss=[loss - 1, loss + 1],
        )
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text() + '[results]\nscore = ["dice", "iou", "loss"]\n')
    mixed = "| Model | Dice | IoU |\n|-|-|-|\n| a | 50.0 | 0.250 |\n| b | 75.0 | 0.375 |"
    assert [figure.status for figure in trace(folder, mixed)] == ["traced"] * 4
    for column, text, outcome in (
        ("change", "-25.0%", ("traced", "-25.0%")),
        ("change", "-35.0%", ("wrong", "-25.0%")),
        ("gain", "+10.0", ("traced", "+10.0")),
    ):
        [figure] = cell(folder, "loss", column, text)
        assert (figure.status, figure.recomputed) == outcome


def test_counted_runs_are_not_seeds_and_the_best_run_in_a_sentence_is_a_caution(tmp_path):
    write(tmp_path / "t.csv", seed=[0, 1, 42], ours=[0.801, 0.843, 0.812])
    (tmp_path / "audit.toml").write_text('version = 1\n[[seeds]]\npath = "t.csv"\n')
    table = trace(tmp_path, "| Run | ours |\n|-|-|\n| 1 | 0.801 |\n| 2 | 0.843 |\n| 3 | 0.812 |")
    assert {(figure.status == "wrong", figure.caution) for figure in table} == {(False, None)}
    assert "best run of ours, whose mean is 81.9%" in trace(tmp_path, "Our model reaches 84.3%.")[0].caution


def test_a_difference_of_rounded_numbers_is_a_caution_and_percent_is_answered_in_percent(folder):
    pair(folder, np.arange(300) < 239, np.arange(300) < 259, "correct")
    [gap] = cell(folder, "b − a", "accuracy (%)", "+6.6")
    assert (gap.status, "unrounded it is +6.7" in gap.caution) == ("traced", True)
    assert cell(folder, "a", "accuracy", "83.1")[0].recomputed == "79.7"


def test_a_table_under_the_name_of_a_slice_is_not_tied(folder):
    write(folder / "b.csv", id=[f"s{i}" for i in range(50)], domain=["Books", "Films"] * 25, correct=1)
    table = "\n| Model | Accuracy |\n|-|-|\n| a | 0.123 |"
    assert [trace(folder, f"## {title}{table}")[0].status for title in ("Books", "Findings")] == [
        "untraced",
        "wrong",
    ]


def test_a_reviewers_remark_is_no_claim_and_an_unread_report_is_named(folder):
    plan = folder / "audit.toml"
    plan.write_text(plan.read_text() + '[[claims]]\nclaim = "mean better"\n')
    (folder / "README.md").write_text("R1: Please add error bars.")
    assert "README.md are not checked" in glyphaudit.audit(folder).findings[-1].message
    (folder / "README.md").rename(folder / "report.md")
    assert glyphaudit.audit(folder).relaxed == ()


@pytest.mark.parametrize(("section", "status"), [("Test set", "wrong"), ("Validation set", "untraced")])
def test_an_html_table_with_merged_cells_is_tied(folder, section, status):
    text = f"<table>\n<tr><th>Model<th>Accuracy\n<tr><td colspan=2>{section}\n<tr><td>b<td>0.123\n</table>"
    assert [(number.line, number.status) for number in trace(folder, text)] == [(4, status)]


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("Our b reaches mean accuracy of 0.58.", "traced"),
        ("Our b reaches mean accuracy of 0.91.", "wrong"),
        ("The accuracy of b is 91.2%.", "wrong"),
        ("The accuracy of b is 58.0.", "traced"),
        ("The accuracy of b is over 0.51.", "untraced"),
        ("The accuracy of b is 0.91 with ten shots.", "untraced"),
        ("The accuracy of b is 0.91\nwith ten shots.", "untraced"),
        ("## Validation\nThe accuracy of b is 0.91.", "untraced"),
        ("C1: b improves accuracy by 0.16 over a.", "traced"),
        ("C1: b improves accuracy by 0.20 over a.", "wrong"),
        ("Our a improves accuracy by 0.16 over b.", "wrong"),
        ("Compared to a, b improves accuracy by 16.0 points.", "traced"),
        ("The sd was 0.0 in the pilot.", "untraced"),
    ],
)
def test_a_sentence_that_names_a_variant_and_a_metric_is_judged_like_a_cell(folder, sentence, status):
    assert [number.status for number in trace(folder, sentence)] == [status]


def test_a_table_that_no_label_ties_is_traced_to_the_packages_summaries(folder):
    write(
        folder / "speed.csv", net=["p", "q", "r"], cpu=[12.341, 56.782, 91.013], gpu=[1.4159, 2.6535, 8.9793]
    )
    table = (
        "| Net | CPU | GPU |\n|-|-|-|\n| p | 12.34 | 1.416 |\n| q | 56.78 | 2.563 |\n| r | 91.01 | 8.979 |"
    )
    assert [(n.text, n.source) for n in trace(folder, table) if n.status != "traced"] == [
        ("2.563", "speed.csv line 3: q.gpu")
    ]


def test_a_claim_under_its_heading_and_a_flipped_pass_rate(folder):
    plan = folder / "audit.toml"
    plan.write_text(
        plan.read_text() + '[results]\nlower_is_better = true\n[[claims]]\nclaim = "mean >= 0.02"\n'
    )
    (folder / "report.md").write_text("### C1\n\nThe mean of b - a is at least 0.5.")
    report = glyphaudit.audit(folder)
    assert [(finding.rule, finding.line) for finding in errors(report)] == [("claims.wording", 3)]
    assert report.relaxed == ("lower correct is declared better",)


@pytest.mark.parametrize(
    ("offset", "statuses"),
    [(0, ["traced", "untraced"]), (0.006, ["untraced"] * 2), (0.08, ["wrong", "untraced"])],
)
def test_a_spread_may_be_over_seeds_that_were_not_delivered(package, offset, statuses):
    mean = package.by_scene("corrupt").mean() + offset
    found = cell(package.root, "corrupt", "mask_iou", f"{mean:.4f} ± 0.0041")
    assert [one.status for one in found] == statuses
    assert "over seeds" in found[1].caution
