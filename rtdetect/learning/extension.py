"""Joins a tuned network to the one that it started from, which stays as it was."""

from dataclasses import replace

import numpy as np

from rtdetect.learning.alignment import movements_by_activity
from rtdetect.learning.examples import Example
from rtdetect.learning.ranking import by_hmm, state_probabilities
from rtdetect.recognition.model_file import ModelSet

PART_OF_IT = 0.08  # the share of an added activity's frames that makes an old one part of it
LEAST_ALLOWED = 0.05
RARITY = 1.0  # in log odds: added activities fill more of the training than of real life


def extended(original: ModelSet, tuned: ModelSet, examples: list[Example]) -> ModelSet:
    names = np.array([hmm.activity for hmm in original.hmms])
    states, allowed = original.hmms[0].states, {}
    for activity, movements in movements_by_activity(examples).items():
        judged = [
            state_probabilities(original, m.example.plain.descriptors)[m.frames] for m in movements
        ]
        shares = (names == names[:, None]) @ by_hmm(original, np.concatenate(judged)).mean(0).sum(1)
        allowed[activity] = np.append(
            1, np.repeat(np.clip(shares / PART_OF_IT, LEAST_ALLOWED, 1), states)
        )
    rows = [allowed[hmm.activity] for hmm in tuned.hmms[len(names) :] for _ in range(states)]
    weights = {f"original_{name}": values for name, values in original.weights.items()}
    weights["allowed"] = np.array(rows, np.float32)
    weights["output"] = tuned.weights["output"].copy()
    weights["output"][-1, original.outputs :] -= RARITY
    return replace(tuned, emission="extended", weights=tuned.weights | weights)
