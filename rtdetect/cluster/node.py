"""The tasks. Each runs a capture's player and a worker's sessions, with no socket in between.

The scheduler imports this module too, so the heavy libraries wait until a task needs them.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from distributed import Worker, get_worker, secede

from rtdetect.cluster.kit import VERSION, Kit, check_version, store
from rtdetect.cluster.notes import Note, Outbox
from rtdetect.events import Event
from rtdetect.stream.capture import STAGGER_S
from rtdetect.stream.jobs import CaptureJob, WorkerJob
from rtdetect.stream.protocol import Relay, Report, Request, Status, Tune, encode

if TYPE_CHECKING:
    from rtdetect.recognition.model_file import ModelSet

WAKE_S = 0.1
ANSWER_S = 60.0  # how long the client may take

# From the client: model files by name, or something for one attempt at a camera.
Order = dict[str, bytes] | tuple[str, CaptureJob | Tune]

_loading = threading.Lock()
_starting = threading.Lock()
_outbox = Outbox()
_orders: dict[str, SimpleQueue[CaptureJob | Tune]] = {}  # for each attempt at a camera


class _Unwanted(Exception):
    """The client has gone, or has moved the task."""


def prepare(kit: Kit) -> None:
    """Load or compile the kernels, so that no camera is moved to a node that is not ready."""
    _Task(kit).equip()


def watch_camera(kit: Kit) -> None:
    """Ask the client which camera this is, and watch it until the task is cancelled.

    The camera is no argument: those are kept by the scheduler, and are stale when it reruns a task.
    """
    secede()  # a camera mostly waits, so it must not hold one of the node's few threads
    task = _Task(kit)
    task.equip()
    orders = _orders[task.attempt] = task.orders
    try:
        with _starting:
            task.check_wanted()
            task.say("hello")
            time.sleep(STAGGER_S)
        task.wait_for(lambda: not orders.empty())
        job = orders.get()
        assert isinstance(job, CaptureJob)
        with _unprofiled(get_worker()):
            task.play(job, task.relay)
    finally:
        del _orders[task.attempt]


def replay_file(kit: Kit, job: CaptureJob) -> tuple[str, list[bytes]]:
    """Return the node's address, and the file's events and last status.

    Only progress is sent meanwhile, so that a rerun can double nothing.
    """
    task, result = _Task(kit), []

    def hear(relay: Relay) -> None:
        if relay.events or relay.status.state == "ended":
            result.append(encode(relay))
        else:
            task.relay(relay)

    task.equip()
    task.play(job, hear)
    return get_worker().address, result


def take_orders(orders: list[Order], dask_worker: Worker) -> None:
    for order in orders:
        if isinstance(order, dict):
            store(Path(dask_worker.local_directory), order)
        elif queue := _orders.get(order[0]):
            queue.put(order[1])


class _Task:
    """Stands in for both the uplink of a player and the publisher of its sessions."""

    def __init__(self, kit: Kit) -> None:
        self.attempt = secrets.token_hex(6)
        self.orders: SimpleQueue[CaptureJob | Tune] = SimpleQueue()
        self._kit = kit
        self._condition: object = None
        self._worker = get_worker()
        self._key = self._worker.get_current_task()
        folder = Path(self._worker.local_directory)
        self._files = [folder / name if name else None for name in (kit.models, kit.segmenter)]

    def equip(self) -> None:
        check_version(f"The node {self._worker.address}", VERSION, self._kit.version)
        with _loading:
            files = list(filter(None, self._files))
            if not all(map(Path.exists, files)):
                self.say("files")
                self.wait_for(lambda: all(map(Path.exists, files)))
            self._models = _loaded(self._files[0])

    def say(self, kind: str, body: bytes = b"", *, routine: bool = False) -> None:
        note = Note(kind, str(self._key), self.attempt, body, self._worker.address)
        _outbox.post(self._worker, self._kit.topic, note, routine=routine)

    def relay(self, relay: Relay) -> None:
        status = relay.status
        before, self._condition = self._condition, status.condition
        self.say("relay", encode(relay), routine=not relay.events and status.condition == before)

    def wait_for(self, answered: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + ANSWER_S
        while not answered():
            self.check_wanted()
            if time.monotonic() > deadline_s:
                raise TimeoutError("the client did not answer")
            time.sleep(WAKE_S)

    def play(self, job: CaptureJob, hear: Callable[[Relay], None]) -> None:
        from rtdetect.stream.player import Player
        from rtdetect.stream.sessions import Sessions

        self._sessions = Sessions(WorkerJob(""), self, self._models)
        self._hear = hear
        job = replace(job, segmenter=self._files[1])
        Player(job, job.playlists[0], threading.Event(), self).play()

    def send(self, request: Request, *, may_drop: bool) -> None:
        if isinstance(request, Report):
            self.check_wanted()
            while not self.orders.empty():
                if isinstance(tune := self.orders.get(), Tune):
                    self._sessions.serve(tune)
        self._sessions.serve(request)

    def wait_until_served(self) -> None:
        pass

    def close(self) -> None:
        pass

    def publish(self, events: list[Event]) -> None:
        if events:
            self._hear(Relay(self._status, events))

    def publish_status(self, status: Status) -> None:
        self._status = status
        self._hear(Relay(status))

    def check_wanted(self) -> None:
        # Dask cannot interrupt a thread. It only marks the task, and discards what it raises.
        if self._worker.state.tasks[self._key].state == "cancelled":
            raise _Unwanted


@contextmanager
def _unprofiled(worker: Worker) -> Iterator[None]:
    """Dask walks each task's stack 100 times a second, which for many cameras chokes a node."""
    with worker.active_threads_lock:
        key = worker.active_threads.pop(threading.get_ident())
    try:
        yield
    finally:
        with worker.active_threads_lock:
            worker.active_threads[threading.get_ident()] = key


@lru_cache(maxsize=4)
def _loaded(models: Path | None) -> "ModelSet":
    import cv2

    from rtdetect.capture.scene import warm_up
    from rtdetect.recognition import recogniser
    from rtdetect.recognition.model_file import load_models

    cv2.setNumThreads(1)
    warm_up()
    recogniser.warm_up(loaded := load_models(models))
    return loaded
