"""Plays a recording at its own pace."""

import math
import threading
import time

from rtdetect.capture.frames import Frame
from rtdetect.capture.live import STALE_S
from rtdetect.capture.ticks import Ticker

LONGEST_DROP_S = 1.0  # then one frame goes through however late, so that the status tells of it


class Pacer:
    """Keeps one schedule. A frame counts as captured when it was due, so lateness shows as delay.

    With `like_a_camera`, late frames are dropped. Otherwise they are hurried through.
    """

    def __init__(self, stop: threading.Event, *, like_a_camera: bool) -> None:
        self.dropped = 0
        self._stop = stop
        self._patience_s = STALE_S if like_a_camera else math.inf
        self._ticker = Ticker()
        self._origin_s: float | None = None
        self._admitted_s = -math.inf

    def admit(self, frame: Frame) -> bool:
        """Wait until the frame is due, and return whether it is to be used."""
        now_s = time.monotonic()
        if self._origin_s is None:
            self._origin_s = now_s - frame.time_s
        due_s = self._origin_s + frame.time_s
        if now_s - due_s > self._patience_s and now_s - self._admitted_s < LONGEST_DROP_S:
            self.dropped += 1
            return False
        # Each sleep cools the CPU's caches, so only the frames that are analysed wait their turn.
        if self._ticker.advance(frame.time_s) and due_s > now_s:
            self._stop.wait(due_s - now_s)
        self._admitted_s = time.monotonic()
        frame.captured_s = min(due_s, self._admitted_s)
        return True
