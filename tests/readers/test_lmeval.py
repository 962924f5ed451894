"""lm-evaluation-harness output."""

import json
import math

import numpy as np
import pytest
import sacrebleu
from logfiles import TIME, codes, document, documents, lmeval
from sklearn import metrics
from tables import found, means, wins


@pytest.fixture
def two_tasks(tmp_path):
    clear, even = wins(60, 25, 1), wins(40, 5, 5)
    return [
        lmeval(
            tmp_path / name,
            {
                "my_task": documents(clear[i], "strict") + documents(clear[i], "loose"),
                "other": documents(even[i]),
            },
        )
        for i, name in enumerate("ab")
    ]


def test_a_claim_over_tasks_and_filters_is_one_family(compare, two_tasks):
    report = compare(*two_tasks, "--claim", "mean better")
    [claim] = report["claims"]
    assert (claim["verdict"], found(report)) == ("inconclusive", [])
    assert [(t["comparison"]["part"], t["support"]) for t in claim["tests"]] == [
        ("my_task, strict", "for"),
        ("my_task, loose", "for"),
        ("other", "open"),
    ]
    assert claim["tests"][0]["estimate"]["level"] == pytest.approx(1 - 0.05 / 3)


def test_task_filter_and_slices(compare, cli, two_tasks):
    report = compare(
        *two_tasks, "--task", "my_task", "--filter", "strict", "--claim", "mean better", "--by", "topic"
    )
    assert report["status"] == "pass"
    assert [(one["value"], one["n_samples"]) for one in report["slices"]] == [("a", 30), ("b", 30)]
    assert "my_task or other" in cli("compare", *two_tasks, "--task", "nope").err


def test_other_documents_and_a_missing_task(tmp_path, compare):
    rows = documents([1, 0, 1])
    base = lmeval(tmp_path / "a", {"t": rows})
    other = lmeval(tmp_path / "b", {"t": [row | {"target": "y"} for row in rows]})
    assert codes(compare(base, other), "error") == ["pairing.agreement.document"]
    assert (
        "a has no results for u" in found(compare(base, lmeval(tmp_path / "d", {"t": rows, "u": rows})))[0][1]
    )


@pytest.mark.parametrize("name", ["results", "x"])
def test_a_wrong_headline_is_found_under_any_output_path(tmp_path, compare, name):
    folder = lmeval(tmp_path / "a", {"t": documents([1, 0, 1])}, {"t": {"acc,none": 0.9}}, name=name)
    for path in (folder, *folder.iterdir()):
        [(_, message)] = found(compare(path))
        assert "states 0.9000 for acc of t, but its samples give 0.6667" in message


def test_a_task_whose_samples_were_removed_is_an_error(compare, two_tasks):
    for folder in two_tasks:
        next(folder.glob("samples_other_*")).unlink()
    assert "also reports other" in found(compare(*two_tasks))[0][1]
    assert found(compare(*two_tasks, "--task", "my_task")) == []


def test_a_damaged_task_does_not_block_the_others(compare, two_tasks):
    for folder in two_tasks:
        path = next(folder.glob("samples_other_*"))
        path.write_bytes(path.read_bytes()[:-30])
    report = compare(*two_tasks, "--claim", "mean better")
    assert (codes(report), len(report["comparisons"])) == (["schema.readable.file"] * 2, 2)
    assert report["claims"][0]["verdict"] != "supported"
    assert compare(*two_tasks, "--task", "my_task", "--claim", "mean better")["status"] == "pass"


def test_a_limit_is_one_warning(tmp_path, compare):
    sizes = {task: {"original": 30, "effective": 4} for task in "tu"}
    report = compare(
        lmeval(tmp_path / "a", dict.fromkeys("tu", documents([1, 0, 1, 1])), **{"n-samples": sizes})
    )
    [(_, message)] = found(report, "warning")
    assert "limited to 4 of the 30 documents of t, and likewise in 1 other task" in message


def nested(folder, outer, inner=0.75):
    """The tasks score 0.25 on 8 documents, 1 on 2 and 0.5 on 2."""
    tasks = {"big": documents([1, 0, 0, 0] * 2), "easy": documents([1, 1]), "half": documents([1, 0])}
    stated = {"outer": {"acc,none": outer}, "inner": {"acc,none": inner}}
    return lmeval(
        folder, tasks, stated, group_subtasks={"outer": ["inner", "big"], "inner": ["easy", "half"]}
    )


@pytest.mark.parametrize(
    ("outer", "inner", "wrong"),
    [(5 / 12, 0.75, []), (1.75 / 3, 0.75, []), (0.5, 0.75, ["outer"]), (5 / 12, 0.9, ["inner"])],
)
def test_group_scores_are_recomputed_over_all_their_tasks(tmp_path, compare, outer, inner, wrong):
    report = compare(nested(tmp_path / "a", outer, inner))
    assert [f["subject"] for f in report["findings"] if f["severity"] == "error"] == [
        f"acc of the group {name}" for name in wrong
    ]


def test_variants_must_weight_a_group_alike(tmp_path, compare):
    report = compare(nested(tmp_path / "a", 5 / 12), nested(tmp_path / "b", 1.75 / 3))
    [(_, message)] = found(report)
    assert "a weights its tasks by their documents, and b weights its tasks equally" in message


def test_a_group_stands_for_its_tasks(tmp_path, compare):
    report = compare(nested(tmp_path / "a", 5 / 12), "--task", "inner")
    assert [score["task"] for score in report["scores"]] == ["easy", "half", "suite"]


@pytest.mark.parametrize("stated", [5 / 12, 1.75 / 3])
def test_a_group_is_averaged_as_its_own_score_is(tmp_path, compare, stated):
    assert compare(nested(tmp_path / "a", stated), "--task", "outer")["scores"][-1]["mean"] == pytest.approx(
        stated
    )


def test_a_filter_or_a_metric_takes_no_task_out_of_a_suite(tmp_path, cli, compare, two_tasks):
    assert "--filter" in cli("compare", *two_tasks, "--aggregate", "mean").err
    assert compare(*two_tasks, "--aggregate", "mean", "--filter", "strict")["scores"][-1]["n_samples"] == 100
    tasks = {"t": documents([1, 0, 1, 1]), "u": [document(i, exact_match=float(i % 2)) for i in range(4)]}
    command = [lmeval(tmp_path / "mixed", tasks), "--aggregate", "mean"]
    assert "the aggregate needs every task" in cli("compare", *command, "--metric", "acc").err
    assert compare(*command)["scores"][-1]["mean"] == 0.625


def partial(folder, scores, hard, nan=False):
    rows = [document(i, acc=float(score)) for i, score in enumerate(scores)]
    for i, row in enumerate(rows):
        if i in hard or nan:
            rows[i] = document(i, acc=row["acc"], acc_hard=row["acc"] if i in hard else math.nan)
    config = {"metric_list": [{"metric": "acc_hard", "aggregation": "nanmean" if nan else "mean"}]}
    return lmeval(folder, {"t": rows}, config=config, higher_is_better={"t": {"acc_hard": True}})


@pytest.mark.parametrize("nan", [False, True])
def test_a_metric_of_some_documents(tmp_path, compare, nan):
    a, b = (side.repeat(2) for side in wins(20, 12, 0))
    hard, claim = range(1, 40, 2), ("--metric", "acc_hard", "--claim", "mean better")
    base = partial(tmp_path / "a", a, hard, nan)
    report = compare(base, partial(tmp_path / "b", b, hard, nan), *claim)
    expected = {("a", "acc_hard"): a[1::2].mean(), ("b", "acc_hard"): b[1::2].mean()}
    assert (report["status"], means(report)) == ("pass", pytest.approx(expected))
    assert report["comparisons"][0]["n_samples"] == 20
    # Documents that only one variant skips are missing.
    assert codes(compare(base, partial(tmp_path / "c", b, hard[3:], nan), *claim), "error") == [
        "pairing.rows.missing"
    ]


def test_scores_written_as_text_are_read_and_an_unreadable_one_is_missing(tmp_path, compare):
    rows = [document(i, acc=value) for i, value in enumerate(["True", "False", "0.5", "1.0"])]
    report = compare(lmeval(tmp_path / "a", {"t": rows}, {"t": {"acc,none": 0.625}}))
    assert (means(report), codes(report)) == ({("a", "acc"): 0.625}, [])
    report = compare(lmeval(tmp_path / "b", {"t": [*rows, document(4, acc="n/a")]}))
    assert (means(report), codes(report)) == ({("b", "acc"): 0.625}, ["pairing.rows.missing"])


def test_the_count_may_be_that_of_the_commonest_metric(tmp_path, compare):
    rows = [document(i, **{"acc_odd" if i % 2 else "acc_even": float(i > 2)}) for i in range(7)]
    report = compare(
        lmeval(tmp_path / "a", {"t": rows}, **{"n-samples": {"t": {"original": 7, "effective": 4}}})
    )
    assert (codes(report), means(report)) == (
        [],
        {("a", "acc_even"): 0.5, ("a", "acc_odd"): pytest.approx(2 / 3)},
    )


def corpus_task(seed):
    """Rows, and each metric's value by its definition or by scikit-learn."""
    rng = np.random.default_rng(seed)
    true, three = np.arange(30) % 2, np.arange(30) % 3
    predicted, guessed = rng.integers(2, size=30), rng.integers(3, size=30)
    words, likelihoods, chance = np.arange(30) + 3, -rng.uniform(5, 50, 30), rng.uniform(size=30)
    items = {
        "word_perplexity": np.c_[likelihoods, words],
        "bits_per_byte": np.c_[likelihoods, 5 * words],
        "perplexity": likelihoods / 10,
        "f1": np.c_[true, predicted],
        "mcc": np.c_[three, guessed],
    }
    rows = [
        document(
            i,
            **{name: values[i].tolist() for name, values in items.items()},
            brier_score=[int(true[i]), str(np.array([1 - chance[i], chance[i]]))],
        )
        for i in range(30)
    ]
    return rows, {
        "word_perplexity": math.exp(-likelihoods.sum() / words.sum()),
        "bits_per_byte": -likelihoods.sum() / (5 * words.sum()) / math.log(2),
        "perplexity": math.exp(-likelihoods.mean() / 10),
        "f1": metrics.f1_score(true, predicted),
        "mcc": metrics.matthews_corrcoef(three, guessed),
        "brier_score": 2 * metrics.brier_score_loss(true, chance),
    }


def corpus_folder(folder, rows, values):
    return lmeval(folder, {"t": rows}, {"t": {f"{name},none": value for name, value in values.items()}})


def test_corpus_metrics_are_recomputed_with_intervals(tmp_path, compare):
    tasks = {name: corpus_task(seed) for seed, name in enumerate("ab")}
    report = compare(*(corpus_folder(tmp_path / name, *task) for name, task in tasks.items()))
    assert means(report) == pytest.approx(
        {(name, m): v for name, (_, own) in tasks.items() for m, v in own.items()}
    )
    assert codes(report) == []
    assert all(c["mean"]["low"] < c["mean"]["estimate"] < c["mean"]["high"] for c in report["comparisons"])
    assert {c["metric"] for c in report["comparisons"] if c["higher_is_better"]} == {"f1", "mcc"}


def test_a_corpus_headline_is_checked_on_all_documents(tmp_path, compare):
    rows, values = corpus_task(0)
    report = compare(corpus_folder(tmp_path / "a", rows, values | {"mcc": 0.9}), "--where", "topic=a")
    assert [f["subject"] for f in report["findings"] if f["severity"] == "error"] == ["mcc of t"]
    assert means(report)["a", "perplexity"] == pytest.approx(
        math.exp(-np.mean([r["perplexity"] for r in rows[::2]]))
    )


def test_bleu_and_chrf_are_sacrebleus(tmp_path, compare):
    references = [[f"the cat sat on mat number {i}", f"a cat is on the mat {i}"] for i in range(12)]
    outputs = [f"the cat sat on the mat {i % 3}" for i in range(12)]
    rows = [
        document(i, bleu=[own, output], chrf=[own[0], [output]], ter=[own, output])
        for i, (own, output) in enumerate(zip(references, outputs, strict=True))
    ]
    streams = [list(stream) for stream in zip(*references, strict=True)]
    values = {
        "bleu": sacrebleu.corpus_bleu(outputs, streams).score,
        "chrf": sacrebleu.corpus_chrf(outputs, streams[:1]).score,
    }
    report = compare(corpus_folder(tmp_path / "a", rows, values | {"ter": 40.0}))
    assert (means(report), codes(report)) == (pytest.approx({("a", m): v for m, v in values.items()}), [])


def test_a_claim_on_perplexity(tmp_path, compare):
    rows, _ = corpus_task(0)
    better = [
        row | {"word_perplexity": [row["word_perplexity"][0] * 0.8, row["word_perplexity"][1]]}
        for row in rows
    ]
    folders = [
        corpus_folder(tmp_path / n, own, {"perplexity": math.nan}) for n, own in (("a", rows), ("b", better))
    ]
    report = compare(*folders, "--metric", "word_perplexity", "--claim", "mean better")
    assert report["claims"][0]["support"] == "for"


def test_a_tasks_own_aggregation_blocks_nothing(tmp_path, compare, cli):
    config = {
        "metric_list": [
            {"metric": "bias", "aggregation": "def f1(items):\n    ..."},
            {"metric": "inst", "aggregation": "def agg_inst_level_acc(items):\n    ..."},
        ]
    }
    tasks = {
        "odd": [document(i, bias=float(i)) for i in range(4)],
        "ifeval": [document(0, inst=[True, False, True]), document(1, inst=[False])],
    }
    folder = lmeval(tmp_path / "a", tasks, {"odd": {"bias,none": 7.0}}, config)
    report = compare(folder)
    assert (codes(report), means(report)) == (["schema.log.left-out"], {("a", "inst"): 0.5})
    assert "bias is aggregated by f1()" in cli("compare", folder, "--metric", "bias").err


def old(rows):
    return [{key: value for key, value in row.items() if key not in ("filter", "metrics")} for row in rows]


def test_rows_that_do_not_name_their_filter(tmp_path, compare):
    rows = documents([0, 0, 1], "strict") + documents([1, 1, 0], "loose")
    folder = lmeval(tmp_path / "a", {"t": rows})
    (folder / f"samples_t_{TIME}.jsonl").write_text("\n".join(map(json.dumps, old(rows))))
    report = compare(folder)
    assert ({s["filter"]: s["mean"] for s in report["scores"]}, codes(report)) == (
        pytest.approx({"strict": 1 / 3, "loose": 2 / 3}),
        [],
    )


@pytest.mark.parametrize(("group", "errors"), [(0.6, []), (0.9, ["schema.log.group"])])
def test_one_json_list_beside_results_with_no_time(tmp_path, compare, group, errors):
    for task, scores in {"t_1": [1, 1, 0], "t_2": [1, 0]}.items():
        (tmp_path / f"pretrained__org__m_{task}.jsonl").write_text(
            json.dumps(old(documents(scores)), indent=2)
        )
    results = {
        "results": {"t_1": {"acc,none": 2 / 3}, "t_2": {"acc,none": 0.5}, "t": {"acc,none": group}},
        "group_subtasks": {"t": ["t_1", "t_2"]},
        "configs": {"t_1": {}, "t_2": {}},
        "n-shot": {},
        "config": {"model_args": "pretrained=org/m"},
    }
    (tmp_path / "results.json").write_text(json.dumps(results))
    for path in (tmp_path, tmp_path / "results.json"):
        report = compare(path)
        assert [(s["variant"], s["task"]) for s in report["scores"]] == [("org/m", "t_1"), ("org/m", "t_2")]
        assert codes(report) == errors
