"""Inspect evaluates a solver that needs no model, and reads its own log back."""

import pytest
from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.scorer import accuracy, grouped, match
from inspect_ai.solver import solver

import glyphaudit


@solver
def scripted(errors):
    async def solve(state, generate):
        if errors and (state.sample_id + state.epoch) % 7 == 0:
            raise RuntimeError("the sandbox is gone")
        state.output.completion = "yes" if state.sample_id < 4 or state.sample_id * state.epoch % 3 else "no"
        return state

    return solve


def evaluated(folder, log_format="eval", errors=False, **options):
    """Our report on a log, and the metrics that Inspect reads in it."""
    samples = [Sample(f"q{n}", target="yes", id=n, metadata={"topic": n < 4}) for n in range(1, 16)]
    task = Task(samples, solver=scripted(errors), scorer=match(), fail_on_error=False, **options)
    (log,) = eval(task, model="none", log_dir=str(folder), log_format=log_format, display="none")
    report = glyphaudit.compare(log.location, **({"missing": "drop"} if errors else {}))
    assert not [one for one in report.findings if one.severity == "error"]
    return report, read_eval_log(log.location).results.scores[0].metrics


@pytest.mark.parametrize("log_format", ["eval", "json"])
@pytest.mark.parametrize("reducer", ["mean", "max", "median", "mode", "pass_at_2", "at_least_2"])
@pytest.mark.parametrize("errors", [False, True])
def test_reduced_epochs_give_the_headline(tmp_path, log_format, reducer, errors):
    report, theirs = evaluated(tmp_path, log_format, errors, epochs=Epochs(3, reducer))
    assert report.scores[0].mean == pytest.approx(theirs["accuracy"].value)


def test_a_grouped_headline_is_given_or_explained(tmp_path):
    report, theirs = evaluated(tmp_path, metrics=[grouped(accuracy(), "topic")])
    assert report.scores[0].mean == pytest.approx(theirs["all"].value)
    report, theirs = evaluated(tmp_path, metrics=[grouped(accuracy(), "topic", all="groups")])
    assert any(f"{theirs['all'].value:.4f}" in one.message for one in report.findings)
