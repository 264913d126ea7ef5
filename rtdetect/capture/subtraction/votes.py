"""Turns the segmenter's erratic answers into votes: positive for room, negative for person."""

import cv2
import numpy as np
from numba import njit

from rtdetect.arrays import F
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtraction.pictures import Flags, Plane, Window, grown
from rtdetect.silhouette import Mask

# Coats and chairs draw half-hearted answers, as do awkward postures. Only people move.
BELIEF_NEAR_MOTION = 0.3
BELIEF_ELSEWHERE = 0.7
MOTION_REACH = 0.15  # of the picture's shorter side
MOTION_SHARE = 0.05  # of the pixels within that reach
HALO_PX = 3  # the answer's outline is this vague
HALO_DOUBT = 0.7
PERSON_VOTE = 1.3
SURELY_PERSON, SURELY_ROOM = -0.25, 0.55  # only such votes teach the palette
COLOUR_VOTE = 0.15  # per unit of the palette's odds
# Seen from close up, a rug or a bedstead can pass for a person.
SURE_BELIEF = 0.93
LIKELY_BELIEF = 0.75  # enough for a tall figure, who may be in camouflage
TALL = 0.5  # of the picture's height
STIRRING_SHARE = 0.1
PHANTOM_ODDS_STILL = 0.8
PHANTOM_ODDS_STIRRING = 0.5


def belief_needed(moved: Mask, view: Window) -> Plane:
    """Return, for each pixel of the view, the belief above which it counts as a person."""
    side = int(MOTION_REACH * min(moved.shape)) | 1
    nearness = np.minimum(cv2.boxFilter(moved, cv2.CV_32F, (side, side))[view] / MOTION_SHARE, 1)
    return np.asarray(BELIEF_ELSEWHERE + nearness * (BELIEF_NEAR_MOTION - BELIEF_ELSEWHERE), F)


def vote(belief: Plane, needed: Plane) -> Plane:
    """From 1 for certainly the room to -PERSON_VOTE for certainly a person."""
    return _vote(belief, needed, grown(belief, HALO_PX))


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(belief: Plane, needed: Plane, nearby: Plane) -> Plane:
    votes = np.empty_like(belief)
    for y in range(belief.shape[0]):
        for x in range(belief.shape[1]):
            own, bar = belief[y, x], needed[y, x]
            for_room = (F(1) - own / bar) * (F(1) - F(HALO_DOUBT) * nearby[y, x])
            votes[y, x] = F(PERSON_VOTE) * (bar - own) / (F(1) - bar) if own > bar else for_room
    return votes


def find_phantoms(
    claimed: Flags, belief: Plane, moved: Mask, odds: Plane, picture_rows: int
) -> Flags:
    """Mark the claimed areas that have the room's colours and no sure answer behind them."""
    pieces = find_pieces(claimed.view(np.uint8))
    stirring = pieces.means(grown(moved, HALO_PX)) > STIRRING_SHARE
    plain = pieces.means(odds) < np.where(stirring, PHANTOM_ODDS_STIRRING, PHANTOM_ODDS_STILL)
    tall = pieces.extents[:, 3] - pieces.extents[:, 1] >= TALL * picture_rows
    unsure = pieces.means(belief) < np.where(tall, LIKELY_BELIEF, SURE_BELIEF)
    return pieces.select(plain & unsure).view(np.bool_)
