"""False events in an hour of rendered everyday motion, by performers left out of training.

python benchmarks/false_events.py DATA_FOLDER
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from rtdetect.activities import ACTIVITIES
from rtdetect.clip import Clip
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.teaching.events import detect
from rtdetect.training.episodes import ANY, FRAMINGS
from rtdetect.training.footage import film
from rtdetect.training.mocap import load_takes
from rtdetect.training.mocap_labels import label
from rtdetect.training.motion import Motion

EVERYDAY_KINDS = ("travel", "gestures", "clapping")


def meets_a_definition(take: Motion) -> bool:
    """By geometry alone: a clap from the hips to the face is a raise, a deep jump a squat."""
    return any(span.activity in ACTIVITIES for span in label(take.joints, description=""))


def measure(name: str, takes: list[Motion], models: ModelSet, hours: float, seed: int) -> None:
    rng, frames, false = np.random.default_rng(seed), 0, Counter[str]()
    while frames < hours * 3600 * MODEL_RATE_HZ:
        take = takes[rng.integers(len(takes))]
        footage = film(rng, take, FRAMINGS[rng.choice(len(FRAMINGS), p=ANY)])
        timed = ((mask, tick / MODEL_RATE_HZ) for tick, mask in enumerate(footage.masks()))
        found = detect(models, Clip.from_masks(name, "rendered", timed))
        false.update(one.event.activity for one in found)
        frames += len(footage.crops)
    minutes = sum(take.seconds for take in takes) / 60
    print(f"{name}: {len(takes)} takes ({minutes:.1f} min), filmed anew for {hours:g} h")
    print(f"    {false.total() / hours:.1f} events an hour: {dict(false)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--hours", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    takes = load_takes(options.data / "mocap", held_out=True)
    # A take with any label, even an unsure one, may hold a real activity.
    unlabelled = [take for kind in EVERYDAY_KINDS for take in takes[kind] if not take.spans]
    everyday = [take for take in unlabelled if not meets_a_definition(take)]
    models = load_models(options.models)
    measure("Everyday motion", everyday, models, options.hours, options.seed)
    measure("With takes that meet a definition", unlabelled, models, options.hours, options.seed)


if __name__ == "__main__":
    main()
