"""Reads one video as a clip, whether it holds masks or pictures."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from rtdetect.capture.decoding import open_file
from rtdetect.capture.frames import Picture
from rtdetect.capture.scene import GREY_THRESHOLD
from rtdetect.capture.subtractor import Subtractor, working_size
from rtdetect.clip import Clip
from rtdetect.errors import InputError
from rtdetect.silhouette import Mask
from rtdetect.teaching.names import person_of

# Compression leaves a mask's pixels this near to black or white, except along its outline.
BLACK_UP_TO, WHITE_FROM = 31, 224
OUTLINE_SHARE = 0.5  # of the rarer of black and white
STRAY_SHARE = 0.002  # of the picture


class _NotMasks(Exception):
    pass


def read_clip(path: Path, *, silhouettes: bool = False) -> Clip:
    """A video is taken for masks if every frame is black and white, or `silhouettes` says so."""
    try:
        return Clip.from_masks(str(path), person_of(path), _masks(path, trusted=silhouettes))
    except _NotMasks:
        return Clip.from_masks(str(path), person_of(path), _subtracted(path))


def _masks(path: Path, *, trusted: bool) -> Iterator[tuple[Mask, float]]:
    size, lit = None, False
    with closing(open_file(str(path)).frames) as frames:
        for frame in frames:
            grey = frame.grey()
            if not (trusted or _is_black_and_white(grey)):
                raise _NotMasks
            size = size or frame.size
            if frame.size != size:
                raise InputError(f"{path} changes size at {frame.time_s:.1f} s. Cut it there.")
            mask = (grey > GREY_THRESHOLD).view(np.uint8)
            lit = lit or bool(mask.any())
            yield mask, frame.time_s
    if not (trusted or lit):
        raise _NotMasks  # a dark room


def _is_black_and_white(grey: Picture) -> bool:
    black, white = np.count_nonzero(grey <= BLACK_UP_TO), np.count_nonzero(grey >= WHITE_FROM)
    between = grey.size - black - white
    return bool(between <= OUTLINE_SHARE * min(black, white) + STRAY_SHARE * grey.size)


def _subtracted(path: Path) -> Iterator[tuple[Mask, float]]:
    subtractor, size = Subtractor(), None
    with closing(open_file(str(path)).frames) as frames:
        for frame in frames:
            size = size or working_size(*frame.size)
            for found in subtractor.update(frame.channels(size), frame.time_s):
                yield found.mask, found.time_s
    for found in subtractor.flush():
        yield found.mask, found.time_s
