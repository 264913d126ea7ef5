"""Makes a first background from a second of pictures that may have people in them."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import F
from rtdetect.capture.frames import Channels
from rtdetect.capture.people import find_bodies
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.camera import NO_CHANGE, measure_change
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import Colours, Flags, Plane, grown, spans_of
from rtdetect.capture.subtraction.segmenter import Segmenter, view_around
from rtdetect.capture.subtraction.votes import (
    COLOUR_VOTE,
    HALO_PX,
    SURELY_PERSON,
    SURELY_ROOM,
    belief_needed,
    find_phantoms,
    vote,
)
from rtdetect.silhouette import MAX_PEOPLE, Box, Mask

SAMPLED_PICTURES = 4
TILE_ASPECT = 0.75
TILES_PER_WIDTH = 1.5  # so that they overlap
SUSPECT_BELIEF = 0.4
SAME_LEVELS = 14
SAME_PER_NOISE = 4
BORDER_PX = 3
# A vote's weight, and what it gains if every sample shows the same colour.
BRIEF_VOTE, STEADY_VOTE = 0.6, 0.9

Samples = Channels  # (sample, BGR, row, column)
Counts = NDArray[np.uint8]  # (row, column)


def pick_samples(pictures: list[Channels]) -> list[Channels]:
    """A few, spread evenly from the first to the last."""
    picks = np.linspace(0, len(pictures) - 1, min(SAMPLED_PICTURES, len(pictures)))
    return [pictures[round(pick)] for pick in picks]


def first_background(seen: list[Channels], segmenter: Segmenter) -> tuple[Background, Palette]:
    colour, trust, noise, palette = _find_room(seen, segmenter)
    return Background(colour, trust, noise), palette


def _find_room(seen: list[Channels], segmenter: Segmenter) -> tuple[Colours, Plane, float, Palette]:
    """Give each pixel the colour, of those it had, that is least likely to be a person's."""
    samples, noise = _aligned(seen)
    same = _same_colour(samples, SAME_LEVELS + SAME_PER_NOISE * noise)
    moved = _moved(same)
    beliefs, asked = _look_closely(samples, _search(samples, segmenter), moved, segmenter)

    # An answer about one sample holds for every other in which the pixel looks the same.
    counts = same.view(np.uint8).sum(axis=1, dtype=np.uint8)
    beliefs = np.einsum("ijyx,jyx->iyx", same, beliefs)
    beliefs /= counts
    whole = (slice(0, moved.shape[0]), slice(0, moved.shape[1]))
    needed, last_belief = belief_needed(moved, whole), beliefs[-1].copy()
    in_doubt = COLOUR_VOTE * np.maximum(grown(beliefs.max(axis=0), HALO_PX), moved)
    votes = beliefs  # in place, since this is when a capture process is at its largest
    for sample_votes in votes:
        sample_votes[:] = vote(sample_votes, needed)
    palette = Palette()
    for sample, sample_votes, count in zip(samples, votes, counts, strict=True):
        room = asked & (sample_votes > SURELY_ROOM) & (count > len(samples) / 2)
        palette.learn(sample, whole, sample_votes < SURELY_PERSON, room)
    palette.settle()

    for sample, sample_votes, count in zip(samples, votes, counts, strict=True):
        sample_votes *= BRIEF_VOTE + STEADY_VOTE * count.astype(F) / len(samples)
        odds = palette.odds_in(sample, spans_of(whole, len(moved)))
        sample_votes -= in_doubt * odds
    del needed, in_doubt, counts, count  # the next step needs their memory
    colour, trust = _likeliest_room(votes, same, samples)
    trust[find_phantoms(trust < 0, last_belief, moved, odds, len(trust))] = TRUSTED
    return colour, trust, noise, palette


def _likeliest_room(votes: Plane, same: Flags, samples: Samples) -> tuple[Colours, Plane]:
    """Average the samples that look like the best one, or like the last if none is the room."""
    trust, agreeing = votes.max(axis=0), same[-1]
    for sample_votes, alike in zip(votes[::-1], same[::-1], strict=True):
        is_best = (sample_votes == trust) & (trust >= 0)
        agreeing = agreeing & ~is_best | alike & is_best
    np.copyto(trust, votes[-1], where=trust < 0)
    colour = np.einsum("iyx,icyx->cyx", agreeing, samples, dtype=F)
    colour /= agreeing.sum(axis=0, dtype=np.uint8)
    return colour, trust


def _aligned(samples: list[Channels]) -> tuple[Samples, float]:
    """Bring all to the first one's position and the last one's exposure; also return the noise."""
    changes, first = [NO_CHANGE], samples[0].astype(F)
    for sample in samples[1:]:
        changes.append(measure_change(sample, first, None, changes[-1]))
    aligned = [
        [
            cv2.convertScaleAbs(channel, alpha=float(gain))
            for channel, gain in zip(
                change.drift.undo(sample), changes[-1].gain / change.gain, strict=True
            )
        ]
        for sample, change in zip(samples, changes, strict=True)
    ]
    return np.array(aligned), min((change.noise for change in changes[1:]), default=0.0)


def _same_colour(samples: Samples, levels: float) -> Flags:
    """Return (sample, sample, row, column)."""
    same = np.ones((len(samples), len(samples), *samples.shape[2:]), np.bool_)
    for first in range(len(samples)):
        for second in range(first):
            difference = np.maximum(samples[first], samples[second])
            difference -= np.minimum(samples[first], samples[second])
            same[first, second] = same[second, first] = difference.max(axis=0) <= round(levels)
    return same


def _moved(same: Flags) -> Mask:
    """The border is left out: lining the samples up smears it, and many cameras flicker there."""
    moved, inner = np.zeros(same.shape[2:], np.uint8), (slice(BORDER_PX, -BORDER_PX),) * 2
    moved[inner] = cv2.medianBlur((~same[0].all(axis=0)).view(np.uint8), 3)[inner]
    return moved


def _search(samples: Samples, segmenter: Segmenter) -> Counts:
    """Count, for each pixel, the upright tiles of the picture in which it looks like a person."""
    height, width = samples.shape[2:]
    tile = min(width, round(TILE_ASPECT * height))
    # A narrow picture is one tile, which is still asked twice, once mirrored.
    steps = max(math.ceil(TILES_PER_WIDTH * (width / tile - 1)), 1)
    sightings = np.zeros((height, width), np.uint8)
    for turn, left in enumerate(np.linspace(0, width - tile, steps + 1), 1):
        view = slice(0, height), slice(int(left), int(left) + tile)
        belief = segmenter.belief(samples[turn % len(samples)], view, turn)
        sightings[view] += belief > SUSPECT_BELIEF
    return sightings


def _boxes(suspects: Flags, moved: Mask) -> Iterator[Box]:
    """A mere thread of motion is a flickering edge. From that close, anything looks human."""
    bodies = find_bodies(find_pieces(suspects | moved), min(moved.shape), [])
    for body in bodies[:MAX_PEOPLE]:
        if not body.is_sliver or suspects[body.top : body.bottom, body.left : body.right].any():
            yield body.box


def _look_closely(
    samples: Samples, sightings: Counts, moved: Mask, segmenter: Segmenter
) -> tuple[Plane, Flags]:
    """Return each sample's beliefs, and where they were asked for.

    The views close in. What two tiles agreed on stays in them, since a wide view can miss it.
    """
    beliefs = np.zeros((len(samples), *moved.shape), F)
    seen, suspects = np.zeros(moved.shape, np.bool_), sightings > 0
    for turn, (sample, belief) in enumerate(zip(samples, beliefs, strict=True)):
        for box in _boxes(suspects, moved):
            view = view_around(box, moved.shape, turn)
            np.maximum(belief[view], segmenter.belief(sample, view, turn), out=belief[view])
            seen[view] = True
        if turn:
            suspects = (beliefs[: turn + 1].mean(axis=0) > SUSPECT_BELIEF) | (sightings > 1)
    return beliefs, seen
