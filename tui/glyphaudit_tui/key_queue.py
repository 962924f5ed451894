"""Keys that arrive in one burst, as they do over SSH, act as if they were typed one by one.

Textual sends a key to whatever has the focus when it arrives, although an earlier key may still be about to
move the focus or to close the dialog. So each key waits here until the one before it has had its effect.
"""

import asyncio
from collections import deque
from collections.abc import Callable

from textual import events
from textual.app import App
from textual.message_pump import MessagePump


class KeyQueue:
    def __init__(self, app: App[None], must_wait: Callable[[events.Event], bool]) -> None:
        self._app, self._must_wait = app, must_wait
        self._waiting: deque[events.Event] = deque()
        self._released: events.Event | None = None

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def holds(self, event: events.Event) -> bool:
        """Whether the event was queued. The application then gets it again when its turn comes."""
        typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not typed or event is self._released:
            return False
        self._waiting.append(event)
        if len(self._waiting) == 1:
            self._app.run_worker(self._release(), group="keys")
        return True

    async def _release(self) -> None:
        while self._waiting:
            while self._must_wait(self._waiting[0]) and not any(map(_gives_up, self._waiting)):
                await asyncio.sleep(0.01)
            self._released = self._waiting[0]
            self._app.post_message(self._released)
            await self._settle()
            self._waiting.popleft()

    async def _settle(self) -> None:
        """Follow the key up from the focus, then the messages that it causes, until the focus rests."""
        await _drained(self._app)
        followed: list[MessagePump] = []
        while (route := self._route()) != followed:
            followed = route
            for node in (*route, *route):
                await _drained(node)

    def _route(self) -> list[MessagePump]:
        return list((self._app.focused or self._app.screen).ancestors_with_self)


def _gives_up(event: events.Event) -> bool:
    return isinstance(event, events.Key) and event.key in ("escape", "q", "ctrl+c")


async def _drained(node: MessagePump) -> None:
    """Wait until the node has handled the messages that it now has, or has been removed."""
    done = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(done.set_result, None):
        removed = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([done, *removed], return_when=asyncio.FIRST_COMPLETED)
