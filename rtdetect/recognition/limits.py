"""What a model file's numbers must keep to, so that no score can overflow or become NaN."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rtdetect.sources import MAX_NAME_LENGTH

if TYPE_CHECKING:
    from rtdetect.recognition.model_file import Hmm, ModelSet

MAX_HMMS = 1000
MAX_STATES = 32
MAX_FRAMES = 75  # of a lookahead, or of the shortest event
MAX_NETWORK_GAIN = 1e34  # float32 ends at 3e38, and no descriptor's value reaches 1,000
ROUNDING = 1e-5


def check_limits(models: "ModelSet") -> None:
    """Raises ValueError. Each emission checks the shapes of its own weights."""
    if len(models.hmms) > MAX_HMMS or not 1 <= models.hmms[0].states <= MAX_STATES:
        raise ValueError(f"the limits are {MAX_HMMS} HMMs, of 1 to {MAX_STATES} states")
    if not 0 <= models.lookahead <= MAX_FRAMES:
        raise ValueError(f"its lookahead is not from 0 to {MAX_FRAMES} frames")
    for hmm in models.hmms:
        _check_hmm(hmm)
    if models.emission == "intersection":
        _check_histograms(models.weights)
    if models.emission in ("network", "extended"):
        _check_network(models.weights, "")
    if models.emission == "extended":
        _check_network(models.weights, "original_")
        _check_shares(models.weights["allowed"], "the shares in `allowed`")


def _check_hmm(hmm: "Hmm") -> None:
    hmm.activity.encode()  # JSON lets in half a character, which no message could carry
    if not 0 < len(hmm.activity) <= MAX_NAME_LENGTH:
        raise ValueError(f"an activity's name must have 1 to {MAX_NAME_LENGTH} characters")
    if not (1 <= hmm.shortest <= MAX_FRAMES and 0 <= hmm.mirror_shift < hmm.states):
        raise ValueError(f"`shortest` or `mirror_shift` of {hmm.activity} is out of range")
    chances = np.array([hmm.initial, *hmm.transitions, hmm.final])
    _check_shares(chances, f"the probabilities of {hmm.activity}")


def _check_shares(values: NDArray[np.floating], what: str) -> None:
    if not ((values >= 0) & (values <= 1 + ROUNDING)).all():
        raise ValueError(f"{what} are not from 0 to 1")


def _check_histograms(weights: Mapping[str, NDArray[np.float32]]) -> None:
    if weights["histograms"].min() < 0 or min(weights["prior"].min(), weights["power"].min()) <= 0:
        raise ValueError("its histograms, prior and power must be positive")


def _check_network(weights: Mapping[str, NDArray[np.float32]], prefix: str) -> None:
    matrices = [weights[f"{prefix}input"], *weights[f"{prefix}layers"], weights[f"{prefix}output"]]
    gain = math.prod(1 + float(np.abs(matrix).sum(axis=0).max()) for matrix in matrices)
    if gain > MAX_NETWORK_GAIN:
        raise ValueError("its weights are large enough to overflow")
