"""CPU milliseconds a frame, in the steady state, of a whole command and of plain decoding."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from statistics import median

import av
from av.video.reformatter import VideoReformatter
from inputs import Inputs, Video
from processes import Usage, replay

from rtdetect.capture.decoding import DECODER_OPTIONS, PROBING_OPTIONS
from rtdetect.capture.subtractor import working_size

START_UP_RUNS = 3


def plain_frames(videos: Sequence[Video]) -> Iterator[av.VideoFrame]:
    """Plain PyAV on one thread, with rtdetect's options, since the defaults cost more."""
    for video in videos:
        with av.open(video.path, options=PROBING_OPTIONS) as container:
            decoder = container.streams.video[0].cctx
            decoder.thread_count, decoder.options = 1, dict(DECODER_OPTIONS)
            yield from container.decode(video=0)


def decoding_ms(
    videos: Sequence[Video], *, shrink: bool = False, fps: float = 0, frames: int | None = None
) -> float:
    """With `shrink`, every frame is also brought to the working size."""
    began_s, decoded, reformatter = time.process_time(), 0, VideoReformatter()
    for frame in islice(plain_frames(videos), frames):
        decoded += 1
        if shrink:
            size = working_size(frame.width, frame.height)
            reformatter.reformat(frame, *size, "bgr24", interpolation="AREA", threads=1)
        if fps:
            time.sleep(-time.monotonic() % (1 / fps))
    return (time.process_time() - began_s) / decoded * 1000


@cache
def start_up(inputs: Inputs, command: Callable[..., Usage]) -> tuple[float, int]:
    """The CPU seconds that a command takes over one second of video, and that second's frames."""
    second = inputs.opening(1)
    return median(command(second.path).cpu_s for _ in range(START_UP_RUNS)), second.frames


def steady_ms(
    inputs: Inputs, videos: Sequence[Video], command: Callable[..., Usage] = replay
) -> tuple[float, Usage]:
    start_up_s, start_up_frames = start_up(inputs, command)
    usage = command(*(video.path for video in videos))
    frames = sum(video.frames for video in videos) - start_up_frames
    return (usage.cpu_s - start_up_s) / frames * 1000, usage
