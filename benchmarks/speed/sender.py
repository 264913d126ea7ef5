"""A real worker process, and a cheap stand-in for many live captures that feed it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import zmq
from inputs import Inputs
from processes import RTDETECT, Running, free_address, names
from steps import silhouette_frames, tick

from rtdetect.stream.packing import pack
from rtdetect.stream.protocol import (
    PackedPerson,
    Ping,
    Report,
    Status,
    pack_request,
    unpack_request,
)
from rtdetect.stream.sockets import connect, open_socket

RATE_HZ = 25

MAX_SOCKETS = 200  # further streams share them, to stay within the limit on open files
PROBES = 8
SLOT_S = 0.002
PATIENCE_MS = 30_000


@dataclass(frozen=True)
class Worker:
    running: Running
    listen: str
    publish: str


@contextmanager
def started_worker(journal: Path) -> Iterator[Worker]:
    listen, publish = free_address(), free_address()
    options = ("--listen", listen, "--publish", publish, "--journal", journal)
    with Running(*RTDETECT, "worker", *options) as running, open_socket(zmq.DEALER) as socket:
        connect(socket, listen)
        socket.send_multipart(pack_request(Ping(0)))
        running.wait_for(lambda: socket.poll(0))
        yield Worker(running, listen, publish)


@cache
def people(inputs: Inputs) -> list[list[PackedPerson]]:
    """One round of the webcam clip's silhouettes."""
    return [list(map(pack, each.people)) for each in silhouette_frames(inputs.webcam().path)]


class Sender:
    """Each stream is at its own place in the clip, and their messages are spread evenly in time.

    A few streams follow each tick with a ping. Its delay runs from when the tick was due, so a
    sender that falls behind cannot flatter the worker.
    """

    def __init__(self, inputs: Inputs, address: str, streams: int, rate_hz: int = RATE_HZ) -> None:
        self._rate_hz = rate_hz
        self.delays_ms: list[float] = []
        self.sent = 0
        self._people, self._names = people(inputs), names(streams)
        self._stack, self._poller = ExitStack(), zmq.Poller()
        self._due_s: list[float] = []  # by each ping's number
        self._sockets = [
            self._stack.enter_context(open_socket(zmq.DEALER, sndtimeo=PATIENCE_MS))
            for _ in range(min(streams, MAX_SOCKETS))
        ]
        self._probes = range(0, len(self._sockets), max(1, len(self._sockets) // PROBES))
        for socket in self._sockets:
            connect(socket, address)
        for stream in self._probes:
            self._poller.register(self._sockets[stream], zmq.POLLIN)
        self._report_all("online")

    def send_until(self, done: Callable[[], object]) -> None:
        """`done` is asked ten times a second. Returns once the worker has served everything."""
        step_s = 1 / (self._rate_hz * len(self._names))
        origin_s, asked_s = time.monotonic() - self.sent * step_s, 0.0
        while True:
            now_s = time.monotonic()
            if now_s - asked_s > 0.1:
                asked_s = now_s
                if done():
                    break
            while (due_s := origin_s + self.sent * step_s) <= now_s:
                self._send_tick(due_s)
            self._take_answers(SLOT_S * 1000)
        while len(self.delays_ms) < len(self._due_s):
            assert self._take_answers(PATIENCE_MS), "the worker has stopped answering"

    def end(self) -> None:
        """Each stream's last status says how many of its frames were dropped."""
        self._report_all("ended")

    def close(self) -> None:
        self._stack.close()

    def _send_tick(self, due_s: float) -> None:
        seq, stream = divmod(self.sent, len(self._names))
        socket, name = self._sockets[stream % MAX_SOCKETS], self._names[stream]
        shown = self._people[(seq + 7 * stream) % len(self._people)]
        socket.send_multipart(tick(name, seq + 1, seq / self._rate_hz, shown))
        self.sent += 1
        if stream in self._probes:
            socket.send_multipart(pack_request(Ping(len(self._due_s))))
            self._due_s.append(due_s)
        if (seq + stream) % (self._rate_hz // 2) == 0:
            socket.send_multipart(_report(name, "online"))

    def _take_answers(self, timeout_ms: float) -> bool:
        ready = self._poller.poll(timeout_ms)
        for socket, _ in ready:
            number = unpack_request(socket.recv_multipart()).number
            self.delays_ms.append((time.monotonic() - self._due_s[number]) * 1000)
        return bool(ready)

    def _report_all(self, state: str) -> None:
        for stream, name in enumerate(self._names):
            self._sockets[stream % MAX_SOCKETS].send_multipart(_report(name, state))


@cache
def _report(name: str, state: str) -> list[bytes]:
    status = Status(source=name, state=state, live=True, people=1, sensitivity=0.5)
    return pack_request(Report(name, status, None, {}))
