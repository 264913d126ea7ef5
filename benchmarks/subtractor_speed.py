"""Steady-state CPU time per picture of the subtractor and the tracker, beside OpenCV's MOG2.

Each clip is played to and fro at the models' rate. The subtractor's time includes the segmenter.
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from rtdetect.capture.subtraction.pictures import Picture
from rtdetect.capture.subtractor import Subtractor, working_size
from rtdetect.capture.tracker import Tracker
from rtdetect.silhouette import MODEL_RATE_HZ

PICTURES_PER_ROUND = 10 * MODEL_RATE_HZ
SETTLING_ROUNDS, TIMED_ROUNDS = 3, 12


def read_pictures(clip: Path, seconds: float) -> list[Picture]:
    with av.open(str(clip)) as container:
        rate_hz = float(container.streams.video[0].average_rate or MODEL_RATE_HZ)
        step = max(1, round(rate_hz / MODEL_RATE_HZ))
        pictures = []
        for frame in islice(container.decode(video=0), 0, round(seconds * rate_hz), step):
            size = working_size(frame.width, frame.height)
            small = cv2.resize(frame.to_ndarray(format="bgr24"), size, interpolation=cv2.INTER_AREA)
            pictures.append(np.asarray(small, np.uint8))
    return pictures


def measure(pictures: list[Picture]) -> list[float]:
    """Return milliseconds for the subtractor, the tracker and MOG2, which take turns."""
    subtractor, tracker, mog2 = Subtractor(), Tracker(), cv2.createBackgroundSubtractorMOG2()
    stream = enumerate(cycle(pictures + pictures[::-1]))
    spent_s = np.zeros((SETTLING_ROUNDS + TIMED_ROUNDS, 3))
    for round_s in spent_s:
        batch = list(islice(stream, PICTURES_PER_ROUND))
        for index, picture in batch:
            began_s = time.process_time()
            results = subtractor.update(picture, index / MODEL_RATE_HZ)
            subtracted_s = time.process_time()
            for result in results:
                tracker.update(result.mask, result.time_s)
            round_s[:2] += subtracted_s - began_s, time.process_time() - subtracted_s
        began_s = time.process_time()
        for _, picture in batch:
            mog2.apply(picture)
        round_s[2] = time.process_time() - began_s
    return list(spent_s[SETTLING_ROUNDS:].mean(axis=0) / PICTURES_PER_ROUND * 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--seconds", type=float, default=4, help="how much of each clip to use")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"{'clip':20}subtractor ms  tracker ms  MOG2 ms  times faster")
    for clip in options.clips:
        own, tracking, peer = measure(read_pictures(clip, options.seconds))
        print(f"{clip.stem:20}{own:13.2f}{tracking:12.2f}{peer:9.2f}{peer / own:14.1f}")


if __name__ == "__main__":
    main()
