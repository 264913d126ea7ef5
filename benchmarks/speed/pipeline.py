"""`replay --fast` beside MediaPipe Pose, flat out.

The three take turns, several times, since a shared host's speed drifts. In the steady state,
rtdetect's processes are sampled from outside while they play. The home clips as recorded last a few
seconds each, so their figure includes opening each one and learning its background.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from costs import Round, compare_with_pose, decoding_ms, pose_ms, sampled_ms, steady_ms
from inputs import Inputs, Video
from report import figure, heading

ROUNDS = 3
SAMPLED_S = 3.0  # on the wall clock
SETTLED_S = 20.0  # on the video's
ENDLESS_S = 1800


@contextmanager
def one_core() -> Iterator[None]:
    """Or a replay of several files would start a second capture process, and count its start-up."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def steady_round(inputs: Inputs, once: Video, pose_frames: int) -> Round:
    endless = inputs.repeated(once, ENDLESS_S)
    own_ms = sampled_ms(endless, "--fast", settled_s=SETTLED_S, wall_s=SAMPLED_S * inputs.length)
    floor_ms = decoding_ms([inputs.repeated(once, 60)])
    return Round(own_ms, floor_ms, pose_ms(inputs, [once], pose_frames))


def recorded_round(inputs: Inputs, clips: list[Video]) -> Round:
    with one_core():
        own_ms, usage = steady_ms(inputs, clips * 3)
    assert usage.messages, "the pipeline found no event"
    return Round(own_ms, decoding_ms(clips * 2), pose_ms(inputs, clips, 60))


def measure(inputs: Inputs) -> None:
    rounds, folder = range(max(1, round(ROUNDS * inputs.length))), inputs.data / "people/home"
    webcam, clips = inputs.webcam(), sorted(folder.glob("home_*.mp4"))
    heading(f"Webcam clip, to and fro: {webcam}")
    figure("decoding and shrinking", decoding_ms([inputs.camera()], shrink=True), "ms a frame")
    compare_with_pose([steady_round(inputs, webcam, 200) for _ in rounds], in_all=True)
    for clip in clips:
        heading(f"{clip.stem}, to and fro: {(home := inputs.home(clip))}")
        compare_with_pose([steady_round(inputs, home, 100) for _ in rounds], in_all=False)
    heading(f"The visitors at home, again and again: {(home := Video.at(folder / 'visitors.mp4'))}")
    compare_with_pose([steady_round(inputs, home, 500) for _ in rounds], in_all=False)
    heading(f"The {len(clips)} home clips, as recorded")
    recorded = [Video.at(clip) for clip in clips]
    compare_with_pose([recorded_round(inputs, recorded) for _ in rounds], in_all=False)
