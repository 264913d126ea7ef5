"""Runs a capture process and a worker together, and follows what they publish."""

import logging
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Self

from rtdetect.events import Event
from rtdetect.stream.child import BAD_INPUT_STATUS, Child
from rtdetect.stream.jobs import Bound, CaptureJob, WorkerJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription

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
        self._capture_job = capture
        self._worker = Child("rtdetect.stream.worker")
        self._capture = Child("rtdetect.stream.capture")
        self._worker.assign(worker)
        self.bound: Bound = self._worker.answer()
        if self.bound is None:
            self._capture.stop(0)
            raise ProcessFailed(_failure("worker", self._worker.stop(WORKER_GRACE_S)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.stop(CAPTURE_GRACE_S)
        self._worker.stop(WORKER_GRACE_S)

    def messages(
        self, stop: threading.Event, *, stay: bool = False
    ) -> Generator[Event | Status, None, None]:
        """Start capturing. Yield every message until the sources end (unless `stay`) or `stop`."""
        with Subscription(
            self.bound.events, since=self.bound.opened, statuses=True
        ) as subscription:
            self._capture.assign(replace(self._capture_job, worker=self.bound.silhouettes))
            yield from self._running(subscription, stop, stay)
            yield from self._stopping(subscription, stop)

    def _running(
        self, subscription: Subscription, stop: threading.Event, stay: bool
    ) -> Iterator[Event | Status]:
        slow_s: float | None = time.monotonic() + SLOW_START_S
        while not stop.is_set() and self._worker.status is None:
            ended = self._capture.status
            if ended is not None and not (stay and ended == 0):
                return
            if message := subscription.receive(WAKE_S):
                slow_s = None
                yield message
            elif slow_s and time.monotonic() > slow_s:
                log.info("Still starting. The first run compiles kernels; later ones are quick.")
                slow_s = None

    def _stopping(
        self, subscription: Subscription, stop: threading.Event
    ) -> Iterator[Event | Status]:
        capture_status, worker_status = self._capture.status, self._worker.status
        if not stop.is_set():
            if worker_status is not None:
                self.status = _failure("worker", worker_status)
            elif capture_status:
                self.status = _failure("capture", capture_status)
        started = subscription.head is not None
        self._capture.stop(CAPTURE_GRACE_S if started else 0)
        if not started and (stop.is_set() or self.status):
            self._worker.stop(0)  # it has published nothing, and may be compiling
            return
        subscription.catch_up()
        while not subscription.caught_up and self._worker.status is None:
            if message := subscription.receive(WAKE_S):
                yield message
            elif stop.is_set() and time.monotonic() - subscription.heard_s > WORKER_GRACE_S:
                break
        self._worker.ask_to_stop()
        asked_s = time.monotonic()
        while not (subscription.head and subscription.head.closed and subscription.caught_up):
            gone = self._worker.status is not None or time.monotonic() - asked_s > WORKER_GRACE_S
            if message := subscription.receive(WAKE_S):
                yield message
            elif gone:
                return


def _failure(name: str, status: int) -> int:
    if status == BAD_INPUT_STATUS:
        return status
    log.error("The %s process ended unexpectedly, with status %d.", name, status)
    return 1
