"""Receives a worker's events in order, with no gap or duplicate."""

import logging
import time
from collections import deque
from typing import TYPE_CHECKING, Self

import zmq

from rtdetect.events import Event
from rtdetect.stream import protocol
from rtdetect.stream.protocol import Backlog, Head, Status
from rtdetect.stream.sockets import connect, open_socket, waiting

if TYPE_CHECKING:
    import zmq.asyncio

ASK_AGAIN_S = 2.0
# A hoard lets a slow reader outlive a worker whose journal is in memory. Without one, a reader
# costs little when it freezes, and gets from the journal what it missed.
MAX_QUEUED_MESSAGES = 100_000
FEW_QUEUED_MESSAGES = 500
BATCH_MESSAGES = 500
# Notices a peer that vanished without closing, within about a minute.
KEEPALIVE = {"tcp_keepalive": 1, "tcp_keepalive_idle": 15, "tcp_keepalive_intvl": 5}

log = logging.getLogger(__name__)


def subscribe(
    address: str = protocol.EVENTS_ADDRESS, *, since: int | None = None
) -> "Subscription":
    """Follow a worker's events with `for` or `async for`. It may start later, and restart.

    With `since`, begin with the journalled messages after that `seq`; or, if it is negative,
    with that many of the latest.
    """
    return Subscription(address, since=since, hoard=True)


class Subscription:
    def __init__(
        self, address: str, *, since: int | None = None, statuses: bool = False, hoard: bool = False
    ) -> None:
        self.head: Head | None = None
        self.heard_s = self._created_s = time.monotonic()
        self._since = since
        self._seq = 0  # of the last message passed on
        self._newest = 0  # the highest known to exist
        self._question: tuple[bytes, float] | None = None
        self._ready: deque[Event | Status] = deque()
        self._async_socket: zmq.asyncio.Socket | None = None
        queued = MAX_QUEUED_MESSAGES if hoard else FEW_QUEUED_MESSAGES
        self._socket = open_socket(zmq.SUB, rcvhwm=queued, **KEEPALIVE)
        self._socket.subscribe(protocol.EVENT_TOPIC)
        self._socket.subscribe(protocol.HEAD_TOPIC)
        if statuses:
            self._socket.subscribe(protocol.STATUS_TOPIC)
        connect(self._socket, address)

    def receive(self, timeout_s: float) -> Event | Status | None:
        """Return the next message. None means a timeout, or only news of the journal's head."""
        if not self._ready and self._socket.poll(round(timeout_s * 1000)):
            self._read()
        return self._ready.popleft() if self._ready else None

    async def receive_async(self) -> Event | Status:
        import zmq.asyncio

        self._async_socket = self._async_socket or zmq.asyncio.Socket.from_socket(self._socket)
        while not self._ready:
            await self._async_socket.poll()
            self._read()
        return self._ready.popleft()

    def arrived(self) -> list[Event | Status]:
        """Return a batch of the messages that need no waiting for, to deal with them together."""
        if not self._ready:
            self._read(BATCH_MESSAGES)
        batch = list(self._ready)
        self._ready.clear()
        return batch

    def catch_up(self) -> None:
        """Ask the worker for whatever is left; `caught_up` is false until all that is received."""
        self._ask()

    @property
    def caught_up(self) -> bool:
        return self.head is not None and self._question is None and not self._ready

    def close(self) -> None:
        if self._async_socket:
            self._async_socket.close()
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while not isinstance(message := self.receive(1.0), Event):
            pass
        return message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not isinstance(message := await self.receive_async(), Event):
            pass
        return message

    def _read(self, enough: int = 1) -> None:
        for parts in waiting(self._socket):
            try:
                topic, body = parts
                self._take(topic, body)
            except ValueError as error:
                log.warning("Skipped a malformed message: %s", error)
            self.heard_s = time.monotonic()
            overdue = self._question and self.heard_s - self._question[1] > ASK_AGAIN_S
            if overdue or (self._newest > self._seq and not self._question):
                self._ask()
            if len(self._ready) >= enough:
                return

    def _take(self, topic: bytes, body: bytes) -> None:
        if topic.startswith(protocol.EVENT_TOPIC):
            # An event of a journal not met yet is fetched once that journal's head is here.
            if self.head and topic.endswith(self.head.journal.encode()):
                self._take_event(protocol.decode(body, Event))
        elif topic.startswith(protocol.STATUS_TOPIC):
            self._ready.append(protocol.decode(body, Status))
        elif topic.startswith(protocol.HEAD_TOPIC):
            self._take_head(protocol.decode(body, Head))
        else:
            self._take_backlog(protocol.decode(body, Backlog))

    def _take_event(self, event: Event) -> None:
        self._newest = max(self._newest, event.seq)
        if event.seq == self._seq + 1:
            self._seq = event.seq
            self._ready.append(event)

    def _take_head(self, head: Head) -> None:
        if self.head is None or head.journal != self.head.journal:
            self._seq = self._newest = self._starting_point(head)
            self._since = None
        elif head.last < self._seq:
            log.warning("The worker could not save the messages after %d.", head.opened)
            self._seq = self._newest = head.opened
        self.head = head
        self._newest = max(self._newest, head.last)

    def _starting_point(self, head: Head) -> int:
        if self._since is None:
            was_here_first = head.uptime <= time.monotonic() - self._created_s
            return head.opened if was_here_first else head.last
        if self._since > head.last:
            log.warning(
                "This journal ends at %d, before %d: it is a new one.", head.last, self._since
            )
            return head.opened
        return self._since if self._since >= 0 else max(0, head.last + self._since)

    def _take_backlog(self, backlog: Backlog) -> None:
        self._take_head(backlog.head)
        self._withdraw()
        if backlog.since > self._seq:
            return
        for event in backlog.events:
            self._skip_to(event.seq - 1)
            self._take_event(event)
        if not backlog.events:
            self._skip_to(backlog.head.last)

    def _skip_to(self, seq: int) -> None:
        if seq > self._seq:
            log.warning("Messages %d to %d have left the journal.", self._seq + 1, seq)
            self._seq = seq

    def _ask(self) -> None:
        self._withdraw()
        self._question = protocol.since_topic(self._seq), time.monotonic()
        self._socket.subscribe(self._question[0])

    def _withdraw(self) -> None:
        if self._question:
            self._socket.unsubscribe(self._question[0])
            self._question = None
