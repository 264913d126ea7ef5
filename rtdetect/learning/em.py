"""Fits one activity's histogram-intersection HMM by expectation maximisation."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from rtdetect.arrays import Floats, Vector
from rtdetect.recognition.emissions import intersection

ROUNDS = 8
POWER = 15  # intersections lie close together, and need spreading
REPEATS_BELOW = 0.8  # a movement repeats if its distance from itself falls back this far
REPEATING_SHARE = 0.5
SHORTEST_PERIOD = 4  # frames
STAY = 0.7


@dataclass(frozen=True)
class Chain:
    initial: Floats
    transitions: Floats
    final: Floats


@dataclass(frozen=True)
class Fit:
    chain: Chain
    cyclic: bool
    histograms: Vector  # (bin, state)
    mirrored_histograms: Vector
    flipped: list[bool]  # for each movement: whether its mirror image is the one that fits
    occupancy: list[Floats]  # for each movement: (frame, state)
    asymmetry: float  # by how much, in log intersection, a typical example's two images differ


@njit(cache=True, nogil=True)
def forward_backward(
    emissions: Floats, initial: Floats, transitions: Floats, final: Floats
) -> tuple[float, Floats, Floats]:
    """The log likelihood, each frame's state probabilities, and the expected transitions."""
    frames, states = emissions.shape
    alpha, scales = np.empty((frames, states)), np.empty(frames)
    expected = initial.copy()
    for frame in range(frames):
        alpha[frame] = expected * emissions[frame]
        scales[frame] = alpha[frame].sum()
        alpha[frame] /= scales[frame]
        expected = (alpha[frame].reshape(-1, 1) * transitions).sum(axis=0)
    ending = (alpha[-1] * final).sum()
    beta, counts = final / ending, np.zeros((states, states))
    for frame in range(frames - 1, 0, -1):
        onward = transitions * (emissions[frame] * beta / scales[frame])
        alpha[frame] *= beta
        counts += alpha[frame - 1].reshape(-1, 1) * onward
        beta = onward.sum(axis=1)
    alpha[0] *= beta
    return np.log(scales).sum() + np.log(ending), alpha, counts


def period(observed: Vector) -> int | None:
    """Frames after which a movement comes back to look like itself, if it does."""
    roots = np.sqrt(observed)
    lags = range(1, min(int(len(roots) / 1.5), 45) + 1)
    distances = np.array([np.square(roots[lag:] - roots[:-lag]).sum(axis=1).mean() for lag in lags])
    fallen = distances / np.maximum.accumulate(distances + 1e-9)
    for lag in range(SHORTEST_PERIOD, len(fallen)):
        if fallen[lag - 1] < REPEATS_BELOW and fallen[lag - 1] <= fallen[lag - 2 : lag + 3].min():
            return lag
    return None


def _allowed(states: int, cyclic: bool) -> Floats:
    """A state stays, steps on, or, in a quick movement, skips one."""
    ahead = np.arange(states) - np.arange(states)[:, None]
    ahead = ahead % states if cyclic else ahead
    return np.select([ahead == 0, ahead == 1, ahead == 2], [STAY, 0.9 - STAY, 0.1])


def _normalised(rows: Floats) -> Floats:
    return np.asarray(rows / rows.sum(axis=-1, keepdims=True))


def _histograms(movements: list[Vector], occupancy: list[Floats]) -> Vector:
    total = sum(
        seen.T @ (weights + 1e-6).astype(np.float32)
        for seen, weights in zip(movements, occupancy, strict=True)
    )
    return np.ascontiguousarray(total / np.sum(total, axis=0), np.float32)


def fit(movements: list[tuple[Vector, Vector]], states: int, *, may_flip: bool) -> Fit:
    """`movements` holds each example's (frame, bin) histograms, and those of its mirror image."""
    periods = [period(plain) for plain, _ in movements]
    cyclic = sum(map(bool, periods)) >= REPEATING_SHARE * len(periods)
    allowed = _allowed(states, cyclic)
    ends = np.eye(states) + 1e-6
    chain = Chain(
        np.full(states, 1 / states) if cyclic else _normalised(ends[0]),
        _normalised(allowed),
        np.ones(states) if cyclic else ends[-1],
    )
    # Phases and directions differ between examples, so a typical one sets them for the rest.
    spans = [
        (found or 0) if cyclic else len(plain)
        for found, (plain, _) in zip(periods, movements, strict=True)
    ]
    span = sorted(filter(None, spans))[sum(map(bool, spans)) // 2]
    seed = movements[spans.index(span)][0]
    centres = (np.arange(len(seed)) % span + 0.5) * states / span - 0.5
    histograms = _histograms([seed], [np.exp(-2 * (centres[:, None] - np.arange(states)) ** 2)])

    for _ in range(ROUNDS):
        flipped, occupancy, margins, counts = [], [], [], allowed.copy()
        for views in movements:
            results = [
                forward_backward(
                    (intersection(view, histograms).astype(np.float64) + 1e-3) ** POWER,
                    chain.initial, chain.transitions, chain.final,
                )
                for view in views[: 1 + may_flip]
            ]  # fmt: skip
            flip = results[-1][0] > results[0][0]
            flipped.append(flip)
            margins.append(abs(results[-1][0] - results[0][0]) / (POWER * len(views[0])))
            occupancy.append(results[flip][1])
            counts += results[flip][2]
        histograms = _histograms(
            [views[f] for views, f in zip(movements, flipped, strict=True)], occupancy
        )
        chain = Chain(chain.initial, _normalised(counts), chain.final)
    mirrored = _histograms(
        [views[not f] for views, f in zip(movements, flipped, strict=True)], occupancy
    )
    return Fit(chain, cyclic, histograms, mirrored, flipped, occupancy, float(np.median(margins)))
