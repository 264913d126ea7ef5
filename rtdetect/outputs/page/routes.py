"""The HTTP endpoints, and the pipeline's sockets behind them."""

import asyncio
import contextlib
from pathlib import Path

import zmq
import zmq.asyncio
from aiohttp import WSCloseCode, WSMsgType, web
from prometheus_client import CONTENT_TYPE_LATEST

from rtdetect.events import Event
from rtdetect.outputs.metrics import Metrics
from rtdetect.outputs.page.tabs import GATHER_S, Tab
from rtdetect.outputs.page.uploads import MAX_UPLOAD_BYTES, REFUSAL, turn_s
from rtdetect.stream.jobs import Bound
from rtdetect.stream.protocol import Status, Tune, pack_request
from rtdetect.stream.sockets import Socket, connect, open_socket
from rtdetect.stream.subscriber import Subscription

STATIC = Path(__file__).with_name("static")
HISTORY_MESSAGES = 2000
HEARTBEAT_S = 15.0
MAX_REQUEST_BYTES = 1 << 16
LAST_WORDS_S = 0.1


class Routes:
    """Lives on the server's thread."""

    def __init__(
        self, hello: dict[str, object], bound: Bound, feed: Socket, uploads: Socket | None
    ) -> None:
        self._hello = hello
        self._bound = bound
        self._feed = zmq.asyncio.Socket.from_socket(feed)
        self._uploads = uploads
        self._uploading = False
        self._control = open_socket(zmq.DEALER)
        connect(self._control, bound.silhouettes)
        self._subscription = Subscription(bound.events, since=bound.opened, statuses=True)
        self._metrics = Metrics()
        self._tabs: set[Tab] = set()
        self._topics: set[bytes] = set()
        self._sockets: set[web.WebSocketResponse] = set()
        self._tasks = asyncio.gather(self._follow(), self._relay())

    def add_to(self, app: web.Application) -> None:
        app.add_routes(
            [
                web.get("/", self._index),
                web.get("/live", self._live),
                web.get("/camera", self._camera),
                web.get("/events", self._events, allow_head=False),
                web.get("/metrics", self._prometheus),
                web.get("/healthz", self._health),
                web.static("/static", STATIC),
            ]
        )

    async def close(self) -> None:
        if self._tabs:
            await asyncio.sleep(LAST_WORDS_S)  # the worker's last events are still on their way
        goodbyes = (socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._sockets)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*goodbyes), LAST_WORDS_S)
        self._tasks.cancel()
        await asyncio.gather(self._tasks, return_exceptions=True)
        self._subscription.close()
        self._control.close()

    async def _follow(self) -> None:
        while True:
            for message in [
                await self._subscription.receive_async(),
                *self._subscription.arrived(),
            ]:
                self._metrics.note(message)
                if isinstance(message, Status):
                    for tab in self._tabs:
                        tab.notify(message)
            await asyncio.sleep(GATHER_S)

    async def _relay(self) -> None:
        while True:
            topic, body = await self._feed.recv_multipart()
            for tab in self._tabs:
                tab.offer(topic, body)

    def _watch(self) -> None:
        """Subscribe to just what the tabs show, since nothing else is then encoded."""
        wanted = set().union(*(tab.topics for tab in self._tabs))
        for topic in wanted - self._topics:
            self._feed.subscribe(topic)
        for topic in self._topics - wanted:
            self._feed.unsubscribe(topic)
        self._topics = wanted

    def _tune(self, tune: Tune) -> None:
        with contextlib.suppress(zmq.Again):
            self._control.send_multipart(pack_request(tune), zmq.NOBLOCK)

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _accept(self, request: web.Request, max_bytes: int) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            heartbeat=HEARTBEAT_S, max_msg_size=max_bytes, compress=False
        )
        await socket.prepare(request)
        return socket

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        socket = await self._accept(request, MAX_REQUEST_BYTES)
        tab = Tab(socket, self._metrics.statuses, self._watch, self._tune)
        hello = {**self._hello, "type": "hello", "statuses": list(self._metrics.statuses.values())}
        self._tabs.add(tab)
        self._sockets.add(socket)
        try:
            with Subscription(self._bound.events, since=-HISTORY_MESSAGES) as events:
                await tab.serve(hello, events)
        finally:
            self._tabs.remove(tab)
            self._sockets.remove(socket)
            self._watch()
        return socket

    async def _camera(self, request: web.Request) -> web.WebSocketResponse:
        if self._uploads is None:
            raise web.HTTPNotFound(text="No camera takes its pictures from a browser.\n")
        socket = await self._accept(request, MAX_UPLOAD_BYTES)
        if self._uploading:  # two cameras' pictures, interleaved, would look like movement
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER)
            return socket
        self._uploading = True
        self._sockets.add(socket)
        try:
            async for message in socket:
                wait_s = turn_s(message.data) if message.type is WSMsgType.BINARY else None
                if wait_s is None:
                    break
                with contextlib.suppress(zmq.Again):
                    self._uploads.send(message.data, zmq.NOBLOCK)
                await asyncio.sleep(wait_s)
        finally:
            self._uploading = False
            self._sockets.remove(socket)
        # Unless the tab has left already. Last, so that the next one need not wait for the goodbye.
        await socket.close(code=WSCloseCode.UNSUPPORTED_DATA, message=REFUSAL.encode())
        return socket

    async def _events(self, request: web.Request) -> web.StreamResponse:
        asked = request.headers.get("Last-Event-ID") or request.query.get("since")
        try:
            since = None if asked is None else int(asked)
        except ValueError:
            raise web.HTTPBadRequest(text="since must be a whole number: a seq.\n") from None
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with (
            Subscription(self._bound.events, since=since) as subscription,
            contextlib.suppress(ConnectionError),
        ):
            await response.prepare(request)
            while True:
                try:
                    async with asyncio.timeout(HEARTBEAT_S):
                        first = await anext(subscription)
                except TimeoutError:
                    await response.write(b": still here\n\n")
                else:
                    texts = (
                        f"id: {each.seq}\ndata: {each.to_json()}\n\n"
                        for each in (first, *subscription.arrived())
                        if isinstance(each, Event)
                    )
                    await response.write("".join(texts).encode())
        return response

    async def _prometheus(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_LATEST}
        return web.Response(body=self._metrics.exposition(), headers=headers)

    async def _health(self, _: web.Request) -> web.Response:
        health = self._metrics.health(self._subscription.heard_s)
        return web.json_response(
            health, status=200 if health["status"] in ("ok", "degraded") else 503
        )
