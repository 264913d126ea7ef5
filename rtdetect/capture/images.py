"""Finds the order and the rate of a folder of numbered images."""

import logging
import math
import re
from functools import cache
from pathlib import Path

from rtdetect.capture.frames import NOMINAL_STEP_S
from rtdetect.errors import InputError

DECODERS = {".jpg": "mjpeg", ".jpeg": "mjpeg", ".tif": "tiff"} | {
    f".{name}": name for name in ("png", "bmp", "tiff", "webp", "pbm", "pgm", "ppm")
}
RATE_FILE = "fps.txt"
LEAST_FPS, MOST_FPS = 0.1, 1000
_NUMBER = re.compile("[0-9]+")

log = logging.getLogger(__name__)


def numbered_images(folder: Path) -> list[Path]:
    """In the order of the numbers in their names, so that 9 comes before 10."""
    try:
        images = [path for path in folder.iterdir() if is_numbered_image(path)]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    if not images:
        raise InputError(
            f"{folder} is a folder without numbered images, such as 0001.png. "
            "Name the video files in it."
        )
    series = sorted({_NUMBER.sub("#", path.stem) for path in images})
    if len(series) > 1:
        raise InputError(
            f"{folder} holds several series of images, such as {series[0]} and {series[1]}. "
            "Give each a folder of its own."
        )
    return sorted(images, key=lambda path: (list(map(int, _NUMBER.findall(path.stem))), path))


def is_numbered_image(path: Path) -> bool:
    hidden = path.name.startswith(".")  # macOS leaves a ._0001.png beside each file
    return not hidden and path.suffix.lower() in DECODERS and bool(_NUMBER.search(path.stem))


def step_s(folder: Path) -> float:
    """The time from one image to the next."""
    path = folder / RATE_FILE
    if not path.exists():
        _warn_once(path)
        return NOMINAL_STEP_S
    try:
        fps = float(path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        fps = math.nan
    if not LEAST_FPS <= fps <= MOST_FPS:
        raise InputError(f"{path} must hold one number from {LEAST_FPS} to {MOST_FPS}, such as 30.")
    return 1 / fps


@cache
def _warn_once(rate_file: Path) -> None:
    rate = 1 / NOMINAL_STEP_S
    log.warning("Assuming %g images a second. For another rate, write it in %s.", rate, rate_file)
