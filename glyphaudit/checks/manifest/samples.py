"""Do the results hold the samples that the package's cards and split files declare?"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, warning
from glyphaudit.checks.rule import rule
from glyphaudit.core import Task
from glyphaudit.model.words import count, listing
from glyphaudit.readers.splits import Splits
from glyphaudit.storage.files import OWN
from glyphaudit.study.declared import declared_splits

LEAVE_PAIRING_UNSHOWN = ("manifest.samples.count", "manifest.samples.on-training")
"""The codes of the warnings under which a claim is unverified, until a reviewer attests its pairing."""
_FOLDER_OR_SUFFIX = re.compile(r".*[/\\]|(\.nii)?\.[A-Za-z]\w{1,3}$")


class _Match(Struct, frozen=True):
    """A held-out split, and how the ids in the results match it."""

    path: str
    name: str
    held_out: set[str]
    train: set[str]
    scored: set[str]

    @property
    def likeness(self) -> float:
        return len(self.held_out & self.scored) / len(self.held_out | self.scored)


def _bare(ids: Iterable[str]) -> set[str]:
    """The ids without folders and suffixes, unless only those tell them apart."""
    whole = set(ids)
    bare = {_FOLDER_OR_SUFFIX.sub("", one) for one in whole}
    return bare if len(bare) == len(whole) else whole


def _comparable(splits: Splits) -> Splits:
    ids = splits.train.union(*splits.held_out.values())
    if _bare(ids) == ids:
        return splits
    held_out = {name: _bare(own) for name, own in splits.held_out.items()}
    return Splits(splits.path, _bare(splits.train), held_out, splits.n_test)


def _is_counter(ids: set[str]) -> bool:
    """Whether the ids only number the rows, as each split may do anew."""
    return any(all(str(start + n) in ids for n in range(len(ids))) for start in (0, 1))


def _id_sets(*tasks: Task) -> Iterator[set[str]]:
    """The ids of the samples, and of each kind of group that a split may list instead."""
    yield _bare(one for task in tasks for one in task.samples.ids.tolist())
    for title in dict.fromkeys(title for task in tasks for title in _groups(task)):
        yield _bare(one for task in tasks for one in _groups(task).get(title, ()))


def _groups(task: Task) -> dict[str, list[str]]:
    samples = task.samples
    columns = samples.individuals | ({samples.unit: samples.group_names} if samples.group_names else {})
    return {title: values.distinct() for title, values in columns.items()}


def _matches(declared: list[Splits], scored: set[str]) -> Iterator[_Match]:
    """Each held-out split that holds some of these ids; and the folds of a cross-validation as one."""
    folds: dict[str, list[_Match]] = {}
    for one in declared:
        for name, ids in one.held_out.items():
            if ids & scored:
                train = set() if _is_counter(ids) and _is_counter(one.train) else one.train
                folds.setdefault(name, []).append(match := _Match(one.path, name, ids, train, scored))
                yield match
    for name, own in folds.items():
        if len(own) > 1:
            leaked = set().union(*(one.train & one.held_out for one in own))
            yield _Match(own[0].path, name, set().union(*(one.held_out for one in own)), leaked, scored)


def _best_match(declared: list[Splits], task: Task) -> _Match | None:
    """The split that the results are of, or None.

    Row numbers occur in any split by chance, so they match only if the split holds all of them.
    """
    fitting = [
        match
        for scored in _id_sets(task)
        for match in _matches(declared, scored)
        if len(match.held_out & scored) >= len(scored) * (1 if _is_counter(scored) else 0.5)
    ]
    return max(fitting, key=lambda match: match.likeness, default=None)


def _against_ids(match: _Match, everywhere: set[str], is_subset: bool) -> Steps:
    """The errors where the results lack ids of a declared split, or hold ids that it trains on.

    `everywhere` holds the ids of all tasks, among which a split may be shared out.
    """
    if (absent := sorted(match.held_out - match.scored - everywhere)) and not is_subset:
        yield error(
            "manifest.samples.absent",
            f"{match.path} lists {count(len(match.held_out), 'id')} under {match.name}, but the results "
            f"lack {len(absent):,} of them: {listing(absent, 3)}",
            path=match.path,
            samples=tuple(absent),
            expected=f"{len(match.held_out):,}",
            found=f"{len(match.held_out) - len(absent):,}",
        )
    if leaked := sorted(match.train & match.scored):
        yield error(
            "manifest.samples.trained-on",
            f"{match.path} lists {count(len(leaked), 'id')} of the results under train: {listing(leaked, 3)}",
            path=match.path,
            samples=tuple(leaked),
            remedy="Keep the test samples out of training, and train again.",
        )


def _on_training(declared: list[Splits], task: Task) -> Steps:
    """An error for results that fit no held-out split, and lie mostly in the training split."""
    scored = _bare(task.samples.ids.tolist())
    for one in declared if not _is_counter(scored) else ():
        if len(inside := one.train & scored) > len(scored) / 2:
            yield warning(
                "manifest.samples.on-training",
                f"{one.path} lists {len(inside):,} of the {count(len(scored), 'scored sample')} under train",
                path=one.path,
                remedy="Score the test split. For out-of-fold predictions, a reviewer can attest pairing.",
            )
            return


def _against_counts(declared: list[Splits], tasks: list[Task]) -> Steps:
    sizes = [len(task.samples) for task in tasks]
    rows = {len(run.ids) for task in tasks for run in task.runs.values() if run.ids is not None}
    for one in declared:
        stated = one.size_of_test
        yield Outcome(examined=int(stated is not None))
        if stated and stated > max(sizes) and stated not in {sum(sizes), *rows}:
            yield warning(
                "manifest.samples.count",
                f"{one.path} gives {count(stated, 'test sample')}, but the results hold {max(sizes):,}",
                path=one.path,
                expected=f"{stated:,}",
                found=f"{max(sizes):,}",
            )
            return


@rule(
    "manifest.samples",
    "The results hold the samples that the package declares",
    remedy="Deliver a result for every test sample, or correct the file that declares them.",
    idle="no card or split file declares the samples",
    needs=("variants",),
    contradicts="pairing",
)
def declared_samples(facts: Facts) -> Steps:
    """Dropping the hard samples from every file leaves the variants paired, and flatters the scores. So the
    results must hold each test id that a split file lists, and none that it lists under train. Where a card
    or a file only gives a larger number of test samples, the claims are unverified.
    """
    study = (facts.as_sent or facts.analysis).study
    tasks = study.evaluations
    if facts.files.root is None or not tasks:
        return
    declared = [_comparable(one) for one in declared_splits(study)]
    with_ids = [one for one in declared if one.train or one.held_out]
    # A filter in the sender's plan is a relaxation, and the recipient may have labelled only some samples.
    is_subset = bool(study.plan.samples.where) or (study.plan.truth.first or "").startswith(OWN)
    everywhere = set().union(*_id_sets(*tasks)) if with_ids else set()
    settled = set()
    for task in tasks if with_ids else ():
        if match := _best_match(with_ids, task):
            found = Outcome.of(_against_ids(match, everywhere, is_subset))
            yield Outcome(found.findings, examined=1)
            # Counts add nothing to a file whose ids were compared, nor to a gap that the ids have shown.
            settled |= {one.path for one in declared} if found.findings else {match.path}
        else:
            yield from _on_training(with_ids, task)
    if not is_subset:
        yield from _against_counts([one for one in declared if one.path not in settled], tasks)
