"""Finds foreground that is no person: ghosts where one stood, and things that were put down."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, U, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.pieces import Pieces, Table, find_pieces
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.palette import PERSON_ODDS
from rtdetect.capture.subtraction.pictures import Colours, Flags, Plane
from rtdetect.capture.tracker import Person
from rtdetect.silhouette import Mask

GHOST_STILL_S = 0.35
GHOST_OUTLINE = 0.9  # the outline's strength in the picture over that in the background
MIN_OUTLINE = 2.0  # steps out of the mask, over the root of the area
OUTLINE_PX = 2
OBJECT_STILL_S = 0.9
OBJECT_SHARE = 0.8  # of a piece's pixels, which must be still and denied by the segmenter
MINOR_AREA = 0.25  # of its body


def find_ghosts(
    channels: Channels, found: Pieces, odds: Plane, background: Background, history: History
) -> Mask | None:
    """A real thing has its outline in the picture; a ghost has it in the background."""
    still = _still_and_unclaimed(found.runs, history.still_s, history.personhood, background.trust)
    if not (pieces := find_pieces(still)):
        return None
    room = background.colour, background.gain
    ghosts = _ghosts(pieces.runs, pieces.extents, found.mask(), channels, odds, *room)
    return pieces.select(ghosts) if any(ghosts) else None


def find_objects(
    pieces: Pieces, odds: Plane, history: History, people: list[Person]
) -> Mask | None:
    """Small pieces that lie still and are the bulk of no body: a caption, a bag, a cushion."""
    if len(pieces) <= len(people):
        return None
    objects = _inert(pieces.runs, pieces.extents, history.still_s, history.personhood)
    if not any(objects):
        return None
    objects &= pieces.means(odds) < PERSON_ODDS
    left, top, right, bottom, areas = pieces.extents.T
    for person in people:
        x, y, width, height = person.box
        inside = (left >= x) & (top >= y) & (right <= x + width) & (bottom <= y + height)
        objects &= ~inside | (areas < MINOR_AREA * person.area)
    return pieces.select(objects) if any(objects) else None


@njit(cache=True, nogil=True)
def _still_and_unclaimed(runs: Table, still_s: Plane, personhood: Plane, trust: Plane) -> Mask:
    found = np.zeros(trust.shape, np.uint8)
    for run in range(len(runs)):
        y = U(runs[run, 0])
        for x in range(U(runs[run, 1]), U(runs[run, 2])):
            unclaimed = (personhood[y, x] <= 0) & (trust[y, x] > 0)
            found[y, x] = (still_s[y, x] >= F(GHOST_STILL_S)) & unclaimed
    return found


@njit(cache=True, nogil=True)
def _inert(runs: Table, extents: Table, still_s: Plane, personhood: Plane) -> Flags:
    counts = np.zeros(len(extents), np.int32)
    for run in range(len(runs)):
        y, count = U(runs[run, 0]), 0
        for x in range(U(runs[run, 1]), U(runs[run, 2])):
            count += (still_s[y, x] >= F(OBJECT_STILL_S)) & (personhood[y, x] <= 0)
        counts[runs[run, 3]] += count
    inert = np.empty(len(extents), np.bool_)
    for piece in range(len(extents)):
        inert[piece] = counts[piece] > OBJECT_SHARE * extents[piece, 4]
    return inert


@njit(cache=True, nogil=True)
def _ghosts(
    runs: Table,
    extents: Table,
    mask: Mask,
    channels: Channels,
    odds: Plane,
    colour: Colours,
    gain: Vector,
) -> Flags:
    """Sum, per piece, its steps out of the mask: how many, and their size in each image."""
    height, width = mask.shape
    sums = np.zeros((4, len(extents)), F)
    length, in_picture, in_background, total_odds = sums[0], sums[1], sums[2], sums[3]
    for run in range(len(runs)):
        y, piece = int(np.int64(runs[run, 0])), runs[run, 3]
        above, below = max(y - OUTLINE_PX, 0), min(y + OUTLINE_PX, height - 1)
        for x in range(np.int64(runs[run, 1]), np.int64(runs[run, 2])):
            total_odds[piece] += odds[y, x]
            before, after = max(x - OUTLINE_PX, 0), min(x + OUTLINE_PX, width - 1)
            if mask[y, before] & mask[y, after] & mask[above, x] & mask[below, x]:
                continue
            for row, column in ((y, before), (y, after), (above, x), (below, x)):
                if not mask[row, column]:
                    length[piece] += 1
                    for c in range(3):
                        seen, known = F(channels[c, row, column]), colour[c, row, column]
                        in_picture[piece] += abs(F(channels[c, y, x]) - seen)
                        in_background[piece] += gain[c] * abs(colour[c, y, x] - known)
    ghosts = np.empty(len(extents), np.bool_)
    for piece in range(len(extents)):
        area = extents[piece, 4]
        ghosts[piece] = (
            in_picture[piece] < GHOST_OUTLINE * in_background[piece]
            # A patch inside a body has next to no outline to judge it by.
            and length[piece] >= MIN_OUTLINE * np.sqrt(area)
            and total_odds[piece] < PERSON_ODDS * area
        )
    return ghosts
