"""One person's recent state probabilities, and the best window that they give each HMM."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.recognition.forward import Floats, SlidingForward
from rtdetect.recognition.model_file import Hmm, twins

LONGEST_FRAMES = 75
# An activity's probability is spread over its states and twins, and every transition costs too.
STATE_GAIN = 6.0
# Floors, so that no single frame makes or breaks a window.
STATE_FLOOR, BACKGROUND_FLOOR = 0.004, 0.05
BACKWARD_CYCLES = 0.3  # a smaller step back in phase is noise, a larger one is a fast step forward


@dataclass(frozen=True, slots=True)
class Window:
    hmm: int
    frames: int  # up to and including the newest
    log_ratio: float  # against the no-activity model


class Evidence:
    def __init__(self, hmms: tuple[Hmm, ...]) -> None:
        self.twins = np.array(twins(hmms))
        self._forward = SlidingForward(hmms, LONGEST_FRAMES)
        self._states = np.zeros((LONGEST_FRAMES, len(hmms), hmms[0].states), np.float32)
        self._activities = np.zeros((LONGEST_FRAMES, len(hmms)), np.float32)
        self._likelihoods = np.zeros((len(hmms), LONGEST_FRAMES))
        self._phases = np.exp(2j * np.pi * np.arange(hmms[0].states) / hmms[0].states)
        self._shortest = np.array([hmm.shortest for hmm in hmms], np.int64).clip(1, LONGEST_FRAMES)
        self._newest = -1

    def push(self, probabilities: NDArray[np.float32]) -> None:
        self._newest = (self._newest + 1) % LONGEST_FRAMES
        states, activities = self._states[self._newest], self._activities[self._newest]
        self._likelihoods = self._forward.advance(
            _likelihood_ratios(probabilities, self.twins, states, activities)
        )

    def windows(self, longest: int) -> list[Window]:
        """The best window of each HMM that beats "no activity", best first."""
        return [
            Window(*found) for found in _best_windows(self._likelihoods, self._shortest, longest)
        ]

    def _recent(self, frames: int) -> NDArray[np.int64]:
        return np.arange(self._newest - frames + 1, self._newest + 1)

    def states(self, frames: int) -> NDArray[np.float32]:
        """(frame, hmm, state), oldest first."""
        return self._states[self._recent(frames)]

    def activity(self, hmm: int, frames: int) -> NDArray[np.float32]:
        """The probability of an HMM's activity, on either side, oldest first."""
        return self._activities[self._recent(frames), hmm]

    def cycles(self, hmm: int, frames: int) -> float:
        """How far a cyclic HMM's phase has turned in the last frames."""
        states = self.states(min(frames + 1, LONGEST_FRAMES))
        pointers = (states[:, hmm] + states[:, self.twins[hmm]]) @ self._phases
        steps = (cmath.phase(turn) / math.tau for turn in pointers[1:] * pointers[:-1].conj())
        return sum((step + BACKWARD_CYCLES) % 1 - BACKWARD_CYCLES for step in steps)


@njit(cache=True, nogil=True)
def _likelihood_ratios(
    probabilities: NDArray[np.float32],
    twins: NDArray[np.int64],
    states: NDArray[np.float32],
    activities: NDArray[np.float32],
) -> Floats:
    """Each state against "no activity", which also takes the share of every rival activity."""
    states[:] = probabilities[1:].reshape(states.shape)
    ratios = np.empty(states.shape)
    for hmm, twin in enumerate(twins):
        activities[hmm] = states[hmm].sum() + (states[twin].sum() if twin != hmm else 0)
        background = 1 - activities[hmm] + BACKGROUND_FLOOR
        for state in range(states.shape[1]):
            ratios[hmm, state] = STATE_GAIN * (states[hmm, state] + STATE_FLOOR) / background
    return ratios


@njit(cache=True, nogil=True)
def _best_windows(
    likelihoods: Floats, shortest: NDArray[np.int64], longest: int
) -> list[tuple[int, int, float]]:
    found = []
    for hmm in range(len(likelihoods)):
        allowed = likelihoods[hmm, shortest[hmm] - 1 : longest]
        if allowed.size and allowed.max() > 1:
            found.append((-math.log(allowed.max()), hmm, int(allowed.argmax() + shortest[hmm])))
    return [(hmm, frames, -cost) for cost, hmm, frames in sorted(found)]
