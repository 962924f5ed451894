"""Links and folders that cannot be listed, among run folders."""

import os
from pathlib import Path

import pytest
from trainings import FOLDERS, assert_missing, assert_whole, logged

SCORE = ("--score", "val_acc")
PATHS = [FOLDERS, ("A", "B"), ("A=A/**/metrics.csv", "B=B/*/metrics.csv")]


@pytest.mark.parametrize("paths", PATHS)
def test_a_link_to_a_run_or_above_it_adds_no_run(audit, paths):
    logged()
    for name in "AB":
        Path(name, "latest").symlink_to("version_3")
        Path(name, "up").symlink_to("..")
        Path(name, "version_1/up").symlink_to("..")
    assert_whole(audit(*paths, *SCORE))


def test_a_run_that_lies_elsewhere_is_read_if_named_and_otherwise_missing(audit):
    logged()
    for name in "AB":
        Path(name, "version_2").rename(f"elsewhere{name}")
        Path(name, "version_2").symlink_to(f"../elsewhere{name}")
    assert_whole(audit(*FOLDERS, *SCORE))
    assert_missing(audit("A", "B", *SCORE), "A/version_2 is a link")


@pytest.mark.parametrize("paths", [*PATHS[:2], ("A=A/**/metrics.csv", "B=B")])
def test_a_folder_that_cannot_be_listed_is_an_error(audit, monkeypatch, paths):
    def scandir(folder, real=os.scandir):
        if Path(folder).name == "version_2":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    logged()
    monkeypatch.setattr(os, "scandir", scandir)
    report = audit(*paths, *SCORE)
    assert report["status"] == "fail"
    assert "A/version_2 cannot be listed: Permission denied" in report["findings"][0]["message"]
