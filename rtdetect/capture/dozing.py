"""Spares a room in which nothing moves most of the work, without missing a movement's start."""

import math

import numpy as np
from numba import njit

from rtdetect.arrays import U
from rtdetect.capture.frames import Frame
from rtdetect.capture.pieces import Pieces, Table, no_pieces
from rtdetect.capture.subtractor import Foreground, Subtractor
from rtdetect.capture.ticks import MAX_REPEATS
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.zones import Size

DOZE_AFTER_S = 0.6  # the models look this far ahead, so by then a movement has been judged
GLANCE_S = 0.19
LONGEST_REPEAT_S = MAX_REPEATS / MODEL_RATE_HZ - 0.01  # a mask stands for no more ticks than this
# A piece has moved if it has gained or lost more 2x2 blocks than this. Outlines flicker by a pixel.
FLICKER_BLOCKS, FLICKER_SHARE = 4, 0.01  # the share is of its area


class DozingSubtractor:
    """While the mask stays as it is, empty or not, only glances at the frames.

    Those in between are kept unconverted. If a glance finds a change, they are cut after all.
    If not, they give no Foreground, and the glance's mask stands for them.
    """

    def __init__(self, subtractor: Subtractor, size: Size) -> None:
        self._subtractor = subtractor
        self._size = size
        self._passed_over: list[Frame] = []
        self._resting = no_pieces(size[::-1])  # not the latest mask, so that slow change adds up
        self._stirred_s = math.inf  # when the mask last changed, or could not be trusted
        self._glanced_s = -math.inf

    @property
    def is_dozing(self) -> bool:
        return self._glanced_s - self._stirred_s >= DOZE_AFTER_S

    def update(self, frame: Frame) -> list[Foreground]:
        if self.is_dozing and frame.time_s - self._glanced_s < GLANCE_S:
            self._passed_over.append(frame)
            return []
        return self._glance(frame)

    def flush(self) -> list[Foreground]:
        last = self._glance(self._passed_over.pop()) if self._passed_over else []
        return last + self._subtractor.flush()

    def _glance(self, frame: Frame) -> list[Foreground]:
        time_s, earlier, self._passed_over = frame.time_s, self._passed_over, []
        waited_s, self._glanced_s = time_s - self._glanced_s, time_s
        found = self._subtractor.update(frame.channels(self._size), time_s)
        if not found or found[-1].state != "ready":
            self._stirred_s = time_s
            return found
        if has_moved(self._resting, found[-1].pieces):
            self._resting, self._stirred_s = found[-1].pieces, time_s
        elif waited_s <= LONGEST_REPEAT_S or not self._resting:
            return found
        for old in earlier:
            picture = old.channels(self._size)
            found.insert(-1, self._subtractor.look_back(picture, old.time_s, time_s))
        return found


def has_moved(before: Pieces, after: Pieces) -> bool:
    height, width = after.shape
    return _has_moved(before.runs, before.extents, after.runs, after.extents, height, width)


@njit(cache=True, nogil=True)
def _has_moved(
    old_runs: Table, old_extents: Table, runs: Table, extents: Table, height: int, width: int
) -> bool:
    differs = np.zeros((height + 1, width + 1), np.uint8)
    for own in (old_runs, runs):
        for run in range(len(own)):
            for x in range(U(own[run, 1]), U(own[run, 2])):
                differs[U(own[run, 0]), x] ^= np.uint8(1)
    for own, sizes in ((old_runs, old_extents), (runs, extents)):
        blocks = np.zeros(len(sizes), np.int64)
        for run in range(len(own)):
            y, piece, count = U(own[run, 0]), own[run, 3], 0
            for x in range(U(own[run, 1]), U(own[run, 2])):
                upper = differs[y, x] & differs[y, x + U(1)]
                count += upper & differs[y + U(1), x] & differs[y + U(1), x + U(1)]
            blocks[piece] += count
            if blocks[piece] > FLICKER_BLOCKS + FLICKER_SHARE * sizes[piece, 4]:
                return True
    return False


def warm_up() -> None:
    """Compile or load the kernel, so that the first frame does not wait for it."""
    has_moved(no_pieces((1, 1)), no_pieces((1, 1)))
