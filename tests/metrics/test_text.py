"""Generated text, from files of lines and from tables."""

import json
import sys

import jiwer
import numpy as np
import pandas as pd
import pytest
import sacrebleu
from tables import found, values, write

import glyphaudit
from glyphaudit import engine
from glyphaudit.api import compare_request

rng = np.random.default_rng(0)
WORDS = ["".join(rng.choice(list("abcdeéklmnot"), rng.integers(2, 7))) for _ in range(300)]
TRUE = [" ".join(rng.choice(WORDS, rng.integers(6, 16))).capitalize() + "." for _ in range(60)]


def noisy(share):
    return [" ".join(rng.choice(WORDS) if rng.random() < share else w for w in line.split()) for line in TRUE]


A, B, SECOND = noisy(0.35), noisy(0.1), noisy(0.2)


def lines(path, texts, end="\n"):
    path.write_bytes("".join(text + end for text in texts).encode())
    return path


def scored(outputs, *references):
    return {
        "bleu": sacrebleu.corpus_bleu(outputs, references).score,
        "chrf": sacrebleu.corpus_chrf(outputs, references).score,
    }


@pytest.mark.parametrize(("suffix", "end"), [(".txt", "\n"), (".de", "\r\n"), ("", "\n")])
def test_files_of_lines_need_no_option(tmp_path, compare, suffix, end):
    outputs = ["", 'a "quote, a\ttab and\u2028a separator…', "nan", *B[3:-1], ""]
    paths = [
        lines(tmp_path / f"{name}{suffix}", texts, end) for name, texts in (("m", outputs), ("ref", TRUE))
    ]
    report = compare(paths[0], "--truth", paths[1])
    expected = scored(outputs, TRUE) | {"wer": jiwer.wer(TRUE, [" ".join(text.split()) for text in outputs])}
    assert values(report) == pytest.approx(expected)
    assert "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp" in report["scores"][0]["convention"]
    assert report["scores"][0]["n_samples"] == 60


def test_several_references_in_every_layout(tmp_path, compare):
    asked, expected = ("--metric", "bleu", "--metric", "chrf"), pytest.approx(scored(B, TRUE, SECOND))
    first, second = lines(tmp_path / "ref0.txt", TRUE), lines(tmp_path / "ref1.txt", SECOND)
    outputs, both = lines(tmp_path / "m.txt", B), list(zip(TRUE, SECOND, strict=True))
    listed = write(tmp_path / "list.csv", references=[json.dumps(own) for own in both], prediction=B)
    truth = write(tmp_path / "truth.csv", id=range(60), ref_1=TRUE, ref_2=SECOND)
    for arguments in (
        (outputs, "--truth", first, "--truth", second),
        (outputs, "--truth", tmp_path / "ref*.txt"),
        (write(tmp_path / "m.csv", source="the same", ref1=TRUE, ref2=SECOND, hypothesis=B, bleu=1),),
        (listed,),
        (write(tmp_path / "ids.csv", id=range(59, -1, -1), text=B[::-1]), "--truth", truth),
    ):
        assert values(compare(*arguments, *asked)) == expected
    for given in (both, [first, second]):
        report = glyphaudit.compare(B, truth=given, metric=["bleu", "chrf"])
        assert {score.metric: score.mean for score in report.scores} == expected


def test_unequal_line_counts_are_an_error_that_no_option_drops(tmp_path, compare):
    a, b, truth = (lines(tmp_path / f"{n}.txt", t) for n, t in (("a", A[1:]), ("b", B), ("ref", TRUE)))
    report = compare(a, b, "--truth", truth, "--missing", "drop", "--claim", "mean better")
    assert [(f["path"], f["found"], f["expected"]) for f in report["findings"]] == [(str(a), "59", "60")]
    assert report["claims"][0]["verdict"] == "unverified"
    assert "has 59 lines" in found(compare(b, "--truth", truth, "--truth", a, "--metric", "bleu"))[0][1]


@pytest.mark.parametrize("line", ["{id} {text}", "{text} ({id})"])
def test_utterance_ids_pair_the_lines_and_are_no_words(tmp_path, cli, compare, line):
    outputs = ["", *B[1:]]
    given, true = ([line.format(id=f"u-{i}", text=t) for i, t in enumerate(side)] for side in (outputs, TRUE))
    truth = ("--truth", lines(tmp_path / "text", true), "--metric", "wer", "--metric", "cer")
    assert values(compare(lines(tmp_path / "m.txt", given[::-1]), *truth)) == pytest.approx(
        {"wer": jiwer.wer(TRUE, outputs), "cer": jiwer.cer(TRUE, outputs)}
    )
    assert "in both files or in neither" in cli("compare", lines(tmp_path / "m.txt", B), *truth).err


@pytest.mark.parametrize(
    ("baseline", "rule"),
    [
        ([*B[:25], *B[26:], ""], "pairing.order"),
        ([*B[1:], B[0]], "pairing.order"),
        (B[::-1], "pairing.order"),
        ([text.replace("a", "a@@ ") for text in B], "schema.values"),
    ],
)
def test_a_broken_baseline_does_not_make_the_candidate_win(tmp_path, compare, baseline, rule):
    a, b, truth = (lines(tmp_path / f"{n}.txt", t) for n, t in (("a", baseline), ("b", A), ("ref", TRUE)))
    report = compare(a, b, "--truth", truth, "--metric", "bleu", "--claim", "mean better")
    assert ([one for one, _ in found(report)], report["claims"][0]["verdict"]) == ([rule], "unverified")


def test_a_weak_baseline_simply_loses():
    report = glyphaudit.compare(noisy(0.9), B, truth=TRUE, metric="bleu", claim="mean better")
    assert (report.claims[0].verdict, [f for f in report.findings if f.severity == "error"]) == (
        "supported",
        [],
    )


def test_a_win_by_case_and_punctuation_alone_is_in_doubt():
    options = {"truth": [text.upper().rstrip(".") for text in TRUE], "metric": "wer", "claim": "mean better"}
    worse = [text.upper().rstrip(".") for text in A]
    assert glyphaudit.compare(B, worse, **options).claims[0].verdict == "inconclusive"
    report = glyphaudit.compare(B, worse, normalise_text=True, **options)
    plain = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
    assert report.claims[0].verdict == "refuted"
    assert report.scores[0].mean == pytest.approx(jiwer.wer(plain(TRUE), plain(B)))


def test_chinese_is_not_split_at_spaces():
    true, outputs = ["今天的天气非常好。", "我们明天去北京开会。"], ["今天的天气很好。", "我们明天去北京。"]
    score = glyphaudit.compare(outputs, truth=true, metric="bleu").scores[0]
    assert score.mean == pytest.approx(sacrebleu.corpus_bleu(outputs, [true], tokenize="zh").score)


def test_variants_must_agree_on_the_references(tmp_path, compare):
    a = write(tmp_path / "a.csv", id=range(60), reference=TRUE, output=A)
    b = write(tmp_path / "b.csv", id=range(60), reference=[B[0] + "!", *TRUE[1:]], output=B)
    assert [rule for rule, _ in found(compare(a, b, "--metric", "wer"))] == ["pairing.agreement"]


def test_exact_match_takes_any_of_the_answers():
    table = pd.DataFrame(
        {"reference": ['["Paris", "City of Light"]', "1.0", "Rome"], "prediction": ["Paris ", "1", ""]}
    )
    assert glyphaudit.compare(table, metric="exact_match").scores[0].mean == pytest.approx(1 / 3)


def test_a_reviewer_sees_the_outputs_beside_their_reference():
    audited = engine.run(compare_request([("a", A), ("b", B)], {"truth": TRUE, "metric": "bleu"}))
    view = audited.evidence.sample("", 4)
    shown = ["".join(text for text, _ in passage.pieces) for passage in view.passages]
    assert (view.id, shown) == ("5", [TRUE[4], A[4], TRUE[4], B[4]])


def test_a_missing_library_gives_its_install_line(tmp_path, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "sacrebleu.metrics", None)
    path = write(tmp_path / "m.csv", reference=TRUE, prediction=B)
    assert 'pip install "glyphaudit[text]"' in cli("compare", path, "--metric", "bleu").err


def test_perplexity_pools_tokens_and_refuses_what_would_mislead(tmp_path, cli, compare):
    tokens = rng.integers(5, 200, 40)
    nats = tokens * rng.uniform(2, 4, 40)
    a = write(tmp_path / "a.csv", id=range(40), loglikelihood=-nats, n_tokens=tokens)
    for path in (a, write(tmp_path / "b.csv", id=range(40), nll=nats, tokens=tokens)):
        assert values(compare(path, "--metric", "ppl")) == pytest.approx(
            {"perplexity": np.exp(nats.sum() / tokens.sum())}
        )
    b = write(tmp_path / "b.csv", id=range(40), nll=nats / tokens, tokens=tokens)
    assert "a mean per token" in cli("compare", b, "--metric", "perplexity").err
    b = write(tmp_path / "b.csv", id=range(40), nll=nats, tokens=tokens * 2)
    assert "not on one scale" in found(compare(a, b, "--metric", "perplexity"))[0][1]


def test_a_table_of_sentences_needs_no_option(tmp_path, compare):
    path = write(tmp_path / "m.csv", duration=range(60), reference=TRUE, hypothesis=B)
    assert values(compare(path)) == pytest.approx(scored(B, TRUE) | {"wer": jiwer.wer(TRUE, B)})
    judged = write(tmp_path / "m.csv", id=range(60), reference=TRUE, prediction=B, correct=np.arange(60) % 2)
    assert values(compare(judged)) == {"correct": 0.5}
    classes = write(tmp_path / "m.csv", label=TRUE[:3] * 20, prediction=[TRUE[1], *TRUE[1:3], *TRUE[:3] * 19])
    assert values(compare(classes))["accuracy"] == pytest.approx(59 / 60)


def test_lines_without_references_ask_for_them(tmp_path, cli, compare):
    outputs = lines(tmp_path / "m.txt", B)
    assert "--truth PATH" in cli("compare", outputs, "--metric", "bleu").err
    lines(tmp_path / "ref0.txt", TRUE)
    assert "bleu" in values(compare(outputs, "--truth", tmp_path / "ref*.txt"))


def test_a_claim_about_a_corpus_score_speaks_of_no_mean():
    truth = [f"the cat number {n} sat on the mat" for n in range(30)]
    old, new = ([line.replace("cat", word) for line in truth] for word in ("big dog", "dog"))
    report = glyphaudit.compare({"old": old, "new": new}, truth=truth, metric="wer", claim="mean <= 0")
    assert report.claims[0].sentence == "The difference new - old in wer is at most 0."
