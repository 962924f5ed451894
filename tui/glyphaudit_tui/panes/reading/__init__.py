"""How the files were read, and the keys that change it. These views need no finished audit."""

from importlib import import_module

from glyphaudit_tui.pages import Page, View
from glyphaudit_tui.state import State


def _view(state: State, name: str, is_shown: bool) -> View:
    """The view of this name, with no page unless `is_shown`. Its module is imported only when it is drawn."""

    def page(_: int) -> Page:
        made: Page = import_module(f"{__name__}.{name.lower()}").page(state)
        return made

    return View(name, page, is_shown)


def views(state: State) -> list[View]:
    return [
        _view(state, "Questions", bool(state.questions)),
        _view(state, "Files", bool(state.reading.files or state.folder)),
        _view(state, "Columns", bool(state.reading.columns)),
        _view(state, "Command", state.is_editable),
    ]
