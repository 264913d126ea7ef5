"""Encodes a source's pictures for the page."""

import math

import cv2

from rtdetect.capture.frames import fitted
from rtdetect.capture.outlines import outlines
from rtdetect.capture.scene import Cut, Step
from rtdetect.capture.ticks import Ticker
from rtdetect.sources import Source
from rtdetect.stream.feed import Channel, Feed

JPEG_QUALITY = 75
# The longest side in pixels, and the shortest time between two pictures.
CHANNELS: dict[Channel, tuple[int, float]] = {"picture": (800, 0.025), "thumbnail": (240, 0.25)}


class Preview:
    def __init__(self, feed: Feed, source: Source) -> None:
        self._feed = feed
        self._source = source
        self._ticker = Ticker()
        self._cut: Cut | None = None
        self._sent_s = dict.fromkeys(CHANNELS, -math.inf)

    def show(self, step: Step) -> None:
        if step.frame is None:
            self._cut = None
            return
        if not self._ticker.advance(step.frame.time_s):
            return  # it has no outline of its own, and the last one would trail a quick limb
        if step.cuts:
            self._cut = step.cuts[-1]
        for channel, (longest_px, interval_s) in CHANNELS.items():
            due = step.frame.captured_s - self._sent_s[channel] >= interval_s
            if not (due and self._feed.wants(channel, self._source.name)):
                continue
            self._sent_s[channel] = step.frame.captured_s
            picture = step.frame.colour(fitted(step.size, longest_px))
            _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
            self._feed.send(
                channel,
                self._source.name,
                jpeg.tobytes(),
                time=step.frame.time_s,
                people=outlines(self._cut) if self._cut else [],
                zones=self._source.zones,
                ignore=self._source.ignore,
            )
