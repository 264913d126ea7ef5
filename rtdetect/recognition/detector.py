"""Detection for a caller who owns the loop and has masks already."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rtdetect.capture.cutter import Cutter
from rtdetect.events import Event, EventMaker
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.silhouette import Mask
from rtdetect.sources import DEFAULT_SENSITIVITY


class Detector:
    """Turns one source's foreground masks into events. It has no clock, socket or thread."""

    def __init__(
        self,
        *,
        models: str | os.PathLike[str] | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
        source: str = "masks",
        live: bool = False,
    ) -> None:
        self._models = load_models(None if models is None else Path(models))
        self._sensitivity, self._source, self._live = sensitivity, source, live
        self._begin()

    def _begin(self) -> None:
        self._recogniser = Recogniser(self._models, sensitivity=self._sensitivity)
        self._maker = EventMaker(self._source, live=self._live)
        self._cutter: Cutter | None = None
        self._size = (0, 0)
        self._last_s = 0.0

    def update(self, mask: ArrayLike, time_s: float) -> list[Event]:
        """Take a whole frame's (row, column) mask, and return the events that it settles.

        The mask is boolean, 0 and 1, or 0 and 255. `time_s` counts from the first frame.
        """
        binary = _binary(mask)
        if not (math.isfinite(time_s) and time_s >= self._last_s):
            raise ValueError(
                f"time_s must be finite and at least {self._last_s}, got {time_s}. "
                "Call flush() before starting again from 0."
            )
        size = (binary.shape[1], binary.shape[0])
        events = []
        if self._cutter is None or size != self._size:
            events = self._maker.make(self._recogniser.flush(), self._size)
            self._cutter, self._size = Cutter(size), size
        self._last_s = time_s
        for frame in self._cutter.update(binary, float(time_s)):
            events += self._maker.make(self._recogniser.update(frame), size)
        return events

    def flush(self) -> list[Event]:
        """End the movements under way. The detector can then take another recording."""
        events = self._maker.make(self._recogniser.flush(), self._size)
        self._begin()
        return events


def _binary(mask: ArrayLike) -> Mask:
    array = np.asarray(mask)
    if array.ndim != 2 or not array.size:
        raise ValueError(f"mask must have the shape (rows, columns), got {array.shape}.")
    if array.dtype != bool:
        # The midpoint drops codec noise, and the 127 with which OpenCV marks shadow.
        array = array > (127 if array.max() > 1 else array.dtype.type(0.5))
    return np.require(array, requirements=["C", "W"]).view(np.uint8)
