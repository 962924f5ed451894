"""How likely a language model finds given text: each document's log-likelihood and its number of tokens."""

from dataclasses import dataclass

import numpy as np

from glyphaudit.core import Floats, Run, Statistics, Task
from glyphaudit.model.words import count
from glyphaudit.predictions.kind import Joined, Kind, Setup
from glyphaudit.predictions.scores import Precomputed


@dataclass(frozen=True, eq=False)
class Likelihoods(Precomputed):
    """Each sample's log-likelihood and number of tokens, from which perplexity is computed."""

    @classmethod
    def of(cls, log_likelihoods: Floats, tokens: Floats) -> "Likelihoods":
        return cls(len(tokens), {"log_likelihood": log_likelihoods, "tokens": tokens})

    @property
    def log_likelihoods(self) -> Floats:
        return self.columns["log_likelihood"]

    @property
    def tokens(self) -> Floats:
        return self.columns["tokens"]

    def statistics(self) -> dict[str, Statistics]:
        return {}


def _join(task: Task, setup: Setup, runs: list[Run]) -> Joined:
    own = {run.name: run.outputs for run in runs if isinstance(run.outputs, Likelihoods)}
    tokens = [np.where(run.first_rows >= 0, own[run.name].tokens[run.first_rows], np.nan) for run in runs]
    for run, counted in zip(runs[1:], tokens[1:], strict=True):
        if (differs := np.abs(counted - tokens[0]) > 0).any():
            setup.diagnostics.add(
                "pairing.agreement.tokens",
                f"{run.name} counts other tokens than {runs[0].name} in "
                f"{count(int(differs.sum()), 'document')}, "
                "so their perplexities are not on one scale",
                path=run.path,
                variants=(run.name,),
                samples=task.samples.names(differs),
                remedy="Where the tokenisers differ, count words or bytes in place of tokens.",
            )
    return dict(own)


KIND = Kind(lambda _task, _setup, run: isinstance(run.outputs, Likelihoods), _join)
