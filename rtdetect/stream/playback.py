"""Opens any kind of source as one kind of thing: frames, until it ends or is stopped."""

import threading
import time
from collections.abc import Generator, Iterable
from functools import partial

import cv2
import numpy as np
import zmq

from rtdetect.capture.camera import open_camera
from rtdetect.capture.decoding import open_file, open_stream
from rtdetect.capture.frames import ArrayFrame, Frame, Outage
from rtdetect.capture.live import WAKE_S, LiveReader
from rtdetect.sources import Source
from rtdetect.stream.sockets import connect, open_socket

MAX_QUEUED_UPLOADS = 4


class Playback:
    """Raises InputError if the source cannot be opened; so do the frames of a damaged file."""

    def __init__(
        self,
        source: Source,
        stop: threading.Event,
        *,
        patient: bool = False,
        uploads: str | None = None,
        after_s: float | None = None,
    ) -> None:
        self.duration_s: float | None = None
        self.frames: Generator[Frame | Outage, None, None]
        self._reader = None
        if source.live:
            opener = {"stream": open_stream, "device": open_camera, "browser": _uploaded}
            location = source.location or uploads or ""
            advice = (
                "Keep the page open, with its camera allowed." if source.kind == "browser" else ""
            )
            self._reader = LiveReader(
                partial(opener[source.kind], location), patient=patient, advice=advice
            )
            self.frames = self._reader.frames(stop)
        else:
            recorded, self.duration_s = (
                _demo() if source.kind == "demo" else open_file(source.location)
            )
            self.frames = _played(recorded, stop, after_s)

    @property
    def dropped(self) -> int:
        return self._reader.dropped if self._reader else 0


def _demo() -> tuple[Iterable[Frame], float]:
    from rtdetect.training.demo import demo_duration_s, demo_frames

    return (ArrayFrame(picture, time_s) for picture, time_s in demo_frames()), demo_duration_s()


def _played(
    frames: Iterable[Frame], stop: threading.Event, after_s: float | None
) -> Generator[Frame, None, None]:
    for frame in frames:
        if stop.is_set():
            return
        if after_s is not None and frame.time_s <= after_s:
            continue
        frame.captured_s = time.monotonic()
        yield frame


def _uploaded(address: str) -> Generator[Frame | None, None, None]:
    """The JPEG pictures that the page's server passes on from a browser's camera."""
    with open_socket(zmq.PULL, rcvhwm=MAX_QUEUED_UPLOADS) as socket:
        connect(socket, address)
        while True:
            jpeg = socket.recv() if socket.poll(round(WAKE_S * 1000)) else b""
            arrived_s = time.monotonic()
            picture = (
                cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
            )
            yield None if picture is None else ArrayFrame(picture, arrived_s)
