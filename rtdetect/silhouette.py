"""What a capture process hands to a worker.

Values that are made for every frame are Structs, which are quicker to make than dataclasses.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Mask = NDArray[np.uint8]  # (row, column), C-contiguous, 0 or 1
Box = tuple[int, int, int, int]  # x, y, width, height

MODEL_RATE_HZ = 15
MAX_SIDE_PX = 120
MAX_PEOPLE = 8


class Silhouette(Struct, frozen=True):
    """One person in one frame, at the models' size."""

    track: int
    mask: Mask  # a tight crop, 1 to MAX_SIDE_PX on each side
    # The crop's top left corner, in model pixels from the picture's centre. The worker lines
    # crops up by it, so that a crop that moves is not mistaken for a body that moves.
    origin: tuple[int, int]
    scale: float  # model pixels per source pixel; it changes seldom, in steps
    box: Box  # in source pixels
    cut: tuple[bool, bool, bool, bool]  # by the picture's left, top, right and bottom edge


class SilhouetteFrame(Struct, frozen=True):
    """Everyone who can be told apart at one tick of MODEL_RATE_HZ."""

    time_s: float
    known_s: float  # the source's clock when this was cut: later than time_s for a held frame
    people: tuple[Silhouette, ...]
