"""How taught activities get on with those that a network already knows."""

from dataclasses import replace

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.learning.alignment import movements_by_activity
from rtdetect.learning.examples import Example
from rtdetect.learning.ranking import by_hmm, state_probabilities
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.training.dataset import Dataset
from rtdetect.training.targets import IGNORED, NO_ACTIVITY

# Shares of a taught activity's frames that make a known one a part of it, and much the same.
PART_OF_IT, MOST_OF_IT = 0.08, 0.3
LEAST_ALLOWED = 0.05
RARITY = 1.0  # in log odds: added activities fill more of the training than of real life


def _shares(known: ModelSet, examples: list[Example]) -> dict[str, Floats]:
    """For each taught activity, how much of it `known` takes for the activity of each state."""
    names, shares = np.array([hmm.activity for hmm in known.hmms]), {}
    for activity, movements in movements_by_activity(examples).items():
        judged = [
            state_probabilities(known, m.example.plain.descriptors)[m.frames] for m in movements
        ]
        each_hmm = by_hmm(known, np.concatenate(judged)).mean(axis=0).sum(axis=1)
        shares[activity] = np.repeat((names == names[:, None]) @ each_hmm, known.hmms[0].states)
    return shares


def extended(original: ModelSet, tuned: ModelSet, examples: list[Example]) -> ModelSet:
    """Join a tuned network to the one that it started from, which stays as it was."""
    shares = _shares(original, examples)
    allowed = [
        np.append(1, np.clip(shares[hmm.activity] / PART_OF_IT, LEAST_ALLOWED, 1))
        for hmm in tuned.hmms[len(original.hmms) :]
        for _ in range(hmm.states)
    ]
    weights = {f"original_{name}": values for name, values in original.weights.items()}
    weights["allowed"] = np.array(allowed, np.float32)
    weights["output"] = tuned.weights["output"].copy()
    weights["output"][-1, original.outputs :] -= RARITY
    return replace(tuned, emission="extended", weights=tuned.weights | weights)


def without_activities(rendered: list[Dataset], examples: list[Example]) -> list[Dataset]:
    """For models from nothing, a shipped activity is none, unless a taught one is much the same."""
    alike = np.max(list(_shares(load_models(), examples).values()), axis=0) > MOST_OF_IT
    is_alike, parts = np.append(False, alike), []
    for part in rendered:
        unsure = (part.outputs == IGNORED) | is_alike[part.outputs]
        parts.append(replace(part, outputs=np.where(unsure, IGNORED, NO_ACTIVITY).astype(np.int16)))
    return parts
