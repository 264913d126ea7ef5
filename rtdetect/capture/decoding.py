"""Reads files and network streams with PyAV."""

import heapq
import re
from collections import defaultdict, deque
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from rtdetect.capture import images
from rtdetect.capture.backlog import Backlog
from rtdetect.capture.frames import NOMINAL_STEP_S, Channels, Frame, Picture
from rtdetect.capture.integrity import broken_stamp, is_cut_off
from rtdetect.errors import InputError
from rtdetect.sources import public_url
from rtdetect.zones import Size

OPEN_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 2.0  # an RTSP read takes twice this to fail
REORDER_FRAMES = 3
# FFmpeg invents a frame rate for these, so a live frame is timed by its arrival.
UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
# FFmpeg offers to draw text files as video.
TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
MAX_FRAME_SIDE_PX = 8192
DECODER_OPTIONS = {
    "max_pixels": str(MAX_FRAME_SIDE_PX**2),  # an enormous picture is not even allocated
    "skip_loop_filter": "noref",  # barely visible, since no later picture is built on these
}

# To learn what a file holds, FFmpeg would decode up to twenty pictures and throw them away.
# This reads further instead, so it is not for a pipe, which may have a camera behind it.
PROBING_OPTIONS = {"skip_frame": "nokey"}

PLANAR_FORMATS = {f"yuv{full}{kind}p" for full in ("", "j") for kind in (420, 422, 444)}
# FFmpeg's numbers for colour spaces. It takes one that is unspecified for BT.601.
UNSPECIFIED_SPACE = 2
SCALABLE_SPACES = {0, 1, UNSPECIFIED_SPACE, 4, 5, 6, 7, 9}
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)  # the shares of red and of blue in luma
MATRICES = {1: BT709} | dict.fromkeys((UNSPECIFIED_SPACE, 5, 6), BT601)

Reformatters = defaultdict[tuple[Size, str], VideoReformatter]


class Video(NamedTuple):
    frames: Generator[Frame, None, None]
    duration_s: float | None  # as the header has it: good for a progress bar only


class _DecodedFrame(Frame):
    def __init__(self, frame: av.VideoFrame, aspect: float, reformatters: Reformatters) -> None:
        self._frame = frame
        self._reformatters = reformatters
        self._quarter_turns = _quarter_turns(frame)
        super().__init__(self._turned((round(frame.width * aspect), frame.height)), 0.0)
        _require_size(self.size, "A picture")

    def colour(self, size: Size) -> Picture:
        stored = self._turned(size)
        if (channels := _shrunk(self._frame, stored)) is None:
            return self._upright(self._converted(stored, "bgr24"))
        return self._upright(np.asarray(cv2.merge(list(channels)), np.uint8))

    def channels(self, size: Size) -> Channels:
        channels = _shrunk(self._frame, self._turned(size))
        return super().channels(size) if channels is None else self._upright(channels, (1, 2))

    def grey(self) -> Picture:
        return self._upright(self._converted(self._turned(self.size), "gray"))

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._quarter_turns % 2 else size

    def _converted(self, size: Size, pixels: str) -> Picture:
        if self._frame.colorspace not in SCALABLE_SPACES:
            self._frame.colorspace = UNSPECIFIED_SPACE  # wrong hues do the subtractor no harm
        # One reformatter for each target, since changing its target costs more than a frame.
        converted = self._reformatters[size, pixels].reformat(
            self._frame, *size, pixels, interpolation=Interpolation.AREA, threads=1
        )
        return np.require(converted.to_ndarray(), np.uint8, ["C", "W"])

    def _upright(self, picture: Picture, axes: tuple[int, int] = (0, 1)) -> Picture:
        turns = self._quarter_turns
        return np.ascontiguousarray(np.rot90(picture, turns, axes)) if turns else picture


def _quarter_turns(frame: av.VideoFrame) -> int:
    try:
        return round(frame.rotation / 90) % 4
    except ValueError:  # a matrix of zeros has no angle
        return 0


def _shrunk(frame: av.VideoFrame, size: Size) -> Channels | None:
    """Several times faster than FFmpeg's scaler, but only for small pictures of plain YUV."""
    pixels, whole = frame.format.name, (frame.width, frame.height)
    matrix = MATRICES.get(frame.colorspace)
    if not matrix or pixels not in PLANAR_FORMATS or 2 * size[0] * size[1] > whole[0] * whole[1]:
        return None
    luma, blueness, redness = frame.planes
    if luma.line_size < 0:  # stored from the bottom up
        return None
    import rtdetect.capture.shrinking as shrinking  # here, since whole pictures need no numba

    full_range = frame.color_range == ColorRange.JPEG or pixels.startswith("yuvj")
    chroma = blueness.width, blueness.height
    return shrinking.shrinker(whole, chroma, size, matrix, full_range).apply(
        np.asarray(luma).reshape(whole[1], -1),
        np.asarray(blueness).reshape(chroma[1], -1),
        np.asarray(redness).reshape(chroma[1], -1),
    )


class _Clock:
    """Makes timestamps start at 0 and always rise, bridging those that are absent or jump back."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._last_s: float | None = None
        self._origin_s = 0.0

    def read(self, stamp_s: float | None) -> float:
        expected_s = 0.0 if self._last_s is None else self._last_s + self._step_s
        if stamp_s is None:
            self._last_s = expected_s
            return expected_s
        if self._last_s is None or stamp_s - self._origin_s < self._last_s - 1:
            self._origin_s = stamp_s - expected_s
        # A small step back is jitter: moving the origin for it would make the clock run fast.
        floor_s = 0.0 if self._last_s is None else self._last_s + 0.001
        self._last_s = max(stamp_s - self._origin_s, floor_s)
        return self._last_s


def _require_size(size: Size, what: str) -> None:
    if not 0 < min(size) <= max(size) <= MAX_FRAME_SIDE_PX:
        raise InputError(
            f"{what} is {size[0]}x{size[1]}, and the limit is {MAX_FRAME_SIDE_PX} pixels a side. "
            "Scale it down; 640x480 is plenty."
        )


def open_file(path: str) -> Video:
    """Open a video file, or a folder of numbered images."""
    if Path(path).is_dir():
        paths, step_s = images.numbered_images(Path(path)), images.step_s(Path(path))
        return Video(_image_frames(paths, step_s), len(paths) * step_s)
    options = PROBING_OPTIONS if Path(path).is_file() else None
    try:
        # The prefix keeps a colon in the name from being read as a protocol.
        container = av.open(f"file:{path}", options=options)
    except av.FFmpegError as error:
        raise InputError(
            f"Cannot read {path} as a video ({error.strerror}). Check that it is complete, and "
            "plays elsewhere."
        ) from None
    _require_video(container, path)
    stream = container.streams.best("video")
    if isinstance(stream, av.VideoStream) and stream.cctx.width:
        _require_size((stream.cctx.width, stream.cctx.height), path)
    duration_s = container.duration / av.time_base if container.duration else None
    return Video(_file_frames(container, path), duration_s)


def open_stream(url: str) -> Generator[Frame, None, None]:
    # Probing reads ahead, and what it has read is stale by the time it is decoded.
    is_rtsp = url.lower().startswith("rtsp")
    options = {"rtsp_transport": "tcp", "probesize": "32"} if is_rtsp else {"analyzeduration": "1"}
    try:
        container = av.open(
            url,
            options=options,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
        )
    except av.FFmpegError as error:
        # The exception's own text holds the URL, password and all.
        advice = "Check that the camera is on, and its address and password."
        if re.search(r"//.*[#/?].*@", url):
            advice = "In a password, write # / ? as %23 %2F %3F."
        raise InputError(f"Cannot open {public_url(url)} ({_cause(error)}). {advice}") from None
    _require_video(container, public_url(url))
    return _stream_frames(container, public_url(url))


def _cause(error: av.FFmpegError) -> str:
    return "no answer" if isinstance(error, av.error.ExitError) else str(error.strerror)


def _require_video(container: InputContainer, shown: str) -> None:
    stream = container.streams.best("video")
    if (
        stream is None
        or Disposition.attached_pic in stream.disposition
        or container.format.name in TEXT_FORMATS
    ):
        container.close()
        raise InputError(f"{shown} holds no video. Name a video file or a camera.")
    if stream.cctx is None:
        container.close()
        raise InputError(f"{shown} is in a codec that FFmpeg cannot decode. Save it as H.264.")


class _Decoder:
    """Yields frames with their raw timestamps, and carries on past damaged packets."""

    def __init__(self, container: InputContainer) -> None:
        stream = container.streams.best("video")
        assert isinstance(stream, av.VideoStream)
        stream.cctx.thread_count = 1
        stream.cctx.options = dict(DECODER_OPTIONS)
        self._container, self._stream = container, stream
        self.packets = container.demux(stream)
        self.clock = _Clock(1 / float(stream.guessed_rate or 1 / NOMINAL_STEP_S))
        self.damaged = False
        self.ends_mid_packet = False

    def __iter__(self) -> Iterator[tuple[Frame, float | None]]:
        aspect = float(self._stream.sample_aspect_ratio or 1)
        reformatters: Reformatters = defaultdict(VideoReformatter)
        has_begun = False
        for packet in self.packets:
            if packet.size:
                self.ends_mid_packet = packet.is_corrupt
            elif packet.pts is not None:
                continue  # it repeats a picture, but the decoder would take it for the end
            try:
                frames = self._stream.decode(packet)
            except av.InvalidDataError:
                self.damaged = True
                continue
            for frame in frames:
                has_begun = has_begun or frame.key_frame  # a trimmed file may lack the first
                if has_begun and frame.decode_error_flags:
                    self.damaged = True
                yield _DecodedFrame(frame, aspect, reformatters), frame.time


def _file_frames(container: InputContainer, path: str) -> Generator[Frame, None, None]:
    decoder = _Decoder(container)
    # Holding frames back costs memory, and pushes the decoder's pictures out of the CPU's cache.
    stamped = _sorted_stamps(iter(decoder)) if container.format.name == "avi" else iter(decoder)
    last_s = damaged_s = None
    with container:
        try:
            for frame, stamp_s in stamped:
                last_s = frame.time_s = decoder.clock.read(stamp_s)
                if decoder.damaged and damaged_s is None:
                    damaged_s = last_s
                yield frame
        except av.FFmpegError:
            damaged_s = last_s
        cut_off = decoder.ends_mid_packet or _ends_early(container, Path(path))
        if damaged_s is None and not cut_off:
            damaged_s = _broken_s(container, Path(path))
    if last_s is None:
        raise InputError(f"{path} holds no pictures that can be decoded. Check that it plays.")
    if cut_off:
        raise InputError(
            f"{path} is cut off at {last_s:.1f} s. All before that was read; "
            "copy the file again for the rest."
        )
    if damaged_s is not None:
        raise InputError(
            f"{path} is damaged near {damaged_s:.1f} s. All that could be decoded was read; "
            "copy the file again for the rest."
        )


def _ends_early(container: InputContainer, path: Path) -> bool:
    last_entries = (each.index_entries[-1] for each in container.streams if each.index_entries)
    indexed_bytes = max((entry.pos + entry.size for entry in last_entries), default=0)
    return 0 < (container.size or 0) < indexed_bytes or is_cut_off(path, container.format.name)


def _broken_s(container: InputContainer, path: Path) -> float | None:
    if (stamp := broken_stamp(path, container.format.name)) is None:
        return None
    start_s = (container.start_time or 0) / av.time_base
    return max(0.0, stamp * float(container.streams[0].time_base) - start_s)


def _image_frames(paths: list[Path], step_s: float) -> Generator[Frame, None, None]:
    reformatters: Reformatters = defaultdict(VideoReformatter)
    unread = []
    for number, path in enumerate(paths):
        if (picture := _read_image(path)) is None:
            unread.append(number)
            continue
        frame = _DecodedFrame(picture, 1.0, reformatters)
        frame.time_s = number * step_s
        yield frame
    if unread:
        raise InputError(
            f"Cannot read {paths[unread[0]]}, at {unread[0] * step_s:.1f} s. "
            f"{len(paths) - len(unread)} of {len(paths)} images were read; copy the rest again."
        )


def _read_image(path: Path) -> av.VideoFrame | None:
    decoder = av.CodecContext.create(images.DECODERS[path.suffix.lower()], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count, decoder.options = 1, dict(DECODER_OPTIONS)
    try:
        return next(iter(decoder.decode(av.Packet(path.read_bytes()))), None)
    except (OSError, av.FFmpegError):
        return None


def _sorted_stamps(
    decoded: Iterator[tuple[Frame, float | None]],
) -> Iterator[tuple[Frame, float | None]]:
    """AVI files with B-frames give their pictures in order, but not their timestamps."""
    frames: deque[Frame] = deque()
    stamps: list[float] = []

    def oldest() -> tuple[Frame, float | None]:
        return frames.popleft(), heapq.heappop(stamps) if stamps else None

    for frame, stamp_s in decoded:
        frames.append(frame)
        if stamp_s is not None:
            heapq.heappush(stamps, stamp_s)
        if len(frames) > REORDER_FRAMES:
            yield oldest()
    while frames:
        yield oldest()


def _stream_frames(container: InputContainer, shown: str) -> Generator[Frame, None, None]:
    decoder = _Decoder(container)
    untimed = container.format.name in UNTIMED_FORMATS
    backlog = Backlog(decoder.packets)
    with container, closing(backlog.fresh()) as decoder.packets:
        try:
            for frame, stamp_s in decoder:
                frame.time_s = decoder.clock.read(backlog.arrived_s if untimed else stamp_s)
                frame.skipped, backlog.skipped = backlog.skipped, 0
                yield frame
        except av.FFmpegError as error:
            raise InputError(f"Lost {shown} ({_cause(error)}).") from None
    raise InputError(f"{shown} closed the stream.")
