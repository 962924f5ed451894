"""CoNLL files: seqeval's values in every tagging scheme, and files that do not fit together."""

import numpy as np
import pytest
from seqeval import metrics

import glyphaudit
from glyphaudit.model import UsageError

TYPES = ["PER", "LOC", "WORK-OF-ART"]


def sentences(marks="BI"):
    """The truth, and a weak and a good tagger's tags. Many of the sequences are not valid in any scheme."""
    rng = np.random.default_rng(2)
    tags = [f"{mark}-{kind}" for mark in marks for kind in TYPES]
    tags += ["O"] * len(tags)
    true = [rng.choice(tags, rng.integers(2, 12)).tolist() for _ in range(120)]
    return true, *(
        [[str(rng.choice(tags)) if rng.random() < share else tag for tag in own] for own in true]
        for share in (0.3, 0.05)
    )


def conll(*columns, start=""):
    lines = (
        "\n".join(" ".join(("word", *row)) for row in zip(*own, strict=True))
        for own in zip(*columns, strict=False)
    )
    return start + "\n\n".join(lines) + "\n"


@pytest.fixture
def audit(tmp_path):
    def audited(old, new, truth=None, **options):
        for name, text in {"old.txt": old, "new.txt": new, "truth.conll": truth or ""}.items():
            (tmp_path / name).write_text(text)
        options |= {"truth": tmp_path / "truth.conll"} if truth else {}
        return glyphaudit.compare(tmp_path / "old.txt", tmp_path / "new.txt", **options)

    return audited


@pytest.mark.parametrize("marks", ["BI", "BIES", "I"])
def test_each_metric_has_seqevals_value(audit, marks):
    true, weak, good = sentences(marks)
    asked = ["f1", "precision", "recall", "macro_f1", "weighted_f1", "f1_per"]
    report = audit(conll(true, weak), conll(true, good), metric=asked)
    expected = metrics.classification_report(true, weak, output_dict=True)
    rows = ["micro avg"] * 3 + ["macro avg", "weighted avg", "PER"]
    columns = ["f1-score", "precision", "recall", *["f1-score"] * 3]
    found = {score.metric: score.mean for score in report.scores if score.variant == "old"}
    assert [found[name] for name in asked] == pytest.approx(
        [expected[r][c] for r, c in zip(rows, columns, strict=True)]
    )


def test_the_truth_may_be_a_file_with_chunk_tags(audit):
    true, weak, good = sentences()
    chunks = [["B-NP"] * len(own) for own in true]
    truth = conll(chunks, true, start="-DOCSTART- -X- O\n\n")
    report = audit(conll(weak), conll(chunks, good), truth, claim="mean better")
    assert (report.status, report.scores[0].mean) == (
        "pass",
        pytest.approx(metrics.precision_score(true, weak)),
    )
    with pytest.raises(UsageError, match="no true tags"):
        audit(conll(chunks, weak), conll(chunks, good))


def test_files_that_do_not_fit_together_fail(audit):
    true, weak, good = sentences()
    for new, says in [
        (conll(good, true), "another true tag"),
        (conll(true[1:], good[1:]), "in sentence 1,"),
        (conll(true[:100], good), "has 20 ids"),
        (conll(true, good) + "\nword O [PAD]\n", '"[PAD]" for a tag'),
    ]:
        report = audit(conll(true, weak), new)
        assert (report.status, says in report.findings[0].message) == ("fail", True), report.findings


@pytest.mark.parametrize(
    "damaged",
    [
        lambda row, tag: "O" if row >= 80 else tag,
        lambda row, tag: "O" if tag.endswith("LOC") else tag,
        lambda row, tag: tag.replace("PER", "PERSON"),
    ],
    ids=["a blank tail", "a type left out", "a type renamed"],
)
def test_a_lead_over_a_damaged_tagger_is_not_supported(audit, damaged):
    true, _, good = sentences()
    old = [[damaged(row, tag) for tag in own] for row, own in enumerate(good)]
    [claim] = audit(conll(true, old), conll(true, good), claim="mean better").claims
    assert (claim.support, claim.verdict) == ("for", "inconclusive")


def test_a_file_without_blank_lines_is_one_text(audit):
    true, weak, good = sentences()
    report = audit(*(conll(true, own).replace("\n\n", "\n") for own in (weak, good)), metric="f1")
    expected = metrics.f1_score(*([[tag for own in side for tag in own]] for side in (true, weak)))
    assert (report.scores[0].mean, report.scores[0].n_samples) == (pytest.approx(expected), 8)


def test_sentences_can_be_grouped_by_their_documents(audit):
    true, *taggers = sentences()
    old, new = (
        "\n".join(
            conll(true[n : n + 6], own[n : n + 6], start="-DOCSTART- O O\n\n") for n in range(0, 120, 6)
        )
        for own in taggers
    )
    assert audit(old, new, group="document").scores[0].n_units == 20
