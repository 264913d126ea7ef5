"""Small movements of the camera: a shift, a zoom and a turn about the picture's centre."""

from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import WHOLE, F, U, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.pictures import Colours, Image, Points
from rtdetect.silhouette import Mask

MIN_DRIFT_PX = 0.15  # less is not worth undoing
MAX_DRIFT_PX = 0.75  # more is worth moving the background for
PRECISION_PX = 0.04
MAX_STEPS = 15
OUTLIER_LEVELS = 8.0
# Holds the drift near zero in a picture with too little texture to measure it.
DAMPING = 200.0
UNDO_STRIP_PX = 32  # a small zoom or turn hardly differs from a shift over so short a stretch


@dataclass(frozen=True, slots=True)
class Drift:
    """Where a reference lies in a picture. Zoom and turn are in pixels at half the longer side."""

    right_px: float = 0.0
    down_px: float = 0.0
    zoom_px: float = 0.0
    turn_px: float = 0.0

    @property
    def parts(self) -> tuple[float, float, float, float]:
        return self.right_px, self.down_px, self.zoom_px, self.turn_px

    def __bool__(self) -> bool:
        return max(map(abs, self.parts)) >= MIN_DRIFT_PX

    def coarse(self) -> Self:
        """The large parts only, with shifts in whole pixels, which blur nothing."""
        right, down, zoom, turn = (part if abs(part) > MAX_DRIFT_PX else 0.0 for part in self.parts)
        return type(self)(round(right), round(down), zoom, turn)

    def undo(self, channels: Channels) -> Channels:
        """Bring a picture from its own position to the reference's."""
        return _undo(channels, *map(float, self.parts)) if self else channels

    def apply(self, image: Image) -> Image:
        height, width = image.shape[:2]
        zoom, turn = (part / (max(height, width) / 2) for part in self.parts[2:])
        right = self.right_px - zoom * width / 2 + turn * height / 2
        down = self.down_px - turn * width / 2 - zoom * height / 2
        matrix = np.array([[1 + zoom, -turn, right], [turn, 1 + zoom, down]])
        flags, border = cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
        return cast(Image, cv2.warpAffine(image, matrix, (width, height), None, flags, border))


@njit(cache=True, nogil=True, fastmath=True)
def _undo(channels: Channels, right: float, down: float, zoom: float, turn: float) -> Channels:
    """Shift each strip of a row as a whole, which vectorises, as a general warp does not."""
    _, height, width = channels.shape
    per_px = 2 / max(height, width)
    padded = np.empty((3, height, width + 2 * UNDO_STRIP_PX), np.uint8)
    for c in range(3):
        for y in range(height):
            for x in range(UNDO_STRIP_PX):
                padded[c, y, x] = channels[c, y, 0]
                padded[c, y, U(width + UNDO_STRIP_PX + x)] = channels[c, y, width - 1]
            for x in range(width):
                padded[c, y, U(UNDO_STRIP_PX + x)] = channels[c, y, x]
    undone = np.empty_like(channels)
    for y in range(height):
        for left in range(0, width, UNDO_STRIP_PX):
            length = min(UNDO_STRIP_PX, width - left)
            u, v = (left + (length - 1 - width) / 2) * per_px, (y - height / 2) * per_px
            from_x = UNDO_STRIP_PX + left + right + zoom * u - turn * v
            from_x = min(max(from_x, 0), width + UNDO_STRIP_PX - 1)
            from_y = min(max(y + down + turn * u + zoom * v, 0), height - 1)
            column, upper = U(from_x), U(from_y)
            lower = U(min(int(from_y) + 1, height - 1))
            across, below = round(WHOLE * (from_x - column)), round(WHOLE * (from_y - upper))
            both = (across * below + WHOLE // 2) // WHOLE  # so rounded that no weight is negative
            a, b = np.uint16(WHOLE - across - below + both), np.uint16(across - both)
            e, d = np.uint16(below - both), np.uint16(both)
            for c in range(3):
                for x in range(U(length)):
                    at, next_to = column + x, column + x + U(1)
                    total = a * padded[c, upper, at] + b * padded[c, upper, next_to]
                    total += e * padded[c, lower, at] + d * padded[c, lower, next_to]
                    undone[c, y, U(left) + x] = np.uint16(total + U(WHOLE // 2)) >> 8
    return undone


def fit_drift(
    green: Mask, reference: Colours, gain: float, points: Points, start: Drift
) -> tuple[Drift, NDArray[np.float32]]:
    """Return the drift and, at each point: expected level, slope across, slope down, residual."""
    parts = np.array(start.parts, F)
    samples = _fit(green, reference[1], F(gain), points, parts)
    return Drift(*parts.tolist()), samples


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit(
    green: Mask, reference: NDArray[np.float32], gain: np.float32, points: Points, parts: Vector
) -> NDArray[np.float32]:
    height, width = green.shape
    samples = np.empty((4, len(points)), F)
    expected, residuals = samples[0], samples[3]
    places = np.empty((2, len(points)), F)
    effects = np.empty((4, len(points)), F)  # of each part of the drift on each point's level
    per_px = F(2 / max(height, width))
    for index in range(len(points)):
        y, x = points[index, 0], points[index, 1]
        dx = gain * F(0.5) * (reference[y, x + 1] - reference[y, x - 1])
        dy = gain * F(0.5) * (reference[y + 1, x] - reference[y - 1, x])
        u, v = (F(x) - F(width / 2)) * per_px, (F(y) - F(height / 2)) * per_px
        expected[index] = min(gain * reference[y, x], F(255))
        places[0, index], places[1, index] = u, v
        samples[1, index] = effects[0, index] = dx
        samples[2, index] = effects[1, index] = dy
        effects[2, index], effects[3, index] = dx * u + dy * v, dy * u - dx * v
    for _ in range(MAX_STEPS):
        _sample(green, points, places, parts, expected, residuals)
        step = _step(effects, residuals, parts)
        if np.abs(step).max() < PRECISION_PX:
            break
        parts -= step
    return samples


@njit(cache=True, nogil=True, fastmath=True)
def _sample(
    green: Mask, points: Points, places: Vector, parts: Vector, expected: Vector, residuals: Vector
) -> None:
    last_y, last_x = F(green.shape[0] - 1.01), F(green.shape[1] - 1.01)
    right, down, zoom, turn = parts[0], parts[1], parts[2], parts[3]
    for index in range(len(points)):
        u, v = places[0, index], places[1, index]
        x = min(max(F(points[index, 1]) + right + zoom * u - turn * v, F(0)), last_x)
        y = min(max(F(points[index, 0]) + down + turn * u + zoom * v, F(0)), last_y)
        row, column = np.uint32(y), np.uint32(x)
        across, below = x - F(column), y - F(row)
        upper = (F(1) - across) * F(green[row, column]) + across * F(green[row, column + 1])
        lower = (F(1) - across) * F(green[row + 1, column]) + across * F(green[row + 1, column + 1])
        residuals[index] = upper + below * (lower - upper) - expected[index]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _step(effects: Vector, residuals: Vector, parts: Vector) -> Vector:
    """One Lucas-Kanade step, with little weight on points that show something else."""
    weights = np.empty_like(residuals)
    for index in range(len(weights)):
        scale = F(OUTLIER_LEVELS**2) + effects[0, index] ** 2 + effects[1, index] ** 2
        weights[index] = F(OUTLIER_LEVELS**2) * scale / (scale + residuals[index] ** 2) ** 2
    normal, pull = np.empty((4, 4), F), np.empty(4, F)
    for row in range(4):
        pull[row] = DAMPING * parts[row] + _dot(weights, effects[row], residuals)
        for column in range(row + 1):
            normal[row, column] = normal[column, row] = _dot(weights, effects[row], effects[column])
        normal[row, row] += DAMPING
    # Gauss-Jordan, since numba's own solver needs SciPy.
    for pivot in range(4):
        for row in range(4):
            if row != pivot:
                factor = normal[row, pivot] / normal[pivot, pivot]
                pull[row] -= factor * pull[pivot]
                for column in range(4):
                    normal[row, column] -= factor * normal[pivot, column]
    for row in range(4):
        pull[row] /= normal[row, row]
    return pull


@njit(cache=True, nogil=True, fastmath=True)
def _dot(weights: Vector, first: Vector, second: Vector) -> np.float32:
    total = F(0)
    for index in range(len(weights)):
        total += weights[index] * first[index] * second[index]
    return total
