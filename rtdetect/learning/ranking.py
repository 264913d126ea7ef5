"""Judges a whole clip."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import Floats, Vector
from rtdetect.learning.em import forward_backward
from rtdetect.recognition.emissions import new_emission
from rtdetect.recognition.model_file import Hmm, ModelSet
from rtdetect.training.targets import LOOKAHEAD

FLOOR = 1e-20  # so that no one frame rules an activity out


def state_probabilities(models: ModelSet, descriptors: NDArray[np.number]) -> Vector:
    """(frame, output), for descriptors that end with the held frames."""
    emission = new_emission(models)
    judged = np.array([emission(descriptor) for descriptor in descriptors.astype(np.float32)])
    return judged[models.lookahead :][: len(descriptors) - LOOKAHEAD]


def by_hmm(models: ModelSet, probabilities: Vector) -> Floats:
    """(frame, hmm, state)"""
    return probabilities[:, 1:].reshape(len(probabilities), len(models.hmms), -1).astype(float)


def align(hmm: Hmm, emissions: Floats) -> tuple[float, NDArray[np.int64]]:
    """The forward log likelihood of the (frame, state) emissions, and each frame's state."""
    chain = (np.array(hmm.initial), np.array(hmm.transitions), np.array(hmm.final))
    log_likelihood, occupancy, _ = forward_backward(emissions + FLOOR, *(p + 1e-9 for p in chain))
    return log_likelihood, occupancy.argmax(axis=1)


def ranked(models: ModelSet, probabilities: Vector) -> list[tuple[str, float]]:
    """Activities, best first, with shares that sum to 1.

    The paper compares forward likelihoods. The network has already weighed the order of the
    frames, so its probabilities are summed, which also suits a clip of several movements.
    """
    judged = by_hmm(models, probabilities)
    scores: dict[str, float] = defaultdict(float)
    for index, hmm in enumerate(models.hmms):
        if models.emission != "intersection":
            scores[hmm.activity] += judged[:, index].sum()
        else:
            per_frame = np.exp(align(hmm, judged[:, index])[0] / len(judged))
            scores[hmm.activity] = max(scores[hmm.activity], per_frame)
    total = sum(scores.values())
    return sorted(
        ((name, float(score / total)) for name, score in scores.items()),
        key=lambda entry: -entry[1],
    )
