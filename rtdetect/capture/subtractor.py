"""Turns pictures into foreground masks. docs/silhouettes.md explains the method."""

import math
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct
from numba import njit

from rtdetect.capture.frames import Channels
from rtdetect.capture.pieces import Pieces, no_pieces
from rtdetect.capture.subtraction.camera import is_same_scene
from rtdetect.capture.subtraction.scene import Scene, warm_up_scene
from rtdetect.capture.subtraction.segmenter import shared_segmenter
from rtdetect.silhouette import Mask

WORKING_AREA_PX = 256 * 192
WIDEST_ASPECT = 16 / 9  # a wider picture keeps its rows and gains area, up to twice as much
MIN_SIDE_PX = 16
OPENING_S = 0.9  # how long a scene is watched before its background is made
DARK_LEVEL = 16
DARK_SAMPLE_ROWS = 12

State = Literal["learning", "ready", "relearning"]


class Foreground(Struct, frozen=True):
    pieces: Pieces  # empty while relearning
    time_s: float
    known_s: float  # the time of the newest picture seen when this was released
    state: State
    dark: bool

    @property
    def mask(self) -> Mask:
        return self.pieces.mask()


def working_size(width: int, height: int) -> tuple[int, int]:
    """Return the width and height that pictures of this size are shrunk to."""
    area = WORKING_AREA_PX * min(max(width / height / WIDEST_ASPECT, 1), 2)
    scale = min(1.0, math.sqrt(area / (width * height)))
    columns, rows = (max(MIN_SIDE_PX, round(side * scale / 2) * 2) for side in (width, height))
    return columns, rows


class Subtractor:
    """Gives one Foreground for each picture, in order.

    The first pictures are held until the background is known, and then released together.
    """

    def __init__(self, *, segmenter: Path | None = None) -> None:
        self._segmenter = shared_segmenter(segmenter)
        self._scene: Scene | None = None
        # The latest pictures that agree with each other but with no known scene.
        self._run: list[tuple[Channels, float]] = []

    def update(self, picture: Channels, time_s: float) -> list[Foreground]:
        """Take a (BGR, row, column) uint8 picture of the working size."""
        if picture.dtype != np.uint8 or picture.ndim != 3 or len(picture) != 3:
            raise ValueError(
                f"picture must be uint8 (3, row, column), got {picture.dtype} {picture.shape}"
            )
        if not picture.flags.carray:  # the kernels are compiled for no other kind
            picture = picture.copy()
        if self._scene is None:
            return self._hold(picture, time_s)
        # The old scene is kept until a new one is learnt, in case the view was only blocked.
        pieces = self._scene.cut(picture, time_s)
        if pieces is not None:
            self._run = []
        else:
            self._extend_run(picture, time_s)
            if self._has_seen_enough():
                self._learn_scene()
        return [_foreground(picture, pieces, time_s, time_s, "ready")]

    def look_back(self, picture: Channels, time_s: float, known_s: float) -> Foreground:
        """Cut a picture that was passed over, by the background as it is now."""
        pieces = self._scene.cut(picture, time_s) if self._scene else None
        return _foreground(picture, pieces, time_s, known_s, "ready")

    def flush(self) -> list[Foreground]:
        """Release the pictures that are still held."""
        if self._scene is not None or not self._run:
            return []
        held = self._run
        scene = self._learn_scene()
        return [
            _foreground(picture, scene.cut(picture, time_s), time_s, held[-1][1], "learning")
            for picture, time_s in held
        ]

    def _hold(self, picture: Channels, time_s: float) -> list[Foreground]:
        if abandoned := self._extend_run(picture, time_s):
            return [_foreground(old, None, old_s, time_s, "relearning") for old, old_s in abandoned]
        return self.flush() if self._has_seen_enough() else []

    def _extend_run(self, picture: Channels, time_s: float) -> list[tuple[Channels, float]]:
        """Add the picture to the run. If it starts a new run, return the old one."""
        abandoned: list[tuple[Channels, float]] = []
        if self._run and not is_same_scene(self._run[-1][0], picture):
            abandoned, self._run = self._run, []
        self._run.append((picture.copy(), time_s))
        return abandoned

    def _has_seen_enough(self) -> bool:
        return self._run[-1][1] - self._run[0][1] >= OPENING_S

    def _learn_scene(self) -> Scene:
        run, self._run = self._run, []
        self._scene = Scene([picture for picture, _ in run], run[-1][1], self._segmenter)
        return self._scene


def _foreground(
    picture: Channels, pieces: Pieces | None, time_s: float, known_s: float, state: State
) -> Foreground:
    if pieces is None:
        pieces, state = no_pieces(picture.shape[1:]), "relearning"
    return Foreground(pieces, time_s, known_s, state, _is_dark(picture))


@njit(cache=True)
def _is_dark(picture: Channels) -> bool:
    """Whether the mean of every channel is low. A few pixels of a lit room settle it."""
    rows = range(0, picture.shape[1], DARK_SAMPLE_ROWS)
    limit = DARK_LEVEL * len(rows) * picture.shape[2]
    blue = green = red = 0
    for y in rows:
        for x in range(picture.shape[2]):
            blue, green = blue + picture[0, y, x], green + picture[1, y, x]
            red += picture[2, y, x]
        if max(blue, green, red) >= limit:
            return False
    return True


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    _is_dark(np.zeros((3, 1, 1), np.uint8))
    warm_up_scene()
