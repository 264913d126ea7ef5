"""`replay --fast` beside MediaPipe Pose, flat out. rivals.py has the method.

The home clips as recorded last a few seconds each, so their figure is no steady state: it includes
opening each one and learning its background.
"""

import os

from costs import decoding_ms
from inputs import Inputs, Video
from report import figure, heading
from rivals import POSE_FRAMES_PER_TURN, Costs, Pose, compare_with_pose, in_turns

ENDLESS_S = 1800
RECORDED_ROUNDS = 60
EVENTFUL = "home_s3_18"  # someone sits down


def steady(inputs: Inputs, title: str, once: Video, *, in_all: bool = False) -> Costs:
    heading(f"{title}: {once}")
    endless = [inputs.repeated(once, ENDLESS_S)]
    pose = Pose(inputs, endless, endless[0].frames)
    costs = in_turns(inputs, endless, pose)
    compare_with_pose(costs, pose, in_all=in_all)
    return costs


def as_recorded(inputs: Inputs, title: str, videos: list[Video]) -> None:
    """There are turns enough for MediaPipe to see every frame once."""
    heading(f"{title}, as recorded")
    frames = sum(video.frames for video in videos)
    pose, turns = Pose(inputs, videos, frames), frames // POSE_FRAMES_PER_TURN
    costs = in_turns(inputs, videos * RECORDED_ROUNDS, pose, turns)
    assert costs.messages, "the pipeline found no event"
    compare_with_pose(costs, pose, in_all=False)


def measure(inputs: Inputs) -> None:
    folder = inputs.data / "people/home"
    clips = [Video.at(path) for path in sorted(folder.glob("home_*.mp4"))]
    webcam = steady(inputs, "Webcam clip, to and fro", inputs.webcam(), in_all=True)
    assert webcam.messages > webcam.played_s / 4, "the pipeline found too few events"
    figure("decoding and shrinking", decoding_ms([inputs.camera()], shrink=True), "ms a frame")
    for clip in clips:
        home = steady(inputs, f"{clip.path.stem}, to and fro", inputs.home(clip.path))
        assert home.messages or clip.path.stem != EVENTFUL, "the pipeline found no event"
    visitors = Video.at(folder / "visitors.mp4")
    steady(inputs, "The visitors at home, again and again", visitors)

    # Or rtdetect would start a second capture process, and its start-up would count.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    as_recorded(inputs, "All of `home`", [*clips, visitors])
    as_recorded(inputs, f"Its {len(clips)} short clips alone", clips)
