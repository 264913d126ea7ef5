"""Draws projected capsules: (solid, end, column and row and radius)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.silhouette import Mask

MARGIN_PX = 4
FAR_PX = 99.0
NOISE_PX = 256


@njit(cache=True, nogil=True, fastmath=True)
def _bounds(solids: Floats, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for solid in solids:
        for x, y, radius in solid:
            if radius > 0:
                left, right = min(left, x - radius - MARGIN_PX), max(right, x + radius + MARGIN_PX)
                top, bottom = min(top, y - radius - MARGIN_PX), max(bottom, y + radius + MARGIN_PX)
    x0, y0 = max(0, int(left)), max(0, int(top))
    return x0, y0, max(x0, min(width, int(right))), max(y0, min(height, int(bottom)))


@njit(cache=True, nogil=True, fastmath=True)
def distances(solids: Floats, width: int, height: int) -> tuple[NDArray[np.float32], int, int]:
    """Pixels to the nearest solid, negative inside, over a box round them; and its corner."""
    left, top, right, bottom = _bounds(solids, width, height)
    field = np.full((bottom - top, right - left), FAR_PX, np.float32)
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(solids)):
        x0, y0, x1, y1 = _bounds(solids[index : index + 1], width, height)
        ax, ay, radius = solids[index, 0].astype(np.float32)
        dx, dy, taper = (solids[index, 1] - solids[index, 0]).astype(np.float32)
        inverse = one / (dx * dx + dy * dy + np.float32(1e-6))
        for y in range(y0, y1):
            line = field[y - top, x0 - left : x1 - left]
            py, start = np.float32(y + 0.5) - ay, np.float32(x0 + 0.5) - ax
            for i in range(line.size):
                px = start + np.float32(i)
                along = min(max((px * dx + py * dy) * inverse, zero), one)
                ex, ey = px - along * dx, py - along * dy
                line[i] = min(line[i], np.sqrt(ex * ex + ey * ey) - radius - along * taper)
    return field, left, top


@njit(cache=True, nogil=True, fastmath=True)
def rough_mask(
    solids: Floats,
    erasers: Floats,
    swell: NDArray[np.float32],
    noise: NDArray[np.float32],
    noise_at: tuple[int, int],
    flicker: float,
) -> tuple[Mask, int, int]:
    """A tight mask and its corner. Edges move out by `swell`, and by `flicker` times `noise`."""
    height, width = swell.shape
    field, left, top = distances(solids, width, height)
    mask = np.zeros((len(field), field.shape[1]), np.uint8)
    for y in range(len(field)):
        fixed = swell[top + y, left:]
        passing = noise[(top + y + noise_at[1]) % NOISE_PX, (left + noise_at[0]) % NOISE_PX :]
        for x in range(field.shape[1]):
            # Where the subtractor is nearly blind, it is also least steady.
            unsteady = flicker * (1 - 0.5 * min(fixed[x], 0))
            mask[y, x] = max(field[y, x], -4.0) < min(fixed[x] + unsteady * passing[x], 3.0)
    erased, erased_left, erased_top = distances(erasers, width, height)
    for y in range(max(top, erased_top), min(top + len(mask), erased_top + len(erased))):
        for x in range(
            max(left, erased_left), min(left + mask.shape[1], erased_left + erased.shape[1])
        ):
            if erased[y - erased_top, x - erased_left] < 0:
                mask[y - top, x - left] = 0

    x0, y0, x1, y1 = mask.shape[1], len(mask), 0, 0
    for y in range(len(mask)):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                x0, x1, y0, y1 = min(x0, x), max(x1, x + 1), min(y0, y), y + 1
    return mask[y0:y1, x0:x1].copy(), left + x0, top + y0
