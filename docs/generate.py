"""Rewrite all that the manual takes from the code: python docs/generate.py

That is rules.md, the schemas, and each table that stands between <!--generated:NAME--> and <!--end-->.
"""

import ast
import csv
import inspect
import math
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from glyphaudit_tui.screens.help import KEYS
from msgspec.structs import fields

from glyphaudit.meaning.recipes import built_in
from glyphaudit.metrics import registry
from glyphaudit.model import plan
from glyphaudit.readers import registry as readers
from glyphaudit.storage import limits

DOCS = Path(__file__).resolve().parent
Rows = Iterator[tuple[str, ...]]
"""A table: its header, and then its rows."""

_BLOCK = re.compile(r"<!--generated:(\w+)-->\n.*?<!--end-->", re.DOTALL)
_KINDS = {
    "Classifications": "[Classes](predictions.md#classification-metrics)",
    "MultiLabels": "[Several labels a sample](predictions.md#multi-label-classification)",
    "Regressions": "[Values](predictions.md#regression)",
    "Forecasts": "[Forecasts](predictions.md#forecasts)",
    "Entities": "[Entities](predictions.md#entities)",
    "Rankings": "[Ranked documents](predictions.md#ranked-documents)",
    "Segmentations": "[Masks](masks.md)",
    "Detections": "[Detections](detections.md)",
    "Segments": "[Text](text.md#metrics)",
    "Likelihoods": "[Log-likelihoods](text.md#metrics)",
    "Predictions": "[Repeated attempts](evaluation-logs.md#repeated-attempts)",
    "": "Not computed, but known as a column's title",
}


def printed_by(*arguments: str) -> str:
    """What `glyphaudit ARGUMENTS` prints."""
    command = [sys.executable, "-m", "glyphaudit", *arguments]
    environment = os.environ | {"COLUMNS": "200", "NO_COLOR": "1"}
    return subprocess.run(command, env=environment, capture_output=True, check=True, encoding="utf-8").stdout


def as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def options() -> Rows:
    """For each table of the plan, the keys that are also options."""
    yield "Table", "Command", "Keys"
    sections = {"[samples]": plan.Samples, "[results]": plan.Results, "[masks]": plan.Masks}
    for command, tables in (("compare", sections), ("seeds", {"[[seeds]]": plan.Seeds})):
        flags = re.findall(r"--([\w-]+)", printed_by(command, "--help"))
        for title, section in tables.items():
            keys = (field.encode_name for field in fields(section))
            yield f"`{title}`", f"`{command}`", as_code(key for key in keys if key.replace("_", "-") in flags)


def range_in_words(low: float, high: float) -> str:
    if math.isinf(high):
        return "any value" if math.isinf(low) else f"from {low:g}"
    return f"up to {high:g}" if math.isinf(low) else f"{low:g} to {high:g}"


def metrics() -> Rows:
    """Each kind's metrics by direction and range, without their macro, micro and weighted averages."""
    yield "Computed from", "Higher is better", "Lower is better"
    names: dict[tuple[str, bool | None], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for metric in registry.everything():
        if not metric.name.startswith(("macro_", "micro_", "weighted_")):
            kind = metric.kind.__name__ if metric.kind else ""
            names[kind, metric.higher_is_better][range_in_words(*metric.range)].append(metric.name)
    for kind in dict.fromkeys([*_KINDS, *(kind for kind, _ in names)]):
        cells = (
            "; ".join(f"{as_code(found)} ({span})" for span, found in names[kind, higher].items())
            for higher in (True, False)
        )
        yield _KINDS.get(kind, kind), *cells


def formats() -> Rows:
    """The formats that are read from files of each suffix."""
    yield "Suffix", "Formats"
    by_suffix: dict[str, list[str]] = defaultdict(list)
    for reader in map(readers.built_in, readers.BUILT_IN):
        for suffix in reader.suffixes or ("",):
            by_suffix[suffix].append(reader.name)
    any_suffix = by_suffix.pop("")
    by_names: dict[str, list[str]] = defaultdict(list)
    for suffix, names in by_suffix.items():
        by_names[", ".join(names)].append(suffix)
    yield from ((as_code(suffixes), names) for names, suffixes in by_names.items())
    yield "Any", ", ".join(any_suffix)


def stated_limits() -> Rows:
    """Each constant of storage/limits.py, described by its docstring."""
    yield "What", "At most"
    for statement, following in pairwise(ast.parse(inspect.getsource(limits)).body):
        if isinstance(statement, ast.Assign) and (name := ast.unparse(statement.targets[0])).isupper():
            if not isinstance(following, ast.Expr):
                raise ValueError(f"limits.{name} needs a docstring, which the manual shows.")
            amount = getattr(limits, name)
            size = f"{amount / 2**30:g} GiB" if amount >= 2**30 else f"{amount / 2**20:g} MiB"
            what = ast.literal_eval(following.value).splitlines()[0].rstrip(".")
            yield what, size if name.endswith("_BYTES") else f"{amount:,}"


def recipes() -> Rows:
    """Each tool's layouts, and the names by which a claim can call its scores."""
    yield "Tool", "What is read", "Names of its scores"
    for tool in sorted({recipe.name for recipe in built_in()}, key=str.lower):
        layouts = [recipe for recipe in built_in() if recipe.name == tool]
        first = layouts[0]
        scores = [] if first.refuse else [*first.roles.get("score", ()), *first.aliases]
        yield tool, "<br>".join(layout.about for layout in layouts), as_code(scores)


def keys() -> Rows:
    """The workbench's keys, as its help lists them."""
    yield "Where", "Keys"
    for section, actions in KEYS.items():
        yield section, " · ".join(f"`{key}` {action}" for key, action in actions.items())


def coverage_misses() -> Rows:
    """Each scenario of coverage.csv in which glyphaudit misses a target, with the sizes at which it does."""
    yield "Scenario", "Coverage/false support, in percent"
    missed = defaultdict(list)
    for row in csv.DictReader((DOCS / "coverage.csv").read_text("utf-8").splitlines()):
        if row["target"] == "missed":
            scenario = row["scenario"] + row["method"].removeprefix("glyphaudit")
            missed[scenario].append(f"{row['coverage']}/{row['false_support']} on {row['size']} {row['of']}")
    yield from ((scenario, "; ".join(cells)) for scenario, cells in missed.items())


TABLES: dict[str, Callable[[], Rows]] = {
    table.__name__: table
    for table in (options, metrics, formats, stated_limits, recipes, keys, coverage_misses)
}


def block(marker: re.Match[str]) -> str:
    """The table that a marker names, in Markdown and between its markers."""
    header, *rows = TABLES[marker[1]]()
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join([f"<!--generated:{marker[1]}-->", "", *lines, "", "<!--end-->"])


def current() -> dict[Path, str]:
    """Each generated file's text, as the code gives it now."""
    texts = {page: _BLOCK.sub(block, page.read_text("utf-8")) for page in DOCS.glob("*.md")}
    texts[DOCS / "rules.md"] = printed_by("explain", "--markdown")
    for document in ("plan", "report", "review"):
        texts[DOCS / f"schemas/{document}.schema.json"] = printed_by("schema", document)
    return texts


if __name__ == "__main__":
    for path, text in current().items():
        path.write_text(text, "utf-8")
