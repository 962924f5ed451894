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
from glyphaudit.stats.inputs import Codes, Floats
from glyphaudit.stats.order.matching import Probe


class Outputs(Protocol):
    """A run's rows as a reader gave them, before anything says what kind of prediction they are."""

    def __len__(self) -> int: ...

    def describe(self) -> str:
        """The layout in a few words: "one mask a file"."""


class Predictions:
    """One run's rows, each with its truth. A kind of prediction is a subclass; only `fingerprint` is
    required.

    Every array and every `rows` argument counts the run's rows in the order of its file.
    """

    precomputed: ClassVar[bool] = False
    """Whether these are the sender's own scores, which nothing can recompute."""
    truth_name: ClassVar[str] = "true label"
    has_unit: ClassVar[bool] = False
    """Whether the outputs are amounts, whose unit and origin a correlation ignores."""
    row_name: ClassVar[str] = ""
    """What one row is called, such as "segment", where a corpus metric can be computed for a single row."""
    names_classes: bool = False
    """Whether the file spells out each predicted class, so that its names may differ from the truth's."""

    def fingerprint(self, rows: Codes) -> list[NDArray[Any]]:
        """Arrays that are equal for two runs exactly when they predict the same in these rows."""
        raise NotImplementedError

    def view(self, row: int) -> dict[str, str]:
        """What a reviewer should see of one row, beyond its file's own columns."""
        return {}

    def recomputed(self, row: int) -> dict[str, str]:
        """Values that follow from one row's content, by name, to compare with those that its file states."""
        return {}

    def stand_in(self) -> tuple[str, Floats] | None:
        """A name and a score for each row, higher being better, or None.

        It only sorts the samples for a reviewer, under a metric such as AP that has no value for one sample.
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
        """For each row, whether its prediction differs from its truth. With None, the scores are used to
        tell.
        """
        return None

    def output_keys(self) -> Floats | None:
        """A number for each row that is equal where the outputs are equal, or NaN for an output like no
        other.

        All empty outputs share one number. The doubts use these to find constant outputs and blocks of one
        output.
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
        """For predictions with no wrong row: why they must be a copy of the truth, as a clause.

        It is "" where they are clearly no copy, and None where that depends on how hard the samples are.
        """
        return None

    def flaws(self, rival: "Predictions | None") -> Iterator[Flaw]:
        """The damage that is particular to this kind. `rival` is another variant's predictions of the same
        samples.
        """
        yield from ()

    def imputations(self, truth: Texts, runs: Mapping["Predictions", Codes]) -> Iterator[Self]:
        """Copies of these predictions with a row added for each missing sample, whose true values are
        `truth`.

        The copies fill those rows in each way that could give some metric its best or worst value.

        `runs` maps all the task's predictions to their own rows for these samples, or -1. They supply the
        largest error where errors have no bound, and the truth where it is no text and `truth` is blank.
        """
        yield from ()

    def probe_order(self, rows: Codes, ids: Texts, units: int) -> Probe | None:
        """The result of testing whether these rows fit their truth better in another order; None if
        untestable.

        `units` is the number of independent samples or groups among them.
        """
        return None

    def rematched(self, rows: Codes, truth_rows: Codes) -> Self | None:
        """A copy with the predictions of `rows` moved to `truth_rows`; None if this kind cannot do that."""
        return None

    def classification(self, keep: Flags, sample: Codes, ids: Texts) -> Classification | None:
        """The confusion matrix and failures of the kept rows. `sample` is each row's place in `ids`."""
        return None
