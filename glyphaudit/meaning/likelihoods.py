"""The columns of a table from which perplexity is computed."""

import re

import numpy as np

from glyphaudit.core import Diagnostics, Floats
from glyphaudit.meaning import titles
from glyphaudit.metrics import registry
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.plan import Plan, names
from glyphaudit.predictions.likelihoods import Likelihoods
from glyphaudit.readers.table import Table

_LIKELIHOOD = re.compile(
    r"((sum|total)_)?(ll|nll|(neg(ative)?_)?log_?(lik(elihood)?|prob(s|ability)?))(_(sum|total))?"
)
_LENGTH = re.compile(r"((n|num|total)_?)?(tokens|words|bytes)|(token|word|byte)_count")
_LEAST_NATS = 0.1


def columns(table: Table, plan: Plan) -> tuple[str, str] | None:
    """The columns of log-likelihoods and of lengths, if perplexity is asked for and both are there."""
    if not any(registry.same(name, "perplexity") for name in plan.metrics):
        return None
    given = names(plan.results.score)
    found = [title for title in given if not registry.same(title, "perplexity")]
    found, lengths = found if given else titles.matching(table, _LIKELIHOOD), titles.matching(table, _LENGTH)
    if not found or not lengths:
        return None
    title = titles.choose("summed log-likelihood", "score", table, found)
    return title, next((one for one in lengths if "token" in one.casefold()), lengths[0])


def read(table: Table, title: str, length: str, diagnostics: Diagnostics) -> Likelihoods:
    """Each row's log-likelihood and length, from which perplexity is computed."""
    values, tokens = table.numbers(title), table.numbers(length)
    if ((values > 0).any() and (values < 0).any()) or (tokens < 0).any():
        raise ReadError(
            f'needs log-likelihoods of one sign in "{title}", and counts in "{length}"', table.path
        )
    if _are_means(np.abs(values), tokens):
        raise UsageError(
            f'"{title}" of {table.path} does not grow with "{length}", so it seems to be a mean per token. '
            "Perplexity needs each document's sum: multiply the two columns."
        )
    diagnostics.infer(f'"{title}" is the natural log-likelihood summed over "{length}"')
    return Likelihoods.of(-np.abs(values), tokens)


def _are_means(nats: Floats, tokens: Floats) -> bool:
    """Whether the log-likelihoods are means over each text, as they do not grow with its length."""
    known = (nats > 0) & (tokens > 0)
    nats, tokens = nats[known], tokens[known]
    if len(nats) >= 10 and np.log(tokens).std() > 0.3:
        return bool(np.polyfit(np.log(tokens), np.log(nats), 1)[0] < 0.2)
    return bool(nats.sum() < _LEAST_NATS * tokens.sum())
