"""CPU milliseconds a frame, in the steady state, of rtdetect and of what it is held against."""

import json
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import av
from av.video.reformatter import VideoReformatter
from inputs import Inputs, Video
from processes import RTDETECT, Running, Usage, free_address, replay, run
from report import figure

from rtdetect.capture.subtractor import working_size
from rtdetect.stream.subscriber import Subscription

START_UP_RUNS = 3
TIMES_LESS_IN_ALL, TIMES_LESS_BEYOND_DECODING = 10, 20


class Pose(NamedTuple):
    decoding_ms: float
    rest_ms: float


class Round(NamedTuple):
    own_ms: float
    floor_ms: float
    pose: Pose


def pose_ms(inputs: Inputs, videos: Sequence[Video], most_frames: int, fps: float = 0) -> Pose:
    script, frames = Path(__file__).with_name("pose.py"), round(most_frames * inputs.length)
    usage = run(inputs.mediapipe, script, fps, frames, *(video.path for video in videos))
    return Pose(*(1000 * each for each in json.loads(usage.output)))


def decoding_ms(
    videos: Sequence[Video], *, shrink: bool = False, fps: float = 0, frames: int | None = None
) -> float:
    """Plain PyAV on one thread. With `shrink`, every frame is also brought to the working size."""
    began_s, decoded = time.process_time(), 0
    for video in videos:
        with av.open(video.path) as container:
            stream, reformatter = container.streams.video[0], VideoReformatter()
            stream.thread_count = 1
            size = working_size(stream.width, stream.height)
            for frame in islice(container.decode(stream), frames):
                decoded += 1
                if shrink:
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


def sampled_ms(video: Video, *options: str, settled_s: float, wall_s: float) -> float:
    """Read `replay`'s CPU time at two statuses: once this much has played, and this long after."""
    address = free_address()
    command = (*RTDETECT, "replay", "--json", "--publish", address, *options, video.path)
    with Subscription(address, statuses=True) as subscription, Running(*command) as running:
        statuses = running.statuses(subscription)
        first = next(status for status in statuses if status.time >= settled_s)
        before_s, until_s, people = running.cpu_s(), running.age_s + wall_s, 0
        while running.age_s < until_s or not people:
            last = next(statuses)
            people += last.people
        return (running.cpu_s() - before_s) / (last.frames - first.frames) * 1000


def compare_with_pose(rounds: Sequence[Round], *, in_all: bool) -> None:
    """Give each figure's median. `in_all` says whether the target with decoding applies."""
    figure("decoding alone", median(each.floor_ms for each in rounds), "ms a frame")
    figure("rtdetect", median(each.own_ms for each in rounds), "ms a frame")
    figure("MediaPipe Pose", median(sum(each.pose) for each in rounds), "ms a frame")
    whole = [sum(each.pose) / each.own_ms for each in rounds]
    beyond = [each.pose.rest_ms / (each.own_ms - each.floor_ms) for each in rounds]
    assert median(beyond) > 0, "rtdetect cost less than decoding: the runs are too short or noisy"
    for label, ratios, target in (
        ("in all", whole, TIMES_LESS_IN_ALL if in_all else None),
        ("beyond decoding", beyond, TIMES_LESS_BEYOND_DECODING),
    ):
        spread = ", ".join(f"{ratio:.1f}" for ratio in ratios)
        figure(f"less CPU, {label} ({spread})", median(ratios), "times", at_least=target)
