import pytest
from packages import Package, Shape
from tables import pair, wins


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    package = Package(tmp_path_factory.mktemp("traced"), Shape(views=(1, 5), scenes=12))
    with package.edit("manifest.json") as manifest:
        del manifest["files"]["report.md"]
    return package


@pytest.fixture
def folder(tmp_path):
    a, b = (values.astype(float) for values in wins(50, 10, 2))
    pair(tmp_path, a, b, "correct")
    (tmp_path / "audit.toml").write_text(
        'version = 1\n[[variants]]\npath = "a.csv"\n[[variants]]\npath = "b.csv"\n'
    )
    return tmp_path
