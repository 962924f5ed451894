"""TREC runs and qrels: ir_measures' values, the usual ways to write them, and the usual damage."""

import gzip

import ir_measures
import numpy as np
import pytest

import glyphaudit
from glyphaudit.model import UsageError

RNG = np.random.default_rng(11)
GRADES = RNG.choice([-1, 0, 1, 2], (40, 30), p=[0.05, 0.8, 0.1, 0.05])
GRADES[0] = 0
QRELS = [f"q{q} 0 d{d} {grade}" for (q, d), grade in np.ndenumerate(GRADES)]
NOISE = RNG.normal(size=(2, 40, 30))


def run(gain, noise=0, depth=20, digits=4):
    scores = (NOISE[noise] + gain * GRADES).round(digits)
    best = np.argsort(-scores, kind="stable")[:, :depth]
    return [f"q{q} Q0 d{d} {rank + 1} {scores[q, d]} tag" for (q, rank), d in np.ndenumerate(best)]


@pytest.fixture
def audit(tmp_path):
    def audited(old, new=None, qrels=QRELS, **options):
        files = {"old": old, "new": new or run(2, 1), "qrels": qrels}
        for name, lines in files.items():
            (tmp_path / name).write_bytes(lines if isinstance(lines, bytes) else "\n".join(lines).encode())
        return glyphaudit.compare(tmp_path / "old", tmp_path / "new", truth=tmp_path / "qrels", **options)

    return audited


def codes(report):
    return [finding.code for finding in report.findings if finding.severity != "note"]


@pytest.mark.parametrize(
    ("name", "theirs"),
    [("ndcg_cut_5", "nDCG@5"), ("map", "AP"), ("map@50", "AP@50"), ("P@25", "P@25"), ("rr@20", "RR")],
)
def test_ties_negative_grades_and_unjudged_queries_count_as_in_trec_eval(audit, tmp_path, name, theirs):
    report = audit([*run(0.5, digits=1), "other Q0 d1 1 3.5 tag"], metric=name)
    measure = ir_measures.parse_measure(theirs)
    qrels = ir_measures.read_trec_qrels(str(tmp_path / "qrels"))
    expected = ir_measures.calc_aggregate([measure], qrels, ir_measures.read_trec_run(str(tmp_path / "old")))
    assert (report.status, report.scores[0].mean) == ("pass", pytest.approx(expected[measure]))


@pytest.mark.parametrize(
    "written",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace(" ", "\t").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", " \t ").replace("\n", " \n\n").encode(),
        lambda text: "\n".join(sorted(text.split("\n"), key=lambda line: line[::-1])).encode(),
        lambda text: ("# a comment\n" + text.replace("tag", "tag more words")).replace("\n", "\r").encode(),
    ],
    ids=["gzip", "Windows", "padded", "shuffled", "comments"],
)
def test_the_way_that_the_lines_are_written_changes_nothing(audit, written):
    plain = audit(run(0.5), claim="mean better")
    report = audit(written("\n".join(run(0.5))), qrels=written("\n".join(QRELS)), claim="mean better")
    assert (report.status, codes(report)) == ("pass", [])
    assert [one.mean for one in report.scores] == pytest.approx([one.mean for one in plain.scores])


def test_beirs_qrels_give_the_same(audit):
    beir = ["query-id\tcorpus-id\tscore", *(line.replace(" 0 ", " ").replace(" ", "\t") for line in QRELS)]
    assert audit(run(0.5), qrels=beir).scores[0].mean == audit(run(0.5)).scores[0].mean


def negated(line):
    *start, score, tag = line.split()
    return " ".join([*start, str(-float(score)), tag])


@pytest.mark.parametrize(
    ("old", "metric", "code"),
    [
        ([*(f"q{q} Q0 q{q} 0 99 tag" for q in range(40)), *run(2)], "ndcg@10", "self-retrieval"),
        (list(map(negated, run(2))), "ndcg@10", "ranks"),
        (run(2, depth=2), "ap", "depth"),
    ],
)
def test_a_lead_over_a_damaged_run_is_not_supported(audit, old, metric, code):
    report = audit(old, metric=metric, claim="mean better")
    [claim] = report.claims
    assert (claim.support, claim.verdict, codes(report)) == ("for", "inconclusive", [f"schema.damage.{code}"])


def test_a_shorter_list_is_no_damage_above_its_end(audit):
    assert codes(audit(run(0.5, depth=10), metric="ndcg@10", claim="mean better")) == []


@pytest.mark.parametrize(
    ("old", "says"),
    [
        (run(0.5) * 2, "twice"),
        (run(0.5)[:-20], "old has 1 id missing"),
        ([*run(0.5), "q39 Q0 d"], "3 fields in line 801"),
        ([line.replace(" d", " doc") for line in run(0.5)], "none is in the qrels"),
    ],
)
def test_a_broken_run_is_an_error(audit, old, says):
    report = audit(old)
    assert report.status == "fail"
    assert says in report.findings[0].message


def test_a_run_needs_qrels(audit):
    with pytest.raises(UsageError, match="is a TREC run"):
        audit(run(0.5), qrels=run(1))
