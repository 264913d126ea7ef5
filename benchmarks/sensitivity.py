"""What the sensitivity trades on real clips, and how often events of each score are right.

python benchmarks/sensitivity.py DATA_FOLDER SCORE_PY
"""

import argparse
import runpy
import sys
from pathlib import Path

import numpy as np

SENSITIVITIES = (0, 0.25, 0.5, 0.75, 1)
SCORE_BINS = (0, 0.5, 0.7, 0.9, 1)


def tally_at(sensitivity: float, people: Path, scorer: dict):
    clips, labels = (scorer["read_table"](people / name) for name in ("clips.csv", "events.csv"))
    total = scorer["Tally"]()
    for masks in (True, False):
        own = [clip for clip in clips if (clip["group"] in scorer["MASK_GROUPS"]) == masks]
        arguments = [Path(f"--sensitivity={sensitivity}"), *(people / clip["file"] for clip in own)]
        events = scorer["detect"](f"{sys.executable} -m rtdetect", arguments, masks)
        for clip in own:
            total += scorer["match"](
                events[Path(clip["file"]).stem],
                [label for label in labels if label["file"] == clip["file"]],
                float(clip["seconds"]),
            )
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scorer", type=Path)
    options = parser.parse_args()
    scorer = runpy.run_path(str(options.scorer))
    for sensitivity in SENSITIVITIES:
        tally = tally_at(sensitivity, options.data / "people", scorer)
        found = scorer["summarise"](tally)
        figures = (f"{name} {found[name]}" for name in ("recall", "precision", "quiet_false"))
        print(f"sensitivity {sensitivity:<5}", *figures, flush=True)
    right = np.histogram([event["score"] for event, _ in tally.hits], SCORE_BINS)[0]
    wrong = np.histogram([event["score"] for event in tally.false], SCORE_BINS)[0]
    for low, high, good, bad in zip(SCORE_BINS, SCORE_BINS[1:], right, wrong, strict=False):
        print(f"score {low} to {high}: {good} of {good + bad} right")


if __name__ == "__main__":
    main()
