"""Starts a module as a child process, and keeps the child from outliving its parent.

The job goes down the child's standard input, where no other user can read a password in it. A
later byte releases a child that waits. When that pipe closes, because the parent said stop or
because it died, the child stops.
"""

import _thread
import contextlib
import logging
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

from rtdetect.errors import InputError

BAD_INPUT_STATUS = 2
BAD_SOURCE_STATUS = 3  # of a child that has done its job, but could not read some of its sources
INTERRUPTED_STATUS = 130
ORPHAN_GRACE_S = 5.0
INSIST_AFTER_S = 1.0
WAKE_S = 0.1
# Pools of threads cost more CPU than they save on pictures this small.
QUIET_LIBRARIES = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "SILENT",
}
# Or glibc keeps for each camera's thread the most memory that it has ever needed.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}

_released = threading.Event()


class Child:
    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=QUIET_LIBRARIES | ONE_HEAP | os.environ,
            start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
        )
        self._relay = threading.Thread(target=self._relay_errors, daemon=True)
        self._relay.start()

    def assign(self, job: object) -> None:
        self._write(pickle.dumps(job))

    def release(self) -> None:
        """Let a child go on that has answered from `wait_for_release`."""
        self._write(b"\n")

    def answer(self) -> Any:
        """Wait for what the child passes to `reply`; None if it ends first."""
        assert self._process.stdout
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(self._process.stdout)
        return None

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def ask_to_stop(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def stop(self, grace_s: float) -> int:
        self.ask_to_stop()
        try:
            self._process.wait(grace_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._relay.join()
        with self._process:
            return self._process.wait()

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # `status` tells of a child that died
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _relay_errors(self) -> None:
        # Through our own stream, so that a progress bar stays below the child's messages.
        assert self._process.stderr
        for line in self._process.stderr:
            with contextlib.suppress(OSError):
                sys.stderr.write(line.decode(errors="replace"))


def stop_on_signals() -> threading.Event:
    """Return an event that Ctrl-C and SIGTERM set. Another, a while later, exits at once."""
    stop = threading.Event()
    first_s = math.inf

    def handle(number: int, _: object) -> None:
        nonlocal first_s
        first_s = min(first_s, time.monotonic())
        if time.monotonic() - first_s > INSIST_AFTER_S:
            os._exit(128 + number)
        # On another thread, since the interrupted one may be holding the event's lock.
        _thread.start_new_thread(stop.set, ())

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop


class _Stderr:
    """Looks the stream up at each write, since a progress bar replaces it."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)


def log_to_stderr() -> None:
    logging.basicConfig(format="%(message)s", stream=_Stderr())
    logging.getLogger("rtdetect").setLevel(logging.INFO)


def reply(answer: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(answer))
    sys.stdout.flush()


def wait_for_release(stop: threading.Event) -> None:
    """Answer True, and return when the parent says so, or on a stop."""
    reply(True)
    while not (_released.wait(WAKE_S) or stop.is_set()):
        pass


def serve_parent(run: Callable[[Any, threading.Event], int]) -> NoReturn:
    """Be the child: call `run(job, stop)` and exit with its status."""
    log_to_stderr()
    stop = stop_on_signals()
    try:
        job = pickle.load(sys.stdin.buffer)
    except EOFError:
        sys.exit()
    threading.Thread(target=_watch_parent, args=(stop,), daemon=True).start()
    try:
        status = run(job, stop)
    except InputError as error:
        logging.error("%s", error)
        status = BAD_INPUT_STATUS
    # Tearing down the interpreter takes numba a while, and a reader may be blocked in FFmpeg.
    os._exit(status)


def _watch_parent(stop: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        _released.set()
    stop.set()
    time.sleep(ORPHAN_GRACE_S)
    os._exit(1)
