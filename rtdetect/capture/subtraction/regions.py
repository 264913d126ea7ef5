"""Finds the part of a picture that could hold any foreground, so that only that is weighed."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, U, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.pictures import BAND_ROWS, STRIP_PX, Colours, Plane, Spans

CHANGED_TOLERANCES = 1.3
MARGIN_ROWS = 6
MARGIN_COLUMNS = STRIP_PX // 2


def changed_region(channels: Channels, background: Background) -> tuple[Spans, int]:
    """Return the region and its area in pixels."""
    return _changed_region(
        channels, background.colour, background.gain, background.tolerance, background.trust
    )


@njit(cache=True, nogil=True, fastmath=True)
def _changed_region(
    channels: Channels, colour: Colours, gain: Vector, tolerance: Plane, trust: Plane
) -> tuple[Spans, int]:
    """Surround the strips in which two pixels have changed, on two sampled rows running."""
    height, width = trust.shape
    spans = np.zeros((height, 2), np.int32)
    words = np.zeros((width + STRIP_PX - 1) // STRIP_PX * 2, np.uint64)
    earlier, changed = np.zeros(len(words), np.uint64), words.view(np.uint8)
    to_blue, to_green, to_red = gain[0], gain[1], gain[2]
    for y in range(0, height, 2):
        for x in range(width):
            blue = abs(F(channels[0, y, x]) - min(to_blue * colour[0, y, x], F(255)))
            green = abs(F(channels[1, y, x]) - min(to_green * colour[1, y, x], F(255)))
            red = abs(F(channels[2, y, x]) - min(to_red * colour[2, y, x], F(255)))
            differs = max(blue, green, red) > F(CHANGED_TOLERANCES) * tolerance[y, x]
            changed[x] = differs | (trust[y, x] < 0)
        left, right = width, 0
        for word in range(0, len(words), 2):
            both = (words[word] & earlier[word]) + ((words[word + 1] & earlier[word + 1]) << U(1))
            if both & (both - U(1)):
                left, right = min(left, word * 8), word * 8 + STRIP_PX
            earlier[word], earlier[word + 1] = words[word], words[word + 1]
        if right:
            top = max(y - 2 - MARGIN_ROWS, 0) // BAND_ROWS * BAND_ROWS
            for band in range(top, min(y + MARGIN_ROWS + 1, height), BAND_ROWS):
                spans[band, 0] = min(spans[band, 0], left) if spans[band, 1] else left
                spans[band, 1] = max(spans[band, 1], right)
    area = 0
    for y in range(height - 1, -1, -1):
        band = y // BAND_ROWS * BAND_ROWS
        if spans[band, 1]:
            length = min(spans[band, 1] - spans[band, 0] + 2 * MARGIN_COLUMNS, width)
            start = min(max(spans[band, 0] - MARGIN_COLUMNS, 0), width - length)
            spans[y, 0], spans[y, 1] = start, start + length
            area += length
    return spans, area
