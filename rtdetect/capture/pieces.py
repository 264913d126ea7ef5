"""Splits a mask into its connected pieces, held as horizontal runs of pixels."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import Mask

Table = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Pieces:
    """The 8-connected pieces of one mask."""

    runs: Table  # (run, [row, first column, column after the last, piece])
    extents: Table  # (piece, [left, top, right, bottom, area]); right and bottom are exclusive

    def draw(self, chosen: list[int], left: int, top: int, right: int, bottom: int) -> Mask:
        """Return the chosen pieces within a rectangle that holds them all."""
        wanted = np.zeros(len(self.extents), np.uint8)
        for piece in chosen:
            wanted[piece] = 1
        crop = np.zeros((bottom - top, right - left), np.uint8)
        paint_runs(self.runs, wanted, crop, left, top)
        return crop


def find_pieces(mask: Mask) -> Pieces:
    return Pieces(*_label(mask))


@njit(cache=True, nogil=True)
def paint_runs(runs: Table, values: NDArray[np.uint8], out: Mask, left: int, top: int) -> None:
    """Fill each piece that has a value other than zero with that value."""
    for run in range(len(runs)):
        value = values[runs[run, 3]]
        if value:
            out[runs[run, 0] - top, runs[run, 1] - left : runs[run, 2] - left] = value


@njit(cache=True, nogil=True)
def _find_runs(mask: Mask) -> Table:
    height, width = mask.shape
    edges = np.zeros(height, np.int32)
    for y in range(height):
        row = mask[y]
        count = np.int32(row[0] != 0)
        for x in range(width - 1):
            count += np.int32((row[x] == 0) & (row[x + 1] != 0))
        edges[y] = count
    runs = np.empty((edges.sum(), 4), np.int32)
    run = 0
    for y in range(height):
        row = mask[y]
        x = 0
        for _ in range(edges[y]):
            while row[x] == 0:
                x += 1
            runs[run, 0], runs[run, 1], runs[run, 3] = y, x, run
            while x < width and row[x] != 0:
                x += 1
            runs[run, 2] = x
            run += 1
    return runs


@njit(cache=True, nogil=True)
def _root(runs: Table, run: int) -> int:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@njit(cache=True, nogil=True)
def _label(mask: Mask) -> tuple[Table, Table]:
    """Union-find over runs. Until the last pass, a run's piece is its parent run."""
    runs = _find_runs(mask)
    above = 0
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        while runs[above, 0] < y - 1 or (runs[above, 0] == y - 1 and runs[above, 2] < start):
            above += 1
        other = above
        while runs[other, 0] == y - 1 and runs[other, 1] <= stop:
            first, second = _root(runs, run), _root(runs, other)
            runs[max(first, second), 3] = min(first, second)
            other += 1
    extents = np.empty((len(runs), 5), np.int32)
    count = 0
    for run in range(len(runs)):
        y, start, stop, parent = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        if parent == run:
            piece = count
            count += 1
            extents[piece, 0], extents[piece, 1], extents[piece, 2] = start, y, stop
            extents[piece, 4] = 0
        else:
            piece = runs[parent, 3]  # a parent comes before its child, so it is numbered already
        runs[run, 3] = piece
        extents[piece, 0] = min(extents[piece, 0], start)
        extents[piece, 2] = max(extents[piece, 2], stop)
        extents[piece, 3] = y + 1
        extents[piece, 4] += stop - start
    return runs, extents[:count]
