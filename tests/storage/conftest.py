import buckets
import pytest
from tables import scores


@pytest.fixture(scope="session")
def s3_endpoint():
    with buckets.s3_server() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint, monkeypatch, tmp_path):
    """The URL of a folder in a bucket, which no other test uses."""
    buckets.confine(monkeypatch, s3_endpoint)
    return f"s3://deliveries/{tmp_path.name}"


@pytest.fixture
def results(tmp_path, monkeypatch):
    """results/old.csv and results/new.csv, in the current folder."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "results").mkdir()
    old = [0.5 + (7 * number % 20) / 100 for number in range(40)]
    scores(folder / "old.csv", old)
    scores(folder / "new.csv", [one + 0.1 + number % 3 / 100 for number, one in enumerate(old)])
    return folder
