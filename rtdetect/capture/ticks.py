"""Brings any frame rate to the models' rate."""

import math

from rtdetect.silhouette import MODEL_RATE_HZ

# A frame this early still serves a tick, so that timestamp jitter does not change the choice.
EARLY_TICKS = 0.25
# After a longer pause the picture is not repeated: the worker sees a gap instead.
MAX_REPEATS = 4


class Ticker:
    """Says how many ticks each frame stands for: 0 to skip it, 2 or more for a slow source.

    A frame that one Ticker keeps gets the same count from another that sees only kept frames.
    """

    def __init__(self) -> None:
        self._last_tick: int | None = None

    def advance(self, time_s: float) -> int:
        tick = math.floor(time_s * MODEL_RATE_HZ + EARLY_TICKS)
        passed = 1 if self._last_tick is None else tick - self._last_tick
        if passed <= 0:
            return 0
        self._last_tick = tick
        return passed if passed <= MAX_REPEATS else 1
