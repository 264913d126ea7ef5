"""Learns which colours belong to the people in view, and which to the room around them."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, U
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.pictures import Flags, Plane, Spans, Window

LEVELS = 16  # of brightness and of each of two colour differences
BINS = LEVELS**3
GREY = 68  # puts no colour difference in the middle of a bin
BANDS = 8  # rooms are layered (wall, furniture, floor), so each band of rows has its own colours
HUE_SPILL, BRIGHTNESS_SPILL, BAND_SPILL = 0.2, 0.3, 0.33  # of a count, to each neighbour
MEMORY = 0.85  # the weight that earlier looks keep
FORGOTTEN = 0.01  # pixels
RARE = 0.002  # the share of pixels below which a colour counts as unseen
MAX_ODDS = 3.0
PERSON_ODDS = 1.0  # an area whose mean odds are above this has a person's colours


class Palette:
    """`odds[band, bin]` is the log odds that a pixel of that colour shows a person."""

    def __init__(self) -> None:
        self.odds = np.zeros((BANDS, BINS), np.float32)
        self.knows_someone = False
        self._person = np.zeros((BANDS, BINS), np.float32)
        self._room = np.zeros((BANDS, BINS), np.float32)

    def learn(self, channels: Channels, window: Window, person: Flags, room: Flags) -> None:
        """Count the colours of the window's pixels that are marked as a person or as the room."""
        _count(channels, window[0].start, window[1].start, person, self._person)
        _count(channels, window[0].start, window[1].start, room, self._room)

    def settle(self) -> None:
        """Work out the odds from what was learnt, and make way for newer colours."""
        person = _shares(self._person.sum(axis=0, keepdims=True))
        ratio = (person + F(RARE)) / (_shares(_with_neighbours(self._room)) + F(RARE))
        self.odds = np.clip(np.log(ratio), -MAX_ODDS, MAX_ODDS)
        self.knows_someone = bool(self._person.any())
        for counts in (self._person, self._room):
            counts *= F(MEMORY) * (counts > FORGOTTEN)

    def odds_in(self, channels: Channels, region: Spans) -> Plane:
        """Return a plane of the picture's size, in which only the region is set."""
        return _look_up(channels, self.odds, region)


def _with_neighbours(counts: Plane) -> Plane:
    spread = counts.copy()
    spread[1:] += counts[:-1] * BAND_SPILL
    spread[:-1] += counts[1:] * BAND_SPILL
    return spread


def _shares(counts: Plane) -> Plane:
    return _blur(counts / (counts.sum(axis=1, keepdims=True) + 1))


@njit(cache=True, nogil=True, fastmath=True)
def _blur(shares: Plane) -> Plane:
    """Let each bin spill into its neighbours along the three axes."""
    source = shares.reshape(-1)
    for stride, spill in ((1, HUE_SPILL), (LEVELS, HUE_SPILL), (LEVELS**2, BRIGHTNESS_SPILL)):
        target = source.copy()
        lower, upper, middle = source[: -2 * stride], source[2 * stride :], target[stride:-stride]
        for index in range(len(middle)):
            middle[index] += F(spill) * (lower[index] + upper[index])
        source = target
    return source.reshape(shares.shape)


@njit(cache=True, nogil=True)
def _bin(blue: int, green: int, red: int) -> np.uint16:
    """The casts keep the sums narrow, so that more of them fit in a vector."""
    brightness = np.uint16(blue + green + green + red) >> 6
    blueness = min(max(np.int16(blue + GREY - green), np.int16(0)), np.int16(8 * LEVELS - 1)) >> 3
    redness = min(max(np.int16(red + GREY - green), np.int16(0)), np.int16(8 * LEVELS - 1)) >> 3
    return np.uint16((brightness * LEVELS + blueness) * LEVELS + redness)


@njit(cache=True, nogil=True)
def _look_up(channels: Channels, odds: Plane, region: Spans) -> Plane:
    _, height, width = channels.shape
    found, bins = np.empty((height, width), np.float32), np.empty(width, np.uint16)
    for y in range(height):
        start, stop, band = U(region[y, 0]), U(region[y, 1]), U(y * BANDS // height)
        for x in range(start, stop):
            bins[x] = _bin(channels[0, y, x], channels[1, y, x], channels[2, y, x])
        for x in range(start, stop):
            found[y, x] = odds[band, bins[x]]
    return found


@njit(cache=True, nogil=True)
def _count(channels: Channels, top: int, left: int, marked: Flags, counts: Plane) -> None:
    for y in range(top, top + marked.shape[0]):
        band = counts[y * BANDS // channels.shape[1]]
        for x in range(left, left + marked.shape[1]):
            if marked[y - top, x - left]:
                band[_bin(channels[0, y, x], channels[1, y, x], channels[2, y, x])] += 1
