"""Starts a child again when it dies, and remembers where its sources had got to."""

import logging
import time
from collections.abc import Iterable

from rtdetect.events import Event
from rtdetect.stream.child import Child
from rtdetect.stream.protocol import Status

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 30.0
STEADY_S = 60.0  # a child that ran this long is restarted after the first pause again

log = logging.getLogger(__name__)


class Supervised:
    """A capture process or the worker, through its restarts."""

    def __init__(self, name: str, module: str) -> None:
        self.name = name
        self._module = module
        self.restarted = False
        self._pause_s = 0.0
        self._due_s: float | None = None
        self._start()

    def revive(self, job: object) -> None:
        """Call again and again while the child is dead. It never waits."""
        now_s = time.monotonic()
        if self._due_s is None:
            if now_s - self.began_s > STEADY_S:
                self._pause_s = 0.0
            self._back_off(f"ended unexpectedly, with status {self.child.stop(0)}")
        elif now_s >= self._due_s:
            try:
                self._start()
            except OSError as error:  # out of memory, say, which may be why it died
                self._back_off(f"cannot be started ({error.strerror})")
            else:
                self._due_s, self.restarted = None, True
                self.child.assign(job)

    def kill_if_hung(self, heard_s: float, patience_s: float) -> None:
        """One that has not been heard since it started is spared: it may be compiling."""
        if self.child.status is None and self.began_s < heard_s < time.monotonic() - patience_s:
            log.error("The %s process has been silent for %g s.", self.name, patience_s)
            self.child.stop(0)

    def _start(self) -> None:
        self.child = Child(self._module)
        self.began_s = time.monotonic()

    def _back_off(self, cause: str) -> None:
        self._pause_s = min(2 * self._pause_s or FIRST_PAUSE_S, LONGEST_PAUSE_S)
        self._due_s = time.monotonic() + self._pause_s
        log.error("The %s process %s. Restarting it in %g s.", self.name, cause, self._pause_s)


class SourceClocks:
    """Follows each source's clock, for a new capture process to carry on from."""

    def __init__(self) -> None:
        self._times_s: dict[str, float] = {}
        self._live_heard_s: dict[str, float] = {}

    def note(self, message: Event | Status) -> None:
        if message.time > self._times_s.get(message.source, 0.0):
            self._times_s[message.source] = message.time
            if message.live:
                self._live_heard_s[message.source] = time.monotonic()

    def read(self, names: Iterable[str]) -> dict[str, float]:
        """A camera's clock has run on since it was last heard; a file's has not."""
        now_s = time.monotonic()
        return {
            name: self._times_s[name] + (now_s - self._live_heard_s.get(name, now_s))
            for name in names
            if name in self._times_s
        }
