"""Pixel F-measure of `rtdetect record` on colour scenes that have a true mask for each frame.

A scene's figure pools the pixels of all its frames, from the first. In the truth, 255 is
foreground, 0 is background and any other value is ignored.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

TRUTH_SUFFIX = ".truth.mkv"


def read_masks(path: Path) -> Iterator[NDArray[np.uint8]]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield np.asarray(frame.to_ndarray(format="gray"), np.uint8)


def measure(recorded: Path, truth: Path) -> tuple[float, float, float]:
    """Return precision, recall and F-measure."""
    hits = false = missed = 0
    for mask, true in zip(read_masks(recorded), read_masks(truth), strict=True):
        found = cv2.resize(mask, true.shape[::-1]) > 127
        hits += int(np.count_nonzero(found & (true == 255)))
        false += int(np.count_nonzero(found & (true == 0)))
        missed += int(np.count_nonzero(~found & (true == 255)))
    if not hits:
        return 0.0, 0.0, 0.0
    return hits / (hits + false), hits / (hits + missed), 2 * hits / (2 * hits + false + missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, or its foreground/ folder")
    data = parser.parse_args().data
    folder = data / "foreground" if (data / "foreground").is_dir() else data
    truths = sorted(folder.glob(f"*{TRUTH_SUFFIX}"))
    if not truths:
        parser.error(f"{folder} has no SCENE.mp4 with a SCENE{TRUTH_SUFFIX} beside it")
    print(f"{'scene':18}precision  recall  F-measure")
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        for truth in truths:
            scene = truth.name.removesuffix(TRUTH_SUFFIX)
            recorded = Path(scratch, f"{scene}.mkv")
            command = ["rtdetect", "record", str(folder / f"{scene}.mp4"), str(recorded)]
            subprocess.run([sys.executable, "-m", *command], check=True)
            precision, recall, f_measure = measure(recorded, truth)
            figures.append(f_measure)
            print(f"{scene:18}{precision:9.3f}{recall:8.3f}{f_measure:11.3f}")
    print(f"{'mean':35}{statistics.mean(figures):11.3f}")


if __name__ == "__main__":
    main()
