"""Fits the HMMs' transitions, and the paper's histograms, to frames whose states are known."""

import numpy as np
from numpy.typing import NDArray

from rtdetect.activities import ACTIVITIES, HANDED_MODELS, REPEATING_ACTIVITIES
from rtdetect.features.descriptor import lbp_for
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.emissions import intersection
from rtdetect.recognition.model_file import Hmm, Weights
from rtdetect.training.dataset import STEPS_PER_UNIT, Dataset
from rtdetect.training.targets import NO_ACTIVITY, STATES

OUTPUTS = 1 + STATES * len(HANDED_MODELS)
HISTOGRAMS_PER_STATE = 4
FRAMES_PER_STATE = 2000
CLUSTERING_ROUNDS = 10


def outputs_of(data: Dataset) -> NDArray[np.int64]:
    """(frame, 2): the emission's output for the left and the right twin; -1 if ignored."""
    names = [activity for activity, _ in HANDED_MODELS]
    pairs = np.array(
        [(names.index(name), names.index(name) + names.count(name) - 1) for name in ACTIVITIES]
    )
    outputs = 1 + STATES * pairs[data.activity] + data.state[:, None]
    outputs[data.activity < 0] = -1
    outputs[data.activity == NO_ACTIVITY] = 0
    return np.asarray(outputs)


def fit_hmms(data: Dataset) -> tuple[Hmm, ...]:
    """Count the transitions. Twins share theirs."""
    hmms = []
    for activity, side in HANDED_MODELS:
        inside = data.activity == ACTIVITIES.index(activity)
        steps = np.flatnonzero(inside[:-1] & inside[1:] & (data.age[1:] > 0))
        counts = np.full((STATES, STATES), 0.1)
        np.add.at(counts, (data.state[steps], data.state[steps + 1]), 1)
        cyclic = activity in REPEATING_ACTIVITIES
        if cyclic:
            initial, final = np.full(STATES, 1 / STATES), np.ones(STATES)
        else:
            # A movement may have begun just before the person was seen, but must be seen to end.
            counts = np.triu(counts)
            initial, final = np.array([0.9, 0.1] + [0] * (STATES - 2)), np.eye(STATES)[-1]
            counts[-1, 0] = counts[-2, -1]  # leaving, which is dropped below
        transitions = counts / counts.sum(axis=1, keepdims=True)
        transitions = (transitions if cyclic else np.triu(transitions)).round(5)
        hmms.append(
            Hmm(activity, side, cyclic, initial.tolist(), transitions.tolist(), final.tolist())
        )
    return tuple(hmms)


def fit_histograms(data: Dataset, settings: FeatureSettings, rng: np.random.Generator) -> Weights:
    """Cluster each state's LBP histograms by intersection."""
    bins, pairs = lbp_for(settings).size, outputs_of(data)
    outputs = np.where(data.rightness > 0.5, pairs[:, 1], pairs[:, 0])
    histograms = np.zeros((OUTPUTS, HISTOGRAMS_PER_STATE, bins), np.float32)
    for output, centres in enumerate(histograms):
        frames = rng.choice(np.flatnonzero(outputs == output), FRAMES_PER_STATE)
        observed = (data.descriptors[frames, :bins].astype(np.float32) / STEPS_PER_UNIT) ** 2
        centres[:] = observed[:HISTOGRAMS_PER_STATE]
        for _ in range(CLUSTERING_ROUNDS):
            nearest = intersection(observed[:, None], centres).argmax(axis=1)
            for cluster in np.unique(nearest):
                centres[cluster] = observed[nearest == cluster].mean(axis=0)
    prior = np.bincount(outputs[outputs >= 0], minlength=OUTPUTS) / np.count_nonzero(outputs >= 0)
    return {"histograms": histograms, "prior": prior.astype(np.float32)}
