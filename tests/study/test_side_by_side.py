"""Large variants are read in threads, with the report of reading them in turn."""

import pytest

from glyphaudit.study.loading import side_by_side


def write(path, rows, header="id,dice"):
    path.write_text("\n".join([header, *rows]) + "\n")
    return path


@pytest.mark.parametrize("last", ["0.5", "oops", '"0.5'])
def test_threads_change_nothing(cli, tmp_path, monkeypatch, last):
    files = [
        write(tmp_path / f"m{k}.csv", [*(f"{i},0.{(i * 7 + k) % 10}" for i in range(40)), f"40,{last}"])
        for k in range(4)
    ]
    in_turn = cli("compare", *files, "--format", "json")
    monkeypatch.setattr(side_by_side, "_LARGE_BYTES", 0)
    assert cli("compare", *files, "--format", "json") == in_turn
    assert in_turn.code == (0 if last == "0.5" else 1)


def test_the_first_variant_with_a_question_asks_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(side_by_side, "_LARGE_BYTES", 0)
    files = [write(tmp_path / f"{name}.csv", ["1,x", "2,y"], "id,remark") for name in ("first", "second")]
    outcome = cli("compare", *files)
    assert outcome.code == 2
    assert "first.csv" in outcome.err
