"""Finds foreground that is no person: ghosts where one stood, and things that were put down."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.capture.pieces import Pieces, Table, find_pieces
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.pictures import Channels, Colours, F, Plane
from rtdetect.silhouette import Mask

GHOST_STILL_S = 0.35
GHOST_OUTLINE = 0.9  # the outline's strength in the picture over that in the background
OUTLINE_PX = 2
OBJECT_STILL_S = 0.9
OBJECT_SHARE = 0.8  # of a piece's pixels, which must be still and denied by the segmenter
MINOR_AREA = 0.25  # of the largest piece


def find_ghosts(
    channels: Channels, mask: Mask, background: Background, history: History
) -> Mask | None:
    """A real thing has its outline in the picture; a ghost has it in the background."""
    still = _still_and_unclaimed(mask, history.still_s, history.personhood, background.trust)
    pieces = find_pieces(still)
    areas = pieces.extents[:, 4]
    length, in_picture, in_background = _outlines(
        pieces.runs, len(areas), mask, channels, background.colour, background.gain
    )
    # A patch inside a body has next to no outline to judge it by.
    ghosts = (in_picture < GHOST_OUTLINE * in_background) & (length**2 >= 4 * areas)
    return _painted(pieces, ghosts, mask)


def find_objects(mask: Mask, history: History) -> Mask | None:
    """Small pieces that lie still beside a body: a caption, a bag, a cushion."""
    pieces = find_pieces(mask)
    areas = pieces.extents[:, 4]
    if len(areas) < 2:
        return None
    inert = _count_inert(pieces.runs, len(areas), history.still_s, history.personhood)
    return _painted(
        pieces, (inert > OBJECT_SHARE * areas) & (areas < MINOR_AREA * areas.max()), mask
    )


def _painted(pieces: Pieces, chosen: NDArray[np.bool_], like: Mask) -> Mask | None:
    if not chosen.any():
        return None
    return pieces.draw(np.flatnonzero(chosen).tolist(), 0, 0, like.shape[1], like.shape[0])


@njit(cache=True, nogil=True)
def _still_and_unclaimed(mask: Mask, still_s: Plane, personhood: Plane, trust: Plane) -> Mask:
    found = np.empty_like(mask)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            unclaimed = (personhood[y, x] <= 0) & (trust[y, x] > 0)
            found[y, x] = mask[y, x] & (still_s[y, x] >= F(GHOST_STILL_S)) & unclaimed
    return found


@njit(cache=True, nogil=True)
def _count_inert(runs: Table, count: int, still_s: Plane, personhood: Plane) -> NDArray[np.int32]:
    inert = np.zeros(count, np.int32)
    for run in range(len(runs)):
        y = runs[run, 0]
        for x in range(runs[run, 1], runs[run, 2]):
            inert[runs[run, 3]] += still_s[y, x] >= OBJECT_STILL_S and personhood[y, x] <= 0
    return inert


@njit(cache=True, nogil=True)
def _outlines(
    runs: Table,
    count: int,
    mask: Mask,
    channels: Channels,
    colour: Colours,
    gain: NDArray[np.float32],
) -> Plane:
    """Sum, per piece, its steps out of the mask: how many, and their size in each image."""
    height, width = mask.shape
    sums = np.zeros((3, count), np.float32)
    for run in range(len(runs)):
        y, piece = runs[run, 0], runs[run, 3]
        for x in range(runs[run, 1], runs[run, 2]):
            for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                row, column = y + OUTLINE_PX * down, x + OUTLINE_PX * across
                if 0 <= row < height and 0 <= column < width and not mask[row, column]:
                    sums[0, piece] += 1
                    for c in range(3):
                        sums[1, piece] += abs(F(channels[c, y, x]) - F(channels[c, row, column]))
                        sums[2, piece] += gain[c] * abs(colour[c, y, x] - colour[c, row, column])
    return sums
