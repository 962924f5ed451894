"""The coverage of F1, AUROC, BLEU and WER, through the metrics and the interval that an audit uses."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import translations
from scipy.special import expit

from glyphaudit.analysis.estimands import Estimand
from glyphaudit.core import Run, Samples, Task
from glyphaudit.metrics import registry
from glyphaudit.predictions.labels import Classifications
from glyphaudit.predictions.segments import Segments
from glyphaudit.readers.texts import Texts
from glyphaudit.study.scoring import compute


@dataclass(frozen=True)
class Scenario:
    name: str
    metric: str
    draw: Callable
    """From a random generator and each sample's group to two variants' predictions."""
    size: int
    """The mean number of samples in a group."""
    spread: float = 0.0
    """Of the logarithm of that number."""
    population: int = 40_000
    """The groups on which the true values are computed."""
    share: float = 1.0
    """Of the usual number of data sets, since long texts are slow to simulate."""


def by_group(rng, group, spread):
    return rng.normal(0, spread, group[-1] + 1)[group]


def classifiers(positives, rng, group):
    """A group has its own share of positives, is easy or hard for both variants, and suits one more."""
    odds = np.log(positives / (1 - positives))
    true = (rng.random(len(group)) < expit(odds + by_group(rng, group, 0.5))).astype(np.intp)
    ease, noise, found = by_group(rng, group, 0.3), rng.normal(size=len(group)), []
    for gap in (1.5, 2.0):
        signal = (gap + ease + by_group(rng, group, 0.2)) * (true - 0.5)
        chance = expit(gap * (signal + (noise + rng.normal(size=len(group))) / 2**0.5) + odds)
        scores = np.column_stack([1 - chance, chance])
        found.append(Classifications(("0", "1"), true, scores.argmax(1), scores, positive=1))
    return found


def writers(error_rate, rng, group):
    true = translations.references(rng, len(group), length=12)
    references, ease, found = [(" ".join(words),) for words in true], by_group(rng, group, 0.4), []
    for gain in (0, 0.2):
        rates = expit(np.log(error_rate / (1 - error_rate)) - gain + ease + by_group(rng, group, 0.2))
        outputs = [" ".join(translations.output(rng, *pair)) for pair in zip(true, rates, strict=True)]
        found.append(Segments(outputs, references))
    return found


_text = partial(Scenario, population=10_000)
SCENARIOS = [
    Scenario("F1, 30% positive, groups of 10", "f1", partial(classifiers, 0.3), 10),
    Scenario("F1, 8% positive, uneven groups", "f1", partial(classifiers, 0.08), 20, 0.8),
    Scenario("AUROC, 30% positive, groups of 10", "auroc", partial(classifiers, 0.3), 10),
    Scenario("AUROC, 8% positive, uneven groups", "auroc", partial(classifiers, 0.08), 20, 0.8),
    _text("BLEU, single segments", "bleu", partial(writers, 0.35), 1, population=60_000),
    _text("BLEU, uneven documents", "bleu", partial(writers, 0.35), 5, 0.8, share=0.4),
    _text("WER, single utterances", "wer", partial(writers, 0.1), 1, population=60_000),
    _text("WER, uneven speakers", "wer", partial(writers, 0.1), 5, 0.8, share=0.4),
]


def estimands(rng, scenario, groups):
    """The difference of the two variants, and the second alone."""
    sizes = np.ceil(scenario.size * rng.lognormal(0, scenario.spread, groups)).astype(int)
    group = np.repeat(np.arange(groups), sizes)
    n = len(group)
    run = Run("", ("",), group, sample=np.arange(n), n_samples=n)
    drawn = scenario.draw(rng, group)
    label = Texts(["0", "1"])[drawn[0].true] if isinstance(drawn[0], Classifications) else None
    task, everyone = Task(Samples(Texts(map(str, range(n))), groups=group, label=label), {}), np.ones(n, bool)
    a, b = (compute(registry.computed(scenario.metric, one), one, run) for one in drawn)
    return Estimand(task, ("a", "b"), (a, b), everyone), Estimand(task, ("b",), (b,), everyone)


@cache
def true_values(scenario):
    rng = np.random.default_rng(zlib.crc32(scenario.name.encode()))
    return [one.value for one in estimands(rng, scenario, scenario.population)]


def intervals(rng, scenario, groups):
    return [one.estimate() for one in estimands(rng, scenario, groups)]
