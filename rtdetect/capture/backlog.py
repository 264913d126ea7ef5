"""Keeps a network stream's delay from building up behind a decoder that is too slow."""

import threading
import time
from collections.abc import Generator, Iterator
from queue import SimpleQueue
from typing import Generic, Protocol, TypeVar

MAX_WAIT_S = 1.0
MAX_WAITING_PACKETS = 256
FULL_PAUSE_S = 0.01  # a bounded Queue would need none, but costs far more for each packet
KEYFRAME_PATIENCE_S = 10.0  # some streams mark none


class Packet(Protocol):
    @property
    def is_keyframe(self) -> bool: ...


P = TypeVar("P", bound=Packet)


class Backlog(Generic[P]):
    """Receives packets on a thread, so that they wait here, where their age is known.

    In the socket's buffer it would not be, and a camera's timestamps cannot be trusted to tell it.
    """

    def __init__(self, packets: Iterator[P]) -> None:
        self.arrived_s = 0.0  # of the packet last passed on
        self.skipped = 0
        self._packets = packets
        self._waiting: SimpleQueue[tuple[P, float] | None] = SimpleQueue()
        self._error: Exception | None = None
        self._closed = threading.Event()

    def fresh(self) -> Generator[P, None, None]:
        """Yield the packets. After one that waited too long, skip to a keyframe that has not."""
        threading.Thread(target=self._receive, daemon=True).start()
        arrivals = (arrival for arrival in iter(self._waiting.get, None))
        stale_s = -KEYFRAME_PATIENCE_S
        try:
            for packet, arrived_s in arrivals:
                if time.monotonic() - arrived_s > MAX_WAIT_S:
                    stale_s = arrived_s
                elif packet.is_keyframe:
                    stale_s = -KEYFRAME_PATIENCE_S
                if arrived_s - stale_s < KEYFRAME_PATIENCE_S:
                    self.skipped += 1
                    continue
                self.arrived_s = arrived_s
                yield packet
        finally:
            self._closed.set()
            for _ in arrivals:  # the stream must not be closed while the thread is reading it
                pass
        if self._error:
            raise self._error

    def _receive(self) -> None:
        try:
            for packet in self._packets:
                self._waiting.put((packet, time.monotonic()))
                while self._waiting.qsize() >= MAX_WAITING_PACKETS:
                    time.sleep(FULL_PAUSE_S)
                if self._closed.is_set():
                    break
        except Exception as error:
            self._error = error
        self._waiting.put(None)
