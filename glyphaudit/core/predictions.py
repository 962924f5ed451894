"""What a model put out, first as it was read and then joined with the truth."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import NDArray

from glyphaudit.core.flaws import ChanceSign, Flaw
from glyphaudit.core.repairs import Repair, Trial
from glyphaudit.model import Classification
from glyphaudit.readers.logs import Failure
from glyphaudit.readers.texts import Texts
from glyphaudit.stats.aggregates import Flags
from glyphaudit.stats.order.matching import Probe
from glyphaudit.stats.units import Codes, Floats


class Outputs(Protocol):
    """A run's rows as a reader gave them, before anything says what kind of prediction they are."""

    def __len__(self) -> int: ...

    def describe(self) -> str:
        """The layout in a few words: "one mask a file"."""


class Predictions:
    """One run's rows, each beside its truth. A kind is a subclass, and only `fingerprint` is required.

    Every array and every `rows` argument counts the run's rows in the order in which they arrived.
    """

    precomputed: ClassVar[bool] = False
    """Whether these are the sender's own scores, which nothing can recompute."""
    truth_name: ClassVar[str] = "true label"
    has_unit: ClassVar[bool] = False
    """Whether the outputs are amounts, whose unit and origin a correlation ignores."""
    names_classes: bool = False
    """Whether the file spells out each predicted class, so that its names may differ from the truth's."""

    def fingerprint(self, rows: Codes) -> list[NDArray[Any]]:
        """Arrays that are equal for two runs exactly when they predict the same in these rows."""
        raise NotImplementedError

    def view(self, row: int) -> dict[str, str]:
        """What a reviewer should see of one row, beyond its file's own columns."""
        return {}

    def recomputed(self, row: int) -> dict[str, str]:
        """What follows from the row's content, to set beside what its file states."""
        return {}

    def stand_in(self) -> tuple[str, Floats] | None:
        """A score for each row, higher being better, and its name. It only orders the samples for a reviewer,
        under a metric that has no value for one sample.
        """
        return None

    def by_class(self) -> dict[str, Self]:
        """These predictions narrowed to each class, by the suffix of its metrics' names."""
        return {}

    def conventions(self) -> dict[str, Self]:
        """The same predictions under each other reasonable convention, by its description."""
        return {}

    def other_definitions(self) -> Iterator[tuple[str, Self]]:
        """The same predictions as other libraries score them. A report may give any of their numbers."""
        yield from ()

    def mistakes(self) -> Iterator[tuple[str, Self]]:
        """The same predictions as a usual scoring mistake would see them, to explain a wrong number."""
        yield from ()

    def repair(self, trial: Trial) -> "Repair[Predictions] | None":
        """The usual export mistake that the rows show, if any, with the corrected predictions."""
        return None

    def wrong_rows(self) -> Flags | None:
        """For each row, whether it has a result that differs from its truth. None goes by the scores."""
        return None

    def output_keys(self) -> Floats | None:
        """A number for each row, equal where the outputs are equal; NaN for one that is like no other.

        All empty outputs share one. A block of one wrong output is damage, and so is a constant output.
        """
        return None

    def describe_output(self, row: int) -> str:
        """One row's output, to follow "gives": "an empty mask"."""
        return "one output"

    def continuous_outputs(self) -> Floats | None:
        """A number for each row that two different samples seldom share. None for discrete outputs."""
        return None

    def failures(self, is_no_answer: Callable[[str], bool]) -> Iterator[Failure]:
        """The rows whose output marks a failure, such as an error code or a text like "unparsed"."""
        yield from ()

    def beats_chance(self) -> bool:
        """False where these predictions are known to be no better than guesses."""
        return True

    def signs_of_chance(
        self, trial: Trial, rivals: Mapping[str, Self], is_baseline: bool
    ) -> Iterator[ChanceSign]:
        """Evidence that these predictions are at chance because they are broken.

        `rivals` are the other runs of this kind, by name. Most signs matter only in a baseline.
        """
        yield from ()

    def sign_of_copy(self) -> str | None:
        """For predictions with no wrong row: a clause that says why they must be a copy of the truth.

        It is blank where they are none, and None where that depends on how hard the samples are.
        """
        return None

    def flaws(self, rival: "Predictions | None") -> Iterator[Flaw]:
        """The damage that only this kind can see. `rival` is another variant's, on the same samples."""
        yield from ()

    def imputations(self, truth: Texts, runs: Mapping["Predictions", Codes]) -> Iterator[Self]:
        """With one more row for each true value, in each way that could be a metric's best or its worst.

        `runs` are all the predictions of the task, each with its own rows for these samples, or -1. They
        bound errors that have no bound, and know a truth that is no text, for which `truth` is blank.
        """
        yield from ()

    def probe_order(self, rows: Codes, ids: Texts, units: int) -> Probe | None:
        """Whether the content of these rows fits their truth better in another order."""
        return None

    def rematched(self, rows: Codes, truth_rows: Codes) -> Self | None:
        """A copy with the predictions of `rows` moved to `truth_rows`; None if this kind cannot do that."""
        return None

    def classification(self, keep: Flags, sample: Codes, ids: Texts) -> Classification | None:
        """The confusion matrix and failures of the kept rows. `sample` is each row's place in `ids`."""
        return None
