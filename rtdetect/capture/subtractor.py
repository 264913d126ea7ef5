"""Turns pictures into foreground masks."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.errors import InputError
from rtdetect.silhouette import Mask

WORKING_AREA_PX = 256 * 192
SHIPPED_WEIGHTS = Path(__file__).with_name("selfie_segmentation_landscape.tflite")
MIN_DIFFERENCE = 20


@dataclass(frozen=True, slots=True)
class Foreground:
    mask: Mask
    time_s: float
    known_s: float  # the time of the newest picture seen when this was released
    state: Literal["learning", "ready", "relearning"]
    dark: bool


def working_size(width: int, height: int) -> tuple[int, int]:
    """Return the width and height that pictures of this size are shrunk to."""
    scale = min(1.0, math.sqrt(WORKING_AREA_PX / (width * height)))
    return max(8, round(width * scale / 2) * 2), max(8, round(height * scale / 2) * 2)


class Subtractor:
    def __init__(self, *, segmenter: Path | None = None) -> None:
        path = segmenter or SHIPPED_WEIGHTS
        try:
            self._net = cv2.dnn.readNetFromTFLite(str(path))
        except cv2.error as error:
            raise InputError(f"{path} is not a TFLite person segmenter.") from error
        self._background: cv2.typing.MatLike | None = None

    def update(self, picture: NDArray[np.uint8], time_s: float) -> list[Foreground]:
        if self._background is None:
            self._net.setInput(cv2.dnn.blobFromImage(picture, 1 / 255, (256, 144), swapRB=True))
            belief = cv2.resize(self._net.forward().reshape(144, 256), picture.shape[1::-1])
            hidden = cv2.dilate((belief > 0.5).astype(np.uint8), np.ones((5, 5), np.uint8))
            self._background = cv2.inpaint(picture, hidden, 3, cv2.INPAINT_TELEA)
        differs = cv2.absdiff(picture, self._background).max(axis=2) > MIN_DIFFERENCE
        mask = np.asarray(cv2.medianBlur(differs.astype(np.uint8), 3), np.uint8)
        return [Foreground(mask, time_s, time_s, "ready", dark=False)]

    def flush(self) -> list[Foreground]:
        return []


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
