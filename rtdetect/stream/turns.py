"""Lets files that play at once be heard as if they had played in turn."""

from collections import defaultdict
from typing import Protocol

from msgspec.structs import replace

from rtdetect.events import Event
from rtdetect.stream.protocol import Status

MAX_HELD_EVENTS = 20_000  # then no further file is begun until some have gone out


class Audience(Protocol):
    def publish(self, events: list[Event]) -> None: ...

    def publish_status(self, status: Status) -> None: ...


class Turns:
    """Deals out the named files, and holds each one's events and end until those before it end.

    Any other source's messages pass straight through.
    """

    def __init__(self, audience: Audience, names: tuple[str, ...]) -> None:
        self._audience = audience
        self._turns = {name: turn for turn, name in enumerate(names)}
        self._dealt = 0
        self._current = 0
        self._events: defaultdict[int, list[Event]] = defaultdict(list)
        self._ends: dict[int, Status] = {}
        self._held = 0

    def deal(self) -> int | None:
        """Return the place in the list of the next file to play, or None for "not yet"."""
        if self._held > MAX_HELD_EVENTS:
            return None
        self._dealt += 1
        return self._dealt - 1

    def publish(self, events: list[Event]) -> None:
        """Take some events of one source."""
        if not events:
            return
        turn = self._turns.get(events[0].source, 0)
        if turn > self._current:
            self._events[turn] += events
            self._held += len(events)
        else:
            self._audience.publish(events)

    def publish_status(self, status: Status) -> None:
        turn = self._turns.get(status.source)
        if turn is None or status.state != "ended":
            self._audience.publish_status(status)
            return
        if turn > self._current and status.frames:  # progress need not wait
            self._audience.publish_status(replace(status, state="online", detail=""))
        self._ends[turn] = status
        while self._current in self._ends:
            self._next_turn()

    def close(self) -> None:
        """Release everything, though some files were never finished."""
        for _ in range(self._current, len(self._turns)):
            self._next_turn()

    def _next_turn(self) -> None:
        if end := self._ends.pop(self._current, None):
            self._audience.publish_status(end)
        self._current += 1
        events = self._events.pop(self._current, [])
        self._held -= len(events)
        self._audience.publish(events)
