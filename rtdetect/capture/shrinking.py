"""Shrinks a decoder's YUV planes by area, and only then converts them to BGR."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import WHOLE, F, U
from rtdetect.capture.frames import Channels
from rtdetect.prefetch import prefetch_row
from rtdetect.zones import Size

Bytes = NDArray[np.uint8]  # (row, column); a decoder pads its rows
Taps = NDArray[np.uint16]  # row 0 has each pixel's first source pixel, the others its weights
Matrix = tuple[float, float]  # the shares of red and of blue in luma

KEPT_LAYOUTS = 128
LANES = 4  # rows that share a 64-bit word, and so each look-up and multiplication
TAPS_AT_ONCE = 3
HALF_IN_EACH_LANE = np.uint64(0x0080_0080_0080_0080)


class Shrinker:
    """For frames of one layout. As in FFmpeg, two pixels side by side share their chroma."""

    def __init__(
        self, luma: Size, chroma: Size, size: Size, matrix: Matrix, full_range: bool
    ) -> None:
        width, height = size
        self._taps = (
            _taps(luma[0], width, luma[0] / width),
            _taps(luma[1], height, luma[1] / height),
            _taps(chroma[0], (width + 1) // 2, 2 * chroma[0] / width),
            _taps(chroma[1], height, chroma[1] / height),
        )
        red, blue = matrix
        black, per_luma, per_chroma = (0, 1.0, 1.0) if full_range else (16, 255 / 219, 255 / 224)
        to_blue, to_red = 2 * (1 - blue) * per_chroma, 2 * (1 - red) * per_chroma
        to_green = np.array([blue * to_blue, red * to_red]) / (red + blue - 1)
        self._factors = np.array([black, per_luma, to_blue, *to_green, to_red], F)

    def apply(self, luma: Bytes, blueness: Bytes, redness: Bytes) -> Channels:
        """The planes must be at least as large as the layout says."""
        return _shrink(luma, blueness, redness, *self._taps, self._factors)


shrinker = lru_cache(KEPT_LAYOUTS)(Shrinker)


def _taps(length: int, count: int, step: float) -> Taps:
    """Weigh the source pixels by how much of each target pixel's footprint they cover.

    Where it saves a pass, up to a third of each side is left out. That averages less noise away,
    but never less than at 640x480.
    """
    centres, reach = (np.arange(count) + 0.5) * step, max(step, 1) / 2
    starts, stops = np.clip(centres - reach, 0, length - 1), np.minimum(centres + reach, length)
    most = max(round(step / TAPS_AT_ONCE), 1) * TAPS_AT_ONCE
    first = np.maximum(np.floor(starts), np.rint((starts + stops - most) / 2))
    edges = (first + np.arange(most + 1)[:, None]).clip(starts, stops)
    weights = np.diff(np.rint(WHOLE * (edges - edges[0]) / (edges[-1] - edges[0])), axis=0)
    return np.vstack([first, weights]).astype(np.uint16)


@njit(cache=True, nogil=True)
def _shrink_plane(plane: Bytes, across: Taps, down: Taps) -> Bytes:
    """Rows are mixed first, which vectorises, so that few are left for the columns' look-ups."""
    width, height, length = across.shape[1], down.shape[1], plane.shape[1]
    small, sums = np.empty((height + LANES, width), np.uint8), np.empty((LANES, length), np.uint16)
    words, totals = np.zeros(length + len(across), U), np.empty(width, U)
    lanes, last = words.view(np.uint16), len(plane) - 1
    for top in range(0, height, LANES):
        for lane in range(LANES):
            y = min(top + lane, height - 1)
            for tap in range(1, len(down), TAPS_AT_ONCE):
                row = down[0, y] + tap - 1
                p, q, r = U(min(row, last)), U(min(row + 1, last)), U(min(row + 2, last))
                for ahead in range(TAPS_AT_ONCE):
                    prefetch_row(plane, down[0, min(y + LANES, height - 1)] + tap - 1 + ahead)
                a, b, c = down[tap, y], down[tap + 1, y], down[tap + 2, y]
                for x in range(length):
                    so_far = sums[lane, x] if tap > 1 else WHOLE // 2
                    sums[lane, x] = so_far + a * plane[p, x] + b * plane[q, x] + c * plane[r, x]
        for x in range(length):
            for lane in range(LANES):
                lanes[LANES * x + lane] = sums[lane, x] >> 8
        for tap in range(1, len(across), TAPS_AT_ONCE):
            for x in range(width):
                at = U(across[0, x]) + U(tap - 1)
                totals[x] = (
                    (totals[x] if tap > 1 else HALF_IN_EACH_LANE)
                    + U(across[tap, x]) * words[at]
                    + U(across[tap + 1, x]) * words[at + U(1)]
                    + U(across[tap + 2, x]) * words[at + U(2)]
                )
        for lane in range(LANES):
            for x in range(width):
                small[top + lane, x] = totals[x] >> U(16 * lane + 8)
    return small[:height]


@njit(cache=True, nogil=True, fastmath=True)
def _shrink(
    luma: Bytes,
    blueness: Bytes,
    redness: Bytes,
    across: Taps,
    down: Taps,
    chroma_across: Taps,
    chroma_down: Taps,
    factors: NDArray[np.float32],
) -> Channels:
    ys = _shrink_plane(luma, across, down)
    us = _shrink_plane(blueness, chroma_across, chroma_down)
    vs = _shrink_plane(redness, chroma_across, chroma_down)
    height, width = ys.shape
    black, per_luma, u_blue = factors[0], factors[1], factors[2]
    u_green, v_green, v_red = factors[3], factors[4], factors[5]
    channels = np.empty((3, height, width), np.uint8)
    pairs = np.empty((2, us.shape[1]), np.uint16)
    doubled = pairs.view(np.uint8)
    for y in range(height):
        for x in range(us.shape[1]):
            pairs[0, x], pairs[1, x] = us[y, x] * 0x0101, vs[y, x] * 0x0101
        for x in range(width):
            level = per_luma * (F(ys[y, x]) - black) + F(0.5)
            u, v = F(doubled[0, x]) - F(128), F(doubled[1, x]) - F(128)
            channels[0, y, x] = _byte(level + u_blue * u)
            channels[1, y, x] = _byte(level + u_green * u + v_green * v)
            channels[2, y, x] = _byte(level + v_red * v)
    return channels


@njit(cache=True, nogil=True, fastmath=True)
def _byte(level: np.float32) -> np.int32:
    return np.int32(min(max(level, F(0)), F(255)))


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    plane = np.zeros((2, 2), np.uint8)
    Shrinker((2, 2), (2, 2), (1, 1), (0.3, 0.1), full_range=True).apply(plane, plane, plane)
