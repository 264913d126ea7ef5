"""The subtractor beside OpenCV's MOG2, on the same pictures at the working size.

Each clip's first seconds are played to and fro at the models' rate, and the two take turns. The
subtractor's time includes its segmenter and its cleaning; MOG2's is `apply` alone.
"""

from itertools import cycle, islice, takewhile
from pathlib import Path

import cv2
from inputs import Inputs
from report import figure
from steps import Stopwatch

from rtdetect.capture.decoding import open_file
from rtdetect.capture.frames import split_channels
from rtdetect.capture.subtractor import Subtractor, working_size
from rtdetect.capture.ticks import Ticker
from rtdetect.silhouette import MODEL_RATE_HZ

CLIPS = (
    "people/webcam/ps7_a1_p1_t1.avi",
    "people/webcam/ps7_a3_p3_t2.mp4",
    "people/home/home_s3_18.mp4",
    "people/home/home_s3_15.mp4",
    "people/exercise/jacks_1.mp4",
    "foreground/hallandmonitor.mp4",
)
USED_S = 6
PICTURES_PER_ROUND = 10 * MODEL_RATE_HZ
SETTLING_ROUNDS, TIMED_ROUNDS = 2, 6


def time_both(clip: Path, rounds: int) -> tuple[float, float]:
    """Return the milliseconds a picture of the subtractor, and of MOG2."""
    ticker = Ticker()
    frames = takewhile(lambda frame: frame.time_s < USED_S, open_file(str(clip)).frames)
    pictures = [f.colour(working_size(*f.size)) for f in frames if ticker.advance(f.time_s)]
    stream = enumerate(cycle(pictures + pictures[::-1]))
    subtractor, mog2, timed = Subtractor(), cv2.createBackgroundSubtractorMOG2(), Stopwatch()
    occupied = 0
    for number in range(SETTLING_ROUNDS + rounds):
        if number == SETTLING_ROUNDS:
            timed, occupied = Stopwatch(), 0
        batch = list(islice(stream, PICTURES_PER_ROUND))
        for index, picture in batch:
            found = timed("own", subtractor.update, split_channels(picture), index / MODEL_RATE_HZ)
            occupied += sum(bool(each.pieces) for each in found)
        for _, picture in batch:
            timed("peer", mog2.apply, picture)
    count = rounds * PICTURES_PER_ROUND
    assert occupied > count / 2, f"the subtractor found too little in {clip.name}"
    return timed.spent_s["own"] / count * 1000, timed.spent_s["peer"] / count * 1000


def measure(inputs: Inputs) -> None:
    for clip in (inputs.data / name for name in CLIPS):
        own_ms, peer_ms = time_both(clip, max(1, round(TIMED_ROUNDS * inputs.length)))
        label = f"{clip.stem}: {own_ms:.2f} ms against {peer_ms:.2f} ms"
        figure(label, peer_ms / own_ms, "times faster", at_least=2)
