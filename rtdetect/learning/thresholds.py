"""Sets each taught activity's threshold between its examples and everything else."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rtdetect.arrays import Floats, Vector
from rtdetect.learning.examples import Example
from rtdetect.learning.ranking import state_probabilities
from rtdetect.recognition.model_file import ModelSet
from rtdetect.recognition.spotter import Sighting, Spotter
from rtdetect.training.dataset import STEPS_PER_UNIT, Dataset

LOWEST, HIGHEST = 0.3, 0.9
# Strangers score below the examples that were learned from, so stay nearer the false ones.
TOWARDS_TRUE = 0.3


def _sightings(models: ModelSet, probabilities: Vector, times_s: Floats) -> Iterator[Sighting]:
    spotter = Spotter(models.hmms, [LOWEST / 2] * len(models.hmms))
    reports = [
        r
        for frame, time_s in zip(probabilities, times_s, strict=False)
        for r in spotter.update(frame, time_s)
    ]
    return (seen for phase, seen in reports + spotter.flush() if phase == "end")


def with_thresholds(
    models: ModelSet, activities: set[str], examples: list[Example], unseen: Dataset | None
) -> ModelSet:
    """`unseen` is rendered motion that was not trained on, and holds none of the `activities`."""
    true: dict[str, list[float]] = defaultdict(list)
    false: dict[str, list[float]] = defaultdict(list)
    for example in examples:
        probabilities = state_probabilities(models, example.plain.descriptors)
        for seen in _sightings(models, probabilities, example.plain.times_s):
            right = any(
                label.activity == seen.activity
                and label.start_s <= seen.end
                and seen.start <= label.end_s
                for label in example.labels
            )
            (true if right else false)[seen.activity].append(seen.score)
    for descriptors in (
        np.split(unseen.descriptors, np.flatnonzero(unseen.age == 0)[1:]) if unseen else ()
    ):
        probabilities = state_probabilities(models, descriptors / STEPS_PER_UNIT)
        for seen in _sightings(models, probabilities, np.zeros(len(probabilities))):
            false[seen.activity].append(seen.score)

    def threshold(activity: str) -> float:
        floor = np.percentile([LOWEST, *false[activity]], 80)
        ceiling = np.percentile(true[activity] or [HIGHEST], 20)
        between = min(ceiling, floor + TOWARDS_TRUE * (ceiling - floor))
        return round(float(np.clip(between, LOWEST, HIGHEST)), 3)

    hmms = (
        replace(hmm, threshold=threshold(hmm.activity)) if hmm.activity in activities else hmm
        for hmm in models.hmms
    )
    return replace(models, hmms=tuple(hmms))
