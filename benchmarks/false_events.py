"""False events in an hour of rendered everyday motion, by performers left out of training.

python benchmarks/false_events.py DATA_FOLDER
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from rtdetect.capture.cutter import Cutter
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.training.episodes import ANY, FRAMINGS
from rtdetect.training.footage import film
from rtdetect.training.mocap import load_takes

EVERYDAY_KINDS = ("travel", "gestures", "clapping")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--hours", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    takes = load_takes(options.data / "mocap", held_out=True)
    # A take with any label, even an unsure one, may hold a real activity.
    everyday = [take for kind in EVERYDAY_KINDS for take in takes[kind] if not take.spans]
    models, rng = load_models(options.models), np.random.default_rng(options.seed)

    frames, false = 0, Counter[str]()
    while frames < options.hours * 3600 * MODEL_RATE_HZ:
        take = everyday[rng.integers(len(everyday))]
        footage = film(rng, take, FRAMINGS[rng.choice(len(FRAMINGS), p=ANY)])
        cutter, recogniser = Cutter(footage.camera.size), Recogniser(models)
        detections = [
            detection
            for tick, mask in enumerate(footage.masks())
            for frame in cutter.update(mask, tick / MODEL_RATE_HZ)
            for detection in recogniser.update(frame)
        ]
        false.update(d.activity for d in detections + recogniser.flush() if d.phase == "start")
        frames += len(footage.crops)
    hours, minutes = frames / MODEL_RATE_HZ / 3600, sum(take.seconds for take in everyday) / 60
    print(f"{len(everyday)} takes ({minutes:.1f} min), filmed anew for {hours:.2f} h")
    print(f"{false.total() / hours:.1f} false events an hour: {dict(false)}")


if __name__ == "__main__":
    main()
