"""Resident memory, for each process and each track.

The processes are those of `replay --view`, at their largest over a minute of video. A track is
what this process grows by for each of 200 trackers and recognisers that follow one person.
"""

from collections import defaultdict

import psutil
from inputs import Inputs
from processes import MB, RTDETECT, Running, free_address
from report import figure
from steps import SIZE

from rtdetect.capture.cutter import Cutter
from rtdetect.capture.decoding import open_file
from rtdetect.capture.subtractor import working_size
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.stream.subscriber import Subscription

TRACKS = 200
FOLLOWED_FRAMES = 80  # fills every window


def process_peaks_mb(inputs: Inputs) -> dict[str, float]:
    address, peaks_mb = free_address(), defaultdict[str, float](float)
    options = ("--fast", "--loop", "--view", "--port", 0, "--no-open", "--publish", address)
    command = (*RTDETECT, "replay", *options, inputs.webcam(60).path)
    with Subscription(address, statuses=True) as subscription, Running(*command) as running:
        for status in running.statuses(subscription):
            for each in running.family():
                name = "the command, with the page" if each is running.popen else each.cmdline()[-1]
                peaks_mb[name] = max(peaks_mb[name], each.memory_info().rss / MB)
            if status.time > 60 * inputs.length:
                break
    return peaks_mb


def track_mb(inputs: Inputs) -> float:
    frames = open_file(str(inputs.crowd_masks(1).path)).frames
    pictures = [frame.channels(working_size(*SIZE)) for frame in frames if frame.time_s > 2]
    masks = [(each[0] > 127).view("uint8") for each in pictures[: 2 * FOLLOWED_FRAMES : 2]]
    models = load_models()

    def followed() -> tuple[Cutter, Recogniser]:
        cutter, recogniser = Cutter(SIZE), Recogniser(models)
        for number, mask in enumerate(masks):
            for frame in cutter.update(mask, number / MODEL_RATE_HZ):
                recogniser.update(frame)
        assert recogniser.tracks == 1, "nobody was tracked"
        return cutter, recogniser

    followed()  # loads the kernels
    before = psutil.Process().memory_info().rss
    held = [followed() for _ in range(round(TRACKS * inputs.length))]
    return (psutil.Process().memory_info().rss - before) / MB / len(held)


def measure(inputs: Inputs) -> None:
    for name, peak_mb in process_peaks_mb(inputs).items():
        figure(name, peak_mb, "MB", at_most=250)
    figure("a track", track_mb(inputs), "MB", at_most=1)
