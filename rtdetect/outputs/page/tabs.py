"""The WebSocket of one open tab."""

import asyncio
import contextlib
from collections.abc import Callable

import msgspec
from aiohttp import WSMsgType, web

from rtdetect.events import Event
from rtdetect.stream.feed import Channel, feed_topic
from rtdetect.stream.protocol import Name, Tune
from rtdetect.stream.subscriber import Subscription

MAX_UNDRAWN = 4


class Watch(msgspec.Struct, tag="watch"):
    feeds: list[tuple[Channel, Name]]


class Drawn(msgspec.Struct, tag="drawn"):
    pass


_decode = msgspec.json.Decoder(Watch | Drawn | Tune).decode


class Tab:
    """Holds only the newest picture of each feed, and sends it when the tab has drawn the last."""

    def __init__(
        self,
        socket: web.WebSocketResponse,
        on_watch: Callable[[], None],
        on_tune: Callable[[Tune], None],
    ) -> None:
        self.topics: set[bytes] = set()
        self._socket = socket
        self._on_watch = on_watch
        self._on_tune = on_tune
        self._newest: dict[bytes, bytes] = {}
        self._offered = asyncio.Event()
        self._credit = asyncio.Semaphore(MAX_UNDRAWN)

    def offer(self, topic: bytes, body: bytes) -> None:
        if topic in self.topics:
            self._newest[topic] = body
            self._offered.set()

    async def serve(self, hello: dict[str, object], subscription: Subscription) -> None:
        with contextlib.suppress(ConnectionError):
            await self._send_json(hello)
        senders = asyncio.gather(self._send_pictures(), self._send_news(subscription))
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
                self.topics = {feed_topic(*feed) for feed in request.feeds}
                self._on_watch()
            else:
                self._on_tune(request)

    async def _send_pictures(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                await self._credit.acquire()
                await self._offered.wait()
                body = self._newest.pop(next(iter(self._newest)))
                if not self._newest:
                    self._offered.clear()
                await self._socket.send_bytes(body)

    async def _send_news(self, subscription: Subscription) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                message = await subscription.receive_async()
                kind = "event" if isinstance(message, Event) else "status"
                await self._send_json({"type": kind, kind: message})

    async def _send_json(self, message: dict[str, object]) -> None:
        await self._socket.send_str(msgspec.json.encode(message).decode())
