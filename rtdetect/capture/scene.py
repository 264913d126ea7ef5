"""The capture side's whole path, from a source's frames to its silhouettes."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from msgspec import Struct

from rtdetect.capture import cutter, dozing, shrinking, subtractor
from rtdetect.capture.cutter import Cutter
from rtdetect.capture.dozing import DozingSubtractor
from rtdetect.capture.frames import Frame, Outage, Remnant
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtractor import Foreground, Subtractor, working_size
from rtdetect.capture.ticks import Ticker
from rtdetect.capture.tracker import Person
from rtdetect.errors import InputError
from rtdetect.silhouette import Mask, SilhouetteFrame
from rtdetect.sources import Source
from rtdetect.zones import Polygon, Size

GREY_THRESHOLD = 127
AHEAD_FRAMES = 32
AHEAD_PIXELS = 4_000_000  # of frames that wait whole; these take 6 MB


class Cut(Struct, frozen=True):
    """What was found in one picture."""

    foreground: Foreground
    people: list[Person]
    frames: list[SilhouetteFrame]


class Step(Struct, frozen=True):
    frame: Frame | None  # None when a run of frames ends, and with it the movements under way
    size: Size
    cuts: list[Cut]  # of this frame, of earlier ones that were held, or none


def follow(
    source: Source,
    items: Generator[Frame | Outage, None, None],
    *,
    segmenter: Path | None = None,
    flat_out: bool = False,
) -> Generator[Step | Outage, None, None]:
    """Cut a source's frames, starting afresh after an outage or a change of size.

    With `flat_out`, a file is read ahead, and the steps' frames may have lost their pictures.
    """
    scene = None
    reads_ahead = flat_out and Path(source.location).is_file()  # a pipe may have a camera behind it
    try:
        with closing(items):
            for item in items:
                if scene and (isinstance(item, Outage) or item.size != scene.size):
                    yield from _ending(scene)
                    scene = None
                if isinstance(item, Outage):
                    yield item
                    continue
                scene = scene or _Scene(source, item.size, segmenter)
                if reads_ahead:
                    yield from scene.update_in_turns(item)
                else:
                    yield scene.update(item)
    except InputError:
        yield from _ending(scene)
        raise
    yield from _ending(scene)


def _ending(scene: "_Scene | None") -> Iterator[Step]:
    if scene:
        yield from scene.flush()


class _Scene:
    """Follows one unbroken run of frames of one size."""

    def __init__(self, source: Source, size: Size, segmenter: Path | None) -> None:
        self.size = size
        self._mask_size = size if source.silhouettes else working_size(*size)
        self._subtractor = None
        if not source.silhouettes:
            self._subtractor = DozingSubtractor(Subtractor(segmenter=segmenter), self._mask_size)
        self._heeded = _outside(source.ignore, self._mask_size) if source.ignore else None
        self._ticker = Ticker()
        self._cutter = Cutter(size)
        self._waiting: deque[tuple[Frame, int]] = deque()  # each with its ticks
        self._waiting_px = 0

    def update(self, frame: Frame) -> Step:
        return self._step(frame, self._ticker.advance(frame.time_s))

    def update_in_turns(self, frame: Frame) -> Iterable[Step]:
        """Decoding and cutting push each other out of the CPU's cache, so they take long turns."""
        if not (ticks := self._ticker.advance(frame.time_s)):
            frame = Remnant(frame, None)
        elif self._subtractor and not self._subtractor.is_dozing:
            frame = Remnant(frame, self._mask_size)
        else:  # a mask is wanted whole, and most frames of a doze are not wanted at all
            self._waiting_px += self.size[0] * self.size[1]
        self._waiting.append((frame, ticks))
        is_full = len(self._waiting) >= AHEAD_FRAMES or self._waiting_px >= AHEAD_PIXELS
        return self._catch_up() if is_full else ()

    def flush(self) -> Iterator[Step]:
        yield from self._catch_up()
        held = self._subtractor.flush() if self._subtractor else []
        yield Step(None, self.size, list(map(self._cut, held)))

    def _catch_up(self) -> Iterator[Step]:
        self._waiting_px = 0
        while self._waiting:
            yield self._step(*self._waiting.popleft())

    def _step(self, frame: Frame, ticks: int) -> Step:
        """Frames between the models' ticks are never even converted."""
        if not ticks:
            found = []
        elif self._subtractor:
            found = self._subtractor.update(frame)
        else:
            pieces = find_pieces((frame.grey() > GREY_THRESHOLD).view(np.uint8))
            found = [Foreground(pieces, frame.time_s, frame.time_s, "ready", dark=False)]
        return Step(frame, self.size, list(map(self._cut, found)))

    def _cut(self, foreground: Foreground) -> Cut:
        pieces = foreground.pieces
        if pieces and self._heeded is not None:
            pieces = find_pieces(foreground.mask & self._heeded)
        frames = self._cutter.follow(pieces, foreground.time_s, foreground.known_s)
        return Cut(foreground, self._cutter.people, frames)


def _outside(polygons: tuple[Polygon, ...], size: Size) -> Mask:
    mask = np.ones((size[1], size[0]), np.uint8)
    for polygon in polygons:  # one at a time, since fillPoly leaves holes where they overlap
        cv2.fillPoly(mask, [np.rint(np.multiply(polygon, size)).astype(np.int32)], (0,))
    return mask


def warm_up(*, subtracting: bool = True) -> None:
    if subtracting:
        shrinking.warm_up()
        subtractor.warm_up()
        dozing.warm_up()
    cutter.warm_up()
