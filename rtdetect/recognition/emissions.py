"""How likely each HMM state is, given the descriptors. One object follows one person."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.errors import InputError
from rtdetect.features.descriptor import lbp_for, mirror_order
from rtdetect.recognition.model_file import ModelSet, mirrored_outputs

Vector = NDArray[np.float32]

DILATIONS = (1, 2, 4, 8, 16)  # frames between the taps of each layer: four seconds in all
TAPS = 3
YIELDING_POWER = 4  # the original activities give way only to an added one that is nearly certain


class Emission(Protocol):
    def __call__(self, descriptor: Vector) -> Vector:
        """Probabilities of "no activity" and of each state, `lookahead` frames ago."""


@lru_cache(maxsize=4)
def _mirrors(models: ModelSet) -> tuple[NDArray[np.int64], Vector, NDArray[np.int64]]:
    return (*mirror_order(models.features), mirrored_outputs(models.hmms))


def _require_shapes(models: ModelSet, shapes: dict[str, tuple[int, ...]]) -> None:
    """The kernels check no bounds."""
    for name, shape in shapes.items():
        found = models.weights.get(name)
        if found is None or found.shape != shape:
            raise InputError(
                f"The model file's `{name}` should have shape {shape}. Rebuild the file."
            )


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
        _require_shapes(models, shapes)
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


class TimeDelayNetwork:
    """A small network over the recent descriptors.

    It judges the person and their mirror image together, which makes each twin exactly its
    partner's mirror image. Each weight matrix has its bias as the last row.
    """

    def __init__(self, models: ModelSet) -> None:
        self._mirrors = _mirrors(models)
        width = np.shape(models.weights.get("input", [0]))[-1]
        shapes = {
            "input": (len(self._mirrors[0]) + 1, width),
            "layers": (len(DILATIONS), TAPS * width + 1, width),
            "output": (width + 1, models.outputs),
        }
        _require_shapes(models, shapes)
        self._weights = (
            models.weights["input"],
            models.weights["layers"],
            models.weights["output"],
        )
        self._past = np.zeros(
            (len(DILATIONS), (TAPS - 1) * max(DILATIONS) + 1, 2, width), np.float32
        )
        self._frame = -1

    def __call__(self, descriptor: Vector) -> Vector:
        self._frame += 1
        return _network(descriptor, *self._mirrors, *self._weights, self._past, self._frame)


class ExtendedNetwork:
    """A tuned network speaks for the added activities, and the untouched one for all the rest.

    `allowed` says how far each original output leaves room for each added one: a bowler bends
    down, so bending allows bowling, but waving does not.
    """

    def __init__(self, models: ModelSet) -> None:
        original, tuned = networks_of(models)
        _require_shapes(models, {"allowed": (tuned.outputs - original.outputs, original.outputs)})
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
    _require_shapes(
        models, {f"original_{name}": np.shape(models.weights.get(name, [0])) for name in names[:2]}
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


@njit(cache=True, nogil=True, fastmath=True)
def _affine(pair: Vector, weights: Vector) -> Vector:
    """Two rows at once, since reading the weights is the cost; inputs of zero are skipped."""
    result = np.empty((2, weights.shape[1]), np.float32)
    first, second = result[0], result[1]
    first[:] = weights[-1]
    second[:] = weights[-1]
    for i in range(pair.shape[1]):
        a, b, row = pair[0, i], pair[1, i], weights[i]
        if a != 0 or b != 0:
            for j in range(row.size):
                first[j] += a * row[j]
                second[j] += b * row[j]
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _log_softmax(logits: Vector) -> Vector:
    shifted: Vector = np.maximum(logits - logits.max(), np.float32(-50))
    shifted -= np.log(np.exp(shifted).sum())
    return shifted


@njit(cache=True, nogil=True, fastmath=True)
def _network(
    descriptor: Vector,
    order: NDArray[np.int64],
    signs: Vector,
    output_order: NDArray[np.int64],
    input_weights: Vector,
    layers: Vector,
    output_weights: Vector,
    past: Vector,
    frame: int,
) -> Vector:
    pair = np.empty((2, descriptor.size), np.float32)
    for i in range(descriptor.size):
        pair[0, i], pair[1, i] = descriptor[i], descriptor[order[i]] * signs[i]
    hidden = np.maximum(_affine(pair, input_weights), np.float32(0))
    width, kept = hidden.shape[1], past.shape[1]
    taps = np.empty((2, TAPS * width), np.float32)
    for layer, dilation in enumerate(DILATIONS):
        past[layer, frame % kept] = hidden
        for tap in range(TAPS):
            earlier = past[layer, (frame - tap * dilation) % kept]
            for view in range(2):
                for i in range(width):
                    taps[view, tap * width + i] = earlier[view, i]
        hidden += np.maximum(_affine(taps, layers[layer]), np.float32(0))
    logits = _affine(hidden, output_weights)
    direct, mirrored = _log_softmax(logits[0]), _log_softmax(logits[1])
    for output, mirror in enumerate(output_order):
        if mirror >= 0:
            direct[output] = (direct[output] + mirrored[mirror]) / 2
    return np.exp(_log_softmax(direct))
