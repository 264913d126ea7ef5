"""Where the body and its motion lie about the centroid, which LBP histograms leave out."""

import math
from itertools import accumulate
from typing import TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.features.templates import CANVAS_PX, Templates
from rtdetect.silhouette import Box, Mask

CELL_PX = 6
COLUMNS, ROWS, ROWS_ABOVE = 16, 18, 10
REACH_PX = 48.0
TRUNK_WIDTH_PX = 7  # a row with this much in one run is head or trunk, not an arm
LAGS = (1, 4, 12)  # frames
# Landmarks, in this order: left, right, centre x; top, top of the trunk, centre y, bottom.
LANDMARKS, ACROSS_LANDMARKS = 7, 3

Number = TypeVar("Number", bound=np.generic)

_SHAPES = {
    "body": (ROWS, COLUMNS),
    "motion": (ROWS // 2, COLUMNS // 2),
    "row_reach": (ROWS, 2),
    "column_reach": (2, COLUMNS),
    "landmarks": (1 + len(LAGS), LANDMARKS),
    "cut": (4,),
    "areas": (2,),
}
_STARTS = (0, *accumulate(map(math.prod, _SHAPES.values())))
_WIDTHS = tuple(shape[-1] for shape in _SHAPES.values())
SIZE = _STARTS[-1]


def _parts(vector: NDArray[Number]) -> dict[str, NDArray[Number]]:
    pieces = zip(_SHAPES.items(), np.split(vector, _STARTS[1:-1]), strict=True)
    return {name: piece.reshape(shape) for (name, shape), piece in pieces}


def mirror_order() -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The indices, and then the signs, that give the extent of the mirrored body."""
    order, signs = np.arange(SIZE), np.ones(SIZE, np.float32)
    parts = _parts(order)
    for name in ("body", "motion", "row_reach", "column_reach"):
        parts[name][:] = parts[name][:, ::-1].copy()
    parts["landmarks"][:, [0, 1]] = parts["landmarks"][:, [1, 0]]
    parts["cut"][[0, 2]] = parts["cut"][[2, 0]]
    _parts(signs)["landmarks"][:, :ACROSS_LANDMARKS] = -1
    return order, signs


def motion_to_the_right(extents: NDArray[np.generic]) -> float:
    """How much more these frames move to the right of the centroid than to its left."""
    motion = _parts(extents.astype(np.float32).mean(axis=0))["motion"]
    return float(np.sum(motion * np.sign(np.arange(COLUMNS // 2) - COLUMNS / 4 + 0.5)))


class Extent:
    """Writes one person's extent, and its recent change, into `out` at each update."""

    def __init__(self, out: NDArray[np.float32]) -> None:
        self._out = out

        # In source pixels, newest first, so that a change of scale does not disturb it.
        self._history = np.full((max(LAGS) + 1, LANDMARKS), np.nan)

    def update(self, templates: Templates, cut: tuple[bool, ...]) -> tuple[int, int]:
        """Return the centroid: the canvas's first column and row past it."""
        return _update(
            templates.silhouette, templates.mhi, templates.tau, templates.bounds, templates.origin,
            templates.scale, cut, self._history, self._out,
        )  # fmt: skip


@njit(cache=True, nogil=True)
def _update(
    silhouette: Mask,
    mhi: Mask,
    tau: int,
    bounds: Box,
    origin: tuple[int, int],
    scale: float,
    cut: tuple[bool, ...],
    history: NDArray[np.float64],
    out: NDArray[np.float32],
) -> tuple[int, int]:
    out[:] = 0
    body, motion, row_reach, column_reach, followed, edges, areas = [
        out[_STARTS[part] : _STARTS[part + 1]].reshape(-1, _WIDTHS[part])
        for part in range(len(_WIDTHS))
    ]
    for edge, is_cut in enumerate(cut):
        edges[0, edge] = is_cut
    landmarks = _landmarks(silhouette, bounds)
    centroid = (round(landmarks[2]), round(landmarks[5]))
    _pool(silhouette, mhi, tau, bounds, centroid, body, motion, row_reach, column_reach, areas[0])
    _follow(landmarks, origin, scale, history, followed)
    return centroid


@njit(cache=True, nogil=True)
def _landmarks(silhouette: Mask, bounds: Box) -> NDArray[np.float64]:
    x0, y0, x1, y1 = bounds
    left, right, top, trunk_top, bottom = x1, x0, y1, y1, y0
    area = sum_x = sum_y = 0
    columns = np.zeros(CANVAS_PX, np.uint8)
    for y in range(y0, y1):
        line, filled, run = silhouette[y, x0:x1], np.uint8(0), 0
        for x in range(CANVAS_PX):  # a whole row is quicker than a part, as it is vectorised
            columns[x] += silhouette[y, x]
            filled = np.uint8(filled + silhouette[y, x])
        if filled:
            top, bottom = min(top, y), y + 1
            area, sum_y = area + int(filled), sum_y + y * int(filled)
        for column in range(line.size if y < trunk_top else 0):
            run = run + 1 if line[column] else 0
            if run == TRUNK_WIDTH_PX:
                trunk_top = y
    for x in range(x0, x1):
        if columns[x]:
            left, right, sum_x = min(left, x), x + 1, sum_x + x * int(columns[x])
    centre_x, centre_y = sum_x / max(area, 1) + 0.5, sum_y / max(area, 1) + 0.5
    return np.array([left, right, centre_x, top, min(trunk_top, centre_y), centre_y, bottom])


@njit(cache=True, nogil=True, fastmath=True)
def _pool(
    silhouette: Mask,
    mhi: Mask,
    tau: int,
    bounds: Box,
    centroid: tuple[int, int],
    body: NDArray[np.float32],
    motion: NDArray[np.float32],
    row_reach: NDArray[np.float32],
    column_reach: NDArray[np.float32],
    areas: NDArray[np.float32],
) -> None:
    """Sum the silhouette and the MHI over cells; the outer cells take whatever lies beyond."""
    x0, y0, x1, y1 = bounds
    centre_x, centre_y = centroid
    filled, moved = np.zeros((ROWS, CANVAS_PX), np.int16), np.zeros((ROWS, CANVAS_PX), np.int16)
    for y in range(y0, y1):
        row = min(max((y - centre_y) // CELL_PX + ROWS_ABOVE, 0), ROWS - 1)
        for i in range(CANVAS_PX):
            filled[row, i] += silhouette[y, i]
            moved[row, i] += mhi[y, i]
    for i in range(max(x0, 0), x1):
        across = i + 0.5 - centre_x
        column = min(max((i - centre_x) // CELL_PX + COLUMNS // 2, 0), COLUMNS - 1)
        for row in range(ROWS):
            motion[row // 2, column // 2] += moved[row, i] * np.float32(1 / (tau * 4 * CELL_PX**2))
            if filled[row, i]:
                body[row, column] += filled[row, i] * np.float32(1 / CELL_PX**2)
                row_reach[row, 0] = max(row_reach[row, 0], 0.25 - across / REACH_PX)
                row_reach[row, 1] = max(row_reach[row, 1], 0.25 + across / REACH_PX)
                depth = filled[row, i] / CELL_PX
                column_reach[0, column] = max(
                    column_reach[0, column], (ROWS - 1 - row + depth) / ROWS
                )
                column_reach[1, column] = max(column_reach[1, column], (row + depth) / ROWS)
    areas[0], areas[1] = np.sqrt(body.sum()) / 5, np.sqrt(motion.sum())
    motion[:] = np.sqrt(motion)


@njit(cache=True, nogil=True)
def _follow(
    landmarks: NDArray[np.float64],
    origin: tuple[int, int],
    scale: float,
    history: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    for i in range(LANDMARKS):
        across = i < ACROSS_LANDMARKS
        place = (landmarks[i] + (origin[0] if across else origin[1])) / scale
        for age in range(len(history) - 1, 0, -1):
            history[age, i] = place if np.isnan(history[0, i]) else history[age - 1, i]
        history[0, i] = place
        out[0, i] = (landmarks[i] - landmarks[2 if across else 5]) / REACH_PX
        for row, lag in enumerate(LAGS):
            change_px = (place - history[lag, i]) * scale
            out[1 + row, i] = np.tanh(change_px / (8 * np.sqrt(lag)))
