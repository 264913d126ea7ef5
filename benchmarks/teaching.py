"""Adds three activities from three UTD people, and detects them for the fourth.

python benchmarks/teaching.py DATA_FOLDER
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from rtdetect.clip import Clip, Label
from rtdetect.learning.teach import Lesson, teach
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.teaching.clips import find_examples, load
from rtdetect.teaching.events import Tally, detect

NEW = ("lunge", "bowling", "baseball_swing")


def shipped_f1(models: ModelSet, clips: list[Clip]) -> float:
    """Any event that fits no label is false, a taught one too."""
    tally = Tally()
    for clip in clips:
        tally.add(clip, detect(models, clip))
    return tally.scores()["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    examples = [e for e in find_examples([options.data / "actions/utd"]) if e.activity in NEW]
    labelled = find_examples([options.data / "people/events.csv"])
    others = load([e for e in labelled if e.path.parent.name == "silhouette"])
    print(f"shipped activities on `silhouette`, before: F1 {shipped_f1(load_models(), others)}")

    taught_only, every_event = Tally(), Tally()
    for person in sorted({example.person for example in examples}):
        started_s, started_cpu_s = time.perf_counter(), time.process_time()
        models = teach(load([e for e in examples if e.person != person]), Lesson())
        cpu_s = time.process_time() - started_cpu_s
        took = f"{time.perf_counter() - started_s:.0f} s ({cpu_s:.0f} s CPU)"
        for clip in load([e for e in examples if e.person == person]):
            whole = replace(clip, labels=(Label(clip.activity, 0, clip.seconds),))
            found = detect(models, clip)
            taught_only.add(whole, found, only=NEW)
            every_event.add(whole, found)
        print(
            f"without {person}: {took}; shipped activities F1 {shipped_f1(models, others)}",
            flush=True,
        )
    print(f"taught activities: F1 {taught_only.scores()['f1']}")
    print(f"counting shipped activities in those clips as false: F1 {every_event.scores()['f1']}")
    print(*every_event.mistakes, sep="\n")


if __name__ == "__main__":
    main()
