"""Moving through the panes, and what they show."""

import shutil
from pathlib import Path

import pytest
from glyphaudit_tui.widgets.layout import text_of

from glyphaudit.model import STAGES
from glyphaudit.model.plan import ClaimSpec, Plan, Seeds, Variant
from glyphaudit.model.words import interval


def row_text(user):
    return " ".join(text_of(cell).plain for cell in user.table.sheet.row(user.table.row))


def tables(a, b):
    for name, rows in (("a.csv", a), ("b.csv", b)):
        Path(name).write_text("id,score\n" + "".join(f"{id_},{score}\n" for id_, score in rows))
    return Plan(version=1, variants=(Variant(path="a.csv"), Variant(path="b.csv")))


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_every_view_draws_under_the_verdict(bench, broken, size):
    async with bench(broken, size=size) as user:
        assert "Do not accept" in user.screen
        seen = set()
        for key, pane in enumerate(("summary", *STAGES)):
            await user.press(str(key))
            while (pane, user.place.view) not in seen:
                seen.add((user.place.pane, user.place.view))
                assert "FAIL" in user.screen.splitlines()[0]
                assert "q quit" in user.screen.splitlines()[-1]
                await user.press("right")
        assert {"Files", "Offending rows", "Splits", "Runs", "Samples", "Confusion", "Report"} <= {
            view for _, view in seen
        }


async def test_each_finding_leads_to_its_evidence(bench, broken):
    async with bench(broken) as user:
        stops = {}
        for _ in user.report.findings:
            await user.press("n")
            finding = user.app.main.case.findings("summary")[user.app.main.visiting]
            assert user.place.pane == finding.stage
            assert finding.rule in user.screen
            assert "▌" in user.screen
            stops.setdefault(finding.rule, (finding, user.place.view, row_text(user)))
        for rule, view in (
            ("schema.boxes", "Offending rows"),
            ("pairing.order", "Rows"),
            ("seeds.difference", "Runs"),
        ):
            finding, shown, row = stops[rule]
            assert (shown, row.split()[:2]) == (view, ["✗", finding.samples[0]])
        assert "failed selection" in stops["claims.selection"][2]
        assert f"{stops['claims.figures'][0].found}✗" in stops["claims.figures"][2]
        await user.press("n", "N")
        assert user.app.main.visiting == len(user.report.findings) - 1


async def test_the_summary_answers_at_a_glance_and_no_tick_stands_beside_an_open_claim(bench, patients):
    async with bench(["compare", "baseline.csv", "ours.csv", "--claim", "mean better"]) as user:
        [claim] = user.report.claims
        parts = ["Not proven", interval(claim.tests[0].estimate), "┣━"]
        parts += [interval(score.interval, False) for score in user.report.scores]
        places = [user.screen.index(part) for part in [*parts, "! warning"]]
        assert (places[:3], max(places)) == (sorted(places[:3]), places[-1])
        assert "5 Claims ?" in user.screen
        assert "ours has higher dice than baseline" in user.words
        await user.press("end")
        assert "passed Claims" not in user.words
        await user.press("5", "left")
        assert "? inconclusive claims.verdict" in user.words


async def test_an_error_in_plain_files_shows_first_how_they_were_read(bench):
    plan = tables([(i, i / 40) for i in range(30)], [(i, i / 50) for i in range(27)])
    async with bench(plan) as user:
        assert "▌ read as" in user.screen


async def test_search_and_filter(bench):
    plan = tables([(f"s{i}", i / 40) for i in range(30)], [(f"s{i}", i / 50) for i in range(27)])
    async with bench(plan) as user:
        await user.press("3", "f")
        assert len(user.table.rows) == 3
        assert "missing" in row_text(user)
        await user.press("escape", "slash", "S", "1", "enter")
        assert len(user.table.rows) == 11
        await user.press("slash", "q")
        assert "No row matches" in user.screen
        await user.press("escape")
        assert len(user.table.rows) == 30


async def test_a_long_table_makes_only_the_rows_in_sight(bench, monkeypatch):
    from glyphaudit.evidence import listings

    made, score_text = [], listings.score_text
    monkeypatch.setattr(listings, "score_text", lambda value: made.append(1) or score_text(value))
    plan = tables(*([(i, i * step % 97 / 97) for i in range(20_000)] for step in (3, 5)))
    async with bench(plan) as user:
        await user.press("3", "pagedown", "end")
        assert "19999" in user.screen
        assert 0 < len(made) < 2000


async def test_markup_and_escape_codes_show_as_typed(bench):
    ids = ["dice[val]", "run[/x]", "\x1b[31mred", "[@click=app.quit]x"]
    plan = tables(*([(id_, (i + shift) / 9) for i, id_ in enumerate(ids)] for shift in (0, 1)))
    async with bench(plan, size=(160, 48)) as user:
        await user.press("3")
        for id_ in ids:
            shown = id_.replace("\x1b", "\\x1b")
            await user.press("enter")
            assert f"sample {shown}" in user.screen
            await user.press("escape", "down")
            assert shown in user.screen
            assert "\x1b" not in user.screen


async def test_a_damaged_package_opens_and_shows_why(bench, sound):
    (sound / "artifacts/clean_masks.npy").write_bytes(b"cut off")
    (sound / "notes[b].txt").write_text("unlisted")
    async with bench(sound) as user:
        await user.press("n")
        assert "changed artifacts/clean_masks.npy" in row_text(user)
        assert "notes[b].txt" in user.screen
        await user.press("2", "3", "4", "5")
        assert user.report.status == "fail"


async def test_a_seed_table_shows_its_margin(bench):
    runs = "".join(f"{i},{0.8 + i / 100},{0.81 + i / 90}\n" for i in range(6))
    Path("runs.csv").write_text("seed,A_acc,B_acc\n" + runs)
    async with bench(Plan(version=1, seeds=(Seeds(path="runs.csv", margin=0.02),))) as user:
        await user.press("4")
        assert all(mark in user.screen for mark in ("margin -0.02", "margin 0.02", "○─", "┣━"))
        await user.press("enter")
        assert "0.8100" in user.screen


async def test_an_archive_opens_down_to_its_pixels(bench, sound):
    shutil.copytree("data", sound / "data")
    async with bench(Path(shutil.make_archive("sent", "zip", sound))) as user:
        await user.press("3", "enter")
        assert [panel.kind for panel in user.app.screen.view.panels].count("input") == 2


async def test_help_palette_and_a_tiny_terminal(bench, broken):
    async with bench(broken) as user:
        await user.press("question_mark")
        assert "attest a missing condition" in user.screen
        await user.press("escape", "ctrl+p")
        await user.pilot.press(*"go to seeds")
        await user.press("enter")
        assert user.place.pane == "seeds"
        await user.pilot.resize_terminal(24, 8)
        await user.press("n", "5", "right", "enter", "escape", "d", "escape")
        assert "FAIL" in user.screen


async def test_without_reference_data_the_summary_asks_for_it(bench, sound):
    shutil.rmtree("data")
    async with bench(sound) as user:
        assert "--data" in user.words.partition("could not run")[2][:150]


async def test_a_claim_about_one_variant_shows_its_score(bench):
    Path("a.csv").write_text("id,correct\n" + "".join(f"{i},{int(i < 180)}\n" for i in range(200)))
    plan = Plan(version=1, variants=(Variant(path="a.csv"),), claims=(ClaimSpec(claim="mean >= 0.8"),))
    async with bench(plan, size=(160, 48)) as user:
        await user.press("5")
        assert "mean 0.9000 [0.8506, 0.9343]" in user.screen
        assert "claim 0.8" in user.screen
        await user.press("enter")
        assert user.place.view == "Scores"
