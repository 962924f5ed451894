"""Every format says first how the files were read, and why a claim is inconclusive."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import glyphaudit
from glyphaudit.model.reading import Column, FileReading, Reading
from glyphaudit.render import render


def audit(a, b, claim="mean better", shared=None, **options):
    frames = {
        name: pd.DataFrame({"id": [f"s{i}" for i in range(len(own))], **(shared or {}), "dice": own})
        for name, own in (("a", a), ("b", b))
    }
    return glyphaudit.compare(frames, claim=claim, **options)


BASE = 0.5 + np.arange(90) % 7 / 100
GAINS = np.resize([0.1, 0.12, -0.05], 90)


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit", "sarif"])
def test_a_doubt_comes_before_the_interval_that_it_overrules(form):
    report = audit(BASE, BASE + GAINS, shared={"patient_id": [f"p{i % 3}" for i in range(90)]})
    [claim] = report.claims
    assert claim.why == f"it is not settled when {claim.doubts[0].reading}"
    assert report.summary.startswith(f"C1 inconclusive: {claim.why}")
    text = " ".join(render(report, form).replace("\\", "").split())
    assert text.rindex("When ") < text.rindex("The whole interval lies above 0")
    assert text.index("it is not settled when") < text.index("The whole interval lies above 0")


def test_each_kind_of_open_test_has_its_reason():
    noise = np.resize([0.1, -0.1], 90)
    with_gaps = np.where(np.arange(90) % 3, BASE + GAINS, np.nan)
    assert audit(BASE, BASE + noise).claims[0].why == "the interval includes 0"
    assert audit(BASE[:1], BASE[:1] + 0.1).claims[0].why == "there is no interval"
    assert audit(BASE, with_gaps + np.arange(90) % 3 * 0.1, missing="drop").claims[0].why == (
        "missing samples could change the answer"
    )
    assert audit(BASE[:4], BASE[:4] + np.array([0.01, 0.011, 0.012, 0.01])).claims[0].why == (
        "there is too little data to rely on the interval"
    )
    assert audit(BASE, BASE + 0.2 + noise).claims[0].why == ""


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_the_reading_follows_the_status_and_replaces_what_was_inferred(form):
    report = audit(BASE, BASE + GAINS)
    reading = Reading(
        summary=("2 of 3 files: <b>", "90 samples by id"),
        files=(FileReading(path="plot.png", role="not used", reason="an image"),),
        columns=(Column(name="donor", role="unknown", basis="content", values=("d1", "d2")),),
    )
    claims = (replace(report.claims[0], stated_by="sender"),)
    report = replace(report, reading=reading, inferred=("a guess",), claims=claims)
    text = render(report, form)
    assert text.index("Read as") < text.index("90 samples by id") < text.index("b is better than a")
    assert "a guess" not in text
    assert "files: <b>" not in text or form == "text"
    assert "s claim" in text
    if form == "text":
        assert "plot.png" not in text
        assert all(detail in render(report, form, verbose=True) for detail in ("plot.png", "donor", "d1, d2"))
