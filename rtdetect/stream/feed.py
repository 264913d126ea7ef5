"""Carries what the page draws, and only while a tab is watching it."""

import math
import struct
import time
from typing import Literal

import msgspec
import zmq

from rtdetect.stream.sockets import connect, open_socket, send_parts, waiting

Channel = Literal["picture", "thumbnail", "templates"]
MAX_QUEUED_MESSAGES = 4
ASK_EVERY_S = 0.25  # asking at every frame would cost a camera that nobody watches


def feed_topic(channel: Channel, source: str) -> bytes:
    return f"{channel}/{source}\0".encode()  # terminated, since topics match by prefix


class Feed:
    """Connects to the page's server, which subscribes to what its tabs are showing."""

    def __init__(self, address: str) -> None:
        self._socket = open_socket(zmq.XPUB, sndhwm=MAX_QUEUED_MESSAGES)
        connect(self._socket, address)
        self._wanted: set[bytes] = set()
        self._asked_s = -math.inf

    def wants(self, channel: Channel, source: str) -> bool:
        if time.monotonic() - self._asked_s >= ASK_EVERY_S:
            self._asked_s = time.monotonic()
            for change, *_ in waiting(self._socket):
                (self._wanted.add if change[0] else self._wanted.discard)(change[1:])
        return bool(self._wanted) and feed_topic(channel, source) in self._wanted

    def send(self, channel: Channel, source: str, payload: bytes, **fields: object) -> None:
        """The body is laid out as the page reads it: a length, that much JSON, the payload."""
        header = msgspec.json.encode({"type": channel, "source": source, **fields})
        body = struct.pack("<I", len(header)) + header + payload
        send_parts(self._socket, [feed_topic(channel, source), body])

    def close(self) -> None:
        self._socket.close()
