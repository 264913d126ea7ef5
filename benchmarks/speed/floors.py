"""`replay --fast` beside plain decoding, at 1080p and in an empty room.

The empty room is one real picture with fresh sensor noise on each frame. Start-up is subtracted.
"""

from costs import decoding_ms, steady_ms
from inputs import Inputs
from report import figure, heading


def measure(inputs: Inputs) -> None:
    for title, video, occupied, target in (
        ("Webcam clip at 1920x1080", inputs.webcam(90, "1920x1080"), True, 1.4),
        ("Empty, still room", inputs.empty_room(360), False, 1.5),
    ):
        heading(f"{title}: {video}")
        own_ms, usage = steady_ms(inputs, [video])
        assert bool(usage.messages) == occupied, f"the pipeline gave {len(usage.messages)} messages"
        floor_ms = decoding_ms([video], frames=video.frames // 2)
        shrunk_ms = decoding_ms([video], shrink=True, frames=video.frames // 4)
        figure("decoding alone", floor_ms, "ms a frame")
        figure("decoding and shrinking", shrunk_ms, "ms a frame")
        figure("rtdetect", own_ms, "ms a frame")
        figure("against decoding alone", own_ms / floor_ms, "times", at_most=target)
        figure("against decoding and shrinking", own_ms / shrunk_ms, "times")
