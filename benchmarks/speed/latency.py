"""From a frame's capture to its event at a subscriber, with the page open in Chromium.

This process is the camera: it sends the 640x480 demo as H.264 at 30 fps to `rtdetect live` over
TCP, and notes when each frame leaves. It is also the subscriber. An event's `time` names the frame
that settled it, so the figure covers transport, decoding, both processes, the journal and both
ZeroMQ hops. It does not cover the frames that the models wait for before they are sure.
"""

import io
import shutil
import socket
import threading
import time
from pathlib import Path

import av
import msgpack
import numpy as np
from inputs import Inputs
from playwright.sync_api import sync_playwright
from processes import RTDETECT, Running, free_address, free_port
from report import figure

from rtdetect.events import Event
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription
from rtdetect.training.demo import DEMO_FPS, DEMO_SIZE, demo_frames


def encode_demo(path: Path) -> None:
    """Save each frame's bytes of an FLV stream, a format that holds no frame back."""
    out, chunks = io.BytesIO(), []
    with av.open(out, "w", "flv", options={"flush_packets": "1"}) as container:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "60", "threads": "1"}
        stream = container.add_stream("libx264", int(DEMO_FPS), options=options)
        stream.cctx.width, stream.cctx.height = DEMO_SIZE
        for picture, _ in demo_frames():
            begin = out.tell()
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            chunks.append(bytes(out.getbuffer()[begin:]))
    path.write_bytes(msgpack.packb(chunks))


def play(server: socket.socket, chunks: list[bytes], sent_s: list[float]) -> None:
    connection, _ = server.accept()
    with connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        began_s = time.monotonic()
        for index, chunk in enumerate(chunks):
            time.sleep(max(0.0, began_s + index / DEMO_FPS - time.monotonic()))
            sent_s.append(time.monotonic())
            connection.sendall(chunk)


def measure(inputs: Inputs) -> None:
    chunks = msgpack.unpackb(inputs.made("demo.msgpack", encode_demo).read_bytes())
    chunks = chunks[: round(len(chunks) * inputs.length)]
    sent_s: list[float] = []
    server = socket.create_server(("127.0.0.1", 0))
    camera = threading.Thread(target=play, args=(server, chunks, sent_s), daemon=True)
    url, address, port = f"tcp://127.0.0.1:{server.getsockname()[1]}", free_address(), free_port()
    command = (*RTDETECT, "live", url, "--publish", address, "--port", port, "--no-open")
    delays_ms, dropped = [], 0
    with sync_playwright() as playwright, Subscription(address, statuses=True) as subscription:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        camera.start()
        with Running(*command) as live:
            live.wait_for(lambda: "The page is at" in live.errors.read_text())
            page.goto(f"http://127.0.0.1:{port}/")
            while camera.is_alive():
                live.check()
                message = subscription.receive(0.1)
                if isinstance(message, Event):
                    captured_s = sent_s[round(message.time * DEMO_FPS)]
                    delays_ms.append((time.monotonic() - captured_s) * 1000)
                elif isinstance(message, Status):
                    dropped = message.dropped
            assert page.locator("#events li").count(), "the page shows no event"
    for name, percent in (("median", 50), ("95th percentile", 95), ("worst", 100)):
        figure(f"{name} of {len(delays_ms)} messages", np.percentile(delays_ms, percent), "ms")
    figure("dropped", dropped, "frames", at_most=0)
