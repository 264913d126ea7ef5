"""Splits a mask into its connected pieces, held as horizontal runs of pixels."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import Box, Mask

Table = NDArray[np.int32]

U = np.uint64
GATHER_BITS = U(0x0102040810204080)  # a product with this has a bit of each byte in its top byte
# A product of a single bit with a de Bruijn sequence has top bits that tell which bit it was.
DE_BRUIJN = U(0x03F79D71B4CB0A89)
BIT_NUMBERS = np.argsort((DE_BRUIJN << np.arange(64, dtype=U)) >> U(58)).astype(np.uint8)


class Pieces(NamedTuple):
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
        return _means(self.runs, self.extents, values)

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
    return Pieces(mask.shape, *_label(mask, False))


def fill_holes(mask: Mask, share: float) -> None:
    """Fill, in place, each gap that is smaller than this share of the foreground."""
    _fill_small(mask, *_label(mask, True), share)


@njit(cache=True, nogil=True)
def _fill_small(mask: Mask, runs: Table, extents: Table, share: float) -> None:
    area = mask.size
    for gap in range(len(extents)):
        area -= extents[gap, 4]
    for run in range(len(runs)):
        if extents[runs[run, 3], 4] < share * area:
            for x in range(runs[run, 1], runs[run, 2]):
                mask[runs[run, 0], x] = 1


@njit(cache=True, nogil=True)
def _paint(
    runs: Table, chosen: NDArray[np.bool_], left: int, top: int, width: int, height: int
) -> Mask:
    mask = np.zeros((height, width), np.uint8)
    for run in range(len(runs)):
        if chosen[runs[run, 3]]:
            for x in range(U(runs[run, 1] - left), U(runs[run, 2] - left)):
                mask[U(runs[run, 0] - top), x] = 1
    return mask


@njit(cache=True, nogil=True, fastmath=True)
def _means(runs: Table, extents: Table, values: NDArray[np.float32]) -> NDArray[np.float64]:
    means = np.zeros(len(extents))
    for run in range(len(runs)):
        total = np.float32(0)
        for x in range(U(runs[run, 1]), U(runs[run, 2])):
            total += values[U(runs[run, 0]), x]
        means[runs[run, 3]] += total / extents[runs[run, 3], 4]
    return means


@njit(cache=True, nogil=True)
def _find_runs(mask: Mask, inverted: bool) -> Table:
    """Outlines are sparse, so the pixels are packed into bits and searched 64 at a time."""
    height, width = mask.shape
    stride = width + 1  # a clear pixel ends each row's last run
    words = np.zeros((height * stride // 64 + 1) * 8, U)
    pixels = words.view(np.uint8)
    for y in range(height):
        for x in range(width):
            pixels[U(y * stride + x)] = (mask[y, x] != 0) != inverted
    bits = np.empty(len(words) // 8, U)
    octets = bits.view(np.uint8)
    for word in range(len(words)):
        octets[word] = (words[word] * GATHER_BITS) >> U(56)
    count, carried = 0, U(0)
    for word in range(len(bits)):
        changes = bits[word] ^ (bits[word] << U(1) | carried)
        carried, bits[word] = bits[word] >> U(63), changes
        while changes:  # the compiler makes one instruction of this
            changes &= changes - U(1)
            count += 1
    ends, found = np.empty(count, np.uint32), 0
    for word in range(len(bits)):
        changes = bits[word]
        while changes:
            lowest = changes & (~changes + U(1))
            ends[found] = 64 * word + BIT_NUMBERS[(lowest * DE_BRUIJN) >> U(58)]
            changes, found = changes ^ lowest, found + 1
    runs = np.empty((count // 2, 4), np.int32)
    for run in range(len(runs)):
        y = ends[2 * run] // np.uint32(stride)
        runs[run, 0], runs[run, 3] = y, run
        runs[run, 1], runs[run, 2] = ends[2 * run] - y * stride, ends[2 * run + 1] - y * stride
    return runs


@njit(cache=True, nogil=True)
def _root(runs: Table, run: int) -> int:
    while runs[run, 3] != run:
        runs[run, 3] = runs[runs[run, 3], 3]
        run = runs[run, 3]
    return run


@njit(cache=True, nogil=True)
def _label(mask: Mask, inverted: bool) -> tuple[Table, Table]:
    """Union-find over runs. Until the last pass, a run's piece is its parent run."""
    runs = _find_runs(mask, inverted)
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
