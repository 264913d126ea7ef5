"""The experiments of Kellokumpu, Zhao and Pietikainen (2008), on public silhouettes.

python benchmarks/first_paper.py DATA_FOLDER [--plot DISTANCES.png]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from rtdetect.activities import FACING_ACTIVITIES, LIMB_ACTIVITIES
from rtdetect.clip import Clip
from rtdetect.features.descriptor import lbp_for
from rtdetect.learning.alignment import movements_by_activity
from rtdetect.learning.examples import prepare
from rtdetect.learning.teach import Lesson, leave_one_person_out, rank, teach
from rtdetect.recognition.emissions import intersection
from rtdetect.teaching.clips import find_examples, load, load_folder
from rtdetect.teaching.events import Tally, detect

PAPER = Lesson(preset="paper")
WEIZMANN = replace(PAPER, points=4, radius=1)


def labelled(data: Path, group: str) -> list[Clip]:
    return load(
        [e for e in find_examples([data / "people/events.csv"]) if e.path.parent.name == group]
    )


def distances(data: Path, plot: Path | None) -> None:
    """Section 3.1: each movement's MHI histograms, summed over time. Left ones are mirrored."""
    settings = replace(PAPER, templates="mhi").paper_features()
    examples = prepare(
        labelled(data, "silhouette"),
        settings,
        np.random.default_rng(0),
        lambda _: None,
        varied=False,
    )
    groups, bins = movements_by_activity(examples), lbp_for(settings).size
    movements = [movement for group in groups.values() for movement in group]
    summed = np.array(
        [
            m.histograms(
                m.example.mirrored if m.label.side == "left" else m.example.plain, bins
            ).mean(axis=0)
            for m in movements
        ]
    )
    apart = 1 - intersection(summed, np.ascontiguousarray(summed.T))
    names = np.array([movement.label.activity for movement in movements])
    same, others = names == names[:, None], ~np.eye(len(names), dtype=bool)
    print(
        f"{len(names)} movements are {apart[same & others].mean():.2f} apart within an activity, "
        f"{apart[~same].mean():.2f} between (the paper shows a picture only)"
    )
    if plot:
        figure = Figure(figsize=(9, 8), layout="constrained")
        axes = figure.subplots()
        figure.colorbar(axes.imshow(apart, cmap="gray"), label="1 - histogram intersection")
        middles = [np.flatnonzero(names == name).mean() for name in groups]
        axes.set_xticks(middles, groups, rotation=90)
        axes.set_yticks(middles, groups)
        figure.savefig(plot, dpi=80)


def weizmann(data: Path, _plot: Path | None) -> None:
    clips = load_folder(data / "actions/weizmann")
    lessons = {
        "(4,1), MHI and MEI (paper: 88)": WEIZMANN,
        "(4,1), MHI alone": replace(WEIZMANN, templates="mhi"),
        "(4,1), MEI alone": replace(WEIZMANN, templates="mei"),
        "(8,2), MHI and MEI": PAPER,
        "default settings": Lesson(),
    }
    for name, lesson in lessons.items():
        started_s = time.perf_counter()
        predicted = leave_one_person_out(clips, lesson)
        right = sum(answer == clip.activity for answer, clip in zip(predicted, clips, strict=True))
        print(f"Weizmann, {name}: {right} of {len(clips)}, {time.perf_counter() - started_s:.0f} s")


def continuous(data: Path, _plot: Path | None) -> None:
    clips, tally = labelled(data, "stitched"), Tally()
    for person in sorted({clip.person for clip in clips}):
        others = [clip for clip in clips if clip.person != person]
        shown = {label.activity for clip in others for label in clip.labels}
        models = teach(
            others, replace(PAPER, mirror=frozenset(shown & {*LIMB_ACTIVITIES, *FACING_ACTIVITIES}))
        )
        for clip in clips:
            if clip.person == person:
                tally.add(clip, detect(models, clip))
    scores = tally.scores()
    print(
        f"Continuous: recall {scores['recall']} (paper: 0.95), "
        f"precision {scores['precision']} (0.91)"
    )


def _pole(mask: np.ndarray, _box: tuple[int, ...], _time_s: float) -> None:
    middle = mask.shape[1] // 2
    mask[:, middle - 3 : middle + 3] = 0


def _hidden_legs(mask: np.ndarray, box: tuple[int, ...], _time_s: float) -> None:
    mask[box[1] + round(0.75 * box[3]) :] = 0


def _bag(mask: np.ndarray, box: tuple[int, ...], time_s: float) -> None:
    x, y, width, height = box
    hand = (
        round(x + width / 2 + 0.18 * height * np.sin(2 * np.pi * time_s)),
        round(y + 0.6 * height),
    )
    cv2.line(mask, (x + width // 2, y + height // 4), hand, 1, 2)
    cv2.circle(mask, hand, round(0.09 * height), 1, -1)


def _skirt(mask: np.ndarray, box: tuple[int, ...], _time_s: float) -> None:
    legs = mask[box[1] + round(0.5 * box[3]) : box[1] + round(0.85 * box[3])]
    if legs.any():
        cv2.fillConvexPoly(legs, cv2.convexHull(cv2.findNonZero(legs)), 1)


def _disguised(clip: Clip, disguise: Callable) -> Clip:
    masks = list(clip.masks())
    for mask, time_s in masks:
        if mask.any():
            disguise(mask, cv2.boundingRect(mask), time_s)
    return Clip.from_masks(clip.name, clip.person, masks, activity=clip.activity)


def robustness(data: Path, _plot: Path | None) -> None:
    """The paper's own robustness clips are unavailable, so these are drawn on Weizmann's walks."""
    clips = load_folder(data / "actions/weizmann")
    walks = [clip for clip in clips if clip.activity == "walk"]
    models = [teach([c for c in clips if c.person != walk.person], WEIZMANN) for walk in walks]
    for name, disguise in {
        "pole": _pole,
        "hidden legs": _hidden_legs,
        "bag": _bag,
        "skirt": _skirt,
    }.items():
        answers = [
            rank(own, _disguised(walk, disguise))[0][0]
            for own, walk in zip(models, walks, strict=True)
        ]
        print(
            f"Robustness, {name}: {answers.count('walk')} of {len(walks)} (paper: 9 of 11 in all)"
        )


def main() -> None:
    experiments = {run.__name__: run for run in (distances, weizmann, continuous, robustness)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=experiments, default=list(experiments))
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    for name in options.only:
        experiments[name](options.data, options.plot)


if __name__ == "__main__":
    main()
