"""How the files were read, and the keys that change it. These views need no finished audit."""

from importlib import import_module

from glyphaudit_tui.pages import Page, View
from glyphaudit_tui.state import State


def _view(state: State, name: str, is_shown: bool) -> View:
    """Its module is imported when it is drawn, so that the first screen waits for no other."""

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
