"""The worker's steps, written plainly with NumPy, scikit-image and hmmlearn.

For each message it unpacks the crop, updates the MHI and the MEI, and cuts both down to what they
hold. It takes scikit-image's uniform LBP(8,2) of each, and counts the codes in four regions. Then
hmmlearn scores each of the 24 HMMs once over the last five seconds, and the best one is chosen.

Every doubt goes the peer's way:

- The emissions, which neither library has, are handed to it free, and no frame's are recomputed.
- It does not measure the body's extent, check the message, or make events of its scores.
- Each HMM gets a leading "no activity" state, so that one pass covers every window's start.
- hmmlearn runs its faster, scaled recursion.
"""

from collections import deque

import msgpack
import numpy as np
from hmmlearn.base import BaseHMM
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

from rtdetect.recognition.model_file import Hmm, ModelSet

Floats = NDArray[np.floating]

CANVAS_PX = 256
WINDOW_FRAMES = 75
BINS = 59
FLOOR = 0.004
BEGINS = 0.05  # the chance in each frame that a movement does


class _GivenEmissions(BaseHMM):
    def __init__(self, hmm: Hmm) -> None:
        super().__init__(hmm.states + 1, implementation="scaling")
        steps = np.pad(hmm.transitions, (1, 0))
        steps[0] = [1 - BEGINS, *np.multiply(hmm.initial, BEGINS)]
        self.transmat_ = steps / steps.sum(axis=1, keepdims=True)
        self.startprob_ = self.transmat_[0]

    def _compute_likelihood(self, emissions: Floats) -> Floats:
        return emissions


class PlainWorker:
    """Follows one person. `describe` and `decide` are one frame's work."""

    def __init__(self, models: ModelSet) -> None:
        self._models = models
        self._hmms = [_GivenEmissions(hmm) for hmm in models.hmms]
        self._previous, self._mhi, self._presence = np.zeros((3, CANVAS_PX, CANVAS_PX), np.uint8)
        self._recent: deque[Floats] = deque(maxlen=WINDOW_FRAMES)

    def describe(self, body: bytes) -> Floats:
        person, features = msgpack.unpackb(body)["people"][0], self._models.features
        rows, columns = person["shape"]
        crop = np.unpackbits(np.frombuffer(person["bits"], np.uint8), count=rows * columns)
        left, top = np.add(person["origin"], CANVAS_PX // 2)
        mask = np.zeros_like(self._previous)
        mask[top : top + rows, left : left + columns] = crop.reshape(rows, columns)
        tau = np.uint8(features.tau)
        self._mhi = np.where(mask != self._previous, tau, self._mhi - (self._mhi > 0))
        self._presence = np.where(mask, tau + 1, self._presence - (self._presence > 0))
        self._previous = mask

        ys, xs = (np.flatnonzero(self._presence.any(axis=axis)) for axis in (1, 0))
        held = np.s_[ys[0] - 2 : ys[-1] + 3, xs[0] - 2 : xs[-1] + 3]
        mhi, mei = self._mhi[held], (self._presence[held] > 0).view(np.uint8)
        centre_y, centre_x = np.argwhere(mask[held]).mean(axis=0)
        y, x = np.indices(mhi.shape, sparse=True)
        first_bins = (2 * (y >= centre_y) + (x >= centre_x)) * BINS
        histograms = []
        for template in (mhi, mei):
            codes = local_binary_pattern(template, features.points, features.radius, "nri_uniform")
            counts = np.bincount((first_bins + codes.astype(int))[template > 0], minlength=4 * BINS)
            histograms.append(counts / max(counts.sum(), 1))
        return np.sqrt(np.concatenate(histograms) / 2)

    def decide(self, probabilities: Floats) -> str:
        """Return the activity that best explains the last five seconds."""
        states = (probabilities[1:] + FLOOR).reshape(len(self._hmms), -1)
        rest = 1 + FLOOR * (1 + states.shape[1]) - states.sum(axis=1, keepdims=True)
        self._recent.append(np.hstack([rest, states]) / rest)
        window = np.stack(self._recent, axis=1).astype(np.float64)
        scores = [hmm.score(each) for hmm, each in zip(self._hmms, window, strict=True)]
        return self._models.hmms[int(np.argmax(scores))].activity
