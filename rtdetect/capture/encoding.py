"""Writes video files with PyAV."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np

from rtdetect.capture.frames import Picture
from rtdetect.errors import InputError

TIME_BASE = Fraction(1, 1000)
RATE_FRAMES = 6  # these give the rate that the file declares, which converters go by
MARK = "Written by rtdetect"


@dataclass(frozen=True, slots=True)
class Encoding:
    description: str  # stored in the file, with the version of its layout
    container: str
    codec: str
    pixels: str
    codec_options: dict[str, str] = field(default_factory=dict)
    container_options: dict[str, str] = field(default_factory=dict)
    threads: int = 2  # left to itself, an encoder takes up to 30 MB more for each core


MASKS = {".mkv": Encoding("silhouettes, format 1", "matroska", "ffv1", "gray", threads=1)}
# Neither waits for later pictures, which at 1080p would take 70 to 110 MB.
FOR_BROWSERS = {
    ".mp4": Encoding(
        "annotated video",
        "mp4",
        "libx264",
        "yuv420p",
        {"preset": "superfast", "bf": "0"},
        {"movflags": "faststart"},
    ),
    ".webm": Encoding(
        "annotated video",
        "webm",
        "libvpx-vp9",
        "yuv420p",
        {"deadline": "realtime", "cpu-used": "7", "crf": "32", "b": "0", "lag-in-frames": "0"},
    ),
}


class VideoWriter:
    """A context manager. The file takes its name only once it is complete."""

    def __init__(self, path: Path, encodings: dict[str, Encoding]) -> None:
        if path.suffix.lower() not in encodings:
            raise InputError(f"{path} must end in {' or '.join(encodings)}.")
        if path.exists() and path.stat().st_size and not _is_ours(path):
            raise InputError(f"{path} exists, and rtdetect did not write it. Choose another name.")
        self.frames = 0
        self._path = path
        self._partial = path.with_name(f"{path.name}.part")
        self._encoding = encodings[path.suffix.lower()]
        self._stream: av.VideoStream | None = None
        self._unwritten: list[av.VideoFrame] = []
        self._last_pts = -1

    def __enter__(self) -> Self:
        encoding = self._encoding
        self._container = av.open(
            f"file:{self._partial}", "w", encoding.container, options=encoding.container_options
        )
        self._container.metadata["comment"] = f"{MARK}: {encoding.description}"
        return self

    def write(self, picture: Picture, time_s: float) -> None:
        """Add a grey picture, or a BGR one with even sides. The first sets the video's size."""
        frame = _video_frame(picture)
        self._last_pts = frame.pts = max(round(time_s / TIME_BASE), self._last_pts + 1)
        frame.time_base = TIME_BASE
        self._unwritten.append(frame)
        self.frames += 1
        if self.frames >= RATE_FRAMES:
            self._encode()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        try:
            with self._container:
                self._encode()
                if self._stream:
                    self._container.mux(self._stream.encode(None))
            # What was read before an input broke off is worth keeping.
            if self.frames and (error is None or isinstance(error, InputError)):
                self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)

    def _encode(self) -> None:
        frames, self._unwritten = self._unwritten, []
        for frame in frames:
            self._stream = self._stream or self._add_stream(frame, _rate_hz(frames))
            self._container.mux(self._stream.encode(frame))

    def _add_stream(self, frame: av.VideoFrame, rate_hz: int) -> av.VideoStream:
        stream = self._container.add_stream(
            self._encoding.codec, rate_hz, options=self._encoding.codec_options
        )
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = frame.width, frame.height
        stream.cctx.pix_fmt = self._encoding.pixels
        stream.cctx.thread_type = "FRAME"  # cheaper than PyAV's default of slices
        stream.cctx.thread_count = self._encoding.threads
        stream.time_base = stream.cctx.time_base = TIME_BASE
        return stream


def _rate_hz(frames: list[av.VideoFrame]) -> int:
    steps_s = np.diff([frame.time or 0.0 for frame in frames])
    return max(1, round(1 / steps_s.mean())) if len(steps_s) else 1


def _video_frame(picture: Picture) -> av.VideoFrame:
    if picture.ndim == 2:
        return av.VideoFrame.from_ndarray(picture, "gray")
    # OpenCV converts ten times faster than the encoder would.
    planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


def _is_ours(path: Path) -> bool:
    try:
        with av.open(f"file:{path}") as container:
            return any(value.startswith(MARK) for value in container.metadata.values())
    except av.FFmpegError:
        return False
