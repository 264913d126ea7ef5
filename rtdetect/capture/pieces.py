"""Splits a mask into its connected pieces, held as horizontal runs of pixels."""

from typing import Any

import numpy as np
from msgspec import Struct
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import U
from rtdetect.silhouette import Box, Mask

Table = NDArray[np.int32]

GATHER_BITS = U(0x0102040810204080)  # a product with this has a bit of each byte in its top byte
# A product of a single bit with a de Bruijn sequence has top bits that tell which bit it was.
DE_BRUIJN = U(0x03F79D71B4CB0A89)
BIT_NUMBERS = np.argsort((DE_BRUIJN << np.arange(64, dtype=U)) >> U(58)).astype(np.uint8)


class Pieces(Struct, frozen=True):
    """The 8-connected pieces of one mask."""

    shape: tuple[int, ...]
    runs: Table  # (run, [row, first column, column after the last, piece])
    extents: Table  # (piece, [left, top, right, bottom, area]); right and bottom are exclusive

    def __len__(self) -> int:
        return len(self.extents)

    @property
    def areas(self) -> Table:
        return self.extents[:, 4]

    def mask(self) -> Mask:
        return self.select(np.ones(len(self.extents), np.bool_))

    def without(self, dropped: NDArray[np.bool_]) -> "Pieces":
        if True not in dropped.tolist():
            return self
        return Pieces(self.shape, *_without(self.runs, dropped))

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
    return Pieces(mask.shape, *_find_pieces(mask))


def no_pieces(shape: tuple[int, ...]) -> Pieces:
    return Pieces(shape, np.empty((0, 4), np.int32), np.empty((0, 5), np.int32))


def find_solid_pieces(mask: Mask, hole_share: float, spans: Table) -> Pieces:
    """Fill each gap that is smaller than this share of the foreground, and keep to the spans.

    `spans` has each row's first column, and the column after its last.
    """
    return Pieces(mask.shape, *_find_solid_pieces(mask, hole_share, spans))


@njit(cache=True, nogil=True)
def _find_pieces(mask: Mask) -> tuple[Table, Table]:
    runs = _find_runs(mask, False)
    return runs, _label(runs)


@njit(cache=True, nogil=True)
def _find_solid_pieces(mask: Mask, hole_share: float, spans: Table) -> tuple[Table, Table]:
    """The solid runs are whatever lies between the gaps that stay open."""
    height, width = mask.shape
    gaps = _find_runs(mask, True)
    gap_extents, area = _label(gaps), mask.size
    for piece in range(len(gap_extents)):
        area -= gap_extents[piece, 4]
    runs, count, gap = np.empty((len(gaps) + height, 4), np.int32), 0, 0
    for y in range(height):
        start = 0
        while start < width:
            stop = resumed = width
            while gap < len(gaps) and gaps[gap, 0] == y and stop == width:
                if gap_extents[gaps[gap, 3], 4] >= hole_share * area:
                    stop, resumed = gaps[gap, 1], gaps[gap, 2]
                gap += 1
            runs[count, 0], runs[count, 3] = y, count
            runs[count, 1], runs[count, 2] = max(start, spans[y, 0]), min(stop, spans[y, 1])
            count, start = count + (runs[count, 1] < runs[count, 2]), resumed
    return runs[:count], _label(runs[:count])


@njit(cache=True, nogil=True)
def _without(runs: Table, dropped: NDArray[np.bool_]) -> tuple[Table, Table]:
    kept, count = np.empty_like(runs), 0
    for run in range(len(runs)):
        if not dropped[runs[run, 3]]:
            for field in range(3):
                kept[count, field] = runs[run, field]
            kept[count, 3], count = count, count + 1
    return kept[:count], _label(kept[:count])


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
def _label(runs: Table) -> Table:
    """Number the runs' pieces by union-find, and return their extents.

    Until the last pass, a run's piece is its parent run, which at first is itself.
    """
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
    return extents[:count]
