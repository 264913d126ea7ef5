"""Gives each taught activity its HMMs, and each frame of its examples a state."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtdetect.activities import SIDES, Side
from rtdetect.arrays import Vector
from rtdetect.clip import Label
from rtdetect.errors import InputError
from rtdetect.features import extent
from rtdetect.features.descriptor import lbp_for
from rtdetect.features.settings import FeatureSettings
from rtdetect.learning import em
from rtdetect.learning.examples import Example, View
from rtdetect.recognition.evidence import LONGEST_FRAMES
from rtdetect.recognition.model_file import SHORTEST_FRAMES, Hmm
from rtdetect.silhouette import MODEL_RATE_HZ

BOTH_WAYS_SHARE = 0.2  # of the examples: if this many are mirror images, either way is the activity
SYMMETRIC_BELOW = 0.09  # a clap has about 0.02, a swipe 0.11 and a one-handed wave 0.37
FEWEST_FRAMES = 2
QUICKEST_SHARE = 0.6  # of the time that the quicker examples take


@dataclass(frozen=True)
class Movement:
    example: Example
    label: Label

    @property
    def frames(self) -> slice:
        return self.example.frames(self.label)

    def histograms(self, view: View, bins: int) -> Vector:
        frames = np.minimum(np.arange(self.frames.start, self.frames.stop), len(view.times_s) - 1)
        return view.descriptors[frames, :bins].astype(np.float32) ** 2


@dataclass(frozen=True)
class Taught:
    """One activity: a single HMM, or a left and a right twin."""

    hmms: tuple[Hmm, ...]
    histograms: list[Vector]  # (bin, histogram) for each state of each HMM
    # For each movement, its HMM and the state of each of its frames.
    paths: list[tuple[Movement, int, NDArray[np.int64]]]


def movements_by_activity(examples: list[Example]) -> dict[str, list[Movement]]:
    found = defaultdict(list)
    for example in examples:
        for label in example.labels:
            movement = Movement(example, label)
            if not label.required:
                continue
            if movement.frames.stop - movement.frames.start < FEWEST_FRAMES:
                raise InputError(
                    f"{example.clip.name}: nobody is seen for long enough during "
                    f"`{label.activity}`, from {label.start_s:g} to {label.end_s:g} s. "
                    "Check the times, or drop that label."
                )
            found[label.activity].append(movement)
    if not found:
        raise InputError("The clips hold no labelled movement in which someone is seen. Add some.")
    return dict(sorted(found.items()))


def _side(movements: list[Movement], flipped: list[bool], bins: int) -> Side:
    """The side that the fitted direction is: as labelled, or else where it moves most."""
    labelled = any(movement.label.side for movement in movements)
    rightwards = 0.0
    for movement, flip in zip(movements, flipped, strict=True):
        if labelled:
            vote = {"left": -1.0, None: 0.0, "right": 1.0}[movement.label.side]
        else:
            vote = extent.motion_to_the_right(
                movement.example.plain.descriptors[movement.frames, bins:]
            )
        rightwards += -vote if flip else vote
    return "right" if rightwards > 0 else "left"


def learn(
    activity: str, movements: list[Movement], settings: FeatureSettings, *, states: int, twins: bool
) -> Taught:
    bins = lbp_for(settings).size
    views = [
        (m.histograms(m.example.plain, bins), m.histograms(m.example.mirrored, bins))
        for m in movements
    ]
    fit = em.fit(views, states, may_flip=True)
    other_way = min(np.mean(fit.flipped), 1 - np.mean(fit.flipped))
    one_way = not twins and fit.asymmetry > SYMMETRIC_BELOW and other_way < BOTH_WAYS_SHARE
    if one_way and any(fit.flipped):
        fit = em.fit(views, states, may_flip=False)
    usual_frames = np.median([len(plain) for plain, _ in views])
    if not fit.cyclic and usual_frames > LONGEST_FRAMES:
        raise InputError(
            f"`{activity}` takes {usual_frames / MODEL_RATE_HZ:.0f} s and does not repeat; "
            f"the limit is {LONGEST_FRAMES // MODEL_RATE_HZ} s. "
            "Put one example in each clip, or teach its parts."
        )

    # Without this, any part of a long movement would pass for the whole.
    quickest = np.percentile([len(plain) for plain, _ in views], 10)
    shortest = (
        SHORTEST_FRAMES if fit.cyclic else max(SHORTEST_FRAMES, int(QUICKEST_SHARE * quickest))
    )

    half = states // 2
    ahead = np.minimum(fit.mirrored_histograms, np.roll(fit.histograms, half, axis=1)).sum()
    level = np.minimum(fit.mirrored_histograms, fit.histograms).sum()
    rocks = fit.cyclic and not twins and fit.asymmetry < SYMMETRIC_BELOW and ahead > level
    shift = half if rocks else 0

    def hmm(side: Side | None) -> Hmm:
        chain = fit.chain
        numbers = (chain.initial.tolist(), chain.transitions.tolist(), chain.final.tolist())
        return Hmm(
            activity,
            side,
            fit.cyclic,
            *numbers,
            shortest=shortest,
            mirror_shift=shift,
            one_way=bool(one_way),
        )

    directions = np.stack(
        [fit.histograms, fit.mirrored_histograms], axis=2
    )  # (bin, state, direction)
    paths = [
        (weights.argmax(axis=1) + shift * flip) % states
        for weights, flip in zip(fit.occupancy, fit.flipped, strict=True)
    ]
    if not twins:
        histograms = [
            directions[:, state, : 1 if one_way or rocks else 2] for state in range(states)
        ]
        return Taught(
            (hmm(None),),
            histograms,
            [(m, 0, path) for m, path in zip(movements, paths, strict=True)],
        )
    fitted = SIDES.index(_side(movements, fit.flipped, bins))
    return Taught(
        tuple(map(hmm, SIDES)),
        [directions[:, state, twin ^ fitted, None] for twin in range(2) for state in range(states)],
        [
            (m, fitted ^ flip, path)
            for m, flip, path in zip(movements, fit.flipped, paths, strict=True)
        ],
    )
