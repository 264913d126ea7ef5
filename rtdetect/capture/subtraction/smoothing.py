"""Turns noisy evidence into a mask whose outline follows the picture's edges."""

import numpy as np
from numba import njit

from rtdetect.capture.pieces import fill_holes
from rtdetect.capture.subtraction.pictures import Channels, F, Plane, U, Window
from rtdetect.silhouette import Mask

SPREAD = 0.9  # the share of a pixel's evidence that comes from a neighbour of the same colour
EDGE_LEVELS = 18.0  # the step, summed over the channels, that halves that share
EDGE_PER_NOISE = 8.0
OWN_WEIGHT = 0.25  # keeps limbs that are too thin to outweigh what surrounds them
HOLE_AREA = 0.01  # of the foreground; the gap between an arm and the body is larger


def decide(channels: Channels, window: Window, evidence: Plane, noise: float) -> Mask:
    """Let evidence spread within areas of one colour, then keep what is positive."""
    per_level = F(1 / (EDGE_LEVELS + EDGE_PER_NOISE * noise))
    mask = _decide(channels, window[0].start, window[1].start, evidence, per_level)
    fill_holes(mask, HOLE_AREA)
    return mask


@njit(cache=True, nogil=True, fastmath=True)
def _decide(
    channels: Channels, top: int, left: int, evidence: Plane, per_level: np.float32
) -> Mask:
    height, width = evidence.shape
    spread, links = evidence.copy(), np.empty_like(evidence)
    _link(channels, top, left, 0, 1, per_level, links)
    _spread_along_rows(spread, links)
    _link(channels, top, left, 1, 0, per_level, links)
    _spread_along_columns(spread, links)
    positive = np.empty(height * width, np.uint8)
    own, shared = evidence.reshape(-1), spread.reshape(-1)
    for pixel in range(len(positive)):
        positive[pixel] = shared[pixel] + F(OWN_WEIGHT) * own[pixel] > 0
    return _majority(positive.reshape(height, width))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _link(
    channels: Channels,
    top: int,
    left: int,
    down: int,
    across: int,
    per_level: np.float32,
    links: Plane,
) -> None:
    """Set how strongly each pixel is tied to its neighbour in one direction."""
    height, width = links.shape
    pixels = channels.shape[1] * channels.shape[2]
    flat, stride = channels.reshape(-1), down * channels.shape[2] + across
    for row in range(height):
        start = (top + row) * channels.shape[2] + left
        blue, green, red = U(start), U(start + pixels), U(start + 2 * pixels)
        for x in range(U(max(min(width, pixels - start - stride), 0))):
            next_x = x + U(stride)
            step = abs(F(flat[blue + x]) - F(flat[blue + next_x]))
            step += abs(F(flat[green + x]) - F(flat[green + next_x]))
            step += abs(F(flat[red + x]) - F(flat[red + next_x]))
            links[row, x] = F(SPREAD) / (F(1) + (step * per_level) ** 2)


@njit(cache=True, nogil=True, fastmath=True)
def _spread_along_rows(values: Plane, links: Plane) -> None:
    """Each step waits for the one before it, so four rows advance together."""
    height, width = values.shape
    for first in range(0, height, 4):
        p, q = U(first), U(min(first + 1, height - 1))
        r, s = U(min(first + 2, height - 1)), U(min(first + 3, height - 1))
        a, b, c, d = values[p, 0], values[q, 0], values[r, 0], values[s, 0]
        for step in range(2 * width - 2):
            forward = step < width - 1
            link = U(step if forward else 2 * width - 3 - step)
            x = link + U(forward)
            a = values[p, x] + links[p, link] * (a - values[p, x])
            b = values[q, x] + links[q, link] * (b - values[q, x])
            c = values[r, x] + links[r, link] * (c - values[r, x])
            d = values[s, x] + links[s, link] * (d - values[s, x])
            values[p, x], values[q, x], values[r, x], values[s, x] = a, b, c, d


@njit(cache=True, nogil=True, fastmath=True)
def _spread_along_columns(values: Plane, links: Plane) -> None:
    height, width = values.shape
    for y in range(height - 1):
        above, row, link = values[y], values[y + 1], links[y]
        for x in range(width):
            row[x] += link[x] * (above[x] - row[x])
    for y in range(height - 2, -1, -1):
        below, row, link = values[y + 1], values[y], links[y]
        for x in range(width):
            row[x] += link[x] * (below[x] - row[x])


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
