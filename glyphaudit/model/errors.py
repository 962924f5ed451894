"""The two ways in which input can be unusable."""

from collections.abc import Mapping, Sequence

from glyphaudit.model.reading import Reading


class UsageError(Exception):
    """The audit cannot run: bad usage, no package, or an input that leaves a real choice. Exit 2."""

    def with_reading(self, reading: Reading) -> "Question":
        """The same error, with the files as far as they were read."""
        return Question(str(self), (), reading)


class Question(UsageError):
    """The files leave a choice. Each of `choices` answers it, as options by key; True is a switch."""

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
        """Whether the choices are all the readings that fit. If their verdicts agree, nobody is asked."""
        self.choices = choices
        self.reading = reading
        """The files as far as they could be read, with each open question on its own."""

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
        """Why something that depends on the file is blocked.

        A long cause is left to the file's own finding.
        """
        return f"it needs {self.path}, which {self.cause if len(self.cause) < 60 else 'cannot be used'}"

    def __str__(self) -> str:
        return f"{self.path} {self.cause}".strip()
