"""The worker's side of the events socket."""

import re
import time
from collections.abc import Sequence

import zmq

from rtdetect.events import Event
from rtdetect.stream import protocol
from rtdetect.stream.journal import Journal
from rtdetect.stream.protocol import Backlog, Head, Status
from rtdetect.stream.sockets import Socket, open_socket, send_parts, waiting

BACKLOG_MESSAGES = 500
LINGER_MS = 500
PRUNE_EVERY_S = 60.0
_SUBSCRIBE = b"\x01"
_SINCE = re.compile(re.escape(_SUBSCRIBE + protocol.SINCE_TOPIC) + rb"([0-9]{1,15})/")


def publishing_socket() -> Socket:
    # Verbose, since a subscription doubles as a question that each subscriber may ask.
    return open_socket(
        zmq.XPUB, xpub_verbose=1, linger=LINGER_MS, maxmsgsize=protocol.MAX_MESSAGE_BYTES
    )


class Publisher:
    """Journals events, then publishes them; and serves the journal to those who missed some."""

    def __init__(self, socket: Socket, journal: Journal) -> None:
        self.socket = socket
        self._journal = journal
        self.opened = journal.last
        self._opened_s = self._pruned_s = time.monotonic()
        self._held: list[Event | Status] | None = None
        while journal.prune():
            pass
        journal.end_unfinished()

    def publish(self, events: list[Event]) -> None:
        self._publish(events)

    def publish_status(self, status: Status) -> None:
        self._publish([status])

    def hold(self) -> None:
        """Keep what is published until `release`, so that it all shares one wait for the disk."""
        self._held = []

    def release(self) -> None:
        held, self._held = self._held, None
        if held:
            self._publish(held)

    def answer(self) -> None:
        for subscription, *_ in waiting(self.socket):
            if subscription == _SUBSCRIBE + protocol.HEAD_TOPIC:
                self._send(protocol.HEAD_TOPIC, self._head())
            elif asked := _SINCE.fullmatch(subscription):
                since = int(asked[1])
                events = self._journal.after(since, BACKLOG_MESSAGES)
                self._send(protocol.since_topic(since), Backlog(self._head(), since, events))

    def beat(self) -> None:
        """Call about once a second. It tells subscribers of a loss that no later event would."""
        self._send(protocol.HEAD_TOPIC, self._head())
        self._journal.save()
        if time.monotonic() - self._pruned_s > PRUNE_EVERY_S and not self._journal.prune():
            self._pruned_s = time.monotonic()

    def close(self) -> None:
        self.release()
        self._send(protocol.HEAD_TOPIC, self._head(closed=True))
        self.socket.close()
        self._journal.close()

    def _publish(self, messages: Sequence[Event | Status]) -> None:
        if self._held is not None:
            self._held += messages
            return
        events = [each for each in messages if isinstance(each, Event)]
        stored = iter(self._journal.append(events) if events else ())
        for message in messages:
            if isinstance(message, Event):
                self._send(protocol.event_topic(message, self._journal.id), next(stored))
            else:
                self._send(protocol.STATUS_TOPIC, message)

    def _head(self, *, closed: bool = False) -> Head:
        uptime_s = time.monotonic() - self._opened_s
        return Head(self._journal.id, self._journal.last, self.opened, uptime_s, closed)

    def _send(self, topic: bytes, message: object) -> None:
        send_parts(self.socket, [topic, protocol.encode(message)])
