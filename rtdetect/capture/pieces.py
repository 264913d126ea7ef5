"""Splits a mask into its connected pieces, held as horizontal runs of pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import Box, Mask

Table = NDArray[np.int32]

ONE, EACH_BYTE = np.uint64(1), np.uint64(0x0101010101010101)


@dataclass(frozen=True, slots=True)
class Pieces:
    """The 8-connected pieces of one mask."""

    shape: tuple[int, ...]
    runs: Table  # (run, [row, first column, column after the last, piece])
    extents: Table  # (piece, [left, top, right, bottom, area]); right and bottom are exclusive

    @property
    def areas(self) -> Table:
        return self.extents[:, 4]

    def means(self, image: NDArray[Any]) -> NDArray[np.float64]:
        """Average an image of the mask's size over each piece."""
        values = np.ascontiguousarray(image, np.float32)
        return _sums(self.runs, len(self.extents), values) / self.areas

    def select(self, chosen: NDArray[np.bool_]) -> Mask:
        """Return a mask of the original size with only the chosen pieces."""
        return _paint(self.runs, chosen, 0, 0, self.shape[1], self.shape[0])

    def crop(self, pieces: list[int], box: Box) -> Mask:
        """Return these pieces within a box that holds them all."""
        chosen = np.zeros(len(self.extents), np.bool_)
        for piece in pieces:
            chosen[piece] = True
        return _paint(self.runs, chosen, *box)


def find_pieces(mask: Mask) -> Pieces:
    return Pieces(mask.shape, *_label(mask))


@njit(cache=True, nogil=True)
def fill_holes(mask: Mask, share: float) -> None:
    """Fill, in place, each gap that is smaller than this share of the foreground."""
    gaps, flat = np.empty(mask.size, np.uint8), mask.reshape(-1)
    for pixel in range(len(flat)):
        gaps[pixel] = flat[pixel] == 0
    runs, extents = _label(gaps.reshape(mask.shape))
    limit = share * (mask.size - extents[:, 4].sum())
    for run in range(len(runs)):
        if extents[runs[run, 3], 4] < limit:
            mask[runs[run, 0], runs[run, 1] : runs[run, 2]] = 1


@njit(cache=True, nogil=True)
def _paint(
    runs: Table, chosen: NDArray[np.bool_], left: int, top: int, width: int, height: int
) -> Mask:
    mask = np.zeros((height, width), np.uint8)
    for run in range(len(runs)):
        if chosen[runs[run, 3]]:
            for x in range(np.uint64(runs[run, 1] - left), np.uint64(runs[run, 2] - left)):
                mask[np.uint64(runs[run, 0] - top), x] = 1
    return mask


@njit(cache=True, nogil=True, fastmath=True)
def _sums(runs: Table, count: int, values: NDArray[np.float32]) -> NDArray[np.float64]:
    sums = np.zeros(count)
    for run in range(len(runs)):
        total = np.float32(0)
        for x in range(np.uint64(runs[run, 1]), np.uint64(runs[run, 2])):
            total += values[np.uint64(runs[run, 0]), x]
        sums[runs[run, 3]] += total
    return sums


@njit(cache=True, nogil=True)
def _find_runs(mask: Mask) -> Table:
    width, flat = mask.shape[1], mask.reshape(-1)
    # Outlines are sparse, so the changes from pixel to pixel are searched eight at a time.
    words = np.zeros(len(flat) // 8 + 1, np.uint64)
    changes = words.view(np.uint8)
    after, inner = flat[1:], changes[1:]
    for pixel in range(len(after)):
        inner[pixel] = (flat[pixel] == 0) != (after[pixel] == 0)
    changes[0], changes[len(flat)] = flat[0] != 0, flat[-1] != 0
    count = 0
    for word in range(len(words)):
        count += _count_bytes(words[word])
    runs = np.empty((count // 2 + mask.shape[0], 4), np.int32)
    run, row, start = 0, 0, -1
    for word in range(len(words)):
        left = words[word]
        while left:
            pixel = 8 * word + _count_bytes((left - ONE) & ~left & EACH_BYTE)
            left &= left - ONE
            if start < 0:
                start = pixel
                continue
            while start < pixel:  # a stretch may carry on into the next rows
                while start >= (row + 1) * width:
                    row += 1
                stop = min(pixel, (row + 1) * width)
                runs[run, 0], runs[run, 3] = row, run
                runs[run, 1], runs[run, 2] = start - row * width, stop - row * width
                run, start = run + 1, stop
            start = -1
    return runs[:run]


@njit(cache=True, nogil=True, inline="always")
def _count_bytes(word: np.uint64) -> int:
    """Sum a word's bytes: the product has the total in its top byte."""
    return int(np.int64((word * EACH_BYTE) >> np.uint64(56)))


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
