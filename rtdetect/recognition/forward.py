"""The forward algorithm for every HMM over every recent window, one frame at a time."""

import numpy as np
from numba import njit

from rtdetect.arrays import Floats
from rtdetect.recognition.model_file import Hmm

NEGLIGIBLE = 1e-200  # dropped, since numbers near underflow are slow


class SlidingForward:
    """Keeps one forward pass per window start. All of them share each frame's emissions.

    Values are plain products, so a window's emissions must multiply to between 1e-200 and 1e300.
    """

    def __init__(self, hmms: tuple[Hmm, ...], longest: int) -> None:
        self._parameters = (
            np.array([hmm.initial for hmm in hmms], np.float64),
            np.array([hmm.transitions for hmm in hmms], np.float64),
            np.array([hmm.final for hmm in hmms], np.float64),
        )
        self._alpha = np.zeros((len(hmms), hmms[0].states, longest))
        self._likelihoods = np.zeros((len(hmms), longest))

    def advance(self, emissions: Floats) -> Floats:
        """From (hmm, state) emissions to (hmm, length - 1) likelihoods of windows ending now."""
        _advance(self._alpha, emissions, *self._parameters, self._likelihoods)
        return self._likelihoods


@njit(cache=True, nogil=True, fastmath=True)
def _advance(
    alpha: Floats,
    emissions: Floats,
    initial: Floats,
    transitions: Floats,
    final: Floats,
    likelihoods: Floats,
) -> None:
    hmms, states, longest = alpha.shape
    before = np.empty((states, longest))
    for hmm in range(hmms):
        for state in range(states):
            for i in range(longest):
                before[state, i] = alpha[hmm, state, i]
                alpha[hmm, state, i] = 0
        for i in range(longest):
            likelihoods[hmm, i] = 0
        for state in range(states):
            alpha[hmm, state, 0] = initial[hmm, state] * emissions[hmm, state]
            for source in range(states):
                step = transitions[hmm, source, state] * emissions[hmm, state]
                if step > 0:
                    for i in range(longest - 1):
                        alpha[hmm, state, i + 1] += step * before[source, i]
            ending = final[hmm, state]
            for i in range(longest):
                kept = alpha[hmm, state, i] if alpha[hmm, state, i] > NEGLIGIBLE else 0.0
                alpha[hmm, state, i] = kept
                likelihoods[hmm, i] += ending * kept
