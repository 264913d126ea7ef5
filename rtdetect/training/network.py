"""Trains the time-delay network of `recognition.time_delay`, in numpy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Vector
from rtdetect.features.descriptor import mirror_order
from rtdetect.recognition.model_file import ModelSet, Weights, mirrored_outputs
from rtdetect.recognition.time_delay import DILATIONS, TAPS
from rtdetect.training.dataset import STEPS_PER_UNIT, Dataset
from rtdetect.training.targets import IGNORED, LOOKAHEAD

WIDTH = 128
WEIGHT_DECAY = 0.08
WARM_UP_STEPS = 200
INPUT_DROPOUT = 0.1
SMALLEST_SPREAD = 0.02  # keeps rare bins from being blown up
SAMPLED_FRAMES = 10_000  # for the mean and the spread
FEATURES_AT_ONCE = 64  # as floats, the whole sample would take 100 MB


@dataclass(frozen=True)
class Batch:
    inputs: Vector  # (frame, feature), with a last column of ones for the bias
    age: NDArray[np.int32]
    # (frame, output): all zero if a frame teaches nothing; -1 for "anything but these".
    wanted: Vector


def initial_weights(rng: np.random.Generator, features: int, outputs: int, width: int) -> Weights:
    def draw(shape: tuple[int, ...], gain: float) -> Vector:
        return rng.standard_normal(shape, np.float32) * np.float32(gain / np.sqrt(shape[-2]))

    return {
        "input": draw((features + 1, width), 1.0),
        "layers": draw((len(DILATIONS), TAPS * width + 1, width), 0.4),
        "output": draw((width + 1, outputs), 0.3),
    }


@njit(cache=True, nogil=True, fastmath=True)
def _taps(hidden: Vector, age: NDArray[np.int32], dilation: int, count: int) -> Vector:
    """Each frame beside earlier ones of its episode, and a one for the bias."""
    frames, width = hidden.shape
    taps = np.empty((frames, count * width + 1), np.float32)
    for frame in range(frames):
        taps[frame, -1] = 1
        for tap in range(count):
            target = taps[frame, tap * width :]
            known = np.float32(age[frame] >= tap * dilation)
            source = hidden[frame - tap * dilation if known else frame]
            for i in range(width):
                target[i] = source[i] * known
    return taps


@njit(cache=True, nogil=True, fastmath=True)
def _add_from_taps(slope: Vector, taps: Vector, age: NDArray[np.int32], dilation: int) -> None:
    frames, width = slope.shape
    for frame in range(frames):
        for tap in range(TAPS):
            if age[frame] >= tap * dilation:
                target, source = slope[frame - tap * dilation], taps[frame, tap * width :]
                for i in range(width):
                    target[i] += source[i]


def gradients(weights: Weights, batch: Batch) -> tuple[Vector, Weights]:
    """The state probabilities, and the gradient of their summed cross-entropy."""
    first = batch.inputs @ weights["input"]
    hidden, kept = np.maximum(first, 0), []
    for layer, dilation in zip(weights["layers"], DILATIONS, strict=True):
        taps = _taps(hidden, batch.age, dilation, TAPS)
        added = taps @ layer
        kept.append((taps, added > 0))
        hidden += np.maximum(added, 0, out=added)
    last = _taps(hidden, batch.age, 0, 1)
    logits = last @ weights["output"]
    probabilities = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    probabilities /= probabilities.sum(axis=1, keepdims=True)

    error = probabilities * batch.wanted.sum(axis=1, keepdims=True) - batch.wanted
    if (barring := np.flatnonzero(batch.wanted.min(axis=1) < 0)).size:
        others = probabilities[barring] * (batch.wanted[barring] == 0)
        error[barring] = probabilities[barring] - others / others.sum(axis=1, keepdims=True)
    found = {"output": last.T @ error, "layers": np.empty_like(weights["layers"])}
    slope = error @ weights["output"][:-1].T
    for index, (taps, active) in reversed(list(enumerate(kept))):
        passed = slope * active
        np.matmul(taps.T, passed, out=found["layers"][index])
        _add_from_taps(slope, passed @ weights["layers"][index, :-1].T, batch.age, DILATIONS[index])
    found["input"] = batch.inputs.T @ (slope * (first > 0))
    return probabilities, found


@njit(cache=True, nogil=True, fastmath=True)
def _adam(weights: Vector, slope: Vector, mean: Vector, square: Vector, rate: float) -> None:
    keep, step = np.float32(1 - rate * WEIGHT_DECAY), np.float32(rate)
    for i in range(weights.size):
        mean[i] += np.float32(0.1) * (slope[i] - mean[i])
        square[i] += np.float32(0.01) * (slope[i] * slope[i] + np.float32(1e-12) - square[i])
        weights[i] = weights[i] * keep - step * mean[i] / np.sqrt(square[i])


@njit(cache=True, nogil=True, fastmath=True)
def _standardise(
    descriptors: NDArray[np.int8],
    order: NDArray[np.int64],
    gain: Vector,
    offset: Vector,
    out: Vector,
) -> None:
    for frame in range(len(descriptors)):
        row, target = descriptors[frame], out[frame]
        for i in range(order.size):
            target[i] = row[np.uint32(order[i])] * gain[i] - offset[i]


def _mean_and_spread(
    parts: Sequence[Dataset], order: NDArray[np.int64], signs: Vector
) -> tuple[Vector, Vector]:
    """Over frames that are picked evenly from all the parts, and their mirror images."""
    firsts = np.cumsum([0, *(len(part.age) for part in parts)])
    step = firsts[-1] // SAMPLED_FRAMES + 1
    skips = -firsts[:-1] % step  # so that one stride runs on through all the parts
    sample = np.vstack([p.descriptors[skip::step] for p, skip in zip(parts, skips, strict=True)])
    mean, spread = np.empty((2, len(order)), np.float32)
    for first in range(0, len(order), FEATURES_AT_ONCE):
        some = slice(first, first + FEATURES_AT_ONCE)
        both: Vector = np.vstack([sample[:, some], sample[:, order[some]] * signs[some]])
        both /= np.float32(STEPS_PER_UNIT)
        mean[some], spread[some] = both.mean(axis=0), both.std(axis=0)
    return mean, spread + np.float32(SMALLEST_SPREAD)


class _Batcher:
    """Whole episodes, half of them mirrored, each with some of its features hidden."""

    def __init__(
        self, parts: Sequence[Dataset], models: ModelSet, rng: np.random.Generator, frames: int
    ) -> None:
        self._rng, self._states = rng, models.hmms[0].states
        order, signs = mirror_order(models.features)
        self._views = (
            (np.arange(len(order)), np.ones_like(signs), np.arange(models.outputs)),
            (order, signs, mirrored_outputs(models.hmms)),
        )
        self.mean, self.spread = _mean_and_spread(parts, order, signs)
        self._episodes = [
            (part, first, past)
            for part in parts
            for first, past in pairwise([*np.flatnonzero(part.age == 0), len(part.age)])
        ]
        self._batch = Batch(
            np.ones((frames, len(order) + 1), np.float32),
            np.zeros(frames, np.int32),
            np.zeros((frames, models.outputs), np.float32),
        )

    def __iter__(self) -> Iterator[Batch]:
        batch, filled = self._batch, 0
        while True:
            for index in self._rng.permutation(len(self._episodes)):
                data, first, past = self._episodes[index]
                frames = min(past - first, len(batch.age) - filled)
                self._fill(filled, data, slice(first, first + frames))
                filled += frames
                if filled == len(batch.age):
                    yield batch
                    batch.wanted[:], filled = 0, 0

    def _fill(self, at: int, data: Dataset, frames: slice) -> None:
        batch = self._batch
        order, signs, output_order = self._views[self._rng.integers(2)]
        shown = self._rng.random(len(order)) >= INPUT_DROPOUT
        gain: Vector = shown / (self.spread * np.float32(1 - INPUT_DROPOUT))
        descriptors = data.descriptors[frames]
        _standardise(
            descriptors, order, gain * signs / STEPS_PER_UNIT, gain * self.mean, batch.inputs[at:]
        )
        batch.age[at : at + len(descriptors)] = data.age[frames]
        judged = slice(frames.start, max(frames.start, frames.stop - LOOKAHEAD))
        outputs, rightness = output_order[data.outputs[judged]], data.rightness[judged]
        taught = np.flatnonzero((data.outputs[judged, 0] != IGNORED) & (outputs[:, 0] >= 0))
        batch.wanted[at + LOOKAHEAD + taught, outputs[taught, 0]] += 1 - rightness[taught]
        batch.wanted[at + LOOKAHEAD + taught, outputs[taught, 1]] += rightness[taught]
        # The mirror image of a one-way activity may be another activity, or none.
        barred = np.flatnonzero((data.outputs[judged, 0] != IGNORED) & (outputs[:, 0] < 0))
        hmms = (np.arange(len(output_order)) - 1) // self._states
        batch.wanted[at + LOOKAHEAD + barred] -= hmms[data.outputs[judged][barred, :1]] == hmms


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_frames: int = 2048
    learning_rate: float = 2e-3


def fit_network(
    parts: Sequence[Dataset],
    models: ModelSet,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> ModelSet:
    """Train `models`' network further, or afresh if it has no weights."""
    batches = _Batcher(parts, models, rng, schedule.batch_frames)
    # Training sees standardised descriptors; serving has that folded into the first layer.
    if models.weights:
        weights = {name: values.copy() for name, values in models.weights.items()}
        weights["input"][-1] += batches.mean @ weights["input"][:-1]
        weights["input"][:-1] *= batches.spread[:, None]
    else:
        weights = initial_weights(rng, len(batches.mean), models.outputs, WIDTH)
    moments = {name: np.zeros((2, values.size), np.float32) for name, values in weights.items()}
    warm_up = min(WARM_UP_STEPS, schedule.steps / 5)
    for step, batch in zip(range(schedule.steps), batches, strict=False):
        rate = schedule.learning_rate * min(
            (step + 1) / warm_up, 1, 1.5 * (1 - step / schedule.steps)
        )
        for name, slope in gradients(weights, batch)[1].items():
            mean, square = moments[name]
            _adam(weights[name].ravel(), slope.ravel(), mean, square, rate)
        progress((step + 1) / schedule.steps)
    weights["input"][:-1] /= batches.spread[:, None]
    weights["input"][-1] -= batches.mean @ weights["input"][:-1]
    return replace(models, weights=weights)
