"""What tasks tell the client, by way of the scheduler's event log."""

import threading
import time
from typing import NamedTuple

from distributed import Worker

ROUTINE_EVERY_S = 0.4  # just under the time between two statuses of one source


class Note(NamedTuple):
    kind: str  # "files" to ask for them, "hello" to ask for a camera, or "relay"
    key: str
    attempt: str  # differs each time that Dask runs the task
    body: bytes
    worker: str


class Outbox:
    """Lets routine notes wait for others, since the scheduler's cost is for each message."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[str, list[Note]] = {}  # by topic
        self._sent_s = 0.0

    def post(self, worker: Worker, topic: str, note: Note, *, routine: bool) -> None:
        with self._lock:
            self._waiting.setdefault(topic, []).append(note)
            if routine and time.monotonic() - self._sent_s < ROUTINE_EVERY_S:
                return
            for each, notes in self._waiting.items():
                worker.log_event(each, list(map(tuple, notes)))
            self._waiting, self._sent_s = {}, time.monotonic()
