"""The mix of motions and framings that the shipped models learn from."""

from collections.abc import Callable

import numpy as np

from rtdetect.training import scripts
from rtdetect.training.arm_acts import EVERYDAY_ARMS, HAND_ACTIVITIES, ArmAct
from rtdetect.training.body_acts import BODY_ACTIVITIES, EVERYDAY_BODY, sway
from rtdetect.training.camera import Framing
from rtdetect.training.mocap import Takes
from rtdetect.training.motion import Motion, joined, with_arms

SECONDS = 9.0
ARM_ACTS = HAND_ACTIVITIES * 2 + EVERYDAY_ARMS
FRAMINGS: tuple[Framing, ...] = ("whole", "thighs_up", "chest_up")
# The chance of each framing.
FULL_LENGTH, ANY, CLOSE = (0.88, 0.11, 0.01), (0.6, 0.3, 0.1), (0.3, 0.1, 0.6)
Recipe = tuple[float, Callable[[], Motion], tuple[float, ...]]  # weight, motion, framings


class Director:
    """Composes random episodes from scripted acts, and from recorded takes if there are any."""

    def __init__(self, rng: np.random.Generator, takes: Takes) -> None:
        self._rng = rng
        self._takes = takes

    def _scripted(self) -> list[Recipe]:
        def standing(*acts: ArmAct) -> Callable[[], Motion]:
            return lambda: scripts.standing(self._rng, SECONDS, acts)

        return [
            (22, standing(*ARM_ACTS, sway), ANY),
            (19, standing(*BODY_ACTIVITIES), FULL_LENGTH),
            (6, standing(*BODY_ACTIVITIES, *ARM_ACTS), FULL_LENGTH),
            (8, standing(*EVERYDAY_BODY * 2, *EVERYDAY_ARMS), ANY),
            (5, standing(*EVERYDAY_ARMS), ANY),
            (8, lambda: scripts.seated(self._rng, SECONDS, ARM_ACTS + (sway,) * 6), CLOSE),
            (9, lambda: scripts.sitting_and_standing(self._rng, SECONDS), FULL_LENGTH),
        ]

    def _recorded(self) -> list[Recipe]:
        def walking_with_arms() -> Motion:
            return with_arms(self._chain("travel"), scripts.standing(self._rng, SECONDS, ARM_ACTS))

        def seated_gestures() -> Motion:
            return with_arms(scripts.seated(self._rng, SECONDS, (sway,)), self._chain("gestures"))

        return [
            (6, self._real_sitting, FULL_LENGTH),
            (2, lambda: self._other_arms(self._take("squats")), FULL_LENGTH),
            (2, lambda: self._other_arms(self._take("feet")), FULL_LENGTH),
            (2, lambda: self._take("jacks"), FULL_LENGTH),
            (2, lambda: self._chain("stooping"), FULL_LENGTH),
            (4, lambda: self._take("arms"), ANY),
            (4, lambda: self._chain("gestures"), ANY),
            (2, lambda: self._chain("clapping"), ANY),
            (17, lambda: self._chain("travel"), ANY),
            (3, lambda: self._chain("other"), FULL_LENGTH),
            (2, walking_with_arms, ANY),
            (2, seated_gestures, CLOSE),
        ]

    def episode(self) -> tuple[Motion, Framing]:
        rng, recipes = self._rng, self._scripted() + (self._recorded() if self._takes else [])
        weights = np.array([recipe[0] for recipe in recipes])
        _, compose, framings = recipes[rng.choice(len(recipes), p=weights / weights.sum())]
        motion = compose()
        bouts = [span for span in motion.spans if span.turns_s and span.end_s - span.start_s > 1.6]
        # People are first seen in the middle of things too.
        if bouts and rng.random() < 0.3:
            start_s = min(max(0, bouts[0].start_s) + rng.uniform(0, 1), motion.seconds / 2)
            motion = motion.cut(start_s, motion.seconds)
        elif rng.random() < 0.3:
            motion = motion.cut(rng.uniform(0, 0.4) * motion.seconds, motion.seconds)
        if rng.random() < 0.3:
            motion = motion.cut(0, max(1.5, rng.uniform(0.5, 1) * motion.seconds))
        return motion, FRAMINGS[rng.choice(len(FRAMINGS), p=framings)]

    def _take(self, kind: str) -> Motion:
        takes = self._takes[kind]
        lengths = np.sqrt([take.seconds for take in takes])
        take = takes[self._rng.choice(len(takes), p=lengths / lengths.sum())]
        return take.cut(self._rng.uniform(0, max(0, take.seconds - SECONDS)), SECONDS)

    def _chain(self, kind: str) -> Motion:
        motion = self._take(kind)
        while motion.seconds < SECONDS / 2:
            motion = joined(motion, self._take(kind))
        return motion

    def _other_arms(self, body: Motion) -> Motion:
        return with_arms(body, scripts.standing(self._rng, body.seconds, EVERYDAY_ARMS))

    def _real_sitting(self) -> Motion:
        take = self._take("sitting")
        repeats = take.seconds > 6
        seated_s = [
            span.end_s for span in take.spans if span.activity == "sit_down" and span.start_s > 0
        ]
        if seated_s:  # outside an exercise, people who sit down stay seated
            take = take.cut(0, min(seated_s) + 0.45)
        still = Motion(np.repeat(take.joints[-1:], self._rng.integers(10, 60), axis=0))
        motion = joined(take, still)
        return self._other_arms(motion) if repeats or self._rng.random() < 0.3 else motion
