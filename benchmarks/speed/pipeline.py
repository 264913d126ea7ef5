"""`replay --fast` beside MediaPipe Pose, flat out. rivals.py has the method.

The home clips as recorded last a few seconds each, so their figure is no steady state: it includes
opening each one and learning its background.
"""

import os

from costs import decoding_ms
from inputs import Inputs, Video
from report import figure, heading
from rivals import Pose, compare_with_pose, in_turns

ENDLESS_S = 1800
RECORDED_ROUNDS = 20
POSE_FRAMES_PER_CLIP = 75


def steady(inputs: Inputs, title: str, once: Video, *, in_all: bool = False) -> None:
    heading(f"{title}: {once}")
    endless = [inputs.repeated(once, ENDLESS_S)]
    pose = Pose(inputs, endless, endless[0].frames)
    compare_with_pose(in_turns(inputs, endless, pose), pose, in_all=in_all)


def measure(inputs: Inputs) -> None:
    folder = inputs.data / "people/home"
    clips = [Video.at(path) for path in sorted(folder.glob("home_*.mp4"))]
    steady(inputs, "Webcam clip, to and fro", inputs.webcam(), in_all=True)
    figure("decoding and shrinking", decoding_ms([inputs.camera()], shrink=True), "ms a frame")
    for clip in clips:
        steady(inputs, f"{clip.path.stem}, to and fro", inputs.home(clip.path))
    steady(inputs, "The visitors at home, again and again", Video.at(folder / "visitors.mp4"))

    heading(f"The {len(clips)} home clips, as recorded")
    # Or rtdetect would start a second capture process, and its start-up would count.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    pose = Pose(inputs, clips, POSE_FRAMES_PER_CLIP)
    compare_with_pose(in_turns(inputs, clips * RECORDED_ROUNDS, pose), pose, in_all=False)
