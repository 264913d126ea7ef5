"""`detect` and `Detector`, in this process, once their kernels are loaded.

`subscribe` is measured in the `journal` part.
"""

from itertools import islice

from inputs import FPS, Inputs
from report import figure
from steps import Stopwatch

import rtdetect
from rtdetect.capture.decoding import open_file


def measure(inputs: Inputs) -> None:
    list(rtdetect.detect(inputs.webcam().path))
    for video in (inputs.webcam(), inputs.webcam(120)):
        timed = Stopwatch()
        assert timed("detect", list, rtdetect.detect(video.path)), "`detect` found no event"
        cost_ms = timed.spent_s["detect"] / video.frames * 1000
        figure(f"`detect`, {video.frames:,} frames", cost_ms, "ms a frame")

    for people, size in ((1, (320, 240)), (1, (1920, 1440)), (8, (640, 480))):
        detector, timed, tracks, count = rtdetect.Detector(), Stopwatch(), set(), 0
        frames = open_file(str(inputs.crowd_masks(people).path)).frames
        for frame in islice(frames, 2 * FPS, 14 * FPS):
            mask, count = frame.colour(size)[..., 0].copy(), count + 1
            tracks |= {each.track for each in timed("update", detector.update, mask, frame.time_s)}
        assert len(tracks) >= people, f"only {len(tracks)} of {people} people gave events"
        label = f"`Detector`, {people} in view, masks of {size[0]}x{size[1]}"
        figure(label, timed.spent_s["update"] / count * 1000, "ms a frame")
