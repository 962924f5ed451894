"""Stated numbers: tied by their labels, checked at the precision written, and explained when wrong."""

from pathlib import Path

import numpy as np
import pytest
from packages import box, errors
from scipy import stats
from written import cell, trace

import glyphaudit
from glyphaudit.tracing.stated import in_prose

REPO = Path(__file__).resolve().parents[2]


def span(values, factor=None, ddof=1):
    half = (factor or stats.t.ppf(0.975, len(values) - 1)) * np.std(values, ddof=ddof) / len(values) ** 0.5
    return f"[{np.mean(values) - half:.5f}, {np.mean(values) + half:.5f}]"


def inclusive_box_iou(package):
    scores = []
    for a, b in zip(map(box, package.masks("corrupt")), map(box, package.truth), strict=True):
        shared = np.prod([max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i]) + 1) for i in (0, 1)])
        scores.append(shared / (sum((c[2] - c[0] + 1) * (c[3] - c[1] + 1) for c in (a, b)) - shared))
    return np.mean(scores)


def pooled(package):
    masks = package.masks("corrupt")
    return (masks & package.truth).sum() / (masks | package.truth).sum()


def unpaired(package):
    low, high = stats.ttest_ind(
        package.by_scene("clean"), package.by_scene("corrupt"), equal_var=False
    ).confidence_interval()
    return f"[{low:.5f}, {high:.5f}]"


LIKELY_CAUSES = {
    "the difference of medians": (
        "paired median clean − corrupt",
        "mask_iou",
        lambda p: p.by_scene("clean").median() - p.by_scene("corrupt").median(),
    ),
    "the mean for the median": ("páros medián", "mask_iou", lambda p: p.differences.mean()),
    "per image for per group": ("corrupt per-scene mean", "mask_iou", lambda p: p.iou("corrupt").mean()),
    "pooled for averaged": ("corrupt", "IoU", pooled),
    "another metric's value (mask_iou)": ("corrupt", "bbox_iou", lambda p: p.by_scene("corrupt").mean()),
    "a flipped sign": ("corrupt - clean", "mean mask_iou", lambda p: p.differences.mean()),
    "percent for fraction": ("corrupt", "mask_iou", lambda p: p.by_scene("corrupt").mean() * 100),
    "ddof 0": ("corrupt", "mask_iou sd", lambda p: p.by_scene("corrupt").std(ddof=0)),
    "inclusive boxes": ("corrupt per-image mean", "bbox_iou", inclusive_box_iou),
    "the best seed": ("B", "acc", lambda p: p.runs.B_acc.max()),
    "z for t": ("clean − corrupt", "mask_iou 95% t interval", lambda p: span(p.differences, 1.959964)),
    "an unpaired interval": ("clean − corrupt", "mask_iou CI", unpaired),
}


@pytest.mark.parametrize("slip", LIKELY_CAUSES)
def test_a_wrong_number_gets_its_line_and_its_likely_cause(package, slip):
    row, column, figure = LIKELY_CAUSES[slip]
    value = figure(package)
    [traced] = cell(package.root, row, column, value if isinstance(value, str) else f"{value:.5f}")
    assert (traced.status, traced.line, slip in traced.slips) == ("wrong", 5, True)


@pytest.mark.parametrize(
    "write",
    ["{:.2f}".format, "**{:.4f}**".format, "{:.1%}".format, lambda v: f"{v:.3f}".replace(".", ","), repr],
)
def test_a_number_is_checked_at_the_precision_written(package, write):
    value = float(package.by_scene("corrupt").median())
    statuses = [
        cell(package.root, "corrupt jelenetenkénti medián", "mask_iou", write(v))[0].status
        for v in (value, value + 0.011)
    ]
    assert statuses == ["traced", "wrong"]


def test_the_right_value_is_given_as_the_report_writes_it(package):
    [figure] = cell(package.root, "corrupt − clean", "mask_iou átlag", "−0,999")
    assert figure.recomputed == f"{-package.differences.mean():+.3f}".replace(".", ",")


def test_intervals_trace_by_any_recognised_method(package):
    per_image = package.iou("clean") - package.iou("corrupt")
    for text, method, caution in (
        (span(package.differences), "95% t", False),
        (span(package.differences, 1.959964), "normal", False),
        (span(per_image), "95% t", True),
    ):
        [figure] = cell(package.root, "clean − corrupt", "mask_iou", text)
        assert (figure.status, method in figure.quantity, bool(figure.caution)) == ("traced", True, caution)
    values = package.by_scene("corrupt")
    assert [
        f.status
        for f in cell(package.root, "corrupt", "mask_iou", f"{values.mean():.3f} ± {values.std():.3f}")
    ] == ["traced"] * 2
    assert cell(package.root, "corrupt", "mask_iou", "[0.10, 0.11]")[0].status == "wrong"


@pytest.mark.parametrize(
    "text",
    [
        "| model | mask_iou |\n|-|-|\n| U-Net from the paper | 0.1234 |",
        "| model | split | mask_iou |\n|-|-|-|\n| clean | val | 0.1234 |",
        "## Validation\n| model | mask_iou |\n|-|-|\n| clean | 0.1234 |",
        "| model | mask_iou on small objects |\n|-|-|\n| clean | 0.1234 |",
        "Training took 0.1234 hours.",
    ],
)
def test_a_number_about_something_else_is_untraced_and_not_wrong(package, text):
    assert [figure.status for figure in trace(package.root, text)] == ["untraced"]


def test_a_sentence_whose_words_name_another_value_is_a_warning(package):
    (package.root / "report.md").write_text(
        f"The paired median of mask_iou is {package.differences.mean():.5f}."
    )
    [finding] = [f for f in glyphaudit.audit(package.root).findings if f.rule == "claims.figures"]
    assert (finding.severity, "the mean for the median" in finding.message) == ("warning", True)


def test_dates_versions_and_section_numbers_are_not_numbers():
    text = (
        "On 2026-01-02 and 3.4.2026, Python 3.11, v1.2, torch 2.13.0, "
        "section 39.4 and GlyphLab 1.0 gave 0,5 and −1.5e-3."
    )
    assert [figure.value for _, figure in in_prose(text)] == [0.5, -0.0015]


def test_a_table_in_percent_throughout_is_no_likely_cause(folder):
    assert [f.status for f in trace(folder, "| model | accuracy |\n|-|-|\n| a | 42.0 |\n| b | 58.0 |")] == [
        "traced"
    ] * 2


@pytest.mark.parametrize(
    ("linear", "cnn", "wrong"),
    [("-0.057", "0.975", []), ("-5.7", "97.5", []), ("-0.057", "0.957", ["0.975"])],
)
def test_a_metric_that_is_no_fraction_keeps_its_scale_beside_percentages(tmp_path, linear, cnn, wrong):
    page = tmp_path / "page.md"
    page.write_text(
        f"| Model | Accuracy | MCC |\n|-|-|-|\n| linear | 30.0 | {linear} |\n| cnn | 98.3 | {cnn} |"
    )
    numbers = glyphaudit.compare(REPO / "results/linear.csv", REPO / "results/cnn.csv", report=page).figures
    assert (len(numbers), [one.recomputed for one in numbers if one.status != "traced"]) == (4, wrong)


def test_wilson_is_recognised(folder):
    low, high = stats.binomtest(29, 50).proportion_ci(method="wilson")
    assert "Wilson" in cell(folder, "b", "accuracy", f"58% ({low:.1%}–{high:.1%})")[1].quantity


def test_the_plan_ties_prose_and_other_names(folder):
    with (folder / "audit.toml").open("a") as plan:
        plan.write(
            '[report]\naliases = {"Our net" = "b"}\nfigures = [{after = "we gain", means = "mean b - a"}]\n'
        )
    figures = trace(
        folder, "In 50 trials we gain 0.26 overall.\n\n| model | correct |\n|-|-|\n| Our net | 0.42 |"
    )
    assert [(f.status, f.recomputed) for f in figures] == [("wrong", "0.16"), ("wrong", "0.58")]


def test_another_denominator_and_dropped_rows_are_named(folder, tmp_path_factory):
    (folder / "b.csv").write_text("id,correct\n" + "".join(f"s{i},1\n" for i in range(20)))
    for policy, stated, slip in (("drop", "0.40", "another denominator"), ("worst", "1.00", "dropped NaN")):
        plan = tmp_path_factory.mktemp("plan") / "plan.toml"
        plan.write_text((folder / "audit.toml").read_text() + f'[samples]\nmissing = "{policy}"\n')
        (folder / "report.md").write_text(f"| model | accuracy |\n|-|-|\n| b | {stated} |")
        assert slip in errors(glyphaudit.audit(folder, plan=plan))[0].message


def test_another_empty_mask_rule_is_named(tmp_path):
    masks = np.zeros((4, 5, 5), np.uint8)
    masks[:2, 1] = 1
    np.save(tmp_path / "truth.npy", masks)
    np.save(tmp_path / "net.npy", masks | np.roll(masks, 1, 1))
    (tmp_path / "audit.toml").write_text(
        'version = 1\n[truth]\npath = "truth.npy"\n[[variants]]\npath = "net.npy"\n'
    )
    assert "another empty-mask rule (skip)" in cell(tmp_path, "net", "IoU", "0.500")[0].slips


@pytest.mark.parametrize(("value", "status"), [("0.580", "traced"), ("58.0", "traced"), ("0.600", "wrong")])
def test_hugging_face_front_matter(folder, value, status):
    card = (
        "---\nmodel-index:\n- name: my-model\n  results:\n  - metrics:\n    - type: "
        f"accuracy\n      value: {value}\n---\n# Card"
    )
    (folder / "README.md").write_text(card)
    assert [(f.path, f.line, f.status) for f in glyphaudit.audit(folder).figures] == [
        ("README.md", 7, status)
    ]
