"""Corrects the background and the palette by one answer of the segmenter."""

import numpy as np

from rtdetect.arrays import F
from rtdetect.capture.frames import Channels
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtraction.background import MAX_TRUST, TRUSTED, Background
from rtdetect.capture.subtraction.evidence import weigh
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import Flags, Plane, Window, spans_of
from rtdetect.capture.subtraction.votes import (
    COLOUR_VOTE,
    SURELY_PERSON,
    SURELY_ROOM,
    belief_needed,
    find_phantoms,
    vote,
)
from rtdetect.silhouette import Mask

MIN_TRUST = -2.0
MIN_PERSONHOOD, MAX_PERSONHOOD = -1.0, 3.0
SAME_TOLERANCES = 1.3
REVERSAL = 0.65  # the weight of a vote that goes against a pixel's trust
OVERRULING = 0.5  # the weight of a vote for room at a pixel that the mask holds
REJECTED_CLAIM_VOTE = 0.5
# An answer that misses most of the mask has probably failed, and its denials count for little.
CREDIBLE_SHARE = 0.5
MIN_CREDIT = 0.15
WEAK_EVIDENCE = 2.0  # denied foreground with less than this is taken for a colour of the room
# Trusted room is doubted only for a body that has moved and that the mask shows too little of.
STIRRED_SHARE = 0.005
EXPLAINED_SHARE = 0.6


def apply_look(
    belief: Plane,
    view: Window,
    channels: Channels,
    mask: Mask,
    background: Background,
    palette: Palette,
    history: History,
) -> float:
    """Return the share of the view's foreground that the segmenter took for a person."""
    region = spans_of(view, len(mask))
    odds = palette.odds_in(channels, region)
    evidence, distance = weigh(channels, background, region, odds)
    odds, evidence, distance = odds[view], evidence[view], distance[view]
    held, trust, same = mask[view] > 0, background.trust[view], distance < SAME_TOLERANCES
    moved, held_px = history.moved[view], max(int(np.count_nonzero(held)), 1)

    votes = vote(belief, belief_needed(history.moved, view))
    claimed = _touching(votes < 0, held)
    if palette.knows_someone and not _stands_out(claimed, same, trust):
        claimed &= ~find_phantoms(claimed, belief, moved, odds, len(mask))
    votes[(votes < 0) & ~claimed] = REJECTED_CLAIM_VOTE
    share = float(np.count_nonzero(held & claimed) / held_px)

    shadow = (evidence < WEAK_EVIDENCE) & (share >= CREDIBLE_SHARE)
    palette.learn(
        channels, view, held & (votes < SURELY_PERSON), (votes > SURELY_ROOM) & (~held | shadow)
    )
    palette.settle()

    votes[votes > 0] *= min(MIN_CREDIT + share / CREDIBLE_SHARE, 1)
    personhood = history.personhood[view]
    np.clip(personhood - votes, MIN_PERSONHOOD, MAX_PERSONHOOD, out=personhood)

    votes -= F(COLOUR_VOTE) * odds
    stirred = np.count_nonzero(moved & held) > STIRRED_SHARE * held_px
    may_doubt = stirred and not _stands_out(claimed, same, trust)
    _vote_on_stored_colours(trust, votes, same & (may_doubt | (trust < TRUSTED) | (votes > 0)))

    # Elsewhere the new colour takes over if it has the better claim to be the room.
    votes[held & (votes > 0)] *= OVERRULING
    better = ~same & ((trust <= 0) | ((votes > trust) & (history.still_s[view] > 0)))
    background.store(channels, view, better, votes)
    moved[:] = 0
    return share


def _vote_on_stored_colours(trust: Plane, votes: Plane, showing: Flags) -> None:
    step = np.where(votes * trust < 0, REVERSAL * votes, votes)
    np.copyto(trust, np.clip(trust + step, MIN_TRUST, MAX_TRUST), where=showing)


def _touching(claimed: Flags, held: Flags) -> Flags:
    """Keep the claimed areas that the mask bears out somewhere."""
    pieces = find_pieces(claimed.view(np.uint8))
    return pieces.select(pieces.means(held) > 0).view(np.bool_)


def _stands_out(claimed: Flags, same: Flags, trust: Plane) -> bool:
    """If most of a body stands out from the known room, the rest is only camouflaged."""
    standing_out = claimed & ~same & (trust >= TRUSTED)
    return bool(np.count_nonzero(standing_out) >= EXPLAINED_SHARE * np.count_nonzero(claimed))
