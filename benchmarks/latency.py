"""Time from a frame's capture to its event at a subscriber, with the page open in Chromium.

    python benchmarks/latency.py

This script is the camera: it sends the 640x480 demo as H.264 at 30 fps to `rtdetect live` over TCP,
and notes when each frame leaves. It is also the subscriber. An event's `time` names the frame that
settled it, so the figure covers transport, decoding, both processes, the journal and both ZeroMQ
hops. It does not cover the frames that the models wait for before they are sure.
"""

import argparse
import io
import re
import shutil
import socket
import subprocess
import sys
import threading
import time

import av
import numpy as np
from playwright.sync_api import sync_playwright

from rtdetect.events import Event
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription
from rtdetect.training.demo import DEMO_FPS, DEMO_SIZE, demo_frames


def encoded_demo(rounds: int) -> list[bytes]:
    """Return each frame's bytes of an FLV stream, a format that holds no frame back."""
    out, chunks = io.BytesIO(), []
    with av.open(out, "w", "flv", options={"flush_packets": "1"}) as container:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "60", "threads": "1"}
        stream = container.add_stream("libx264", int(DEMO_FPS), options=options)
        stream.width, stream.height = DEMO_SIZE
        for _ in range(rounds):
            for picture, _ in demo_frames():
                begin = out.tell()
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
                chunks.append(bytes(out.getbuffer()[begin:]))
    return chunks


def play(server: socket.socket, chunks: list[bytes], sent_s: list[float]) -> None:
    connection, _ = server.accept()
    with connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        began_s = time.monotonic()
        for index, chunk in enumerate(chunks):
            time.sleep(max(0.0, began_s + index / DEMO_FPS - time.monotonic()))
            sent_s.append(time.monotonic())
            connection.sendall(chunk)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3, help="times to play the demo")
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    options = parser.parse_args()

    sent_s: list[float] = []
    server = socket.create_server(("127.0.0.1", 0))
    camera = threading.Thread(
        target=play, args=(server, encoded_demo(options.rounds), sent_s), daemon=True
    )
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"tcp://127.0.0.1:{spare.getsockname()[1]}"
    url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    command = ["-m", "rtdetect", "live", url, "--publish", address, "--port", "0", "--no-open"]
    delays_ms, dropped = [], 0
    with sync_playwright() as playwright, Subscription(address, statuses=True) as subscription:
        browser = playwright.chromium.launch(
            executable_path=options.chromium, args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        camera.start()
        live = subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        try:
            page.goto(next(m[0] for line in live.stderr if (m := re.search(r"http://\S+", line))))
            while camera.is_alive():
                message = subscription.receive(0.1)
                if isinstance(message, Event):
                    captured_s = sent_s[round(message.time * DEMO_FPS)]
                    delays_ms.append((time.monotonic() - captured_s) * 1000)
                elif isinstance(message, Status):
                    dropped = message.dropped
            shown = page.locator("#events li").count()
        finally:
            live.terminate()
            live.wait()
    median, p95, worst = np.percentile(delays_ms, [50, 95, 100])
    print(f"{len(delays_ms)} messages; {shown} events on the page; {dropped} frames dropped")
    print(f"median {median:.1f} ms, 95th percentile {p95:.1f} ms, worst {worst:.1f} ms")


if __name__ == "__main__":
    main()
