"""The WebSocket of one open tab."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping

import msgspec
from aiohttp import WSMsgType, web

from rtdetect.stream.feed import Channel, feed_topic
from rtdetect.stream.protocol import Name, Status, Tune
from rtdetect.stream.subscriber import Subscription

MAX_UNDRAWN = 4
GATHER_S = 0.04  # between two batches of news, since each waking costs more than each message


class Watch(msgspec.Struct, tag="watch"):
    feeds: list[tuple[Channel, Name]]


class Drawn(msgspec.Struct, tag="drawn"):
    pass


_decode = msgspec.json.Decoder(Watch | Drawn | Tune).decode


class Tab:
    """Holds only the newest picture of each feed, and sends it when the tab has drawn the last.

    `statuses` is kept up to date by the caller, who calls `notify` at each change.
    """

    def __init__(
        self,
        socket: web.WebSocketResponse,
        statuses: Mapping[str, Status],
        on_watch: Callable[[], None],
        on_tune: Callable[[Tune], None],
    ) -> None:
        self.topics: set[bytes] = set()
        self._socket = socket
        self._statuses = statuses
        self._shown: set[str] = set()  # the sources whose picture it shows
        self._told_states: dict[str, str] = {}
        self._untold: dict[str, None] = {}  # sources, in order
        self._notified = asyncio.Event()
        self._on_watch = on_watch
        self._on_tune = on_tune
        self._newest: dict[bytes, bytes] = {}
        self._offered = asyncio.Event()
        self._credit = asyncio.Semaphore(MAX_UNDRAWN)

    def offer(self, topic: bytes, body: bytes) -> None:
        if topic in self.topics:
            self._newest[topic] = body
            self._offered.set()

    def notify(self, status: Status) -> None:
        """Of a camera that it does not show, a tab needs only the state."""
        if status.source in self._shown or self._told_states.get(status.source) != status.state:
            self._told_states[status.source] = status.state
            self._untold[status.source] = None
            self._notified.set()

    async def serve(self, hello: dict[str, object], subscription: Subscription) -> None:
        with contextlib.suppress(ConnectionError):
            await self._send_json(hello)
        senders = asyncio.gather(
            self._send_pictures(), self._send_statuses(), self._send_events(subscription)
        )
        try:
            await self._listen()
        finally:
            senders.cancel()
            await asyncio.gather(senders, return_exceptions=True)

    async def _listen(self) -> None:
        async for message in self._socket:
            if message.type is not WSMsgType.TEXT:
                continue
            try:
                request = _decode(message.data)
            except ValueError:
                continue
            if isinstance(request, Drawn):
                self._credit.release()
            elif isinstance(request, Watch):
                self._watch(request)
            else:
                self._on_tune(request)

    def _watch(self, request: Watch) -> None:
        self.topics = {feed_topic(*feed) for feed in request.feeds}
        self._shown = {source for channel, source in request.feeds if channel == "picture"}
        for source in self._shown & self._statuses.keys():
            self.notify(self._statuses[source])
        self._on_watch()

    async def _send_pictures(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                await self._credit.acquire()
                await self._offered.wait()
                body = self._newest.pop(next(iter(self._newest)))
                if not self._newest:
                    self._offered.clear()
                await self._socket.send_bytes(body)

    async def _send_statuses(self) -> None:
        with contextlib.suppress(ConnectionError):
            while await self._notified.wait():
                self._notified.clear()
                untold, self._untold = self._untold, {}
                for source in untold:
                    await self._send_json({"type": "status", "status": self._statuses[source]})

    async def _send_events(self, subscription: Subscription) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                events = [await subscription.receive_async(), *subscription.arrived()]
                await self._send_json({"type": "events", "events": events})
                await asyncio.sleep(GATHER_S)

    async def _send_json(self, message: dict[str, object]) -> None:
        await self._socket.send_str(msgspec.json.encode(message).decode())
