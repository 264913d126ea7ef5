"""Finds foreground that is no person: ghosts where one stood, and things that were put down."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.capture.people import is_upright_figure
from rtdetect.capture.pieces import Table, find_pieces
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.pictures import Channels, Colours, F, Plane
from rtdetect.capture.tracker import Person
from rtdetect.silhouette import Mask

GHOST_STILL_S = 0.35
GHOST_OUTLINE = 0.9  # the outline's strength in the picture over that in the background
OUTLINE_PX = 2
OBJECT_STILL_S = 0.9
OBJECT_SHARE = 0.8  # of a piece's pixels, which must be still and denied by the segmenter
MINOR_AREA = 0.25  # of its body
PERSON_ODDS = 1.0
STRAY_AREA = 0.15  # of the largest piece
STRAY_ODDS = 0.3
FIGURE_AREA_PX = 60


def find_ghosts(
    channels: Channels, mask: Mask, odds: Plane, background: Background, history: History
) -> Mask:
    """A real thing has its outline in the picture; a ghost has it in the background."""
    still = _still_and_unclaimed(mask, history.still_s, history.personhood, background.trust)
    pieces = find_pieces(still)
    areas = pieces.areas
    if not len(areas):
        return np.zeros_like(mask)
    length, in_picture, in_background = _outlines(
        pieces.runs, len(areas), mask, channels, background.colour, background.gain
    )
    # A patch inside a body has next to no outline to judge it by.
    ghosts = (
        (in_picture < GHOST_OUTLINE * in_background)
        & (length**2 >= 4 * areas)
        & (pieces.means(odds) < PERSON_ODDS)
    )
    return pieces.select(ghosts)


def find_objects(mask: Mask, odds: Plane, history: History, people: list[Person]) -> Mask:
    """Small pieces that lie still and are the bulk of no body: a caption, a bag, a cushion."""
    pieces = find_pieces(mask)
    if len(pieces.areas) <= len(people):
        return np.zeros_like(mask)
    inert = (history.still_s >= OBJECT_STILL_S) & (history.personhood <= 0)
    objects = (pieces.means(inert) > OBJECT_SHARE) & (pieces.means(odds) < PERSON_ODDS)
    left, top, right, bottom, areas = pieces.extents.T
    for person in people:
        x, y, width, height = person.box
        inside = (left >= x) & (top >= y) & (right <= x + width) & (bottom <= y + height)
        objects &= ~inside | (areas < MINOR_AREA * np.count_nonzero(person.mask))
    return pieces.select(objects)


def without_strays(mask: Mask, odds: Plane) -> Mask:
    """Leave out small pieces that have none of a person's colours, unless they look like one."""
    pieces = find_pieces(mask)
    if len(pieces.areas) < 2:
        return mask
    measures = zip(pieces.extents.tolist(), pieces.means(odds).tolist(), strict=True)
    least_area = STRAY_AREA * pieces.areas.max()
    kept = [
        area >= least_area
        or mean_odds >= STRAY_ODDS
        or (area >= FIGURE_AREA_PX and is_upright_figure(right - left, bottom - top, area))
        for (left, top, right, bottom, area), mean_odds in measures
    ]
    return pieces.select(np.array(kept))


@njit(cache=True, nogil=True)
def _still_and_unclaimed(mask: Mask, still_s: Plane, personhood: Plane, trust: Plane) -> Mask:
    found = np.empty_like(mask)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            unclaimed = (personhood[y, x] <= 0) & (trust[y, x] > 0)
            found[y, x] = mask[y, x] & (still_s[y, x] >= F(GHOST_STILL_S)) & unclaimed
    return found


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
        y, piece = np.int64(runs[run, 0]), runs[run, 3]
        above, below = max(y - OUTLINE_PX, 0), min(y + OUTLINE_PX, height - 1)
        for x in range(np.int64(runs[run, 1]), np.int64(runs[run, 2])):
            before, after = max(x - OUTLINE_PX, 0), min(x + OUTLINE_PX, width - 1)
            if mask[y, before] & mask[y, after] & mask[above, x] & mask[below, x]:
                continue
            for row, column in ((y, before), (y, after), (above, x), (below, x)):
                if not mask[row, column]:
                    sums[0, piece] += 1
                    for c in range(3):
                        sums[1, piece] += abs(F(channels[c, y, x]) - F(channels[c, row, column]))
                        sums[2, piece] += gain[c] * abs(colour[c, y, x] - colour[c, row, column])
    return sums
