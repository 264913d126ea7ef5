"""Measures what the camera did between a reference and a picture: exposure, drift and noise."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import F, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.drift import Drift, fit_drift
from rtdetect.capture.subtraction.pictures import Colours, Points
from rtdetect.silhouette import Mask

SAMPLES = 900
MIN_SAMPLES = 40
BORDER_PX = 4
BLACK, WHITE = 12.0, 245.0  # levels beyond which a pixel says nothing about exposure
AGREEMENT_LEVELS = 8.0
UNEVEN_LIGHT = 0.05  # of the brightness
CELLS = 5  # across and down
MIN_EDGED_CELLS = 9  # one person could hide the edges of fewer

# From one picture to the next.
UPHEAVAL_SHARE = 0.35
UPHEAVAL_GAIN = 1.4
BUMP_SHARE = 0.4
MIN_BUMP_PX = 0.7  # a bump too large to measure still reads as some drift
MAX_JOLT_PX = 4.5
RESTING_GAIN = 0.01


@dataclass(frozen=True, slots=True)
class CameraChange:
    gain: Vector  # per channel: the picture over the reference
    drift: Drift
    noise: float  # the median difference that remains, in levels
    unexplained: float  # the share of the picture that still differs
    moved_edges: float  # the share of the cells with edges in which most of them still differ

    def is_upheaval(self, before: "CameraChange") -> bool:
        """Whether the whole scene changed: a light was switched, or the camera was covered."""
        jump = float(self.gain[1] / before.gain[1])
        return self.unexplained > UPHEAVAL_SHARE or max(jump, 1 / jump) > UPHEAVAL_GAIN

    def is_bump(self, before: "CameraChange") -> bool:
        """A turned camera changes little of a plain room, but it moves the edges everywhere."""
        jolt_px = math.dist(self.drift.parts, before.drift.parts)
        edges_moved = self.moved_edges > before.moved_edges + BUMP_SHARE
        return jolt_px > (MIN_BUMP_PX if edges_moved else MAX_JOLT_PX)

    def is_at_rest(self, before: "CameraChange") -> bool:
        """Whether the camera has not moved measurably, and its exposure has all but settled."""
        gains = zip(self.gain.tolist(), before.gain.tolist(), strict=True)
        is_settled = all(abs(now - old) < RESTING_GAIN * old for now, old in gains)
        return is_settled and (self.drift == before.drift or not self.drift)

    def is_calm(self, before: "CameraChange") -> bool:
        """Stricter than neither of those, so that a borderline change is settled once."""
        edges_agree = self.moved_edges < before.moved_edges + BUMP_SHARE / 2
        return edges_agree and self.unexplained < UPHEAVAL_SHARE / 2


NO_CHANGE = CameraChange(np.ones(3, F), Drift(), 0.0, 0.0, 0.0)


def measure_change(
    channels: Channels,
    reference: Colours,
    ignored: Mask | None = None,
    before: CameraChange = NO_CHANGE,
) -> CameraChange:
    """Compare a sparse grid of pixels, starting from the change that was measured `before`."""
    shape = channels.shape[1], channels.shape[2]
    points = _sample_points(np.zeros(shape, np.uint8) if ignored is None else ignored)
    if len(points) < MIN_SAMPLES:
        return before if ignored is None else measure_change(channels, reference, None, before)
    gain = _gain(channels, reference, points)
    drift, samples = fit_drift(channels[1], reference, gain[1], points, before.drift)
    return CameraChange(gain, drift, *_remaining(samples, points, shape))


def compare_pictures(earlier: Channels, later: Channels) -> CameraChange:
    return measure_change(later, earlier.astype(F))


def is_same_scene(earlier: Channels, later: Channels) -> bool:
    return earlier.shape == later.shape and not compare_pictures(earlier, later).is_upheaval(
        NO_CHANGE
    )


@njit(cache=True, nogil=True)
def _sample_points(ignored: Mask) -> Points:
    height, width = ignored.shape
    step = max(1, int(np.sqrt(height * width / SAMPLES)))
    points = np.empty(((height // step + 1) * (width // step + 1), 2), np.uint16)
    count = 0
    for y in range(BORDER_PX, height - BORDER_PX, step):
        # Staggered, so that no vertical edge falls between the columns.
        for x in range(BORDER_PX + y // step % step, width - BORDER_PX, step):
            if not ignored[y, x]:
                points[count, 0], points[count, 1] = y, x
                count += 1
    return points[:count]


@njit(cache=True, nogil=True)
def _median_bin(counts: NDArray[np.int32]) -> int:
    remaining = counts.sum() // 2
    for index in range(len(counts)):
        remaining -= counts[index]
        if remaining < 0:
            return index
    return 0


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gain(channels: Channels, reference: Colours, points: Points) -> Vector:
    """The median ratio, refined by the points that agree with it."""
    bins_per_unit = 64
    counts, clipped = np.zeros((2, 8 * bins_per_unit), np.int32)
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        seen, known = channels[1, y, x], reference[1, y, x]
        if known > BLACK:
            ratio = min(int(seen / known * bins_per_unit + 0.5), len(counts) - 1)
            if known < WHITE and seen < WHITE:
                counts[ratio] += 1
            else:
                clipped[ratio] += 1
    if counts.sum() < clipped.sum() / 2:
        counts += clipped  # against a white backdrop, the rest are mostly people
    if counts.sum() < MIN_SAMPLES:
        return np.ones(3, F)
    rough = max(_median_bin(counts), 1) / bins_per_unit
    seen_sums, known_sums = np.full(3, rough * WHITE, F), np.full(3, WHITE, F)
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        if abs(channels[1, y, x] - rough * reference[1, y, x]) < AGREEMENT_LEVELS:
            for channel in range(3):
                if rough * reference[channel, y, x] < WHITE:
                    seen_sums[channel] += channels[channel, y, x]
                    known_sums[channel] += reference[channel, y, x]
    return seen_sums / known_sums


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _remaining(
    samples: Vector, points: Points, shape: tuple[int, int]
) -> tuple[float, float, float]:
    """Return the noise, the unexplained share and the share of moved edges."""
    expected, sizes = samples[0], np.abs(samples[3])
    bins_per_level = 4
    counts = np.zeros(256 * bins_per_level, np.int32)
    for size in sizes:
        counts[min(int(size * bins_per_level), len(counts) - 1)] += 1
    noise = _median_bin(counts) / bins_per_level
    floor = AGREEMENT_LEVELS + min(noise, AGREEMENT_LEVELS)
    differing = np.count_nonzero(sizes > 2 * floor + UNEVEN_LIGHT * expected)
    # When someone sits close, their arms alone can cover much of the little room that shows.
    unexplained = differing / min(
        max(len(sizes), min(SAMPLES, shape[0] * shape[1])), 2 * len(sizes)
    )
    moved_edges = 0.0
    for axis in (1, 2):  # apart, since a pan moves only the upright edges
        edges, moved = np.zeros((2, CELLS, CELLS), np.int32)
        for index in range(len(sizes)):
            slope = abs(samples[axis, index])
            if slope > floor:
                cell = points[index, 0] * CELLS // shape[0], points[index, 1] * CELLS // shape[1]
                edges[cell] += 1
                moved[cell] += sizes[index] > floor + slope / 4
        edged = max(int(np.count_nonzero(edges)), MIN_EDGED_CELLS)
        moved_edges = max(moved_edges, int(np.count_nonzero(2 * moved > edges)) / edged)
    return noise, unexplained, moved_edges
