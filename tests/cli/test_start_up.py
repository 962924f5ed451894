"""An audit imports only what its input needs."""

import subprocess
import sys

COMMAND = (
    "import sys; from glyphaudit.cli import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
)


def loaded_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_a_small_comparison_loads_nothing_for_other_kinds_of_result(tmp_path):
    for name, gain in (("a", 0), ("b", 0.1)):
        rows = (f"s{row},{row * (7 if gain else 11) % 31 / 40 + gain}\n" for row in range(40))
        (tmp_path / f"{name}.csv").write_text("id,dice\n" + "".join(rows))
    loaded = loaded_by("compare", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--claim", "b beats a")
    assert "glyphaudit.analysis.judging" in loaded
    assert not loaded & {"pandas", "scipy.stats", "scipy.sparse", "markdown_it", "jinja2", "yaml", "textual"}
    unneeded = (
        "evidence.gather",
        "predictions.chance",
        "predictions.detections.matching",
        "predictions.masks.counting",
        "readers.lmeval.samples",
        "tracing.documents",
        "tracing.sources",
        "tracing.tracer",
    )
    assert not loaded & {f"glyphaudit.{name}" for name in unneeded}
