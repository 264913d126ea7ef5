"""Runs a capture process and a worker together, and follows what they publish."""

import logging
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Self

from rtdetect.events import Event
from rtdetect.stream.child import BAD_INPUT_STATUS
from rtdetect.stream.jobs import Bound, CaptureJob, WorkerJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription
from rtdetect.stream.supervision import SourceClocks, Supervised

WAKE_S = 0.05
CAPTURE_GRACE_S = 1.0
WORKER_GRACE_S = 5.0
SLOW_START_S = 6.0

log = logging.getLogger(__name__)


class ProcessFailed(Exception):
    """A child ended with this exit status, and the reason has been printed."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class Pipeline:
    """A context manager that leaves no process behind."""

    def __init__(self, capture: CaptureJob, worker: WorkerJob) -> None:
        self.status = 0
        self._clocks = SourceClocks()
        self._worker = Supervised("worker")
        self._capture = Supervised("capture")
        self._worker.child.assign(worker)
        self.bound: Bound = self._worker.child.answer()
        if self.bound is None:
            self._capture.child.stop(0)
            raise ProcessFailed(_failure("worker", self._worker.child.stop(WORKER_GRACE_S)))
        self._capture_job = replace(capture, worker=self.bound.silhouettes)
        # A restarted worker takes the same ports, where everyone will reconnect.
        self._worker_job = replace(worker, listen=self.bound.silhouettes, publish=self.bound.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.child.stop(CAPTURE_GRACE_S)
        self._worker.child.stop(WORKER_GRACE_S)

    def messages(
        self, stop: threading.Event, *, stay: bool = False
    ) -> Generator[Event | Status, None, None]:
        """Start capturing, and yield every message until the sources end or `stop`.

        With `stay`, outlast the sources, and restart a child that dies.
        """
        with Subscription(
            self.bound.events, since=self.bound.opened, statuses=True, hoard=not stay
        ) as subscription:
            self._capture.child.assign(self._capture_job)
            yield from self._running(subscription, stop, stay)
            yield from self._stopping(subscription, stop)

    def _running(
        self, subscription: Subscription, stop: threading.Event, stay: bool
    ) -> Iterator[Event | Status]:
        slow_s: float | None = time.monotonic() + SLOW_START_S
        while not stop.is_set() and (self._keep_up() if stay else self._both_run()):
            if message := subscription.receive(WAKE_S):
                slow_s = None
                self._clocks.note(message)
                yield message
            elif slow_s and time.monotonic() > slow_s:
                log.info("Still starting. The first run compiles kernels; later ones are quick.")
                slow_s = None

    def _both_run(self) -> bool:
        return self._worker.child.status is None and self._capture.child.status is None

    def _keep_up(self) -> bool:
        """Restart what has died. Return False for bad input, which no restart would mend."""
        worker_status, capture_status = self._worker.child.status, self._capture.child.status
        # A restarted worker's settings have worked before, so its trouble may pass.
        if capture_status == BAD_INPUT_STATUS or (
            worker_status == BAD_INPUT_STATUS and not self._worker.restarted
        ):
            return False
        if worker_status is not None:
            self._worker.revive(self._worker_job)
        if capture_status or (capture_status == 0 and self._capture_job.endless):
            self._capture.revive(replace(self._capture_job, reached_s=self._clocks.read()))
        return True

    def _stopping(
        self, subscription: Subscription, stop: threading.Event
    ) -> Iterator[Event | Status]:
        capture_status, worker_status = self._capture.child.status, self._worker.child.status
        if not stop.is_set():
            if worker_status is not None:
                self.status = _failure("worker", worker_status)
            elif capture_status:
                self.status = _failure("capture", capture_status)
        started = subscription.head is not None and subscription.heard_s > self._worker.began_s
        self._capture.child.stop(CAPTURE_GRACE_S if started else 0)
        if not started and (stop.is_set() or self.status):
            self._worker.child.stop(0)  # it has published nothing, and may be compiling
            return
        subscription.catch_up()
        while not subscription.caught_up and self._worker.child.status is None:
            if message := subscription.receive(WAKE_S):
                yield message
            elif stop.is_set() and time.monotonic() - subscription.heard_s > WORKER_GRACE_S:
                self._worker.child.stop(0)  # it hangs
        self._worker.child.ask_to_stop()
        asked_s = time.monotonic()
        while not (subscription.head and subscription.head.closed and subscription.caught_up):
            gone = (
                self._worker.child.status is not None or time.monotonic() - asked_s > WORKER_GRACE_S
            )
            if message := subscription.receive(WAKE_S):
                yield message
            elif gone:
                return


def _failure(name: str, status: int) -> int:
    if status == BAD_INPUT_STATUS:
        return status
    log.error("The %s process ended unexpectedly, with status %d.", name, status)
    return 1
