import shutil

import pytest
from markdown_it import MarkdownIt


@pytest.fixture
def pair(cli, scored, tmp_path):
    old = scored()
    (old / "gone.txt").touch()
    cli("pack", old, "-o", tmp_path / "old.zip")
    return tmp_path / "old.zip", shutil.copytree(old, tmp_path / "new")


def test_an_archive_and_its_folder_do_not_differ(cli, pair):
    outcome = cli("diff", *pair)
    assert (outcome.code, outcome.out.splitlines()[0]) == (0, "Nothing differs")


def test_it_shows_files_numbers_findings_and_verdicts(cli, pair):
    new = pair[1]
    (new / "v0.csv").rename(new / "held")
    (new / "v1.csv").rename(new / "v0.csv")
    (new / "held").rename(new / "v1.csv")
    (new / "gone.txt").rename(new / "<img src=x>|*a*.txt")
    cli("pack", new, "--reseal", "--allow-failing")
    outcome = cli("diff", *pair, "--format", "json")
    changes = outcome.json
    assert outcome.code == 1
    assert {c["name"]: c["change"] for c in changes["files"]} == {
        **dict.fromkeys(("v0.csv", "v1.csv", "manifest.json"), "changed"),
        "gone.txt": "removed",
        "<img src=x>|*a*.txt": "added",
    }
    assert [(c["old"], c["new"]) for c in changes["verdicts"]] == [("pass", "fail"), ("supported", "refuted")]
    assert any("is refuted" in c["name"] and c["change"] == "added" for c in changes["findings"])
    moved = next(c for c in changes["figures"] if c["name"] == "score of new - old")
    assert (moved["old"]["estimate"], moved["new"]["estimate"]) == pytest.approx((0.34, -0.34))
    assert "-0.3400" in cli("diff", *pair).out
    page = MarkdownIt().enable("table").render(cli("diff", *pair, "--format", "markdown").out)
    assert "<td>&lt;img src=x&gt;|*a*.txt</td>" in page


def test_what_cannot_be_compared_is_a_usage_error(cli, pair, tmp_path):
    assert cli("diff", pair[0], tmp_path / "absent").code == 2
    assert cli("diff", *pair, "--output", pair[1] / "v0.csv").code == 2
    pair[0].write_bytes(b"not a zip")
    assert cli("diff", pair[0], pair[0]).code == 2
