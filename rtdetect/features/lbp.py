"""Local binary pattern histograms of the two templates."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.features.settings import FeatureSettings
from rtdetect.silhouette import Box, Mask

REGIONS = 4  # top left, top right, bottom left, bottom right of the centroid
TIE = 1e-3  # an interpolated neighbour this close to the centre equals it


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
        self.weights = np.stack(
            [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across],
            axis=1,
        ).astype(np.float32)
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

    def codes(self, image: Mask) -> NDArray[np.int32]:
        """Each pixel's code, or -1 where its neighbourhood is flat. Outside the image is 0."""
        height, width = image.shape
        margin = self.margin
        grown = _codes(image, (0, 0, width, height), self.corners, self.weights, margin)
        return grown[margin : margin + height, margin : margin + width]

    def histogram(
        self, mhi: Mask, mei: Mask, bounds: Box, centroid: tuple[int, int], out: NDArray[np.float32]
    ) -> None:
        """Fill `out` with the MHI's four regional histograms, then the MEI's. It sums to 1."""
        _histogram(
            mhi, mei, bounds, centroid, self.corners, self.weights, self.margin, self.bin_of_code,
            self._shares, out.reshape(2, REGIONS, self.bins),
        )  # fmt: skip

    def mirror_order(self) -> NDArray[np.int64]:
        """The indices that turn a histogram into that of the mirror image, for even `points`."""
        bins = np.empty(self.bins, np.int64)
        bins[self.bin_of_code] = self.bin_of_code[self._mirrored_code]
        return np.arange(self.size).reshape(2, 2, 2, self.bins)[:, :, ::-1][..., bins].ravel()


@njit(cache=True, nogil=True, fastmath=True)
def _codes(
    image: Mask, bounds: Box, corners: NDArray[np.int64], weights: NDArray[np.float32], margin: int
) -> NDArray[np.int32]:
    """Codes of `bounds` grown by `margin`; rows may run on past that, with -1."""
    left, top, right, bottom = bounds
    # One flat, padded copy lets each neighbour be a single vectorised pass.
    stride, rows = right - left + 2 * margin, bottom - top + 2 * margin
    count, lead = rows * stride, (margin + 1) * (stride + 1)
    padded = np.zeros(count + 2 * lead, np.float32)
    for y in range(top, bottom):
        target, source = padded[lead + (y - top + margin) * stride + margin :], image[y, left:right]
        for x in range(source.size):
            target[x] = source[x]

    centre = padded[lead:]
    codes, textured = np.zeros(count, np.int32), np.zeros(count, np.int32)
    tie = np.float32(TIE)
    for point in range(len(corners)):
        at = lead + corners[point, 0] * stride + corners[point, 1]
        a, b, c, d = padded[at:], padded[at + 1 :], padded[at + stride :], padded[at + stride + 1 :]
        wa, wb, wc, wd = weights[point]
        bit = np.int32(1 << point)
        for i in range(count):
            difference = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] - centre[i]
            codes[i] |= bit if difference > -tie else np.int32(0)
            textured[i] |= abs(difference) > tie
    for i in range(count):
        codes[i] = codes[i] if textured[i] else -1
    return codes.reshape(rows, stride)


@njit(cache=True, nogil=True)
def _region_weights(areas: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equation 3: a region weighs its share of the moving pixels."""
    return areas / areas.sum()


@njit(cache=True, nogil=True)
def _histogram(
    mhi: Mask,
    mei: Mask,
    bounds: Box,
    centroid: tuple[int, int],
    corners: NDArray[np.int64],
    weights: NDArray[np.float32],
    margin: int,
    bin_of_code: NDArray[np.int64],
    template_shares: tuple[float, float],
    out: NDArray[np.float32],
) -> None:
    left, top, right, bottom = bounds
    centre_x, centre_y = centroid
    out[:] = 0

    areas = np.zeros(REGIONS)
    codes = _codes(mhi, bounds, corners, weights, margin)
    for y in range(top, bottom):
        history, line = mhi[y, left:right], codes[y - top + margin, margin:]
        for x in range(history.size):
            if history[x]:
                region = 2 * (y >= centre_y) + (x + left >= centre_x)
                areas[region] += 1
                if line[x] >= 0:
                    out[0, region, bin_of_code[line[x]]] += 1

    codes = _codes(mei, bounds, corners, weights, margin)
    for y in range(codes.shape[0]):
        line = codes[y]
        for x in range(line.size):
            if line[x] >= 0:
                region = 2 * (y + top - margin >= centre_y) + (x + left - margin >= centre_x)
                out[1, region, bin_of_code[line[x]]] += 1

    equal = np.full(REGIONS, 1 / REGIONS)
    for template, shares in enumerate((_region_weights(areas) if areas.any() else equal, equal)):
        for region in range(REGIONS):
            counts = out[template, region]
            if not counts.any():
                counts[bin_of_code[-1]] = 1  # the code of a flat area, so that the sum holds
            counts *= np.float32(template_shares[template] * shares[region] / counts.sum())
