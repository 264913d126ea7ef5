"""`replay --fast` beside plain decoding, at 1080p and in an empty room. rivals.py has the method.

The empty room is one real picture with fresh sensor noise on each frame.
"""

from inputs import Inputs
from report import figure, heading
from rivals import in_turns


def measure(inputs: Inputs) -> None:
    for title, once, endless_s, occupied, target in (
        ("Webcam clip at 1920x1080", inputs.webcam(size="1920x1080"), 300, True, 1.4),
        ("Empty, still room", inputs.empty_room(), 1800, False, 1.5),
    ):
        heading(f"{title}: {once}")
        costs = in_turns(inputs, [inputs.repeated(once, endless_s)])
        assert costs.saw_people == occupied, f"rtdetect saw people: {costs.saw_people}"
        assert bool(costs.messages) == occupied, f"the pipeline gave {costs.messages} messages"
        figure("decoding alone", costs.floor_ms, "ms a frame")
        figure("rtdetect", costs.own_ms, "ms a frame")
        figure("against decoding alone", costs.own_ms / costs.floor_ms, "times", at_most=target)
