"""Measures what the camera did between a reference and a picture: exposure, drift and noise."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.capture.subtraction.pictures import Channels, Colours, Picture, split_channels
from rtdetect.silhouette import Mask

SAMPLES = 1200
MIN_SAMPLES = 40
BORDER_PX = 6  # also the furthest drift that can be measured at once
BLACK, WHITE = 12.0, 245.0  # levels beyond which a pixel says nothing about exposure
AGREEMENT = 8.0  # levels
MIN_DRIFT_PX = 0.15  # less is not worth undoing
DRIFT_PRECISION_PX = 0.04
DRIFT_STEPS = 15
# Holds the drift at zero in a picture with too little texture to measure it.
DRIFT_DAMPING = 200.0
UPHEAVAL_SHARE = 0.35
UPHEAVAL_GAIN = 1.4  # between one picture and the next
BUMP_SHARE = 0.55
BUMP_PX = 4.5
UNEVEN_LIGHT = 0.05  # of the brightness
CELLS = 5  # across and down
MIN_EDGED_CELLS = 8  # one person could hide the edges of fewer

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class CameraChange:
    gain: Vector  # per channel: the picture over the reference
    drift_px: tuple[float, float]  # right and down: where the reference lies in the picture
    noise: float  # the median difference that remains, in levels
    unexplained: float  # the share of the picture that still differs
    moved_edges: float  # the share of the cells with edges in which most of them have moved

    def is_upheaval(self, earlier_gain: float = 1.0) -> bool:
        """Whether the whole scene changed: a light was switched, or the camera was covered."""
        jump = float(self.gain[1]) / earlier_gain
        return self.unexplained > UPHEAVAL_SHARE or max(jump, 1 / jump) > UPHEAVAL_GAIN

    def is_calm(self) -> bool:
        """Stricter than no upheaval and no bump, so that a borderline change is settled once."""
        return self.unexplained < UPHEAVAL_SHARE / 2 and self.moved_edges < BUMP_SHARE / 2

    def is_bump(self) -> bool:
        """A turned camera changes little of a plain room, but it moves the edges everywhere."""
        return self.moved_edges > BUMP_SHARE or math.hypot(*self.drift_px) > BUMP_PX


def measure_change(
    channels: Channels, reference: Colours, ignored: Mask | None = None
) -> CameraChange:
    if ignored is None:
        ignored = np.zeros(channels.shape[1:], np.uint8)
    gain, right, down, noise, unexplained, moved = _measure(channels, reference, ignored)
    return CameraChange(gain, (right, down), noise, unexplained, moved)


def is_same_scene(earlier: Picture, later: Picture) -> bool:
    if earlier.shape != later.shape:
        return False
    reference = split_channels(earlier).astype(np.float32)
    return not measure_change(split_channels(later), reference).is_upheaval()


def undo_drift(picture: Picture, right_px: float, down_px: float) -> Picture:
    if right_px == down_px == 0:
        return picture
    height, width, _ = picture.shape
    centre = ((width - 1) / 2 + right_px, (height - 1) / 2 + down_px)
    return np.asarray(cv2.getRectSubPix(picture, (width, height), centre), np.uint8)


@njit(cache=True, nogil=True)
def _sample_points(ignored: Mask) -> NDArray[np.int32]:
    height, width = ignored.shape
    step = max(1, int(np.sqrt(height * width / SAMPLES)))
    points = np.empty(((height // step + 1) * (width // step + 1), 2), np.int32)
    count = 0
    for y in range(BORDER_PX + 1, height - BORDER_PX - 1, step):
        # Staggered, so that no vertical edge falls between the columns.
        for x in range(BORDER_PX + 1 + y // step % step, width - BORDER_PX - 1, step):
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
    return -1


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gain(channels: Channels, reference: Colours, points: NDArray[np.int32]) -> Vector:
    """The median ratio, refined by the points that agree with it."""
    bins_per_unit = 64
    counts, clipped = np.zeros((2, 8 * bins_per_unit), np.int32)
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        seen, known = channels[1, y, x], reference[1, y, x]
        if known > BLACK:
            ratio = min(int(seen / known * bins_per_unit + 0.5), len(counts) - 1)
            (counts if known < WHITE and seen < WHITE else clipped)[ratio] += 1
    if counts.sum() < clipped.sum() / 2:
        counts += clipped  # against a white backdrop, the rest are mostly people
    gain = np.ones(3, np.float32)
    if counts.sum() < MIN_SAMPLES:
        return gain
    rough = max(_median_bin(counts), 1) / bins_per_unit
    for channel in range(3):
        seen_sum, known_sum = rough * WHITE, WHITE
        for index in range(len(points)):
            y, x = points[index, 0], points[index, 1]
            agrees = abs(channels[1, y, x] - rough * reference[1, y, x]) < AGREEMENT
            if agrees and rough * reference[channel, y, x] < WHITE:
                seen_sum += channels[channel, y, x]
                known_sum += reference[channel, y, x]
        gain[channel] = seen_sum / known_sum
    return gain


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _residuals(
    green: Mask, expected: Vector, points: NDArray[np.int32], right: float, down: float
) -> Vector:
    left, top = int(np.floor(right)), int(np.floor(down))
    across, below = right - left, down - top
    residuals = np.empty(len(points), np.float32)
    for index in range(len(points)):
        y, x = points[index, 0] + top, points[index, 1] + left
        upper = (1 - across) * green[y, x] + across * green[y, x + 1]
        lower = (1 - across) * green[y + 1, x] + across * green[y + 1, x + 1]
        residuals[index] = upper + below * (lower - upper) - expected[index]
    return residuals


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _drift_step(
    residuals: Vector, slope_x: Vector, slope_y: Vector, right: float, down: float
) -> tuple[float, float]:
    """One Lucas-Kanade step, with little weight on points that show something else."""
    xx, yy, xy, xr, yr = (
        DRIFT_DAMPING,
        DRIFT_DAMPING,
        0.0,
        DRIFT_DAMPING * right,
        DRIFT_DAMPING * down,
    )
    for index in range(len(residuals)):
        dx, dy, residual = slope_x[index], slope_y[index], residuals[index]
        scale = AGREEMENT**2 + dx * dx + dy * dy
        weight = AGREEMENT**2 * scale / (scale + residual * residual) ** 2
        xx += weight * dx * dx
        yy += weight * dy * dy
        xy += weight * dx * dy
        xr += weight * dx * residual
        yr += weight * dy * residual
    determinant = xx * yy - xy * xy
    return (xy * yr - yy * xr) / determinant, (xy * xr - xx * yr) / determinant


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _moved_edges(
    residuals: Vector,
    slopes: Vector,
    points: NDArray[np.int32],
    shape: tuple[int, int],
    floor: float,
) -> float:
    edges, moved = np.zeros((2, CELLS, CELLS), np.int32)
    for index in range(len(points)):
        if abs(slopes[index]) > floor:
            cell = points[index, 0] * CELLS // shape[0], points[index, 1] * CELLS // shape[1]
            edges[cell] += 1
            moved[cell] += abs(residuals[index]) > floor + abs(slopes[index]) / 4
    return np.count_nonzero(2 * moved > edges) / max(np.count_nonzero(edges), MIN_EDGED_CELLS)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _measure(
    channels: Channels, reference: Colours, ignored: Mask
) -> tuple[Vector, float, float, float, float, float]:
    points = _sample_points(ignored)
    if len(points) < MIN_SAMPLES:
        return np.ones(3, np.float32), 0.0, 0.0, 0.0, 0.0, 0.0
    gain = _gain(channels, reference, points)
    expected, slope_x, slope_y = np.empty((3, len(points)), np.float32)
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        expected[index] = min(gain[1] * reference[1, y, x], 255)
        slope_x[index] = gain[1] * (reference[1, y, x + 1] - reference[1, y, x - 1]) / 2
        slope_y[index] = gain[1] * (reference[1, y + 1, x] - reference[1, y - 1, x]) / 2
    right, down = 0.0, 0.0
    residuals = _residuals(channels[1], expected, points, right, down)
    for _ in range(DRIFT_STEPS):
        more_right, more_down = _drift_step(residuals, slope_x, slope_y, right, down)
        if max(abs(more_right), abs(more_down)) < DRIFT_PRECISION_PX:
            break
        right = min(max(right + more_right, -BORDER_PX), BORDER_PX - 0.01)
        down = min(max(down + more_down, -BORDER_PX), BORDER_PX - 0.01)
        residuals = _residuals(channels[1], expected, points, right, down)
    if max(abs(right), abs(down)) < MIN_DRIFT_PX:
        right, down = 0.0, 0.0
    bins_per_level = 4
    counts = np.zeros(256 * bins_per_level, np.int32)
    for residual in residuals:
        counts[min(int(abs(residual) * bins_per_level), len(counts) - 1)] += 1
    noise = _median_bin(counts) / bins_per_level
    floor = AGREEMENT + min(noise, AGREEMENT)
    unexplained = np.count_nonzero(np.abs(residuals) > 2 * floor + UNEVEN_LIGHT * expected) / len(
        points
    )
    moved = max(
        _moved_edges(residuals, slope_x, points, ignored.shape, floor),
        _moved_edges(residuals, slope_y, points, ignored.shape, floor),
    )
    return gain, right, down, noise, unexplained, moved
