"""Serves the page from a thread of its own."""

import asyncio
import errno
import ipaddress
import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
from pathlib import Path

import zmq

from rtdetect.errors import InputError
from rtdetect.events import Event
from rtdetect.outputs.page.settings import DEFAULT_PORT, PageSettings
from rtdetect.recognition.model_file import load_models
from rtdetect.stream.jobs import Bound, CaptureJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT, bind, open_socket

SHUTDOWN_S = 0.1
MAX_QUEUED_UPLOADS = 4
MAX_HEADER_BYTES = 65_536  # a browser sends us the cookies of every local server

log = logging.getLogger(__name__)


class Page:
    """Takes its ports at once, so that the pipeline can be told of them before `start`."""

    def __init__(self, settings: PageSettings, capture: CaptureJob, models: Path | None) -> None:
        self._settings = settings
        self._hello = _hello(capture, models)
        self._listener = _listen(settings)
        address, self._port = self._listener.getsockname()[:2]
        self._address = ipaddress.ip_address(address)
        self._token = settings.token
        if not self._address.is_loopback:
            self._token = self._token or secrets.token_urlsafe(16)
        self._feed = open_socket(zmq.SUB)
        self.feed_address = bind(self._feed, ANY_LOOPBACK_PORT)
        self._uploads, self.uploads_address = None, None
        if self._hello["browser"]:
            self._uploads = open_socket(zmq.PUSH, sndhwm=MAX_QUEUED_UPLOADS)
            self.uploads_address = bind(self._uploads, ANY_LOOPBACK_PORT)
        self._announced = False
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, bound: Bound) -> None:
        self._thread = threading.Thread(target=self._run, args=(bound,), daemon=True)
        self._thread.start()

    def announce(self, message: Event | Status) -> None:
        """Give the address at a camera's first sign of life, and not beside an error."""
        if self._announced or (isinstance(message, Status) and message.state == "ended"):
            return
        self._announced = True
        host = "127.0.0.1" if self._address.is_unspecified else self._address
        url = f"http://{f'[{host}]' if ':' in str(host) else host}:{self._port}/"
        if self._settings.token:  # the user knows it, and a log should not
            log.info("The page is at %s?token=YOUR_TOKEN", url)
        else:
            log.info("The page is at %s%s", url, f"?token={self._token}" if self._token else "")
        if self._settings.open_browser and not self._token:
            _open_browser(url)

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()
        for each in (self._listener, self._feed, self._uploads):
            if each:
                each.close()

    def _run(self, bound: Bound) -> None:
        # Windows' default loop cannot watch ZeroMQ's sockets.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self._serve(bound))

    async def _serve(self, bound: Bound) -> None:
        # Not sooner, so that the pipeline's processes can load their kernels meanwhile.
        from aiohttp import web

        from rtdetect.outputs.page.access import add_headers, guard
        from rtdetect.outputs.page.routes import Routes

        routes = Routes(self._hello, bound, self._feed, self._uploads)
        app = web.Application(middlewares=[guard(self._token, self._settings.host, self._port)])
        app.on_response_prepare.append(add_headers)
        routes.add_to(app)
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        runner = web.AppRunner(
            app,
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=SHUTDOWN_S,
            max_field_size=MAX_HEADER_BYTES,
        )
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await asyncio.to_thread(self._closed.wait)
        await routes.close()
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request would be logged with a traceback that quotes it, cookies and all."""
    from aiohttp.http import HttpProcessingError

    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _hello(capture: CaptureJob, models: Path | None) -> dict[str, object]:
    """What a tab is told first."""
    return {
        "models": [
            {"activity": hmm.activity, "side": hmm.side} for hmm in load_models(models).hmms
        ],
        "cameras": [playlist.sources[0].name for playlist in capture.playlists],
        "in_turn": any(len(playlist.sources) > 1 for playlist in capture.playlists),
        "remote": [source.name for playlist in capture.remote for source in playlist.sources],
        "browser": next((each.name for each in capture.sources if each.kind == "browser"), None),
    }


def _listen(settings: PageSettings) -> socket.socket:
    port = DEFAULT_PORT if settings.port is None else settings.port
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and settings.port is None:
            log.warning("Port %d is taken, so the page gets another.", port)
            return socket.create_server((settings.host, 0), family=family)
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(
            f"Cannot serve the page on {settings.host}, port {port} ({cause}). Choose another "
            "port or host."
        ) from None


def _open_browser(url: str) -> None:
    # Apart from us, so that a browser cannot write among the events or take over the terminal.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    opener = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    threading.Thread(target=opener.wait, daemon=True).start()
