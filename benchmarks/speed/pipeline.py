"""`replay --fast` beside MediaPipe Pose, flat out. rivals.py has the method.

The home clips as recorded last a few seconds each, so their figure is no steady state: it includes
opening each one and learning its background.
"""

import os

from costs import decoding_ms
from inputs import Inputs, Video
from report import figure, heading
from rivals import Costs, Pose, compare_with_pose, in_turns

ENDLESS_S = 1800
RECORDED_ROUNDS = 20
POSE_FRAMES_PER_CLIP = 75
EVENTFUL = "home_s3_18"  # someone sits down


def steady(inputs: Inputs, title: str, once: Video, *, in_all: bool = False) -> Costs:
    heading(f"{title}: {once}")
    endless = [inputs.repeated(once, ENDLESS_S)]
    pose = Pose(inputs, endless, endless[0].frames)
    costs = in_turns(inputs, endless, pose)
    compare_with_pose(costs, pose, in_all=in_all)
    return costs


def measure(inputs: Inputs) -> None:
    folder = inputs.data / "people/home"
    clips = [Video.at(path) for path in sorted(folder.glob("home_*.mp4"))]
    webcam = steady(inputs, "Webcam clip, to and fro", inputs.webcam(), in_all=True)
    assert webcam.messages > webcam.played_s / 4, "the pipeline found too few events"
    figure("decoding and shrinking", decoding_ms([inputs.camera()], shrink=True), "ms a frame")
    for clip in clips:
        home = steady(inputs, f"{clip.path.stem}, to and fro", inputs.home(clip.path))
        assert home.messages or clip.path.stem != EVENTFUL, "the pipeline found no event"
    steady(inputs, "The visitors at home, again and again", Video.at(folder / "visitors.mp4"))

    heading(f"The {len(clips)} home clips, as recorded")
    # Or rtdetect would start a second capture process, and its start-up would count.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    pose = Pose(inputs, clips, POSE_FRAMES_PER_CLIP)
    recorded = in_turns(inputs, clips * RECORDED_ROUNDS, pose)
    assert recorded.messages, "the pipeline found no event"
    compare_with_pose(recorded, pose, in_all=False)
