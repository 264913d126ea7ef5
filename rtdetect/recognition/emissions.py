"""How likely each HMM state is, given the descriptors. One object follows one person."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

import numpy as np
from numba import njit

from rtdetect.arrays import Vector
from rtdetect.errors import InputError
from rtdetect.features.descriptor import lbp_for
from rtdetect.recognition.model_file import ModelSet
from rtdetect.recognition.time_delay import TimeDelayNetwork

YIELDING_POWER = 4  # the original activities give way only to an added one that is nearly certain


class Emission(Protocol):
    def __call__(self, descriptor: Vector) -> Vector:
        """Probabilities of "no activity" and of each state, `lookahead` frames ago."""


class HistogramIntersection:
    """The paper's emission. A state may have several histograms, and takes the nearest.

    `histograms` has one in each column, sorted by output; `firsts` says where each output's begin.
    """

    def __init__(self, models: ModelSet) -> None:
        self._bins = lbp_for(models.features).size
        count = np.shape(models.weights.get("histograms", [0]))[-1]
        outputs = (models.outputs,)
        shapes = {
            "histograms": (self._bins, count),
            "firsts": outputs,
            "prior": outputs,
            "power": (1,),
        }
        models.require_shapes(shapes)
        self._histograms, firsts, self._prior, self._power = (
            models.weights[name] for name in shapes
        )
        self._firsts = firsts.astype(np.int64).clip(0, count - 1)

    def __call__(self, descriptor: Vector) -> Vector:
        similarities = intersection(descriptor[None, : self._bins] ** 2, self._histograms)[0]
        nearest = np.maximum.reduceat(similarities, self._firsts) + np.float32(1e-6)
        weighted: Vector = self._prior * (nearest / nearest.max()) ** self._power
        return weighted / weighted.sum()


@njit(cache=True, nogil=True, fastmath=True)
def intersection(observed: Vector, histograms: Vector) -> Vector:
    """Equation 6, from (frame, bin) and (bin, histogram) to (frame, histogram)."""
    sums = np.zeros((len(observed), histograms.shape[1]), np.float32)
    for frame in range(len(observed)):
        total = sums[frame]
        for index, value in enumerate(observed[frame]):
            if value > 0:
                for column in range(total.size):
                    total[column] += min(value, histograms[index, column])
    return sums


class ExtendedNetwork:
    """A tuned network speaks for the added activities, and the untouched one for all the rest.

    `allowed` says how far each original output leaves room for each added one: a bowler bends
    down, so bending allows bowling, but waving does not.
    """

    def __init__(self, models: ModelSet) -> None:
        original, tuned = networks_of(models)
        models.require_shapes({"allowed": (tuned.outputs - original.outputs, original.outputs)})
        self._original, self._tuned = TimeDelayNetwork(original), TimeDelayNetwork(tuned)
        self._allowed = models.weights["allowed"]

    def __call__(self, descriptor: Vector) -> Vector:
        original, probabilities = self._original(descriptor), self._tuned(descriptor)
        added = probabilities[len(original) :]
        added *= self._allowed @ original
        probabilities[: len(original)] = original * max(0, 1 - added.sum() ** YIELDING_POWER)
        return probabilities


@lru_cache(maxsize=4)
def networks_of(models: ModelSet) -> tuple[ModelSet, ModelSet]:
    """The original and the tuned network of an `extended` set."""
    names = ("input", "layers", "output")
    models.require_shapes(
        {f"original_{name}": np.shape(models.weights.get(name, [0])) for name in names[:2]}
    )
    original = {
        name: models.weights.get(f"original_{name}", np.zeros(0, np.float32)) for name in names
    }
    count = max(1, original["output"].shape[-1] // models.hmms[0].states)
    return (
        replace(models, hmms=models.hmms[:count], emission="network", weights=original),
        replace(models, emission="network"),
    )


EMISSIONS: dict[str, Callable[[ModelSet], Emission]] = {
    "intersection": HistogramIntersection,
    "network": TimeDelayNetwork,
    "extended": ExtendedNetwork,
}


def new_emission(models: ModelSet) -> Emission:
    if models.emission not in EMISSIONS:
        raise InputError(
            f"The model file's emission, {models.emission!r}, is unknown. Upgrade rtdetect."
        )
    return EMISSIONS[models.emission](models)
