"""How many planted mistakes are named, and how many honest inputs raise an error or a decisive doubt.

python benchmarks/catch_rate.py [packages] [predictions] [fitted] [damage] [--size 1]
"""

import argparse
import math
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

import glyphaudit
from glyphaudit.model import Report, UsageError

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import damaged
import predictors
from mistakes import MISTAKES, miss, plant
from packages import Package, errors, honest, varied


def packages(arguments: argparse.Namespace) -> None:
    kinds = [name for name in MISTAKES if arguments.only in name]
    counts: Counter[str] = Counter()
    for position, name in enumerate(kinds):
        first = arguments.first_seed + position * arguments.each
        for seed in range(first, first + arguments.each):
            with tempfile.TemporaryDirectory() as folder:
                package = Package(folder, varied(seed))
                expect = plant(package, name)
                report = glyphaudit.audit(package.root)
            counts["caught"] += expect.rule in {finding.rule for finding in errors(report)}
            counts["named"] += (cause := miss(report, expect)) is None
            if cause:
                print(f"{name}, seed {seed}: {cause[:300]}")
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.honest):
        with tempfile.TemporaryDirectory() as folder:
            found = errors(glyphaudit.audit(Package(folder, honest(seed)).root))
        counts["false"] += bool(found)
        if found:
            print(f"false error, {honest(seed)}: {found[0].message}")
    planted = len(kinds) * arguments.each
    print(f"{len(kinds)} kinds, {planted} packages: {counts['caught']} caught by the right rule,")
    print(f"{counts['named']} with the right cause and samples too")
    print(f"{arguments.honest} honest packages: {counts['false']} with a false error")


def audited(pair: predictors.Pair) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        return pair.audit(Path(folder))


def false_alarms(what: str, reports: Iterable[tuple[str, Report]]) -> None:
    counts: Counter[str] = Counter()
    for description, report in reports:
        claim = report.claims[0]
        keys = {doubt.finding for doubt in claim.doubts if doubt.decisive and claim.support != "open"}
        false = [finding for finding in errors(report) if finding.rule != "claims.verdict"]
        counts.update(inputs=1, errors=bool(false), changed=bool(keys), decided=claim.support != "open")
        doubted = {one.code for one in report.findings if one.key in keys}
        counts.update(constant=doubted == {"pairing.chance.constant"})
        for finding in (*false, *(one for one in report.findings if one.key in keys)):
            print(f"{finding.severity}, {description}: {finding.message[:300]}")
    print(
        f"{counts['inputs']} {what}, {counts['decided']} of them supported or refuted: "
        f"{counts['errors']} with a false error, {counts['changed']} with a verdict that a doubt changed, "
        f"{counts['constant']} of these only because the baseline gives one output throughout"
    )


def predictions(arguments: argparse.Namespace) -> None:
    for position, (name, (planted, *_)) in enumerate(predictors.MISTAKES.items()):
        first, counts = arguments.first_seed + position * arguments.each, Counter[str]()
        for seed in range(first, first + arguments.each) if arguments.only in name else ():
            report = audited(planted(np.random.default_rng(seed)))
            cause = predictors.miss(report, name)
            counts.update(inputs=1, named=cause is None, passed=bool(cause) and report.status == "pass")
            if cause:
                print(f"{name}, seed {seed}: {cause[:300]}")
        if counts:
            print(
                f"{name}: {counts['named']} of {counts['inputs']} named, "
                f"{counts['passed']} unnamed and passed"
            )
    shapes = list(predictors.HONEST.values())
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.honest)
    makers = ((seed, shapes[seed % len(shapes)]) for seed in seeds)
    false_alarms(
        "honest inputs",
        (
            (f"{make.__name__}, seed {seed}", audited(make(np.random.default_rng(seed))))
            for seed, make in makers
        ),
    )


def fitted(arguments: argparse.Namespace) -> None:
    import fitted_models

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.honest)
    pairs = (fitted_models.fitted(np.random.default_rng(one)) for one in seeds)
    false_alarms("pairs of fitted models", ((description, audited(pair)) for description, pair in pairs))


def of_every_kind(name: str, truths: list[object], sides: list[list[object]]) -> Report | None:
    """None where the files are refused."""
    with tempfile.TemporaryDirectory() as folder, suppress(UsageError):
        return damaged.KINDS[name].audit(Path(folder), truths, *sides)
    return None


def hard_but_honest(seed: int) -> tuple[str, Report]:
    rng = np.random.default_rng(seed)
    name, shape = list(damaged.KINDS)[seed % len(damaged.KINDS)], str(rng.choice(list(damaged.HONEST)))
    n = int(np.exp(rng.uniform(np.log(30), np.log(600))))
    report = of_every_kind(name, *damaged.KINDS[name].results(rng, n, damaged.HONEST[shape](rng, n)))
    assert report is not None, (name, seed)
    return f"{name}, {shape}, seed {seed}", report


def damage(arguments: argparse.Namespace) -> None:
    """The candidate is a little worse than the baseline, until one of them is damaged."""
    counts: Counter[str] = Counter()
    cells = product(damaged.KINDS, damaged.DAMAGES, (0, 1), range(max(arguments.each // 4, 1)))
    for seed, (name, how, side, _) in enumerate(cells, arguments.first_seed):
        rng, kind = np.random.default_rng(seed), damaged.KINDS[name]
        if arguments.only not in name:
            continue
        truths, sides = kind.results(rng, int(rng.integers(100, 400)), (0.22, 0.25))
        if (rows := damaged.DAMAGES[how](rng, kind, sides[side])) is None:
            continue
        sides[side] = rows
        report = of_every_kind(name, truths, sides)
        passed = report is not None and report.status == "pass"
        counts.update(inputs=1, passed=passed, ahead=report is not None and report.claims[0].support == "for")
        if passed:
            print(f"passed: {name}, {how} in the {('baseline', 'candidate')[side]}, seed {seed}")
    print(
        f"{counts['inputs']} damaged inputs: the interval favours the candidate in {counts['ahead']}, "
        f"and {counts['passed']} passed"
    )
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.honest)
    false_alarms("weak, sorted or tied inputs", map(hard_but_honest, seeds))


def main() -> None:
    parts = {part.__name__: part for part in (packages, predictions, fitted, damage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--each", type=int, default=20, help="inputs for each kind of mistake")
    parser.add_argument("--honest", type=int, default=1000)
    parser.add_argument("--size", type=float, default=1, help="a factor on --each and --honest")
    parser.add_argument("--first-seed", type=int, default=10_000, help="the tests use seeds below this")
    parser.add_argument("--only", default="", help="only the kinds whose name holds this")
    arguments = parser.parse_args()
    arguments.each, arguments.honest = (
        math.ceil(arguments.size * n) for n in (arguments.each, arguments.honest)
    )
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
