"""Each pane at 80×24. After a change that is meant, run `pytest tests/tui --snapshot-update`."""

import pytest

CLAIM = "C o tab tab tab enter"
SCREENS = {
    "summary": ("sound", ""),
    "manifest": ("sound", "1"),
    "schema": ("broken", "n"),
    "pairing": ("broken", "3 n"),
    "seeds": ("sound", "4"),
    "claims": ("sound", "5"),
    "units": ("broken", "5 right"),
    "sample": ("broken", "5 right enter"),
    "attest": ("unproven", "a"),
    "changed": ("broken", "5 right right"),
    "folder": ("patients", ""),
    "empty": ("folder", ""),
    "columns": ("patients", "M"),
    "claim bar": ("patients", "C o tab tab"),
    "question": ("unknown_metric", "A"),
    "doubt": ("patients", f"{CLAIM} n"),
    "settle": ("patients", f"{CLAIM} s"),
    "plan": ("patients", f"{CLAIM} M right"),
}


@pytest.mark.parametrize("name", SCREENS)
def test_screen(name, snap_compare, as_user, workbench, request):
    package, keys = SCREENS[name]

    async def walk(pilot):
        user = as_user(pilot)
        await user.settle()
        await user.press(*keys.split())

    app = workbench(request.getfixturevalue(package))
    assert snap_compare(app, terminal_size=(80, 24), run_before=walk)
