"""Recurrence matrices (section 2.2) and what describes them (section 2.3)."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Vector

LONGEST_LINE = 20
QUANTILES = (0.3, 0.4, 0.5)
SMOOTHING_WINDOW, SMOOTHING_SIGMA = (5, 5), 5.0
PAD_SIZE = 40
PAD_DECAY_FRAMES = 5.0  # the paper gives none
LAGS = (1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 22, 26)  # frames
LONGEST_LAG_SHARE = 2 / 3  # of the clip; longer lags rest on too few pairs
LEVEL_COPIES = 4  # weighs a profile's level against its shape, since all values are standardised
FAINTEST_DISTANCE = 1e-4
TINY = 1e-6


def recurrence_matrix(frames: Vector) -> Vector:
    """R(i, j): the Euclidean distance between two frames' descriptors, over their length."""
    centred = frames.astype(np.float64) - frames.mean(axis=0)
    products = centred @ centred.T
    squares = np.diag(products)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0))
    return (distances / frames.shape[1]).astype(np.float32)


def binary_matrices(matrix: Vector) -> list[NDArray[np.bool_]]:
    """H(R - threshold) of the smoothed matrix, at each of QUANTILES: true where frames differ."""
    smooth = np.asarray(cv2.GaussianBlur(matrix, SMOOTHING_WINDOW, SMOOTHING_SIGMA), np.float32)
    ordered = np.sort(smooth, axis=None)
    return [smooth > ordered[int(quantile * ordered.size)] for quantile in QUANTILES]


def histogram_of_line_lengths(matrix: Vector) -> Vector:
    """HoL: at each threshold, the shares of diagonal and of vertical lines by length."""
    counts = np.concatenate([line_counts(~differs) for differs in binary_matrices(matrix)])
    return np.ravel(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)


@njit(cache=True, nogil=True)
def line_counts(recurrent: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Count diagonal and vertical runs by length. Longer ones count as LONGEST_LINE."""
    size = len(recurrent)
    counts = np.zeros((2, LONGEST_LINE), np.int64)
    for first in range(size):
        for kind in range(2):
            if kind == 0 and first == 0:
                continue  # the main diagonal says only that each frame is like itself
            steps, run = size - first if kind == 0 else size, 0
            for step in range(steps + 1):
                if step < steps and recurrent[step, first + step if kind == 0 else first]:
                    run += 1
                elif run:
                    counts[kind, min(run, LONGEST_LINE) - 1] += 1
                    run = 0
    return counts


def projections_along_antidiagonals(matrix: Vector) -> Vector:
    """PaD: each anti-diagonal's weighted mean, scaled to a peak of 1 and resized to PAD_SIZE."""
    i, j = np.indices(matrix.shape).reshape(2, -1)
    weights = np.exp(-np.abs(i - j) / PAD_DECAY_FRAMES)
    projection = np.bincount(i + j, weights * matrix.ravel()) / np.bincount(i + j, weights)
    resized = cv2.resize(projection[None], (PAD_SIZE, 1), interpolation=cv2.INTER_AREA)[0]
    return (resized / max(resized.max(), TINY)).astype(np.float32)


def distance_by_lag(matrix: Vector) -> Vector:
    """The mean of each diagonal: how far apart frames are that lie 0, 1, 2... frames apart."""
    i, j = np.indices(matrix.shape).reshape(2, -1)
    lags = np.abs(i - j)
    return (np.bincount(lags, matrix.ravel()) / np.bincount(lags)).astype(np.float32)


def lag_profile(matrix: Vector) -> Vector:
    """Not in the paper: how fast and how far the body changes, which HoL and PaD scale away."""
    lags = np.minimum(LAGS, int(LONGEST_LAG_SHARE * len(matrix)))
    profile = np.log(distance_by_lag(matrix)[lags] + FAINTEST_DISTANCE)
    level = profile.mean()
    return np.append(profile - level, [level] * LEVEL_COPIES).astype(np.float32)


DESCRIPTORS = {
    "hol": histogram_of_line_lengths,
    "pad": projections_along_antidiagonals,
    "lag": lag_profile,
}
