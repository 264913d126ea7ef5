"""The learned emission: a small network over the recent descriptors."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Vector
from rtdetect.features.descriptor import mirror_order
from rtdetect.prefetch import prefetch_row
from rtdetect.recognition.model_file import ModelSet, mirrored_outputs

Indices = NDArray[np.int64]
Steps = NDArray[np.int16]

DILATIONS = (1, 2, 4, 8, 16)  # frames between the taps of each layer: four seconds in all
TAPS = 3
AHEAD_ROWS = 16  # of weights, which a worker that has slept has to fetch from memory
LOWEST_LOG = -50
NEGLIGIBLE_LOG = 12  # an output this far below the best adds nothing to their sum


class TimeDelayNetwork:
    """Judges the person and their mirror image together, so twins are exact mirror images."""

    def __init__(self, models: ModelSet) -> None:
        self._shared = _prepared(models)
        width = models.weights["input"].shape[-1]
        # A ring for each layer, end to end, each as long as its taps reach.
        self._past = np.zeros(
            (sum((TAPS - 1) * each + 1 for each in DILATIONS), 2, width), np.float32
        )
        self._frame = -1

    def __call__(self, descriptor: Vector) -> Vector:
        self._frame += 1
        return _network(descriptor, self._past, self._frame, *self._shared)


@lru_cache(maxsize=4)
def _prepared(
    models: ModelSet,
) -> tuple[Indices, Vector, Indices, Steps, Vector, Steps, Vector, Steps, Vector]:
    """Each weight matrix has its bias as the last row."""
    order, signs = mirror_order(models.features)
    width = np.shape(models.weights.get("input", [0]))[-1]
    shapes = {
        "input": (len(order) + 1, width),
        "layers": (len(DILATIONS), TAPS * width + 1, width),
        "output": (width + 1, models.outputs),
    }
    models.require_shapes(shapes)
    first, layers, last = (_in_steps(models.weights[name]) for name in shapes)
    return order, signs, mirrored_outputs(models.hmms), *first, *layers, *last


def _in_steps(weights: Vector) -> tuple[Steps, Vector]:
    """Whole numbers and each row's unit. At half the size, the network fits a core's cache."""
    units = np.abs(weights).max(axis=-1, initial=1e-12) / np.iinfo(np.int16).max
    return np.rint(weights / units[..., None]).astype(np.int16), units


@njit(cache=True, nogil=True, fastmath=True)
def _affine(pair: Vector, steps: Steps, units: Vector) -> Vector:
    """Both views at once and four inputs at a time, since memory is the cost. Zeros are skipped."""
    inputs, width = pair.shape[1], steps.shape[1]
    factors, used = np.empty((2, inputs + 1), np.float32), np.empty(inputs, np.uint8)
    for i in range(inputs):
        factors[0, i], factors[1, i] = pair[0, i] * units[i], pair[1, i] * units[i]
        used[i] = (pair[0, i] != 0) | (pair[1, i] != 0)
    rows, count = np.empty(inputs + 4, np.uint32), np.uint64(0)
    for i in range(inputs):
        rows[count] = i
        count += used[i]
    # The bias fills up the last four, which share it.
    spare = 4 - int(count) % 4
    rows[count : int(count) + spare] = inputs
    factors[:, inputs] = units[inputs] / spare

    result = np.zeros((2, width), np.float32)
    for at in range(0, int(count) + 1, 4):
        for ahead in range(at + AHEAD_ROWS, min(at + AHEAD_ROWS + 4, int(count))):
            prefetch_row(steps, rows[ahead])
        p, q, r, s = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        a, b, c, d = factors[0, p], factors[0, q], factors[0, r], factors[0, s]
        e, f, g, h = factors[1, p], factors[1, q], factors[1, r], factors[1, s]
        for j in range(width):
            w, x = np.float32(steps[p, j]), np.float32(steps[q, j])
            y, z = np.float32(steps[r, j]), np.float32(steps[s, j])
            result[0, j] += a * w + b * x + c * y + d * z
            result[1, j] += e * w + f * x + g * y + h * z
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _normalise(logits: Vector) -> None:
    """Into log probabilities, in place."""
    top, total = logits.max(), np.float32(0)
    for logit in logits:
        if logit > top - NEGLIGIBLE_LOG:
            total += np.exp(logit - top)
    shift = np.log(total)
    for i in range(logits.size):
        logits[i] = max(logits[i] - top, np.float32(LOWEST_LOG)) - shift


@njit(cache=True, nogil=True, fastmath=True)
def _network(
    descriptor: Vector,
    past: Vector,
    frame: int,
    order: Indices,
    signs: Vector,
    output_order: Indices,
    input_steps: Steps,
    input_units: Vector,
    layer_steps: Steps,
    layer_units: Vector,
    output_steps: Steps,
    output_units: Vector,
) -> Vector:
    pair = np.empty((2, descriptor.size), np.float32)
    for i in range(descriptor.size):
        pair[0, i], pair[1, i] = descriptor[i], descriptor[np.uint32(order[i])] * signs[i]
    added = _affine(pair, input_steps, input_units)
    width, ring = added.shape[1], 0
    hidden, taps = np.zeros((2, width), np.float32), np.empty((2, TAPS, width), np.float32)
    for layer, dilation in enumerate(DILATIONS):
        _add_positive(hidden, added)
        kept = (TAPS - 1) * dilation + 1
        now = ring + frame % kept
        for view in range(2):
            for i in range(width):
                past[now, view, i] = hidden[view, i]
            for tap in range(TAPS):
                then = ring + (frame - tap * dilation) % kept
                for i in range(width):
                    taps[view, tap, i] = past[then, view, i]
        added = _affine(taps.reshape(2, -1), layer_steps[layer], layer_units[layer])
        ring += kept
    _add_positive(hidden, added)
    logits = _affine(hidden, output_steps, output_units)
    direct, mirrored = logits[0], logits[1]
    _normalise(direct)
    _normalise(mirrored)
    for output, mirror in enumerate(output_order):
        if mirror >= 0:
            direct[output] = (direct[output] + mirrored[mirror]) / 2
    probabilities: Vector = np.exp(direct)
    return probabilities / probabilities.sum()


@njit(cache=True, nogil=True, fastmath=True)
def _add_positive(hidden: Vector, added: Vector) -> None:
    for view in range(2):
        for i in range(hidden.shape[1]):
            hidden[view, i] += max(added[view, i], np.float32(0))
