import pytest


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def audit(cli):
    return lambda *arguments: cli("seeds", *arguments, "--claim", "mean better", "--format", "json").json
