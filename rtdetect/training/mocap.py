"""Reads the motion capture folder, and sorts its takes by what they can teach."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from rtdetect.errors import InputError
from rtdetect.training.mocap_labels import label
from rtdetect.training.motion import Motion, placed

# Never trained on, so that false events can be measured on strangers.
HELD_OUT = ("mhad_s11", "mhad_s12", "uiprmd_s10", "accad_Male1", "cmu_09", "cmu_13")

# A take goes to the first kind whose pattern its description matches.
KINDS = {
    "unused": "lunge|lie|crawl|cartwheel|dance|acrobat|human subject|dive|capoeira|spin|ladder"
    "|motorcycle|sword|balance|teapot|vacation|empi|heian|climb",
    "jacks": "jacks",
    "sitting": r"\bsit|stand up",
    "squats": "deep squat",
    "feet": "hurdle|leg raise",
    "stooping": "box(?!ing)|crouch|bend|bow|mop|duck",
    "arms": "waving|shoulder (abduction|scaption)",
    "clapping": "clap",
    "gestures": "shoulder|drink|laugh|conversation|sway|swing|look|wait|stand$|wash self",
    "travel": "walk|run|jog|skip|step|jump|urban|turn",
    "other": "",
}
Takes = dict[str, list[Motion]]


def load_takes(folder: Path, *, held_out: bool = False) -> Takes:
    index = folder / "index.csv"
    if not index.is_file():
        raise InputError(f"{folder} has no index.csv. Give the folder of motion capture takes.")
    takes: Takes = defaultdict(list)
    with index.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            description = row["description"].lower()
            kind = next(kind for kind, pattern in KINDS.items() if re.search(pattern, description))
            if kind == "unused" or row["qc"] or (row["performer"] in HELD_OUT) != held_out:
                continue
            with np.load(folder / row["file"]) as take:
                joints = placed(take["joints"].astype(np.float64))
            takes[kind].append(Motion(joints, label(joints, description)))
    return dict(takes)
