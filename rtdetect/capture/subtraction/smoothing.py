"""Turns noisy evidence into a mask whose outline follows the picture's edges."""

import cv2
import numpy as np
from numba import njit

from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtraction.pictures import Channels, F, Plane, Window
from rtdetect.silhouette import Mask

SPREAD = 0.9  # the share of a pixel's evidence that comes from a neighbour of the same colour
EDGE_LEVELS = 18.0  # the step, summed over the channels, that halves that share
EDGE_PER_NOISE = 8.0
OWN_WEIGHT = 0.25  # keeps limbs that are too thin to outweigh what surrounds them
HOLE_AREA = 0.01  # of the foreground


def decide(channels: Channels, window: Window, evidence: Plane, noise: float) -> Mask:
    """Let evidence spread within areas of one colour, then keep what is positive."""
    crop = np.ascontiguousarray(channels[:, window[0], window[1]])
    across, down = _links(crop, F(1 / (EDGE_LEVELS + EDGE_PER_NOISE * noise)))
    # Rows are swept as columns, because only independent sweeps side by side vectorise.
    spread = cv2.transpose(evidence)
    _sweep(spread, cv2.transpose(across))
    spread = cv2.transpose(spread)
    _sweep(spread, down)
    positive = cv2.scaleAdd(evidence, OWN_WEIGHT, spread) > 0
    mask = np.asarray(cv2.medianBlur(positive.view(np.uint8), 3), np.uint8)
    _fill_holes(mask)
    return mask


def _fill_holes(mask: Mask) -> None:
    """Fill what is too small to be the gap between an arm and the body."""
    gaps = find_pieces(mask ^ 1)
    if len(gaps.extents) > 1:
        mask |= gaps.select(gaps.areas < HOLE_AREA * cv2.countNonZero(mask))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _links(crop: Channels, per_level: float) -> tuple[Plane, Plane]:
    """How strongly each pixel is tied to the next one in its row, and in its column."""
    _, height, width = crop.shape
    links = np.zeros((2, height * width), np.float32)
    blue, green, red = crop[0].reshape(-1), crop[1].reshape(-1), crop[2].reshape(-1)
    for axis, stride in enumerate((1, width)):
        next_blue, next_green, next_red, out = (
            blue[stride:],
            green[stride:],
            red[stride:],
            links[axis],
        )
        for pixel in range(len(next_blue)):
            step = abs(F(blue[pixel]) - F(next_blue[pixel])) + abs(
                F(red[pixel]) - F(next_red[pixel])
            )
            step = (step + abs(F(green[pixel]) - F(next_green[pixel]))) * per_level
            out[pixel] = F(SPREAD) / (F(1) + step * step)
    return links[0].reshape(height, width), links[1].reshape(height, width)


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(values: Plane, links: Plane) -> None:
    """Filter each column recursively, down and then up."""
    height, width = values.shape
    carried = values[0].copy()
    for y in range(1, height):
        for x in range(width):
            carried[x] = values[y, x] + links[y - 1, x] * (carried[x] - values[y, x])
            values[y, x] = carried[x]
    for y in range(height - 2, -1, -1):
        for x in range(width):
            carried[x] = values[y, x] + links[y, x] * (carried[x] - values[y, x])
            values[y, x] = carried[x]
