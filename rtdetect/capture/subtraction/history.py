"""Remembers, for each pixel, how long it has been still and what the segmenter made of it."""

import numpy as np
from numba import njit

from rtdetect.arrays import F
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.pictures import Plane
from rtdetect.silhouette import Mask

MOVED_TOLERANCES = 1.3


class History:
    """`personhood` sums the votes for a person since the pixel last changed."""

    def __init__(self, channels: Channels, trust: Plane) -> None:
        self.still_s = np.zeros_like(trust)
        self.personhood = np.maximum(-trust, F(0))
        self.moved = np.zeros(trust.shape, np.uint8)  # since the caller last cleared it
        self._earlier = channels

    def update(self, channels: Channels, tolerance: Plane, step_s: float) -> None:
        _update(
            channels, self._earlier, tolerance, F(step_s), self.still_s, self.personhood, self.moved
        )
        self._earlier = channels


@njit(cache=True, nogil=True, fastmath=True)
def _update(
    channels: Channels,
    earlier: Channels,
    tolerance: Plane,
    step_s: np.float32,
    still_s: Plane,
    personhood: Plane,
    moved: Mask,
) -> None:
    for y in range(tolerance.shape[0]):
        for x in range(tolerance.shape[1]):
            blue = abs(F(channels[0, y, x]) - F(earlier[0, y, x]))
            green = abs(F(channels[1, y, x]) - F(earlier[1, y, x]))
            red = abs(F(channels[2, y, x]) - F(earlier[2, y, x]))
            changed = max(blue, green, red) > F(MOVED_TOLERANCES) * tolerance[y, x]
            kept = F(0) if changed else F(1)
            still_s[y, x] = kept * (still_s[y, x] + step_s)
            personhood[y, x] *= kept
            moved[y, x] |= changed
