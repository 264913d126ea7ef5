"""Turns noisy evidence into a mask whose outline follows the picture's edges."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, U
from rtdetect.capture.frames import Channels
from rtdetect.capture.pieces import Pieces, find_solid_pieces
from rtdetect.capture.subtraction.pictures import BAND_ROWS, Plane, Spans
from rtdetect.silhouette import Mask

SPREAD = 0.9  # the share of a pixel's evidence that comes from a neighbour of the same colour
EDGE_LEVELS = 18.0  # the step, summed over the channels, that halves that share
EDGE_PER_NOISE = 8.0
OWN_WEIGHT = 0.25  # keeps limbs that are too thin to outweigh what surrounds them
HOLE_AREA = 0.01  # of the foreground; the gap between an arm and the body is larger

Index = int | np.uint64


def decide(channels: Channels, region: Spans, evidence: Plane, noise: float) -> Pieces:
    """Let evidence spread within areas of one colour, then keep what is positive.

    The rows of each band must have the same span.
    """
    mask = _decide(channels, region, evidence, 1 / (EDGE_LEVELS + EDGE_PER_NOISE * noise))
    # Nothing is known of the pixels outside the region, so later steps must never be led there.
    return find_solid_pieces(mask, HOLE_AREA, region)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _decide(channels: Channels, region: Spans, evidence: Plane, per_level: float) -> Mask:
    """Spread to the right and back, then down and back, a band at a time while it is in cache."""
    height, width = evidence.shape
    spread, upward = np.empty((height, width), F), np.empty((height, width), F)
    leftward, scale, one = np.empty((BAND_ROWS, width), F), F(per_level), U(1)
    for top in range(0, height, BAND_ROWS):
        start, stop = U(region[top, 0]), U(region[top, 1])
        if start == stop:
            continue
        bottom = min(top + BAND_ROWS, height)
        for y in range(U(top), U(bottom)):
            for x in range(start, stop):
                spread[y, x] = evidence[y, x]
            # Whole strips vectorise best, so the first pixel gets a link that is never used.
            for x in range(max(start, one), stop):
                leftward[y - U(top), x] = _link(channels, y, x, y, x - one, scale)
        _spread_along_rows(spread, leftward, top, start, stop)
        for y in range(U(max(top, 1)), U(bottom)):
            for x in range(max(start, U(region[y - one, 0])), min(stop, U(region[y - one, 1]))):
                link = upward[y, x] = _link(channels, y, x, y - one, x, scale)
                spread[y, x] += link * (spread[y - one, x] - spread[y, x])
    positive = np.zeros((height, width), np.uint8)
    for row in range(height - 1, -1, -1):
        level, below, start, stop = U(row), U(row + 1), U(region[row, 0]), U(region[row, 1])
        if row < height - 1:
            for x in range(max(start, U(region[below, 0])), min(stop, U(region[below, 1]))):
                spread[level, x] += upward[below, x] * (spread[below, x] - spread[level, x])
        for x in range(start, stop):
            positive[level, x] = spread[level, x] + F(OWN_WEIGHT) * evidence[level, x] > 0
    return _majority(positive)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _link(
    channels: Channels, y: Index, x: Index, other_y: Index, other_x: Index, per_level: np.float32
) -> np.float32:
    """How strongly a pixel is tied to a neighbour."""
    step = abs(F(channels[0, y, x]) - F(channels[0, other_y, other_x]))
    step += abs(F(channels[1, y, x]) - F(channels[1, other_y, other_x]))
    step += abs(F(channels[2, y, x]) - F(channels[2, other_y, other_x]))
    return F(SPREAD) / (F(1) + (step * per_level) ** 2)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _spread_along_rows(values: Plane, links: Plane, top: int, start: U, stop: U) -> None:
    """Each step waits for the one before it, so a band's four rows advance together."""
    last, one = len(values) - 1, U(1)
    p, q, r, s = U(top), U(min(top + 1, last)), U(min(top + 2, last)), U(min(top + 3, last))
    j, k, m = q - p, r - p, s - p
    a, b, c, d = values[p, start], values[q, start], values[r, start], values[s, start]
    for x in range(start + one, stop):
        a, b = _mix(values[p, x], a, links[0, x]), _mix(values[q, x], b, links[j, x])
        c, d = _mix(values[r, x], c, links[k, x]), _mix(values[s, x], d, links[m, x])
        values[p, x], values[q, x], values[r, x], values[s, x] = a, b, c, d
    for step in range(one, stop - start):
        link, at = stop - step, stop - step - one
        a, b = _mix(values[p, at], a, links[0, link]), _mix(values[q, at], b, links[j, link])
        c, d = _mix(values[r, at], c, links[k, link]), _mix(values[s, at], d, links[m, link])
        values[p, at], values[q, at], values[r, at], values[s, at] = a, b, c, d


@njit(cache=True, nogil=True, fastmath={"contract"})
def _mix(own: np.float32, carried: np.float32, link: np.float32) -> np.float32:
    return link * carried + (own - link * own)  # one operation waits for `carried`, not two


@njit(cache=True, nogil=True)
def _majority(mask: Mask) -> Mask:
    """The 3x3 median. The outer columns and rows are left as they are."""
    height, width = mask.shape
    smooth = mask.copy()
    flat, out = mask.reshape(-1), smooth.reshape(-1)[width + 1 :]
    above, level, below = flat, flat[width:], flat[2 * width :]
    sums = np.empty(len(below), np.uint8)
    for pixel in range(len(sums)):
        sums[pixel] = above[pixel] + level[pixel] + below[pixel]
    for pixel in range(len(sums) - 2):
        out[pixel] = np.uint8(sums[pixel] + sums[pixel + 1] + sums[pixel + 2]) >= 5
    for y in range(height):
        smooth[y, 0], smooth[y, width - 1] = mask[y, 0], mask[y, width - 1]
    return smooth
