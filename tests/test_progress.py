"""What a listener is told of long work, and how it stops that work."""

import pytest

from glyphaudit.model import Cancelled, Progress
from glyphaudit.storage import progress
from glyphaudit.storage.executor import Threads


@pytest.fixture
def events(monkeypatch):
    monkeypatch.setattr(progress, "_PAUSE_SECONDS", 0)
    told = []
    with progress.told_to(told.append):
        yield told


def test_an_outer_step_is_shown_until_it_stalls(events, monkeypatch):
    monkeypatch.setattr(progress, "_STALLED_SECONDS", 1e9)
    with progress.step("pairs", 4) as advance:
        advance(1)
        with progress.step("resampling", 10) as inner:
            inner(2)
            assert events[-1] == Progress("pairs", 1, 4)
            monkeypatch.setattr(progress, "_STALLED_SECONDS", 0)
            inner(3)
            assert (events[-1].label, events[-1].share) == ("resampling", 0.5)


def test_bytes_of_an_unknown_total_have_no_share(events):
    progress.read("a.csv", 100)
    assert (events[-1].label, events[-1].share) == ("a.csv", None)


def test_threads_count_their_items(events):
    assert Threads().map(abs, [-1, -2, -3], "measuring") == [1, 2, 3]
    assert [event.done for event in events] == [0, 1, 2, 3]


def test_a_listener_stops_the_threads():
    def stop(event):
        if event.done:
            raise Cancelled

    done = []
    with pytest.MonkeyPatch.context() as patch, progress.told_to(stop):
        patch.setattr(progress, "_PAUSE_SECONDS", 0)
        with pytest.raises(Cancelled):
            Threads().map(done.append, range(100), "measuring")
    assert len(done) < 10
