"""`replay` beside MediaPipe Pose, both at the recording's pace.

Work costs more when a process sleeps between frames, as it does for a camera. The three take turns,
each of one round of the clip; rtdetect is suspended meanwhile, and catches up before it is timed.
"""

from contextlib import closing
from statistics import mean

from costs import decoding_ms
from inputs import FPS, Inputs
from report import heading
from rivals import Pose, compare_with_pose, replaying

TURNS = 4
SETTLED_S = 10.0
CATCH_UP_S = 2.0


def measure(inputs: Inputs) -> None:
    once, webcam, own_ms, floor_ms = inputs.webcam(), inputs.repeated(inputs.webcam(), 1800), [], []
    heading(f"Webcam clip, to and fro, at {FPS} fps")
    with (
        closing(Pose(inputs, [webcam], webcam.frames, FPS)) as pose,
        replaying(webcam.path) as replay,
    ):
        replay.settle(SETTLED_S)
        for _ in range(max(1, round(TURNS * inputs.length))):
            replay.play(CATCH_UP_S)
            before_s, before_frames = replay.running.cpu_s(), replay.frames
            replay.play(once.seconds)
            own_ms.append(
                (replay.running.cpu_s() - before_s) / (replay.frames - before_frames) * 1000
            )
            with replay.suspended():
                floor_ms.append(decoding_ms([once], fps=FPS))
                pose.advance(once.frames)
        costs = replay.costs(mean(own_ms), mean(floor_ms))
    assert costs.messages, "the pipeline found no event"
    compare_with_pose(costs, pose, in_all=True)
