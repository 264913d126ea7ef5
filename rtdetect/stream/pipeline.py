"""Runs capture processes and a worker together, and follows what they publish."""

import logging
import threading
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Self

from rtdetect.events import Event
from rtdetect.sources import check_shareable
from rtdetect.stream.child import BAD_INPUT_STATUS, BAD_SOURCE_STATUS
from rtdetect.stream.crew import Crew
from rtdetect.stream.jobs import Bound, CaptureJob, WorkerJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription
from rtdetect.stream.supervision import Supervised

WAKE_S = 0.05
PACED_WAKE_S = 0.3  # a camera sends little, so most of our cost would be waking up
CAPTURE_GRACE_S = 1.0
WORKER_GRACE_S = 5.0
WORKER_HUNG_S = 20.0
CAPTURE_HUNG_S = 30.0  # longer, since a worker that hangs silences its captures too

log = logging.getLogger(__name__)


class ProcessFailed(Exception):
    """A child ended with this exit status, and the reason has been printed."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status


class Pipeline:
    """A context manager that leaves no process behind."""

    def __init__(self, capture: CaptureJob, worker: WorkerJob) -> None:
        for source in capture.sources:
            check_shareable(source)
        self.status = 0
        self._wake_s = PACED_WAKE_S if capture.paced else WAKE_S
        in_turn = tuple(source.name for source in capture.sources) if capture.archive else ()
        worker = replace(worker, in_turn=in_turn, relayed=capture.cluster is not None)
        self._worker = Supervised("worker", "rtdetect.stream.worker")
        self._crew = Crew(capture)
        self._worker.child.assign(worker)
        self.bound: Bound = self._worker.child.answer()
        if self.bound is None:
            self._crew.stop(0)
            raise ProcessFailed(_failure("worker", self._worker.child.stop(WORKER_GRACE_S)))
        # A restarted worker takes the same ports, where everyone will reconnect.
        self._worker_job = replace(worker, listen=self.bound.silhouettes, publish=self.bound.events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crew.stop(CAPTURE_GRACE_S)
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
            self._crew.start(self.bound.silhouettes)
            yield from self._running(subscription, stop, stay)
            yield from self._stopping(subscription, stop)

    def _running(
        self, subscription: Subscription, stop: threading.Event, stay: bool
    ) -> Iterator[Event | Status]:
        look_s = 0.0
        while not stop.is_set():
            if message := subscription.receive(self._wake_s):
                self._crew.note(message)
                yield message
                if time.monotonic() < look_s:
                    continue  # a look at every child for every message would be quadratic
            elif stay:  # only with nothing left to read, or the silence could be our own
                self._kill_hung(subscription)
            if not (self._keep_up() if stay else self._all_run()):
                return
            self._crew.grow()
            look_s = time.monotonic() + self._wake_s

    def _all_run(self) -> bool:
        return self._worker.child.status is None and self._crew.working

    def _kill_hung(self, subscription: Subscription) -> None:
        self._worker.kill_if_hung(subscription.heard_s, WORKER_HUNG_S)
        listening_s = subscription.heard_s - self._worker.began_s
        if self._worker.child.status is None and listening_s > CAPTURE_HUNG_S:
            self._crew.kill_hung(CAPTURE_HUNG_S)

    def _keep_up(self) -> bool:
        """Restart what has died. Return False for bad input, which no restart would mend."""
        status = self._worker.child.status
        # A restarted worker's settings have worked before, so its trouble may pass.
        if status == BAD_INPUT_STATUS and not self._worker.restarted:
            return False
        if status is not None:
            self._worker.revive(self._worker_job)
        return self._crew.keep_up()

    def _stopping(
        self, subscription: Subscription, stop: threading.Event
    ) -> Iterator[Event | Status]:
        (name, capture_status), worker_status = self._crew.worst, self._worker.child.status
        if not stop.is_set():
            if worker_status is not None:
                self.status = _failure("worker", worker_status)
            elif capture_status:
                self.status = _failure(name, capture_status)
        started = subscription.head is not None and subscription.heard_s > self._worker.began_s
        self._crew.stop(CAPTURE_GRACE_S if started else 0)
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
    if status in (BAD_INPUT_STATUS, BAD_SOURCE_STATUS):
        return BAD_INPUT_STATUS
    log.error("The %s process ended unexpectedly, with status %d.", name, status)
    return 1
