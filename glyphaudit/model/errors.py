"""The errors for unusable input: UsageError and Question stop the audit, and ReadError is about one file."""

from collections.abc import Mapping, Sequence

from glyphaudit.model.reading import Reading


class UsageError(Exception):
    """The audit cannot run, as when an option is wrong or there is no package. The exit code is 2."""

    def with_reading(self, reading: Reading) -> "Question":
        """This error as a Question that also holds how the files were read up to that point."""
        return Question(str(self), (), reading)


class Question(UsageError):
    """The files can be read in several ways, and the user must choose.

    Each of `choices` is one answer: a dict from an option's key to its value, or to True for a switch.
    """

    def __init__(
        self,
        message: str | list[str],
        choices: Sequence[Mapping[str, str | bool]],
        reading: Reading | None = None,
        is_complete: bool = False,
    ) -> None:
        super().__init__(message, choices, reading, is_complete)
        self.lines = [message] if isinstance(message, str) else message
        self.is_complete = is_complete
        """Whether `choices` holds every possible answer. If all give the same verdicts, it is not asked."""
        self.choices = choices
        self.reading = reading
        """How the files were read up to this point. Its `questions` lists each open question separately."""

    def with_reading(self, reading: Reading) -> "Question":
        return Question(self.lines, self.choices, reading, self.is_complete)

    def __str__(self) -> str:
        return "\n".join(self.lines)


class ReadError(Exception):
    """One file cannot be used. It becomes an error finding, and the rest of the audit goes on.

    `cause` continues a sentence that starts with the file's name: "is cut off at line 3".
    """

    def __init__(self, cause: str, path: str = "", remedy: str = "") -> None:
        super().__init__(cause, path, remedy)
        self.cause = cause
        self.path = path
        self.remedy = remedy

    @property
    def need(self) -> str:
        """The reason to give for a check that this file blocks: "it needs a.csv, which is empty"."""
        # A long cause is not repeated here, since the file has a finding of its own.
        return f"it needs {self.path}, which {self.cause if len(self.cause) < 60 else 'cannot be used'}"

    def __str__(self) -> str:
        return f"{self.path} {self.cause}".strip()
