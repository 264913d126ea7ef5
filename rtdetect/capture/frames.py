"""What every video source yields."""

import time
from abc import abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.zones import Size

Picture = NDArray[np.uint8]  # (row, column, BGR), or (row, column) when grey; C-contiguous
Channels = NDArray[np.uint8]  # (BGR, row, column), which kernels can vectorise
NOMINAL_STEP_S = 1 / 25  # between frames, where a source gives no usable times


class Frame:  # no ABC, since `isinstance` is slow with those
    """One picture, converted only on demand, since most are wanted small or not at all."""

    skipped = 0  # pictures just before this one that a late stream left undecoded

    def __init__(self, size: Size, time_s: float) -> None:
        self.size = size  # upright, as a player shows it
        self.time_s = time_s  # on the source's clock
        self.captured_s = time.monotonic()

    @abstractmethod
    def colour(self, size: Size) -> Picture: ...

    @abstractmethod
    def grey(self) -> Picture: ...

    def channels(self, size: Size) -> Channels:
        return split_channels(self.colour(size))


class ArrayFrame(Frame):
    def __init__(self, picture: cv2.typing.MatLike, time_s: float) -> None:
        super().__init__((picture.shape[1], picture.shape[0]), time_s)
        self._picture = picture

    def colour(self, size: Size) -> Picture:
        # Area averaging is fast only by whole factors; the small remainder can be bilinear.
        picture, (width, height) = self._picture, self.size
        while width >= 2 * size[0] and height >= 2 * size[1]:
            width, height = width // 2, height // 2
            picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(picture, size), np.uint8)

    def grey(self) -> Picture:
        return np.asarray(cv2.cvtColor(self._picture, cv2.COLOR_BGR2GRAY), np.uint8)


class Remnant(Frame):
    """What is left of a frame that has to wait: its times and, given a `size`, a small copy."""

    def __init__(self, frame: Frame, size: Size | None) -> None:
        super().__init__(frame.size, frame.time_s)
        self.captured_s = frame.captured_s
        self._kept = {size: frame.channels(size)} if size else {}

    def channels(self, size: Size) -> Channels:
        return self._kept[size] if size in self._kept else super().channels(size)

    def colour(self, size: Size) -> Picture:
        raise LookupError("the picture was not kept")

    def grey(self) -> Picture:
        return self.colour(self.size)


@dataclass(frozen=True, slots=True)
class Outage:
    """Stands in for frames while a live source has none."""

    reason: str


def split_channels(picture: Picture) -> Channels:
    channels = np.empty((3, *picture.shape[:2]), np.uint8)
    cv2.split(picture, list(channels))
    return channels


def fitted(size: Size, longest_px: int) -> Size:
    """Shrink a size to fit, with even sides as video encoders need."""
    scale = min(1.0, longest_px / max(size))
    return max(2, round(size[0] * scale) // 2 * 2), max(2, round(size[1] * scale) // 2 * 2)
