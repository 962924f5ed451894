"""A folder's reports against its result files, with no plan."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

import glyphaudit

MODELS, TASKS = ["alder", "birch", "cedar", "douglas", "elm"], ["arc", "boolq", "copa", "drop2"]
SCORES = np.random.default_rng(1).uniform(0.4, 0.95, (5, 4)).round(6)
NOISE = np.array([-0.011, -0.002, 0.013])


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def pipes(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in lines)


def grid(models=MODELS, tasks=TASKS):
    return [
        ["Model", *tasks],
        *([m, *(f"{100 * v:.2f}" for v in row)] for m, row in zip(models, SCORES, strict=True)),
    ]


def cells():
    return [(m, t, SCORES[i, j]) for i, m in enumerate(MODELS) for j, t in enumerate(TASKS)]


def file_per_model(root):
    for model, row in zip(MODELS, SCORES, strict=True):
        results = {
            task: {"acc": value, "acc_norm": value - 0.0371} for task, value in zip(TASKS, row, strict=True)
        }
        save(root / f"evals/{model}.json", {"results": results, "versions": dict.fromkeys(TASKS, 1)})


def file_per_cell(root):
    for model, task, value in cells():
        save(root / f"runs/{task}_{model}/out.json", {"score": str(value)})


def file_per_seed(root):
    for model, task, value in cells():
        for seed, noise in zip((7, 42, 99), NOISE, strict=True):
            save(root / f"{model}/{task}/seed_{seed}.json", {"acc": value + noise})


def long_table(root):
    rows = [f"{m},{t},{seed},{v + noise}" for m, t, v in cells() for seed, noise in enumerate(NOISE)]
    save(root / "runs.csv", "\n".join(["# exported", "model,task,seed,acc", *rows]))


def leaderboard(root):
    save(root / "board.tsv", "\n".join("\t".join(row) for row in grid()))


def samples(root):
    for model in MODELS:
        rows = [{"task": t, "score": v + noise} for m, t, v in cells() if m == model for noise in NOISE]
        save(root / f"{model}.jsonl", "\n".join(map(json.dumps, rows)))


def traced(root, report, name="README.md"):
    save(root / name, report if isinstance(report, str) else pipes(report))
    return glyphaudit.trace(root, report=name)


def not_traced(report):
    return [(n.line, n.text, n.status, n.recomputed) for n in report.figures if n.status != "traced"]


def raised(report):
    return [finding for finding in report.findings if finding.severity != "note"]


@pytest.fixture
def root(tmp_path):
    file_per_model(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "write", [file_per_model, file_per_cell, file_per_seed, long_table, leaderboard, samples]
)
@pytest.mark.parametrize("transposed", [False, True])
def test_values_find_their_sources_under_any_names(tmp_path, write, transposed):
    write(tmp_path)
    rows = grid("PQRST", "WXYZ")
    right, rows[2][2] = rows[2][2], "12.34"
    report = traced(tmp_path, list(zip(*rows, strict=True)) if transposed else rows)
    assert (len(report.figures), not_traced(report)) == (20, [(4, "12.34", "wrong", right)])


def test_each_number_has_its_place_and_its_source(tmp_path):
    leaderboard(tmp_path)
    number = traced(tmp_path, grid()).figures[5]
    line = (tmp_path / "README.md").read_text().split("\n")[number.line - 1]
    assert line[number.column - 1 : number.end_column - 1] == number.text == grid()[2][2]
    assert (number.source_path, number.source_line, number.quantity) == ("board.tsv", 3, "birch.boolq")
    assert (number.source, number.table, number.label) == ("board.tsv line 3: birch.boolq", 1, "birch boolq")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text, rows: f"{float(text) / 10:.3f}", "a shifted decimal point"),
        (lambda text, rows: text[1] + text[0] + text[2:], "swapped digits"),
        (lambda text, rows: f"-{text}", "a flipped sign"),
        (lambda text, rows: rows[4][1], "another row's value (douglas)"),
        (lambda text, rows: rows[2][3], "another column's value (copa)"),
    ],
)
def test_likely_causes(root, change, cause):
    rows = grid()
    rows[2][1] = change(rows[2][1], rows)
    assert [n.slips for n in traced(root, rows).figures if n.status != "traced"] == [(cause,)]


def test_the_best_seed_is_wrong_and_either_sd_is_right(tmp_path):
    file_per_seed(tmp_path)
    for ddof in (0, 1):
        rows = [
            grid()[0],
            *([m, *(f"{v} ± {100 * NOISE.std(ddof=ddof):.2f}" for v in row)] for m, *row in grid()[1:]),
        ]
        rows[1][1] = rows[1][1].replace(grid()[1][1], f"{100 * (SCORES[0, 0] + NOISE.max()):.2f}")
        numbers = traced(tmp_path, rows).figures
        assert [n.slips for n in numbers if n.status != "traced"] == [("the best run for the mean",)]


def test_another_field_than_the_rest_of_its_column_is_wrong(root):
    rows = grid()
    rows[2][1] = f"{100 * SCORES[1, 0] - 3.71:.2f}"
    [finding] = raised(traced(root, rows))
    assert (finding.severity, "another metric's value (acc_norm)" in finding.message) == ("error", True)


def test_a_column_of_tasks_may_take_another_field_for_one_of_them(root):
    rows = [["Task", "Birch"], *([task, f"{100 * v:.2f}"] for task, v in zip(TASKS, SCORES[1], strict=True))]
    rows[1][1] = f"{100 * SCORES[1, 0] - 3.71:.2f}"
    assert traced(root, rows).status == "unproven"


def test_numbers_under_each_others_labels_are_wrong(root):
    swapped = traced(root, grid(["birch", "alder", *MODELS[2:]]))
    assert Counter(line for line, *_ in not_traced(swapped)) == {3: 4, 4: 4}
    swapped = traced(root, grid(tasks=["arc", "copa", "boolq", "drop2"]))
    assert [status for _, _, status, _ in not_traced(swapped)] == ["wrong"] * 10


def test_a_stale_row_is_wrong_by_its_name_unless_it_has_a_footnote(root):
    rows = grid()
    rows[3][1:] = ["11.12", "13.14", "15.16", "17.18"]
    assert {status for _, _, status, _ in not_traced(traced(root, rows))} == {"wrong"}
    rows[3][0] += "†"
    assert traced(root, rows).status == "pass"


def test_a_row_with_no_file_is_untraced_although_it_shares_a_value(root):
    rows = [*grid(), ["fir", grid()[1][1], "21.43", "65.87", "33.91"]]
    assert [status for _, _, status, _ in not_traced(traced(root, rows))] == ["untraced"] * 4


def test_one_column_needs_names(root):
    rows = [row[:2] for row in grid()]
    right, rows[2][1] = rows[2][1], "12.34"
    assert not_traced(traced(root, rows)) == [(4, "12.34", "wrong", right)]
    rows[2][0] = "fir"
    assert not_traced(traced(root, rows)) == [(4, "12.34", "untraced", None)]


def test_labels_that_spell_out_a_key_need_no_other_cell(tmp_path):
    save(tmp_path / "results/baseline.json", {"accuracy": 0.7512})
    table = "| Model | Accuracy |\n|-|-|\n| Baseline | 81.3% |"
    assert not_traced(traced(tmp_path, table)) == [(3, "81.3%", "wrong", "75.1%")]
    assert traced(tmp_path, f"# A\n## On CIFAR\n{table}").status == "unproven"


@pytest.mark.parametrize("seed", range(6))
def test_unrelated_numbers_trace_nothing(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows = [
        ["name", *(f"t{i}" for i in range(30))],
        *([f"m{i}", *rng.uniform(0.6, 0.9, 30)] for i in range(40 * seed + 2)),
    ]
    save(tmp_path / "board.csv", "\n".join(",".join(map(str, row)) for row in rows))
    body = [[f"net {i}", *(f"{v:.{1 + seed % 2}f}" for v in rng.uniform(60, 90, 6))] for i in range(20)]
    report = traced(tmp_path, [["Model", *"UVWXYZ"], *body])
    assert (report.status, {number.status for number in report.figures}) == ("unproven", {"untraced"})


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("Birch reaches {right} on BoolQ.", "traced"),
        ("Birch reaches 55.55 on BoolQ.", "wrong"),
        ("Birch reaches 55.55 on BoolQ with five shots.", "untraced"),
        ("Birch improves BoolQ by {gap} points over Alder.", "traced"),
        ("Birch improves BoolQ by 20.5 points over Alder.", "wrong"),
    ],
)
def test_a_sentence_is_judged_like_a_cell(root, sentence, status):
    text = sentence.format(right=grid()[2][2], gap=f"{100 * abs(SCORES[1, 1] - SCORES[0, 1]):.1f}")
    assert traced(root, f"{pipes(grid())}\n{text}").figures[-1].status == status


def test_a_mean_over_task_files_whose_splits_differ(tmp_path):
    for model, task, value in cells():
        save(tmp_path / f"{model}/{task}.json", {"dev" if task == "arc" else "test": {"ndcg": value}})
    rows = [["Model", "nDCG"], *([m, f"{row.mean():.4f}"] for m, row in zip(MODELS, SCORES, strict=True))]
    assert not_traced(traced(tmp_path, rows)) == []


def test_a_round_value_is_traced_by_its_name_beside_rarer_ones(tmp_path):
    save(tmp_path / "gpt-4.json", {"pass@1": 0.4217, "pass@2": 0.4733, "pass@3": 0.4921, "pass@4": 0.5})
    rows = [["Model", "Pass@1", "Pass@2", "Pass@3", "Pass@4"], ["Agent", "0.422", "0.473", "0.492", "0.500"]]
    assert not_traced(traced(tmp_path, rows)) == []


@pytest.mark.parametrize("changed", range(4))
def test_a_short_row_of_round_values_names_its_changed_cell(tmp_path, changed):
    right = ["0.410", "0.473", "0.490", "0.500"]
    recalls = {f"recall@{k}": float(value) for k, value in enumerate(right, 1)}
    others = {f"t{i}": value for i, value in enumerate(np.linspace(0.4, 0.6, 40))}
    save(tmp_path / "dense-v2.json", recalls | others)
    stated = [
        value.replace("0.", "0.7")[:5] if place == changed else value for place, value in enumerate(right)
    ]
    rows = [["Model", *recalls], ["Retriever (dense)", *stated], ["BM25", "0.310", "0.352", "0.380", "0.400"]]
    found = [one for one in not_traced(traced(tmp_path, rows)) if one[2] == "wrong"]
    assert found == [(3, stated[changed], "wrong", right[changed])]


@pytest.mark.parametrize(("seed_title", "answers"), [("seed", False), ("run_id", False), ("seed", True)])
@pytest.mark.parametrize("models", [1, 4])
def test_the_spread_over_seeds_follows_from_a_table_of_samples(tmp_path, seed_title, models, answers):
    right = np.random.default_rng(0).random((models, 3, 503)) < 0.7
    rows = [["Model", "Accuracy"]]
    for model, own in zip(MODELS, right, strict=False):
        lines = [f"{seed_title},id,{'label,prediction' if answers else 'correct'}"]
        for (seed, sample), is_right in np.ndenumerate(own):
            result = f"{sample % 3},{(sample + (not is_right)) % 3}" if answers else int(is_right)
            lines.append(f"{seed + 11},q{sample},{result}")
        save(tmp_path / f"{model}.csv", "\n".join(lines))
        rows.append([model, f"{100 * own.mean():.2f} ± {100 * own.mean(axis=1).std(ddof=1):.2f}"])
    report = traced(tmp_path, rows)
    assert (len(report.figures), not_traced(report)) == (2 * models, [])
    assert all(
        number.quantity.startswith(("sd of", "the standard deviation")) for number in report.figures[1::2]
    )


def test_a_unit_in_the_header_scales_the_column(root):
    rows = [
        ["Model", *(f"{task} (ms)" for task in TASKS)],
        *([m, *(f"{v:.1f}" for v in 1000 * row)] for m, row in zip(MODELS, SCORES, strict=True)),
    ]
    assert not_traced(traced(root, rows)) == []


@pytest.mark.parametrize(
    ("title", "derive"),
    [
        ("Avg.", np.mean),
        ("Δ", lambda row: row[1] - row[0]),
        ("Gain", lambda row: 100 * (row[2] / row[3] - 1)),
    ],
)
def test_derived_columns_are_checked_with_no_file(tmp_path, title, derive):
    rows = [
        [*row, extra]
        for row, extra in zip(grid(), [title, *(f"{derive(100 * s):.2f}" for s in SCORES)], strict=True)
    ]
    assert traced(tmp_path, rows).status == "unproven"
    rows[3][-1] = f"{float(rows[3][-1]) + 0.5:.2f}"
    assert [(n.line, n.text) for n in traced(tmp_path, rows).figures if n.status == "wrong"] == [
        (5, rows[3][-1])
    ]
    file_per_model(tmp_path)
    assert len(not_traced(traced(tmp_path, list(zip(*rows, strict=True))))) == 1


def test_bold_marks_and_repeated_labels(tmp_path):
    rows = grid()
    for column, row in enumerate(np.argsort(SCORES, axis=0)[[-1, -1, -1, -2], range(4)], 1):
        rows[row + 1][column] = f"**{rows[row + 1][column]}**"
    rows[5][0] = "alder"
    findings = traced(tmp_path, rows).findings
    assert [(f.code, f.line) for f in findings] == [
        ("claims.figures.bold", row + 3),
        ("claims.figures.repeated-label", 7),
    ]


def test_bad_files_and_dependencies_never_stop_the_run(root):
    save(root / "README.md", pipes(grid()))
    save(root / "cut.json", '{"a": ')
    save(root / "deep.json", "[" * 500 + "]" * 500)
    save(
        root / "odd.json",
        {"a": [[], {}, None, "x"], "b": 10**400, "c": [{"a": 1}, {"a": [2]}], "d": float("nan")},
    )
    (root / "book.xlsx").write_bytes(b"no workbook")
    (root / "latin.md").write_bytes(b"caf\xe9 0.5")
    (root / "link.json").symlink_to(root.parent / "elsewhere.json")
    for path in ("node_modules/a/README.md", "py/pyvenv.cfg", "py/lib/README.md", ".git/a.json"):
        save(root / path, "0.123")
    report = glyphaudit.trace(root)
    assert (report.status, len(report.figures)) == ("unproven", 20)
    assert [(f.code, f.path) for f in raised(report)] == [("claims.figures.unread", "latin.md")]
    assert sorted(f.path for f in report.findings if f.path) == [
        "book.xlsx",
        "cut.json",
        "deep.json",
        "latin.md",
        "link.json",
    ]


def test_a_csv_report_is_not_its_own_source(tmp_path):
    board = "\n".join(";".join(row).replace(".", ",") for row in grid())
    assert traced(tmp_path, board, "board.csv").status == "unproven"
    file_per_model(tmp_path)
    assert not_traced(traced(tmp_path, board, "board.csv")) == []


FOLDERS = ["stablelm", "rlzoo", "robustbench", "openclip", "bbbp", "taubench"]


@pytest.mark.parametrize("name", FOLDERS)
def test_public_repositories(cases, name):
    folder = cases / "reports" / name
    report = glyphaudit.trace(folder)
    with (cases / f"reports/expected/{name}.csv").open() as file:
        expected = Counter((int(row["line"]), row["stated"].rstrip("%")) for row in csv.DictReader(file))
    found = Counter((n.line, n.text.rstrip("%")) for n in report.figures if n.status == "traced")
    assert report.status == ("unproven" if name in ("rlzoo", "openclip", "taubench") else "pass")
    assert (found & expected).total() >= 0.9 * expected.total()
    others = [next((cases / "reports" / other).glob("*.md")) for other in FOLDERS if other != name]
    assert {n.status for n in glyphaudit.trace(folder, report=others).figures} == {"untraced"}


def test_long_seeds_tell_their_rows_apart(tmp_path):
    scores = [("0.4833", "0.6125"), ("0.3333", "0.5875"), ("0.5167", "0.7375"), ("0.5667", "0.7625")]
    rows = [["seed", "A", "B"], *([str(20261020 + run), *pair] for run, pair in enumerate(scores))]
    save(tmp_path / "runs.csv", "".join(",".join(row) + "\n" for row in rows))
    save(tmp_path / "README.md", pipes(rows))
    numbers = glyphaudit.trace(tmp_path).figures
    assert [(one.status, one.source_line) for one in numbers] == [("traced", one.line - 1) for one in numbers]
    assert len(numbers) == 12


def test_swapped_numbers_do_not_pass_as_the_minimum_and_the_median_of_their_column(tmp_path):
    lines = [f"{m},{t},{v},{v / 2 + 0.1},{1 - v}" for m, t, v in cells() if m in MODELS[:3]]
    save(tmp_path / "runs.csv", "\n".join(["model,task,recall,mrr,miss", *lines]))
    body = [[m, f"{v:.4f}", f"{v / 2 + 0.1:.4f}", f"{1 - v:.4f}"] for m, t, v in cells()[:12] if t == "arc"]
    rows = [["Model", "Recall", "MRR", "Miss"], *body]
    assert traced(tmp_path, rows).status == "pass"
    rows[1][1], rows[2][1] = rows[2][1], rows[1][1]
    assert traced(tmp_path, rows).status != "pass"


def test_a_grid_of_settings_with_no_spread_and_a_restated_percentage(tmp_path):
    lines = [
        f"{data},net,{noise},{seed},{window},{size},{SCORES[window, size] * factor}"
        for data, noise, factor in (("x", "clean", 1), ("x", "noisy", 0.9), ("y", "clean", 0.8))
        for seed in range(3)
        for window, size in np.ndindex(4, 4)
    ]
    save(tmp_path / "runs.csv", "\n".join(["data,model,noise,seed,window,size,f1", *lines]))
    for form in ("{0:.4f} ± 0.0000", "{0:.4f} ({0:.1%})"):
        body = [[f"window {w}", *map(form.format, SCORES[w])] for w in range(4)]
        report = traced(tmp_path, [["", *(f"size {size}" for size in range(4))], *body])
        assert (len(report.figures), not_traced(report)) == (32, [])
