"""Local binary pattern histograms of the two templates."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Floats, Vector
from rtdetect.features.settings import FeatureSettings
from rtdetect.silhouette import Box, Mask

REGIONS = 4  # top left, top right, bottom left, bottom right of the centroid
# Whole numbers make ties exact. This many steps, times the largest tau, still fit 16 bits.
WEIGHT_STEPS = 512
TEXTURED = np.int16(1 << 14)  # above any code

Shorts = NDArray[np.int16]


class Lbp:
    """The circular (points, radius) operator, with bilinear sampling."""

    def __init__(self, settings: FeatureSettings) -> None:
        points, radius = settings.points, settings.radius
        self._shares = {"both": (0.5, 0.5), "mhi": (1.0, 0.0), "mei": (0.0, 1.0)}[
            settings.templates
        ]
        angles = 2 * np.pi * np.arange(points) / points
        samples = np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)
        corner = np.floor(samples)
        down, across = (samples - corner).T
        self.corners = corner.astype(np.int64)
        weights = np.stack(
            [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across],
            axis=1,
        )
        self.weights = np.rint(weights * WEIGHT_STEPS).astype(np.int16)
        self.margin = math.ceil(radius)

        bits = (np.arange(2**points)[:, None] >> np.arange(points)) & 1
        own_bin = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= (
            2 if settings.uniform else points
        )
        self.bin_of_code = np.where(own_bin, np.cumsum(own_bin) - 1, own_bin.sum())
        self.bins = int(self.bin_of_code.max()) + 1
        self.size = 2 * REGIONS * self.bins
        self._mirrored_code = bits[:, (points // 2 - np.arange(points)) % points] @ (
            1 << np.arange(points)
        )

    def codes(self, image: Mask) -> Shorts:
        """Each pixel's code, or -1 where its neighbourhood is flat. Outside the image is 0."""
        height, width = image.shape
        margin = self.margin
        grown = _codes(image, (0, 0, width, height), self.corners, self.weights, margin, False)
        own = grown[margin : margin + height, margin : margin + width]
        return np.where(own, own - TEXTURED, -1)

    def histogram(
        self, mhi: Mask, mei: Mask, bounds: Box, centroid: tuple[int, int], out: NDArray[np.float32]
    ) -> None:
        """Fill `out` with the MHI's four regional histograms, then the MEI's. It sums to 1."""
        _histogram(
            mhi, mei, bounds, centroid, self.corners, self.weights, self.margin, self.bin_of_code,
            self._shares, out,
        )  # fmt: skip

    def mirror_order(self) -> NDArray[np.int64]:
        """The indices that turn a histogram into that of the mirror image, for even `points`."""
        bins = np.empty(self.bins, np.int64)
        bins[self.bin_of_code] = self.bin_of_code[self._mirrored_code]
        return np.arange(self.size).reshape(2, 2, 2, self.bins)[:, :, ::-1][..., bins].ravel()


@njit(cache=True, nogil=True)
def _codes(
    image: Mask, bounds: Box, corners: NDArray[np.int64], weights: Shorts, margin: int, lit: bool
) -> Shorts:
    """Codes of `bounds` grown by `margin`, with TEXTURED added; rows may run on past that.

    It is 0 where the neighbourhood is flat or, if only `lit` pixels count, where the pixel is 0.
    """
    left, top, right, bottom = bounds
    # One flat, padded copy lets each neighbour be a single vectorised pass.
    stride, rows = (right - left + 2 * margin + 3) // 4 * 4, bottom - top + 2 * margin
    count, lead = rows * stride, (margin + 1) * (stride + 1)
    padded = np.zeros(count + 2 * lead, np.int16)
    pixels, width = image.ravel(), np.uint64(right - left)
    for y in range(top, bottom):
        target = np.uint64(lead + (y - top + margin) * stride + margin)
        source = np.uint64(y * image.shape[1] + left)
        for x in range(width):
            padded[target + x] = pixels[source + x]

    centre, codes, none = padded[lead:], np.zeros(count, np.int16), np.int16(0)
    for point in range(len(corners)):
        at = lead + corners[point, 0] * stride + corners[point, 1]
        a, b, c, d = padded[at:], padded[at + 1 :], padded[at + stride :], padded[at + stride + 1 :]
        wa, wb, wc, wd = weights[point]
        whole, bit = wa + wb + wc + wd, np.int16(1 << point)
        for i in range(count):
            difference = np.int16(wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] - whole * centre[i])
            codes[i] |= (bit if difference >= none else none) | (TEXTURED if difference else none)
    least = np.int16(lit)
    for i in range(count):
        codes[i] *= (codes[i] >= TEXTURED) & (centre[i] >= least)
    return codes.reshape(rows, stride)


@njit(cache=True, nogil=True)
def _count(codes: Shorts, x: int, y: int, bin_of_code: NDArray[np.int64], out: Vector) -> None:
    """Into the four regions that meet at (x, y). Most pixels are flat, so look at four at once."""
    words = codes.view(np.uint64)
    for row in range(words.shape[0]):
        for word in range(words.shape[1]):
            if words[row, word]:
                for column in range(4 * word, 4 * word + 4):
                    code, region = codes[row, column], 2 * (row >= y) + (column >= x)
                    out[region, bin_of_code[code & (TEXTURED - 1)]] += np.float32(code != 0)


@njit(cache=True, nogil=True)
def _region_weights(mhi: Mask, bounds: Box, centroid: tuple[int, int]) -> Floats:
    """Equation 3: a region weighs its share of the moving pixels. With none, all are equal."""
    left, top, right, bottom = bounds
    moving = np.zeros((2, mhi.shape[1]), np.int16)
    for y in range(top, bottom):
        half = int(y >= centroid[1])
        for x in range(mhi.shape[1]):
            moving[half, x] += mhi[y, x] != 0
    areas = np.zeros(REGIONS)
    for half in range(2):
        for x in range(left, right):
            areas[2 * half + (x >= centroid[0])] += moving[half, x]
    return areas / areas.sum() if areas.any() else np.full(REGIONS, 1 / REGIONS)


@njit(cache=True, nogil=True, fastmath=True)
def _histogram(
    mhi: Mask,
    mei: Mask,
    bounds: Box,
    centroid: tuple[int, int],
    corners: NDArray[np.int64],
    weights: Shorts,
    margin: int,
    bin_of_code: NDArray[np.int64],
    template_shares: tuple[float, float],
    histogram: Vector,
) -> None:
    histogram[:] = 0
    out = histogram.reshape(2, REGIONS, -1)
    x, y = centroid[0] - bounds[0] + margin, centroid[1] - bounds[1] + margin
    for template, image in enumerate((mhi, mei)):
        codes = _codes(image, bounds, corners, weights, margin, template == 0)
        _count(codes, x, y, bin_of_code, out[template])

    equal = np.full(REGIONS, 1 / REGIONS)
    for template, shares in enumerate((_region_weights(mhi, bounds, centroid), equal)):
        for region in range(REGIONS):
            counts, total = out[template, region], np.float32(0)
            for i in range(counts.size):
                total += counts[i]
            if not total:
                counts[bin_of_code[-1]] = total = np.float32(1)  # a flat area, so the sum holds
            gain = np.float32(template_shares[template] * shares[region] / total)
            for i in range(counts.size):
                counts[i] *= gain
