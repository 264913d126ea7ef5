"""The first paper's models: histogram-intersection HMMs over full LBP codes."""

import numpy as np

from rtdetect.arrays import Vector
from rtdetect.features.descriptor import lbp_for
from rtdetect.features.settings import FeatureSettings
from rtdetect.learning.alignment import learn, movements_by_activity
from rtdetect.learning.examples import Example
from rtdetect.recognition.model_file import ModelSet
from rtdetect.training.hmms import cluster, intersection_weights

STATES = 6
POWER = 80  # sharper than in fitting, since one frame must tell all the states apart
IDLE_HISTOGRAMS = 48
MOST_IDLE_FRAMES = 3000
IDLE_PRIOR = 4.0  # against 1 for each state


def _idle_histograms(examples: list[Example], bins: int, rng: np.random.Generator) -> Vector:
    """From the frames outside the movements, and each clip's first, in which nothing has moved."""
    frames = []
    for example in examples:
        idle = np.ones(len(example.plain.times_s), bool)
        for label in example.labels:
            idle[example.frames(label)] = False
        idle[0] = True
        frames += [example.plain.descriptors[frame, :bins] for frame in np.flatnonzero(idle)]
    chosen = rng.permutation(len(frames))[:MOST_IDLE_FRAMES]
    return cluster(np.array([frames[i] for i in chosen], np.float32) ** 2, IDLE_HISTOGRAMS, rng)


def fit_paper_models(
    examples: list[Example],
    settings: FeatureSettings,
    mirror: frozenset[str],
    rng: np.random.Generator,
) -> ModelSet:
    taught = [
        learn(activity, movements, settings, states=STATES, twins=activity in mirror)
        for activity, movements in movements_by_activity(examples).items()
    ]
    histograms = [_idle_histograms(examples, lbp_for(settings).size, rng)]
    histograms += [own for activity in taught for own in activity.histograms]
    prior = np.array([IDLE_PRIOR] + [1.0] * (len(histograms) - 1))
    hmms = tuple(hmm for activity in taught for hmm in activity.hmms)
    return ModelSet(
        settings, hmms, "intersection", 0, intersection_weights(histograms, prior, POWER)
    )
