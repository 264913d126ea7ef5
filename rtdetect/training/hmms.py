"""Fits the HMMs' transitions, and the paper's histograms, to frames whose states are known."""

import numpy as np
from numpy.typing import NDArray

from rtdetect.activities import HANDED_MODELS, REPEATING_ACTIVITIES
from rtdetect.arrays import Vector
from rtdetect.features.descriptor import lbp_for
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.emissions import intersection
from rtdetect.recognition.model_file import Hmm, Weights
from rtdetect.training.dataset import STEPS_PER_UNIT, Dataset
from rtdetect.training.targets import STATES

OUTPUTS = 1 + STATES * len(HANDED_MODELS)
HISTOGRAMS_PER_STATE, IDLE_HISTOGRAMS = 4, 32
POWER = 150  # intersections lie close together, and need spreading
FRAMES_PER_STATE = 2000
CLUSTERING_ROUNDS = 10


def fit_hmms(data: Dataset) -> tuple[Hmm, ...]:
    """Count the transitions. Twins share theirs."""
    hmms, names = [], [activity for activity, _ in HANDED_MODELS]
    left_twin, state = np.divmod(data.outputs[:, 0] - 1, STATES)
    for activity, side in HANDED_MODELS:
        inside = left_twin == names.index(activity)
        steps = np.flatnonzero(inside[:-1] & inside[1:] & (data.age[1:] > 0))
        counts = np.full((STATES, STATES), 0.1)
        np.add.at(counts, (state[steps], state[steps + 1]), 1)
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


def cluster(observed: Vector, count: int, rng: np.random.Generator) -> Vector:
    """(bin, count): histograms that stand for the (frame, bin) ones, by intersection."""
    centres = np.ascontiguousarray(rng.choice(observed, count).T)
    for _ in range(CLUSTERING_ROUNDS):
        nearest = intersection(observed, centres).argmax(axis=1)
        for index in np.unique(nearest):
            centres[:, index] = observed[nearest == index].mean(axis=0)
    return centres


def intersection_weights(
    histograms: list[Vector], prior: NDArray[np.float64], power: float
) -> Weights:
    """The weights of `HistogramIntersection`, from each output's (bin, histogram) array."""
    return {
        "histograms": np.ascontiguousarray(np.hstack(histograms), np.float32),
        "firsts": np.cumsum([0] + [own.shape[1] for own in histograms[:-1]]).astype(np.float32),
        "prior": (prior / prior.sum()).astype(np.float32),
        "power": np.array([power], np.float32),
    }


def fit_histograms(data: Dataset, settings: FeatureSettings, rng: np.random.Generator) -> Weights:
    bins, histograms = lbp_for(settings).size, []
    outputs = np.where(data.rightness > 0.5, data.outputs[:, 1], data.outputs[:, 0])
    for output in range(OUTPUTS):
        frames = rng.choice(np.flatnonzero(outputs == output), FRAMES_PER_STATE)
        observed = np.square(data.descriptors[frames, :bins] / STEPS_PER_UNIT).astype(np.float32)
        histograms.append(
            cluster(observed, HISTOGRAMS_PER_STATE if output else IDLE_HISTOGRAMS, rng)
        )
    return intersection_weights(histograms, np.bincount(outputs[outputs >= 0]).astype(float), POWER)
