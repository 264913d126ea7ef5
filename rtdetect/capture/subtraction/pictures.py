"""The array layouts that the parts of the subtractor share."""

from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Colours = NDArray[np.float32]  # (BGR, row, column)
Levels = NDArray[np.uint16]  # the same, rounded; a burnt-out colour can lie above 255
Plane = NDArray[np.float32]  # (row, column)
Flags = NDArray[np.bool_]
Points = NDArray[np.uint16]  # (point, [row, column])
Window = tuple[slice, slice]  # rows, columns
Spans = NDArray[np.int32]  # (row, [first column, column after the last]): part of a picture
Image = TypeVar("Image", NDArray[np.uint8], Plane)

STRIP_PX = 16  # spans are whole strips long where they can be, which suits the vector units
BAND_ROWS = 4  # the rows of a band share one span, so that they can be smoothed together


def spans_of(window: Window, rows: int) -> Spans:
    spans = np.zeros((rows, 2), np.int32)
    spans[window[0]] = window[1].start, window[1].stop
    return spans


def centred(start: int, stop: int, length: float, limit: int) -> slice:
    """Widen a span about its middle, sliding it to stay between 0 and the limit."""
    size = min(round(length), limit)
    first = min(max((start + stop - size) // 2, 0), limit - size)
    return slice(first, first + size)


def grown(image: Image, reach_px: int) -> Image:
    """Give each pixel the greatest value within reach."""
    return cast(Image, cv2.dilate(image, np.ones((2 * reach_px + 1,) * 2, np.uint8)))
