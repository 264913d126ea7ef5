"""The forward algorithm for every HMM over every recent window, one frame at a time."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.recognition.model_file import Hmm

MOST_WINDOWS = 80
WINDOWS_AT_ONCE = 16  # a multiple of this is vectorised whole


class SlidingForward:
    """Keeps one forward pass per window start. All of them share each frame's emissions.

    Values are plain products, which must stay under 1e300. One that falls to `hopeless` becomes 0.
    """

    def __init__(self, hmms: tuple[Hmm, ...], *, hopeless: float) -> None:
        self._parameters = (
            np.array([hmm.initial for hmm in hmms], np.float64),
            np.array([hmm.transitions for hmm in hmms], np.float64),
            np.array([hmm.final for hmm in hmms], np.float64),
            float(hopeless),
        )
        self._alpha = np.zeros((len(hmms), hmms[0].states, MOST_WINDOWS))
        self.likelihoods = np.zeros((len(hmms), MOST_WINDOWS))  # (hmm, length - 1), ending now
        self.longest = np.zeros(len(hmms), np.int64)  # each HMM's longer windows are all 0

    def advance(self, emissions: Floats) -> None:
        """Take a frame's (hmm, state) emissions."""
        _advance(self._alpha, emissions, *self._parameters, self.likelihoods, self.longest)


@njit(cache=True, nogil=True, fastmath=True)
def _advance(
    alpha: Floats,
    emissions: Floats,
    initial: Floats,
    transitions: Floats,
    final: Floats,
    hopeless: float,
    likelihoods: Floats,
    longest: NDArray[np.int64],
) -> None:
    hmms, states, _ = alpha.shape
    before = np.zeros((states, MOST_WINDOWS + 1))  # one place along, as each window grows a frame
    for hmm in range(hmms):
        windows = min((longest[hmm] // WINDOWS_AT_ONCE + 1) * WINDOWS_AT_ONCE, MOST_WINDOWS)
        for state in range(states):
            for i in range(windows):
                before[state, i + 1] = alpha[hmm, state, i]
                alpha[hmm, state, i] = 0
        for i in range(windows):
            likelihoods[hmm, i] = 0
        left = 0
        for state in range(states):
            for source in range(states):
                step = transitions[hmm, source, state] * emissions[hmm, state]
                if step > 0:
                    for i in range(windows):
                        alpha[hmm, state, i] += step * before[source, i]
            alpha[hmm, state, 0] = initial[hmm, state] * emissions[hmm, state]
            ending = final[hmm, state]
            for i in range(windows):
                is_kept = alpha[hmm, state, i] > hopeless
                kept = alpha[hmm, state, i] = alpha[hmm, state, i] if is_kept else 0.0
                likelihoods[hmm, i] += ending * kept
                left = max(left, (i + 1) * is_kept)
        longest[hmm] = left
