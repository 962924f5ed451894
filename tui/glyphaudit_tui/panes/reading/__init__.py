"""How the files were read, and the keys that change it. These views need no finished audit."""

from glyphaudit_tui.pages import View
from glyphaudit_tui.panes.reading import columns, command, files, questions
from glyphaudit_tui.state import State


def views(state: State) -> list[View]:
    return [
        View("Questions", lambda _: questions.page(state, {}), bool(state.questions)),
        View("Files", lambda _: files.page(state), bool(state.reading.files or state.folder)),
        View("Columns", lambda _: columns.page(state), bool(state.reading.columns)),
        View("Command", lambda _: command.page(state), state.is_editable),
    ]
