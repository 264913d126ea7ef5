"""`replay` beside MediaPipe Pose, both at the recording's pace.

Work costs more when a process sleeps between frames, as it does for a camera.
"""

from costs import Round, compare_with_pose, decoding_ms, pose_ms, sampled_ms
from inputs import FPS, Inputs
from report import heading

ROUNDS = 3
SETTLED_S = 10.0


def one_round(inputs: Inputs) -> Round:
    once, webcam = inputs.webcam(), inputs.camera()
    own_ms = sampled_ms(webcam, settled_s=SETTLED_S, wall_s=2 * once.seconds * inputs.length)
    floor_ms = decoding_ms([webcam], fps=FPS, frames=round(once.frames * inputs.length))
    return Round(own_ms, floor_ms, pose_ms(inputs, [webcam], once.frames, FPS))


def measure(inputs: Inputs) -> None:
    heading(f"Webcam clip, to and fro, at {FPS} fps")
    rounds = range(max(1, round(ROUNDS * inputs.length)))
    compare_with_pose([one_round(inputs) for _ in rounds], in_all=True)
