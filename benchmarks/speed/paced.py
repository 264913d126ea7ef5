"""`replay` beside MediaPipe Pose, both at the recording's pace.

Work costs more when a process sleeps between frames, as it does for a camera. rtdetect's processes
are sampled from outside, between two of its statuses, once it has settled.
"""

from costs import compare_with_pose, decoding_ms, pose_ms
from inputs import FPS, Inputs
from processes import RTDETECT, Running, free_address
from report import heading

from rtdetect.stream.subscriber import Subscription

SETTLED_S = 3.0


def measure(inputs: Inputs) -> None:
    once, address = inputs.webcam(), free_address()
    webcam, timed_s = inputs.camera(), 2 * once.seconds * inputs.length
    heading(f"Webcam clip, to and fro, at {FPS} fps")
    command = (*RTDETECT, "replay", "--json", "--publish", address, webcam.path)
    with Subscription(address, statuses=True) as subscription, Running(*command) as running:
        statuses = running.statuses(subscription)
        first = next(status for status in statuses if status.time >= SETTLED_S)
        before_s = running.cpu_s()
        last = next(status for status in statuses if status.time >= first.time + timed_s)
        own_ms = (running.cpu_s() - before_s) / (last.frames - first.frames) * 1000
        assert running.output.read_text(), "the pipeline found no event"
    floor_ms = decoding_ms([webcam], fps=FPS, frames=round(once.frames * inputs.length))
    compare_with_pose(own_ms, floor_ms, pose_ms(inputs, [webcam], once.frames, FPS), in_all=True)
