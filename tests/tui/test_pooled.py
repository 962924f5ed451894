"""The workbench on results that pool seeds and tasks."""

import numpy as np
import pandas as pd
import pytest

from glyphaudit.api import compare_request, seeds_request
from glyphaudit.model import STAGES


@pytest.mark.parametrize("command", ["compare", "seeds"])
async def test_every_view_of_a_suite_draws(bench, command):
    cells = pd.MultiIndex.from_product([list("ABC"), ["x", "y"], range(3), range(20)])
    frame = cells.to_frame(index=False, name=["model", "task", "seed", "id"])
    frame["dice"] = np.random.default_rng(0).uniform(0, 0.5, len(frame)) + 0.4 * (frame.model != "A")
    options = {"variant": "model", "task_column": "task", "aggregate": "mean", "claim": "mean better"}
    if command == "seeds":
        frame.query("id == 0").drop(columns="id").to_csv("r.csv", index=False)
        request = seeds_request([(None, "r.csv")], options)
    else:
        frame.to_csv("r.csv", index=False)
        request = compare_request([(None, "r.csv")], options)
    async with bench(request.bare, size=(140, 40)) as user:
        assert user.report.claims[0].tests[0].comparison.task == "suite"
        seen = set()
        for key, pane in enumerate(("summary", *STAGES)):
            await user.press(str(key))
            while (pane, user.place.view) not in seen:
                seen.add((user.place.pane, user.place.view))
                assert "q quit" in user.screen.splitlines()[-1]
                await user.press("right")
        assert len(seen) > len(STAGES)
