"""`replay --fast` with 1 person in view, and with 8.

Real people's masks are painted into the empty room, so that the whole pipeline runs. Start-up is
subtracted.
"""

from costs import decoding_ms, steady_ms
from inputs import CELL, Inputs
from report import figure


def measure(inputs: Inputs) -> None:
    for people in (1, 8):
        video = inputs.crowd(people, 90)
        cost_ms, usage = steady_ms(inputs, [video])
        boxes = (each["box"] for each in usage.messages)
        cells = {((x + w // 2) // CELL[0], (y + h // 2) // CELL[1]) for x, y, w, h in boxes}
        assert len(cells) == people, f"{len(cells)} of {people} people gave events"
        label = f"{people} in view; decoding alone takes {decoding_ms([video], frames=720):.2f} ms"
        figure(label, cost_ms, "ms a frame")
