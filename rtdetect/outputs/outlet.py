"""A service's standard output, which may be a frozen pipe or a file on a full disk."""

import logging
import os
import queue
import sys
import threading
from contextlib import suppress

MAX_WAITING_LINES = 10_000
RETRY_S = 1.0
CLOSE_S = 0.5

log = logging.getLogger(__name__)


class Outlet:
    """Writes lines on a thread, so that it holds nobody up. Sets `stop` if the reader has left."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._lines: queue.Queue[str | None] = queue.Queue(MAX_WAITING_LINES)
        self._dropped = 0
        self._thread = threading.Thread(target=self._keep_writing, daemon=True)
        self._thread.start()

    def write(self, line: str) -> None:
        try:
            self._lines.put_nowait(line)
        except queue.Full:
            self._dropped += 1
            if self._dropped.bit_count() == 1:  # ever more seldom, so that no log can fill
                log.warning("Standard output is stuck: %d messages not printed.", self._dropped)

    def close(self) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(None)
        self._thread.join(CLOSE_S)

    def _keep_writing(self) -> None:
        for line in iter(self._lines.get, None):
            if not self._write((line + os.linesep).encode(sys.stdout.encoding, "backslashreplace")):
                return

    def _write(self, rest: bytes) -> bool:
        reported = False
        while rest:
            try:
                # Not through sys.stdout: Python cannot exit while a thread is stuck in its buffer.
                rest = rest[os.write(sys.stdout.fileno(), rest) :]
            except BrokenPipeError:
                self._stop.set()
                return False
            except OSError as error:
                if not reported:
                    log.error("Cannot print events (%s). Detection goes on.", error.strerror)
                reported = True
                if self._stop.wait(RETRY_S):
                    return False
        return True
