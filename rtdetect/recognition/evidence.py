"""One person's recent state probabilities, and the best window that they give each HMM."""

import cmath
import math
from itertools import starmap
from operator import itemgetter

import numpy as np
from msgspec import Struct
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.recognition.forward import MOST_WINDOWS, SlidingForward
from rtdetect.recognition.model_file import Hmm, twins

LONGEST_FRAMES = min(75, MOST_WINDOWS)
# An activity's probability is spread over its states and twins, and every transition costs too.
STATE_GAIN = 6.0
# Floors, so that no single frame makes or breaks a window.
STATE_FLOOR, BACKGROUND_FLOOR = 0.004, 0.05
HOPELESS_RATIO = 1e-18  # a window that falls this low will always lose to one that starts later
BACKWARD_CYCLES = 0.3  # a smaller step back in phase is noise, a larger one is a fast step forward


_LOG_RATIO = itemgetter(2)


class Window(Struct, frozen=True):
    hmm: int
    frames: int  # up to and including the newest
    log_ratio: float  # against the no-activity model


class Evidence:
    def __init__(self, hmms: tuple[Hmm, ...]) -> None:
        self.twins = np.array(twins(hmms))
        self._forward = SlidingForward(hmms, hopeless=HOPELESS_RATIO)
        self._states = np.zeros((LONGEST_FRAMES, len(hmms), hmms[0].states), np.float32)
        self._activities = np.zeros((LONGEST_FRAMES, len(hmms)), np.float32)
        self._ratios = np.empty((len(hmms), hmms[0].states))
        self._shortest = np.array([hmm.shortest for hmm in hmms], np.int64).clip(1, LONGEST_FRAMES)
        self._newest = -1

    def push(self, probabilities: NDArray[np.float32]) -> None:
        self._newest = (self._newest + 1) % LONGEST_FRAMES
        _likelihood_ratios(
            probabilities, self.twins, self._states, self._activities, self._newest, self._ratios
        )
        self._forward.advance(self._ratios)

    def windows(self, longest: int) -> list[Window]:
        """The best window of each HMM that beats "no activity", best first."""
        forward = self._forward
        found = _best_windows(forward.likelihoods, forward.longest, self._shortest, longest)
        found.sort(key=_LOG_RATIO, reverse=True)
        return list(starmap(Window, found))

    def latest(self) -> NDArray[np.float32]:
        """The newest frame's (hmm, state) probabilities."""
        return self._states[self._newest, :, :]

    def activity(self, hmm: int, frames: int, *, best: int | None = None) -> float:
        """The mean probability of an HMM's activity in the last frames, or the `best` of them."""
        return _mean_of_best(self._activities, self._newest, hmm, frames, best or frames)

    def own_share(self, hmm: int, frames: int) -> float:
        """How much of its activity's probability in the last frames is not its twin's."""
        return _own_share(self._states, self._newest, hmm, self.twins[hmm], frames)

    def cycles(self, hmm: int, frames: int) -> float:
        """How far a cyclic HMM's phase has turned in the last frames."""
        steps = min(frames, LONGEST_FRAMES - 1)
        return _cycles(self._states, self._newest, hmm, self.twins[hmm], steps)


# The kernels' arrays are rings, which a negative index wraps round.


@njit(cache=True, nogil=True)
def _mean_of_best(
    activities: NDArray[np.float32], newest: int, hmm: int, frames: int, best: int
) -> float:
    best, total = min(best, frames), 0.0
    values = [float(activities[newest - age, hmm]) for age in range(frames)]
    for _ in range(best):
        value = max(values)
        values.remove(value)
        total += value
    return total / best


@njit(cache=True, nogil=True, error_model="numpy")
def _own_share(states: NDArray[np.float32], newest: int, hmm: int, twin: int, frames: int) -> float:
    own = other = 0.0
    for age in range(frames):
        for state in range(states.shape[2]):
            own += states[newest - age, hmm, state]
            other += states[newest - age, twin, state]
    return own / (own + other)


@njit(cache=True, nogil=True)
def _cycles(states: NDArray[np.float32], newest: int, hmm: int, twin: int, steps: int) -> float:
    count, total, later = states.shape[2], 0.0, 0j
    for age in range(steps + 1):
        pointer = 0j
        for state in range(count):
            weight = states[newest - age, hmm, state] + states[newest - age, twin, state]
            pointer += cmath.rect(weight, 2 * math.pi * state / count)
        if age:
            step = cmath.phase(later * pointer.conjugate()) / (2 * math.pi)
            total += (step + BACKWARD_CYCLES) % 1 - BACKWARD_CYCLES
        later = pointer
    return total


@njit(cache=True, nogil=True)
def _likelihood_ratios(
    probabilities: NDArray[np.float32],
    twins: NDArray[np.int64],
    states: NDArray[np.float32],
    activities: NDArray[np.float32],
    newest: int,
    ratios: Floats,
) -> None:
    """Each state against "no activity", which also takes the share of every rival activity."""
    count = states.shape[2]
    for hmm, twin in enumerate(twins):
        activity = 0.0
        for state in range(count):
            states[newest, hmm, state] = probabilities[1 + hmm * count + state]
            activity += probabilities[1 + hmm * count + state]
            activity += probabilities[1 + twin * count + state] * (twin != hmm)
        activities[newest, hmm] = activity
        gain = STATE_GAIN / (1 - activity + BACKGROUND_FLOOR)
        for state in range(count):
            ratios[hmm, state] = gain * (states[newest, hmm, state] + STATE_FLOOR)


@njit(cache=True, nogil=True)
def _best_windows(
    likelihoods: Floats, left: NDArray[np.int64], shortest: NDArray[np.int64], longest: int
) -> list[tuple[int, int, float]]:
    found = []
    for hmm in range(len(likelihoods)):
        best, frames = 1.0, 0
        for length in range(shortest[hmm], min(longest, left[hmm], LONGEST_FRAMES) + 1):
            if likelihoods[hmm, np.uint32(length - 1)] > best:
                best, frames = likelihoods[hmm, length - 1], length
        if frames:
            found.append((hmm, frames, math.log(best)))
    return found


def warm_up(hmms: tuple[Hmm, ...]) -> None:
    """Compile or load the kernels that only a movement calls for."""
    evidence = Evidence(hmms)
    evidence.activity(0, 1)
    evidence.own_share(0, 1)
    evidence.cycles(0, 1)
