"""Claims as sentences: their grammar, what their names find, and the questions that they leave."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glyphaudit
from glyphaudit.meaning import names
from glyphaudit.model.sentence import parse_sentence

N = 60
RNG = np.random.default_rng(5)
LEVELS = {"unet": 0.6, "unet++": 0.7, "swin large": 0.8}
IDS = [f"c{i}" for i in range(N)]
DICE = {name: RNG.normal(level, 0.02, N).round(4) for name, level in LEVELS.items()}
LONG = pd.concat(
    pd.DataFrame(
        {"case": IDS, "arch": name, "dice": own, "hd95": 10 - 5 * own, "site": ["north", "south"] * 30}
    )
    for name, own in DICE.items()
).reset_index(drop=True)


@pytest.fixture(autouse=True)
def _in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(path, frame):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


def results(*given, **options):
    """Each claim's verdict, with the estimates of its tests."""
    claims = glyphaudit.compare(*given, **options).claims
    return [
        (claim.verdict, [pytest.approx(test.estimate.estimate) for test in claim.tests]) for claim in claims
    ]


def gain(candidate, baseline, rows=slice(None)):
    return (DICE[candidate] - DICE[baseline])[rows].mean()


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("ours beats unet", ("ours", "unet", None, "mean better", ())),
        (
            "Ours BEATS U Net in val acc by 2 points.",
            ("Ours", "U Net", "val acc", "mean better 2 points", ()),
        ),
        ("b beats a by 5 % in dice on test, north", ("b", "a", "dice", "mean better 5%", ("test", "north"))),
        ("b has a lower p95 latency than a", ("b", "a", "latency", "p95 lower", ())),
        ("b is at most 0.01 worse than a in median dice", ("b", "a", "dice", "median non-inferior 0.01", ())),
        ("b is within 5% relative of a", ("b", "a", None, "mean equivalent 5% relative", ())),
        ("b is best in f1 on x", ("b", None, "f1", "mean better", ("x",))),
        ("b has accuracy≥95%", ("b", None, "accuracy", "own mean >= 95%", ())),
        ('"plug in" beats “lora on top” in f1', ("plug in", "lora on top", "f1", "mean better", ())),
    ],
)
def test_the_forms(text, parts):
    found = parse_sentence(text)
    assert (found.candidate, found.baseline, found.metric, found.relation, found.on) == parts


@pytest.mark.parametrize(
    ("typed", "held", "found"),
    [
        ("unet", ["unet", "unet++", "UNet"], ["unet"]),
        ("Unet", ["unet", "unet++"], ["unet"]),
        ("unet++", ["unet"], []),
        ("nnUNet", ["nnU-Net", "nnunet_v2"], ["nnU-Net"]),
        ("bert", ["bert_base", "roberta", "DistilBERT"], ["bert_base"]),
        ("gpt-3", ["gpt-3.5"], []),
    ],
)
def test_the_closest_name_wins(typed, held, found):
    assert names.matches(typed, held) == found


@pytest.mark.parametrize(
    ("claim", "verdict", "estimates"),
    [
        ("unet++ beats unet in dice", "supported", [gain("unet++", "unet")]),
        ("unet beats unet++ in dice", "refuted", [gain("unet", "unet++")]),
        ("swin beats unet in hd95", "supported", [-5 * gain("swin large", "unet")]),
        ("swin has higher hd95 than unet", "refuted", [-5 * gain("swin large", "unet")]),
        ("swin beats unet in dice on north", "supported", [gain("swin large", "unet", slice(0, None, 2))]),
        ("swin is best in dice", "supported", [gain("swin large", "unet"), gain("swin large", "unet++")]),
        ("unet++ is best in dice", "refuted", [gain("unet++", "swin large"), gain("unet++", "unet")]),
        ("unet has dice >= 0.7", "refuted", [DICE["unet"].mean()]),
    ],
)
def test_the_names_find_the_variants_the_metric_and_the_rows(claim, verdict, estimates):
    assert results(LONG, claim=claim) == [(verdict, estimates)]


def test_each_claim_has_its_own_pair_metric_and_rows():
    claims = [
        "unet++ beats unet in dice",
        "swin beats unet++ in hd95 on south",
        "unet beats swin in dice on north",
    ]
    assert results(LONG, claim=claims) == [
        ("supported", [gain("unet++", "unet")]),
        ("supported", [-5 * gain("swin large", "unet++", slice(1, None, 2))]),
        ("refuted", [gain("unet", "swin large", slice(0, None, 2))]),
    ]


def test_only_the_variants_that_a_claim_names_can_fail_it():
    broken = pd.concat([LONG, LONG.query("arch == 'swin large'").assign(dice=7.0)])
    report = glyphaudit.compare(broken.reset_index(drop=True), claim="unet++ beats unet in dice")
    assert (report.status, set(report.reading.variants)) == ("pass", set(LEVELS))


def test_claims_on_two_metrics_of_a_long_table():
    melted = LONG.melt(["case", "arch"], ["dice", "hd95"], var_name="what")
    found = results(melted, claim=["swin beats unet in dice", "swin beats unet in hd95"])
    assert found == [
        ("supported", [gain("swin large", "unet")]),
        ("supported", [-5 * gain("swin large", "unet")]),
    ]


def test_claims_on_two_metrics_of_a_table_of_seeds():
    runs = LONG.drop(columns=["case", "site"]).assign(seed=list(range(N)) * 3)
    found = results(runs, claim=["swin beats unet in dice", "unet beats swin in hd95"])
    assert [verdict for verdict, _ in found] == ["supported", "refuted"]


def test_rows_are_never_chosen_by_a_result(cli):
    saved(
        "all.csv",
        LONG.assign(correct=LONG["dice"] > 0.6, status=np.where(LONG["dice"] > 0.6, "ok", "failed")),
    )
    for value in ("True", "ok"):
        outcome = cli("compare", "all.csv", "--claim", f"swin beats unet in dice on {value}")
        assert (outcome.code, "no column or path holds" in outcome.err) == (2, True)


def offered(outcome):
    assert outcome.code == 2
    return [shlex.split(line)[1:] for line in outcome.err.splitlines() if line.startswith("  glyphaudit")]


def test_an_unknown_name_is_a_question_whose_answers_keep_the_other_claims(cli):
    saved("all.csv", LONG)
    outcome = cli(
        "compare", "all.csv", "--claim", "unet beats swin in dice", "--claim", "ours beats unet in dice"
    )
    assert "unet, unet++ and swin large" in outcome.err
    assert [cli(*answer).code for answer in offered(outcome)] == [1]


def test_a_claim_of_no_form_shows_the_forms_with_the_files_names(cli):
    outcome = cli("compare", saved("all.csv", LONG.rename(columns={"arch": "model"})), "--claim", "swin wins")
    assert (outcome.code, "unet++ beats swin large [in dice]" in outcome.err) == (2, True)


def test_all_questions_come_at_once_with_a_command_that_answers_them(cli):
    for name in ("unet", "unet++"):
        saved(f"{name}.csv", pd.DataFrame({"fish": range(N), "wobble": DICE[name]}))
    outcome = cli("compare", "unet.csv", "unet++.csv", "--claim", "unet++ beats unet in wobble")
    assert ("what a row is" in outcome.err, "higher or a lower wobble" in outcome.err) == (True, True)
    assert cli(*offered(outcome)[0]).code == 0


def test_nobody_is_asked_where_every_answer_gives_the_same_verdict():
    both = LONG.assign(dice_left=LONG["dice"], dice_right=LONG["dice"] + 0.01).drop(columns="dice")
    report = glyphaudit.compare(both, claim="swin has higher dice than unet")
    assert (report.status, "gives the same verdict" in report.reading.summary[-1]) == ("pass", True)
    with pytest.raises(glyphaudit.Question, match="dice_left or dice_right"):
        glyphaudit.compare(both.assign(dice_right=1 - LONG["dice"]), claim="swin has higher dice than unet")


def test_columns_that_follow_another_may_be_its_predictions():
    price = RNG.normal(100, 10, N)
    wide = pd.DataFrame(
        {"price": price, "low": price - 5 + RNG.normal(0, 1, N), "exact": price + RNG.normal(0, 1, N)}
    )
    with pytest.raises(glyphaudit.Question, match="predictions of another column"):
        glyphaudit.compare(wide, claim="low beats exact in mae")
    assert results(wide, claim="low beats exact in mae", label="price")[0][0] == "refuted"


def seed_folders():
    for name in ("unet", "unet++"):
        for seed in range(3):
            scores = DICE[name] + RNG.normal(0, 0.01, N)
            saved(
                f"out/{name}/seed_{seed}/test.csv",
                pd.DataFrame({"idx": range(N), "dice": scores, "elapsed": scores[::-1]}),
            )
            saved(
                f"out/{name}/seed_{seed}/val.csv",
                pd.DataFrame({"idx": range(N), "dice": 1 - scores, "elapsed": scores}),
            )
            Path(f"out/{name}/seed_{seed}/config.json").write_text(json.dumps({"name": name, "seed": seed}))


def test_a_folder_is_read_and_every_file_and_column_is_accounted_for(cli):
    seed_folders()
    for command in (("compare",), ("check", "--headless")):
        report = cli(*command, "out", "--claim", "unet++ beats unet", "--format", "json").json
        reading = report["reading"]
        assert (report["status"], reading["rows_used"], reading["rows_set_aside"]) == ("pass", 6 * N, 6 * N)
        assert (len(reading["files"]), "3 seeds · 60 samples by idx" in reading["summary"][1]) == (18, True)
        roles = {one["name"]: (one["role"], one["in_path"]) for one in reading["columns"]}
        assert roles == {
            "idx": ("sample", False),
            "dice": ("score", False),
            "elapsed": ("measure", False),
            "seed": ("seed", True),
            "split": ("selection", True),
        }
    assert cli("compare", "out", "--claim", "unet++ beats unet on val").code == 1


@pytest.mark.parametrize("damage", ["", 'idx,dice\n1,"0.5\n', "message\nout of memory\n"])
def test_a_damaged_run_is_no_stray(cli, damage):
    seed_folders()
    Path("out/unet/seed_1/test.csv").write_text(damage)
    assert cli("compare", "out", "--claim", "unet++ beats unet").code in (1, 2)


def test_files_that_a_shell_expanded_are_put_together_by_the_claim(cli):
    seed_folders()
    report = cli(
        "compare",
        *sorted(Path().glob("out/*/*/test.csv")),
        "--claim",
        "unet++ beats unet",
        "--format",
        "json",
    ).json
    assert (report["status"], "3 seeds" in report["reading"]["summary"][1]) == ("pass", True)


def test_draws_of_one_run_count_once():
    def timings(level):
        return pd.DataFrame(
            {"run": np.repeat(range(3), 50), "latency": np.repeat(level, 50) + RNG.normal(0, 0.1, 150)}
        )

    report = glyphaudit.compare(
        {"old": timings([10, 14, 12]), "new": timings([11, 9, 13])}, unpaired=True, claim="new beats old"
    )
    assert (report.claims[0].verdict, report.claims[0].tests[0].estimate.n) == ("inconclusive", 3)


def package(claim, *keys):
    saved("package/all.csv", LONG.assign(shots=np.repeat([0, 5, 5], N), note="x"))
    lines = ["version = 1", *keys, '[[variants]]\npath = "all.csv"', f"[[claims]]\n{claim}"]
    Path("package/audit.toml").write_text("\n".join(lines))
    return "package"


def test_a_senders_choice_of_rows_and_columns_counts_against_them_where_it_matters():
    claim = 'claim = "swin beats unet++ in dice"'
    assert glyphaudit.audit(package(claim, '[samples]\nignore = "note"')).relaxed == ()
    assert glyphaudit.audit(package(claim), claim="swin beats unet++ in dice on north").relaxed == ()
    assert glyphaudit.audit(package('claim = "swin beats unet++ in dice on north"')).relaxed
    assert glyphaudit.audit(
        package('claim = "swin beats unet in dice"', '[samples]\nignore = "shots"')
    ).relaxed


def test_a_threshold_with_no_baseline_is_a_question_where_that_decides():
    for name in ("unet", "unet++"):
        saved(f"{name}.csv", pd.DataFrame({"id": IDS, "dice": DICE[name]}))
    plan = 'version = 1\n[[variants]]\npath = "unet.csv"\n[[variants]]\npath = "unet++.csv"\n[[claims]]\n'
    Path("audit.toml").write_text(f'{plan}claim = "mean <= 0.5"\ncandidate = "unet++"')
    with pytest.raises(glyphaudit.UsageError, match="own dice"):
        glyphaudit.audit(".")
    Path("audit.toml").write_text(f'{plan}claim = "mean >= 0.05"\ncandidate = "unet++"')
    assert glyphaudit.audit(".").claims[0].verdict == "supported"


def test_in_a_table_of_votes_beating_is_winning_most_meetings():
    first, second = np.array([("x", "y"), ("y", "x"), ("y", "z")] * 40).T
    votes = pd.DataFrame({"id": range(120), "model_a": first, "model_b": second})
    votes["winner"] = np.where((first == "x") == (np.arange(120) % 10 > 0), "model_a", "model_b")
    assert results(votes, claim="x beats y") == [("supported", [0.9])]
    assert results(votes, claim="y beats x") == [("refuted", [0.1])]


def test_a_statistic_or_a_cut_off_may_be_part_of_the_table():
    runs = LONG.assign(seed=list(range(N)) * 3)[["arch", "seed", "hd95"]].rename(
        columns={"hd95": "p95_lag_ms"}
    )
    assert results(runs, claim="swin has lower p95 lag than unet") == [
        ("supported", [-5 * gain("swin large", "unet")])
    ]
    at_k = pd.concat(
        [LONG.assign(k=5, recall=1 - LONG["dice"]), LONG.assign(k=10, recall=LONG["dice"])], ignore_index=True
    )
    found = results(at_k[["case", "arch", "k", "recall"]], claim="swin beats unet in recall@10")
    assert found == [("supported", [gain("swin large", "unet")])]


def test_bare_values_may_be_predictions():
    for name in ("unet", "unet++"):
        Path(f"{name}.json").write_text(json.dumps(dict(zip(IDS, DICE[name].tolist(), strict=True))))
    with pytest.raises(glyphaudit.Question, match="If they are predictions"):
        glyphaudit.compare(".", claim="unet beats unet++ in mae")
    assert results(".", claim="unet++ beats unet in dice") == [("supported", [gain("unet++", "unet")])]


def test_results_in_words_need_the_one_that_means_success(cli):
    saved(
        "all.csv",
        LONG[["case", "arch"]].assign(
            temp=0.1, grade=np.where(LONG["dice"] > 0.5 + RNG.random(3 * N) * 0.4, "Right one", "Refusal")
        ),
    )
    answers = offered(cli("compare", "all.csv", "--claim", "swin beats unet in accuracy"))
    assert {answer[-1]: cli(*answer).code for answer in answers} == {"Right one": 0, "Refusal": 1}


def test_numbered_files_without_ids_are_never_pooled_unasked(cli):
    for name, number in np.ndindex(2, 3):
        np.save(f"{'ab'[name]}_{number}.npy", np.linspace(0, 1 + name, 30) + RNG.normal(0, 0.01, 30))
    claim = ("compare", ".", "--claim", "b has higher return than a")
    assert "same samples once for every" in cli(*claim).err
    estimate = cli(*claim, "--pick", "last", "--format", "json").json["claims"][0]["tests"][0]["estimate"]
    assert (estimate["n"], estimate["estimate"]) == (3, pytest.approx(1, abs=0.05))


def test_on_may_choose_a_part_of_file_names_that_name_the_variant_too():
    for name in ("unet", "unet++"):
        saved(f"{name}-zero-shot.csv", pd.DataFrame({"id": IDS, "dice": DICE[name]}))
        saved(f"{name}-in-domain.csv", pd.DataFrame({"id": IDS, "dice": 1 - DICE[name]}))
    assert results(".", claim="unet++ beats unet on zero-shot") == [("supported", [gain("unet++", "unet")])]
