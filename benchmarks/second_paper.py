"""The second paper's tables 3 and 4, and the matrix's period as a repetition counter.

python benchmarks/second_paper.py DATA_FOLDER [--only weizmann|utd|counting]
"""

import argparse
import csv
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rtdetect.clip import Clip, Label
from rtdetect.recognition.model_file import load_models
from rtdetect.recurrence.actions import body_and_cells
from rtdetect.recurrence.frames import single_frame_descriptors
from rtdetect.recurrence.learning import leave_out
from rtdetect.recurrence.matrices import recurrence_matrix
from rtdetect.recurrence.period import period_s
from rtdetect.recurrence.recipe import COMBINATIONS, PAPER, Recipe, notation
from rtdetect.teaching.clips import load_folder
from rtdetect.teaching.confusion import aligned
from rtdetect.teaching.events import Tally, detect
from rtdetect.teaching.folds import folds_of
from rtdetect.teaching.videos import read_clip

# The paper's Weizmann figures, in per cent. Table 3: HoL and PaD, leaving one clip out. The text
# that we have does not say which of its first two rows is flow and which is shape.
TABLE_3 = {"of": ("37.8 or 50.0", "40.0 or 27.7"), "sh": ("50.0 or 37.8", "27.7 or 40.0")} | {
    "ffw": ("55.6", "46.7")
}
# Table 4: HoL leaving out a clip, then a person; PaD likewise.
TABLE_4 = {
    1: (48.9, 53.3, 36.7, 40.0),
    2: (57.8, 61.1, 46.7, 48.9),
    3: (63.3, 66.7, 44.4, 50.0),
    4: (58.9, 60.0, 53.3, 56.7),
    5: (58.9, 58.9, 43.3, 47.8),
}
PAPER_DESCRIPTORS = (("hol",), ("pad",))
STEPS_TO_THE_DEFAULT = (
    replace(PAPER, classifier="svm", trimmed=True),
    Recipe(descriptors=("hol", "pad")),
    Recipe(classifier="nn"),
    Recipe(),
)
LONG_BOUT = 5


def correct(clips: list[Clip], unit: str, recipes: list[Recipe]) -> dict[Recipe, int]:
    verdicts = leave_out(clips, folds_of(clips, unit), recipes)
    return {
        recipe: sum(v.activity == clip.activity for v, clip in zip(own, clips, strict=True))
        for recipe, own in zip(recipes, verdicts, strict=True)
    }


def tables(folder: Path, *, beside_paper: bool) -> None:
    clips = load_folder(folder)
    rows = {
        combination: [
            replace(PAPER, combination=combination, descriptors=d) for d in PAPER_DESCRIPTORS
        ]
        for combination in [*(((part,),) for part in TABLE_3), *COMBINATIONS.values()]
    }
    recipes = [recipe for row in rows.values() for recipe in row]
    by_clip, by_person = (correct(clips, unit, recipes) for unit in ("clip", "person"))

    def cells(counts: list[int], paper: tuple[object, ...]) -> list[str]:
        return [
            f"{100 * count / len(clips):.1f}" + (f" ({theirs})" if beside_paper else "")
            for count, theirs in zip(counts, paper, strict=True)
        ]

    print(f"\n{folder.name}, {len(clips)} clips: nearest neighbour, per cent (the paper's)")
    table = [["Table 3, one clip out", "HoL", "PaD"]]
    for part, paper in TABLE_3.items():
        table.append([part, *cells([by_clip[recipe] for recipe in rows[((part,),)]], paper)])
    print(aligned(table), end="\n\n")
    table = [["Table 4", "HoL, clip out", "HoL, person out", "PaD, clip out", "PaD, person out"]]
    for number, combination in COMBINATIONS.items():
        counts = [by[recipe] for recipe in rows[combination] for by in (by_clip, by_person)]
        table.append([f"{number} {notation(combination)}", *cells(counts, TABLE_4[number])])
    print(aligned(table), end="\n\n")
    steps = {PAPER: by_person[PAPER]} | correct(clips, "person", list(STEPS_TO_THE_DEFAULT))
    print(aligned([["One person out", "correct"], *([str(r), str(n)] for r, n in steps.items())]))


def periods_in(clip: Clip, start_s: float, end_s: float) -> float:
    """A stretch with no period holds one repetition."""
    sfd = single_frame_descriptors(clip.excerpt(start_s - 0.2, end_s + 0.2, "bout"))
    period = period_s(recurrence_matrix(body_and_cells(sfd, "sh")[0]))
    return max(1, (end_s - start_s) / period) if period else 1


def counting(people: Path) -> None:
    """Both counters get the same bouts: those required ones that the detector finds."""
    with (people / "events.csv").open(newline="") as file:
        rows = [
            row for row in csv.DictReader(file) if row["repetitions"] and row["required"] == "1"
        ]
    models, counts = load_models(), []
    for name in dict.fromkeys(row["file"] for row in rows):
        bouts = {
            Label(row["activity"], float(row["start"]), float(row["end"])): int(row["repetitions"])
            for row in rows
            if row["file"] == name
        }
        clip, tally = replace(read_clip(people / name), labels=tuple(bouts)), Tally()
        tally.add(clip, detect(models, clip))
        for label, found in tally.hits:
            detected = periods_in(clip, found.event.start, found.event.end)
            labelled = periods_in(clip, label.start_s, label.end_s)
            by_period = (round(detected), math.ceil(detected), round(labelled))
            counts.append((bouts[label], found.event.repetitions, *by_period))
    truth, *counters = np.array(counts).T
    long = truth >= LONG_BOUT
    print(f"\nRepetitions in the {len(truth)} of {len(rows)} labelled bouts that are detected")
    table = [
        ["Counter", "exact", "within 1", "mean error", "bias", f"{long.sum()} long bouts within 1"]
    ]
    names = (
        "HMM phases",
        "period, in the detected span",
        "the same, rounded up",
        "period, in the labelled span",
    )
    for name, counted in zip(names, counters, strict=True):
        errors = np.abs(counted - truth)
        figures = (
            np.sum(errors == 0),
            np.sum(errors <= 1),
            f"{errors.mean():.2f}",
            f"{np.mean(counted - truth):+.2f}",
        )
        table.append([name, *map(str, figures), str(np.sum(errors[long] <= 1))])
    print(aligned(table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("weizmann", "utd", "counting"))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name in ("weizmann", "utd"):
        if options.only in (None, name):
            tables(options.data / "actions" / name, beside_paper=name == "weizmann")
    if options.only in (None, "counting"):
        counting(options.data / "people")


if __name__ == "__main__":
    main()
