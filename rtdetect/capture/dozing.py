"""Spares an empty room most of the work, without missing anyone's arrival."""

import math

from rtdetect.capture.frames import Frame
from rtdetect.capture.subtractor import Foreground, Subtractor
from rtdetect.zones import Size

DOZE_AFTER_S = 1.0  # of empty masks
GLANCE_S = 0.25


class DozingSubtractor:
    """Only glances at an empty room, and keeps the frames in between unconverted.

    If a glance finds anything, they are cut after all. If not, they give no Foreground.
    """

    def __init__(self, subtractor: Subtractor, size: Size) -> None:
        self._subtractor = subtractor
        self._size = size
        self._passed_over: list[Frame] = []
        self._busy_s = math.inf  # when a mask last held anything, or could not be trusted
        self._glanced_s = -math.inf

    def update(self, frame: Frame) -> list[Foreground]:
        is_dozing = self._glanced_s - self._busy_s >= DOZE_AFTER_S
        if is_dozing and frame.time_s - self._glanced_s < GLANCE_S:
            self._passed_over.append(frame)
            return []
        return self._glance(frame)

    def flush(self) -> list[Foreground]:
        last = self._glance(self._passed_over.pop()) if self._passed_over else []
        return last + self._subtractor.flush()

    def _glance(self, frame: Frame) -> list[Foreground]:
        earlier, self._passed_over, self._glanced_s = self._passed_over, [], frame.time_s
        found = self._subtractor.update(frame.colour(self._size), frame.time_s)
        if not found or found[-1].state != "ready":
            self._busy_s = frame.time_s
        elif found[-1].pieces:
            self._busy_s = frame.time_s
            for old in earlier:
                picture = old.colour(self._size)
                found.insert(-1, self._subtractor.look_back(picture, old.time_s, frame.time_s))
        return found
