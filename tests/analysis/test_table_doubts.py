"""Doubts and warnings about what tables hold: failures, copies, ratios, cut-offs, splits and settings."""

import numpy as np
import pytest
from logfiles import codes
from tables import found, means, wins, write

CLAIM = ("--claim", "mean better")
FAILED = "schema.measurements.failed"
RNG = np.random.default_rng


def outcome(report):
    return report["claims"][0]["verdict"], [c for c in codes(report) if not c.startswith("claims.verdict")]


@pytest.fixture
def audit(tmp_path, compare):
    """The report on two tables, each given by its columns."""

    def run(a, b, *options):
        ids = np.arange(len(next(iter(a.values()))))
        paths = (write(tmp_path / f"{name}.csv", id=ids, **own) for name, own in (("a", a), ("b", b)))
        return compare(*paths, *CLAIM, *options)

    return run


def with_code(values, code, rows=15):
    return np.where(RNG(0).permutation(len(values)) < rows, code, values)


@pytest.mark.parametrize(("title", "code"), [("hd95", -1), ("assd", -0.5), ("val_mae", -999)])
def test_an_impossible_distance_is_no_win(audit, title, code):
    a, b = RNG(1).uniform(5, 9, (2, 50))
    assert outcome(audit({title: a}, {title: with_code(b, code)})) == ("inconclusive", [FAILED])


def test_an_error_code_among_ratings_is_no_loss(audit):
    a, b = RNG(1).integers(1, 6, (2, 60))
    assert outcome(audit({"score": with_code(a, -1, 25)}, {"score": b})) == ("inconclusive", [FAILED])
    assert outcome(audit({"reward": with_code(a, -1, 25)}, {"reward": b})) == ("supported", [])


def test_one_error_code_that_decides_nothing_is_a_note(audit):
    a = RNG(1).uniform(5, 9, 50)
    report = audit({"hd95": a}, {"hd95": with_code(a - RNG(2).uniform(1, 3, 50), -1, 1)})
    assert (outcome(report), codes(report, "note")) == (("supported", []), [FAILED])


def test_an_error_code_as_a_predicted_value(audit):
    true = RNG(1).uniform(20, 80, 60)
    a, b = true + RNG(2).normal(0, 3, (2, 60))
    report = audit({"label": true, "pred": with_code(a, -1)}, {"label": true, "pred": b}, "--metric", "mae")
    assert outcome(report) == ("inconclusive", [FAILED])


@pytest.mark.parametrize(
    ("dice", "expected"), [(0, ("inconclusive", [FAILED, "pairing.measures.worse"])), (1, ("supported", []))]
)
def test_a_distance_of_zero_needs_an_overlap(audit, dice, expected):
    (a, b), overlaps = RNG(1).uniform(5, 9, (2, 50)), RNG(2).uniform(0.7, 0.9, 50)
    sides = (
        {"dice_2": overlaps, "hd95_2": a},
        {"dice_2": with_code(overlaps, dice), "hd95_2": with_code(b, 0)},
    )
    assert outcome(audit(*sides, "--score", "hd95_2")) == expected


@pytest.mark.parametrize(
    ("title", "failed", "fine"),
    [
        ("finish_reason", "length", "stop"),
        ("response.stop_reason", "max_tokens", "end_turn"),
        ("parse_error", True, False),
        ("parsed", False, True),
        ("extracted_answer", "", "B"),
        ("extracted_answer", "[invalid]", "B"),
    ],
)
def test_a_column_that_records_failures(audit, title, failed, fine):
    a, b = wins(80, 30, 0)
    cut = np.where(np.arange(80) < 28, failed, fine)
    assert outcome(audit({"correct": a, title: cut}, {"correct": b, title: [fine] * 80})) == (
        "inconclusive",
        [FAILED],
    )


def test_unparsed_answers_among_predicted_labels(audit):
    true = RNG(1).choice(list("ABCD"), 80)
    report = audit(
        {"label": true, "pred": np.where(np.arange(80) < 30, "invalid", true)},
        {"label": true, "pred": np.r_[true[:-1], ["A"]]},
    )
    assert outcome(report)[0] == "inconclusive"
    assert FAILED in outcome(report)[1]


@pytest.mark.parametrize(
    ("same_context", "expected"),
    [(True, ("inconclusive", ["pairing.copies.items"])), (False, ("supported", []))],
)
def test_items_with_one_text_are_counted_once(audit, same_context, expected):
    a, b = wins(45, 10, 0)
    items, won = np.arange(45), np.flatnonzero(a != b)
    items[won[5:]] = won[:5]
    texts = {"question": [f"What is the capital of country {one}?" for one in items]}
    texts["context"] = 100 + (items if same_context else np.arange(45))
    assert outcome(audit({"correct": a, **texts}, {"correct": b, **texts})) == expected


def test_items_with_the_same_results_in_every_variant_are_counted_once(audit):
    a = RNG(1).uniform(20, 30, 30).round(4)
    gain = RNG(2).normal(0, 1, 30)
    b = (a + gain - gain.mean() + 0.25).round(4)
    assert outcome(audit({"psnr": a}, {"psnr": b})) == ("inconclusive", [])
    assert outcome(audit({"psnr": np.tile(a, 4)}, {"psnr": np.tile(b, 4)})) == (
        "inconclusive",
        ["pairing.copies.items"],
    )


@pytest.fixture
def transcripts():
    """b is better on the many short utterances, and worse on the few long ones."""
    words = np.r_[RNG(1).integers(4, 9, 80), RNG(2).integers(200, 300, 20)]
    rates = np.where(words < 100, [[0.45], [0.1]], [[0.1], [0.3]])
    return [
        {"words": words, "edits": own, "wer": (own / words).round(4)} for own in RNG(3).binomial(words, rates)
    ]


def test_a_mean_of_ratios_against_the_pooled_ratio(audit, transcripts):
    report = audit(*transcripts)
    assert outcome(report) == ("inconclusive", ["schema.ratios.pooled"])
    assert '"edits" over "words"' in found(report, "warning")[0][1]
    assert outcome(audit(*transcripts, "--metric", "mean_wer")) == ("supported", [])
    pooled = audit(*transcripts, "--metric", "pooled_wer")
    assert outcome(pooled) == ("refuted", [])
    assert means(pooled)["b", "pooled_wer"] == pytest.approx(
        transcripts[1]["edits"].sum() / transcripts[1]["words"].sum()
    )


def test_a_pooled_ratio_that_agrees_raises_nothing(audit, transcripts):
    words = transcripts[0]["words"]
    edits = RNG(3).binomial(words, [[0.4], [0.1]])
    assert audit(*({"words": words, "edits": own, "wer": own / words} for own in edits))["findings"] == []


def test_a_pooled_ratio_needs_its_columns(tmp_path, cli):
    path = write(tmp_path / "a.csv", id=range(9), wer=np.arange(9) / 10)
    result = cli("compare", path, "--metric", "pooled_wer")
    assert (result.code, "needs the two columns" in result.err) == (2, True)


@pytest.mark.parametrize("tuned", [True, False])
def test_a_cut_off_that_is_the_best_on_the_test_rows(audit, tuned):
    true = (RNG(1).random(1500) < 0.1).astype(int)
    prob = 1 / (1 + np.exp(3.8 - 2 * true - RNG(2).normal(size=1500)))
    f1 = [2 * true[prob >= cut].sum() / (true.sum() + (prob >= cut).sum()) for cut in prob]
    cuts = 0.5, prob[np.argmax(f1)] if tuned else 0.2
    sides = ({"label": true, "prob": prob, "pred": (prob >= cut).astype(int)} for cut in cuts)
    expected = ("inconclusive", ["pairing.cutoff.tuned"]) if tuned else ("supported", [])
    assert outcome(audit(*sides, "--metric", "macro_f1")) == expected


@pytest.mark.parametrize(("lost", "expected"), [(25, ["claims.slices.worse"]), (3, [])])
def test_a_slice_that_is_worse_while_the_whole_is_better(audit, lost, expected):
    a, b = wins(400, 90, lost)
    site = np.where((a > b) | ((a == b) & (np.cumsum(a == b) <= 40 - lost)), "children", "adults")
    report = audit({"correct": a, "site": site}, {"correct": b, "site": site}, "--by", "site")
    assert outcome(report) == ("supported", expected)


@pytest.mark.parametrize(
    ("patients", "expected"), [(np.arange(80) % 40, ["pairing.leakage.individuals"]), (np.arange(80), [])]
)
def test_an_individual_in_two_splits_of_the_results(audit, patients, expected):
    shared = {"patient_id": patients, "split": np.repeat(["test", "train"], 40)}
    a, b = wins(80, 20, 0)
    assert (
        outcome(audit({"correct": a, **shared}, {"correct": b, **shared}, "--where", "split=test"))[1]
        == expected
    )


@pytest.fixture
def seeds(tmp_path, cli):
    def run(*options, **columns):
        return cli("seeds", write(tmp_path / "runs.csv", **columns), *CLAIM, *options)

    return run


VARIED = [0.70123, 0.70881, 0.69542, 0.70310, 0.69977]


@pytest.mark.parametrize(
    ("base", "ours", "expected"),
    [
        (VARIED, [0.7168] * 5, ("inconclusive", ["seeds.copies.ignores-seed"])),
        ([0.6813] * 5, VARIED, ("supported", ["seeds.copies.ignores-seed"])),
        (VARIED, [1.0] * 5, ("supported", [])),
        ([0.9, 0.9, 0.86, 0.9, 0.88], [0.96, 0.96, 0.94, 0.96, 0.98], ("supported", [])),
        (
            [*VARIED[:3], *VARIED[:2]],
            [0.70931, 0.71502, 0.69911, 0.70931, 0.71502],
            ("inconclusive", ["seeds.copies.runs"]),
        ),
    ],
)
def test_copied_runs(seeds, base, ours, expected):
    assert outcome(seeds("--format", "json", seed=range(5), base_acc=base, ours_acc=ours).json) == expected


def tracked(title, base, ours):
    gains = np.add(VARIED, [0.021, 0.019, 0.024, 0.018, 0.022])
    return {
        "seed": [*range(5)] * 2,
        "model": ["base"] * 5 + ["ours"] * 5,
        "acc": [*VARIED, *gains],
        title: [base] * 5 + [ours] * 5,
    }


@pytest.mark.parametrize(
    "title", ["params.epochs", "config/max_steps", "param_n_epochs", "Trainer.max_epochs"]
)
def test_a_budget_behind_a_prefix(seeds, title):
    columns = tracked(title, 3, 6)
    assert outcome(seeds("--format", "json", **columns).json) == ("inconclusive", ["pairing.settings.differ"])
    assert outcome(seeds("--format", "json", "--differs", title, **columns).json) == ("supported", [])


def test_hardware_is_one_finding_and_can_be_what_is_compared(seeds):
    columns = tracked("params.gpu", "A100", "H100")
    report = seeds("--format", "json", **columns).json
    assert (outcome(report)[1], report["settings"][0]["name"]) == (["seeds.hardware.mixed"], "gpu")
    assert outcome(seeds("--format", "json", "--differs", "gpu", **columns).json) == ("supported", [])


@pytest.mark.parametrize(("title", "expected"), [("latency", ["pairing.settings.differ"]), ("loss", [])])
def test_hardware_bears_only_on_a_cost(audit, title, expected):
    a, b = RNG(1).uniform(5, 6, 30), RNG(2).uniform(3, 4, 30)
    report = audit(
        {title: a, "device": ["cpu"] * 30}, {title: b, "device": ["cuda:0"] * 30}, "--score", title
    )
    assert outcome(report)[1] == expected


@pytest.mark.parametrize("layout", ["text", "markdown", "html"])
def test_one_table_shows_what_differed(seeds, layout):
    out = seeds("--format", layout, **tracked("params.epochs", 317, 634)).out
    assert out.count("Settings that differ") == 1
    table = out.partition("Settings that differ")[2]
    assert all(text in table for text in ("epochs", "317", "634"))


@pytest.mark.parametrize(
    ("of_a", "of_b", "expected"),
    [
        ([0, 1, 2, 3], [4, 5, 6, 7], ("supported", [])),
        ([0, 1, 2, 3], [4, 4, 4, 4], ("inconclusive", ["seeds.copies.ignores-seed"])),
        ([0, 0, 0, 0], [4, 5, 6, 7], ("supported", ["seeds.copies.ignores-seed"])),
        ([0, 1, 0, 1, 0, 1], [4, 5, 4, 5, 4, 5], ("inconclusive", ["seeds.copies.runs"])),
    ],
)
def test_copied_runs_with_a_row_for_each_sample(tmp_path, compare, of_a, of_b, expected):
    levels = np.array([20, 20.3, 20.1, 20.2, 21, 22, 21.4, 21.6])
    runs = levels[:, None] + RNG(1).normal(0, 0.3, (8, 40))
    paths = [
        write(
            tmp_path / f"{name}.csv",
            seed=np.repeat(range(len(own)), 40),
            id=[*range(40)] * len(own),
            psnr=runs[own].ravel(),
        )
        for name, own in (("a", of_a), ("b", of_b))
    ]
    assert outcome(compare(*paths, *CLAIM)) == expected


def test_one_miscoded_seed_unverifies_the_claim(tmp_path, compare):
    true = RNG(1).integers(2, size=100)
    right = RNG(2).random((2, 3, 100)) < 0.85
    right[0, 1] = ~right[0, 1]
    shared = {"seed": np.repeat(range(3), 100), "id": [*range(100)] * 3, "label": np.tile(true, 3)}
    paths = [
        write(tmp_path / f"{n}.csv", **shared, pred=(true ^ ~own).ravel())
        for n, own in zip("ab", right, strict=True)
    ]
    assert outcome(compare(*paths, *CLAIM)) == ("unverified", ["pairing.coding.inverted"])


def test_ties_from_rounding_are_no_copies(audit):
    a = RNG(1).uniform(1, 4, 200).round(1)
    assert audit({"mos": a}, {"mos": (a + 0.3).round(1)})["findings"] == []
