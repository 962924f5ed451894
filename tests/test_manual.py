"""The README and docs/: commands and Python run, output is real, and links and options exist."""

import json
import re
import runpy
import shlex
import tomllib
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from manual_inputs import REPO, WRITERS
from markdown_it import MarkdownIt
from msgspec.structs import fields

import glyphaudit
from glyphaudit.analysis.doubts import FINDERS
from glyphaudit.cli import COMMANDS
from glyphaudit.meaning.recipes import Recipe

MANUAL = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
PAGES = [*MANUAL, REPO / "CHANGELOG.md"]
OTHER_PROGRAMS = {"pip", "python", "dask", "make"}
# These train, load torch or need a cluster. tests/lab, test_replay.py and test_cluster.py run them.
TOO_SLOW = {"lab", "--replay", "--scheduler", "glyphlab/delivery"}
OPTIONS_OF_OTHER_PROGRAMS = {
    "--host",
    "--limit",
    "--log_samples",
    "--only",
    "--output_path",
    "--snapshot-update",
    "--validate",
}


def pages(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda path: path.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


@dataclass
class Command:
    line: str
    exit_code: int
    output: list[str] = field(default_factory=list)


def commands(page):
    found = []
    for block in blocks(page, "sh", "console"):
        for line in block.content.replace("\\\n", " ").splitlines():
            if block.info == "console" and not line.startswith("$ "):
                found[-1].output.append(line)
                continue
            typed, _, comment = line.removeprefix("$ ").partition(" # ")
            stated = re.search(r"exit code (\d)", comment)
            found += [Command(part.strip(), int(stated[1]) if stated else 0) for part in typed.split(" && ")]
    return found


def arguments(line):
    """As a shell would give them, with the current folder as home. `--tui` needs a terminal, so it goes."""
    words = []
    for word in shlex.split(line.replace(" ~/", " ./")):
        is_bare_glob = "*" in word and word in line.split()
        words += sorted(map(str, Path().glob(word))) if is_bare_glob else [word]
    return [word for word in words if word != "--tui"]


def shows(output, shown):
    """Whether these lines open the output. A line of `…` stands for any number of lines."""
    pattern = "".join(r"(?:.*\n)*" if line == "…" else re.escape(line) + r" *\n" for line in shown)
    return re.match(pattern, output) is not None


@pages([page for page in MANUAL if commands(page)])
def test_commands_give_the_stated_exit_code_and_output(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name in WRITERS:
        WRITERS[page.name](np.random.default_rng(0))
    for command in commands(page):
        program, *rest = arguments(command.line)
        if program == "cd":
            monkeypatch.chdir(*rest)
        elif program != "glyphaudit":
            assert program in OTHER_PROGRAMS, command.line
        elif not TOO_SLOW.intersection(rest):
            result = cli(*rest)
            told = f"{command.line}\n{result.out}{result.err}"
            assert result.code == command.exit_code, told
            assert shows(result.out, command.output), told


@pages([page for page in MANUAL if blocks(page, "python")])
def test_python_runs_and_prints_what_its_comments_say(page, capsys):
    names = {}
    for block in blocks(page, "python"):
        exec(block.content, names)
        printed = capsys.readouterr().out.splitlines()
        for stated in re.findall(r"^print\(.*\)  # ([^:\n]*)", block.content, re.MULTILINE):
            assert stated in printed


@pages([page for page in MANUAL if blocks(page, "toml")])
def test_plans_fit_the_schema(page):
    schema = json.loads((REPO / "docs/schemas/plan.schema.json").read_text("utf-8"))
    for block in blocks(page, "toml"):
        document = tomllib.loads(block.content)
        if document.keys().isdisjoint({"project", "keys"}):  # neither a pyproject.toml nor a recipe
            jsonschema.validate({"version": 1} | document, schema)


def test_the_architectures_doubt_holds_back_a_lead_that_rests_on_it():
    names = {}
    exec(blocks(REPO / "docs/architecture.md", "python")[-1].content, names)
    old = np.random.default_rng(0).normal(0.8, 0.03, 400)
    new = np.roll(old, 1)
    old[np.random.default_rng(1).choice(400, 40, replace=False)] = 0.123
    tables = {
        name: {"id": list(range(400)), "dice": list(own)} for name, own in {"old": old, "new": new}.items()
    }
    assert glyphaudit.compare(tables, claim="new beats old").claims[0].verdict == "supported"
    FINDERS.append(names["find"])
    try:
        assert glyphaudit.compare(tables, claim="new beats old").claims[0].verdict == "inconclusive"
    finally:
        FINDERS.pop()


def test_the_files_that_the_architecture_names_exist():
    page = (REPO / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([a-z_][a-z_/]*(?:/|\.py|\.toml))`", page))
    sources = [path for folder in ("glyphaudit", "tui", "tests") for path in (REPO / folder).rglob("*")]
    missing = [
        name for name in named if not (REPO / name).exists() and not any(p.match(name) for p in sources)
    ]
    assert (len(named) > 40, missing) == (True, [])


def anchors(page):
    parsed = tokens(page)
    titles = [after.content for token, after in pairwise(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    return [target for target in targets if target and "://" not in target]


@pages(PAGES)
def test_links_and_anchors_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    linked = {REPO / link.partition("#")[0] for link in links(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


def test_what_is_generated_is_current():
    generated = runpy.run_path(str(REPO / "docs/generate.py"))["current"]()
    stale = [path.name for path, text in generated.items() if path.read_text("utf-8") != text]
    assert stale == [], "Run python docs/generate.py"


def words_in_code(page):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (REPO / page).read_text("utf-8")))))


def test_every_key_of_a_plan_and_of_a_recipe_is_named():
    schema = json.loads((REPO / "docs/schemas/plan.schema.json").read_text("utf-8"))
    tables = [table for name, table in schema["$defs"].items() if name != "Tie"]  # That is in tracing.md.
    assert {key for table in tables for key in table["properties"]} <= words_in_code("docs/plan.md")
    for_contributors = {"about", "reader", "example"}
    keys = {field.name for field in fields(Recipe)} - for_contributors
    assert keys <= words_in_code("docs/recipes.md")


def test_every_option_that_is_named_exists(cli):
    option = re.compile(r"(?<![\w!-])--[a-z][\w-]*")
    helps = [cli("--help").out, *(cli(name, "--help").out for name in COMMANDS)]
    known = set(option.findall(" ".join(helps))) | OPTIONS_OF_OTHER_PROGRAMS
    for page in PAGES:
        text = re.sub(r"python benchmarks/.*", "", page.read_text("utf-8"))
        # The table of recipes names other tools' options.
        text = re.sub(r"<!--generated:recipes-->.*?<!--end-->", "", text, flags=re.DOTALL)
        assert set(option.findall(text)) - known == set(), page.name


@pytest.mark.parametrize("model", ["linear", "cnn"])
def test_the_examples_tables_are_the_deliverys_predictions(model):
    table = pd.read_csv(REPO / f"results/{model}.csv")
    test_rows = pd.read_csv(REPO / "data/metadata.csv").query("split == 'test'")
    assert (
        table[["id", "scene_id", "label"]].values.tolist()
        == test_rows[["index", "scene_id", "label"]].values.tolist()
    )
    assert (
        table["prediction"].tolist()
        == np.load(REPO / f"delivery/artifacts/{model}_clean_labels.npy").tolist()
    )
