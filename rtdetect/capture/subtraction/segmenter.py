"""Asks a small network which pixels show a person."""

import threading
from pathlib import Path

import cv2
import numpy as np

from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.pictures import Plane, Window, centred
from rtdetect.errors import InputError
from rtdetect.silhouette import Box

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "selfie_segmentation_landscape.onnx"
INPUT_SIZE = (256, 144)
# The network was trained on lit faces, and misses people who are in the shade.
BRIGHTENED = ((np.arange(256) / 255) ** 0.65).astype(np.float32)
# It does best on a body that fills the view, even though that stretches it sideways.
MARGIN = 0.12  # of the body's length
MIN_ASPECT = 0.9
ZOOMS = (1.0, 1.15, 1.35)  # taken in turn, since its mistakes change with the view
MIN_VIEW = 0.3  # of the picture's shorter side

# Cameras have threads of their own. OpenCV can fail when two load a network at once.
_LOADING = threading.Lock()
_loaded: dict[Path | None, "Segmenter"] = {}


def shared_segmenter(weights: Path | None = None) -> "Segmenter":
    """One serves the whole process, since each takes 12 MB and is idle nearly all the time."""
    with _LOADING:
        if weights not in _loaded:
            _loaded[weights] = Segmenter(weights)
        return _loaded[weights]


class Segmenter:
    """Threads may share it: they take turns, and no answer depends on an earlier one."""

    def __init__(self, weights: Path | None = None) -> None:
        self._busy = threading.Lock()
        path = weights or SHIPPED_WEIGHTS
        remedy = "Name another file." if weights else "Install rtdetect again."
        if not path.is_file():
            raise InputError(f"The person segmenter {path} does not exist. {remedy}")
        is_onnx = path.suffix.lower() == ".onnx"
        read = cv2.dnn.readNetFromONNX if is_onnx else cv2.dnn.readNetFromTFLite
        try:
            self._net = read(str(path))
            self._run(np.zeros((3, *INPUT_SIZE[::-1]), np.uint8))
        except (cv2.error, ValueError) as error:
            raise InputError(
                f"{path} is not an .onnx or .tflite person segmenter for 256x144 pictures. {remedy}"
            ) from error

    def belief(self, channels: Channels, view: Window, turn: int) -> Plane:
        """Return, for each pixel of the view, the chance that it shows a person."""
        step = -1 if turn % 2 else 1  # every other turn is mirrored
        crop = channels[::-1, *view][..., ::step]
        answer = self._run(np.array([cv2.resize(channel, INPUT_SIZE) for channel in crop]))
        return np.ascontiguousarray(cv2.resize(answer, crop.shape[:0:-1])[:, ::step], np.float32)

    def _run(self, rgb: Channels) -> Plane:
        levels = cv2.LUT(rgb.reshape(3, -1), BRIGHTENED).reshape(1, 3, *INPUT_SIZE[::-1])
        with self._busy:
            self._net.setInput(levels)
            return np.array(self._net.forward(), np.float32).reshape(INPUT_SIZE[::-1])


def view_around(box: Box, shape: tuple[int, ...], turn: int) -> Window:
    """Return the part of a picture in which to look for the body in `box`."""
    x, y, width, height = box
    zoom_out = ZOOMS[turn % len(ZOOMS)]
    margin = 2 * MARGIN * max(height, width)
    rows = max(height + margin, MIN_VIEW * min(shape[:2])) * zoom_out
    columns = max((width + margin) * zoom_out, MIN_ASPECT * min(rows, shape[0]))
    return centred(y, y + height, rows, shape[0]), centred(x, x + width, columns, shape[1])
