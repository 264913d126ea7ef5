"""Random sequences of scripted acts."""

from collections.abc import Sequence

import numpy as np

from rtdetect.training import arm_acts, body_acts
from rtdetect.training.arm_acts import ArmAct, pick, pose
from rtdetect.training.motion import Motion
from rtdetect.training.puppet import Puppet

SPARE_S = 22  # room for the last act to finish


def standing_puppet(rng: np.random.Generator, seconds: float) -> tuple[Puppet, dict[str, float]]:
    """A puppet that stands at ease, and where its arms rest."""
    puppet, u = Puppet(rng, seconds + SPARE_S), rng.uniform
    rest = pose(puppet, pick(puppet, *arm_acts.RESTS))
    puppet.move(0, rest | {"stance": u(0.05, 0.2), "knees_out": u(0, 25), "nod": u(-5, 15)})
    puppet.move(0, {"stride": rng.normal(0, 0.05)}, (0,))
    restless = rng.uniform(0, 1) ** 2
    for name, size in (("shift", 0.02), ("lean", 1.5), ("pitch", 2), ("twist", 5), ("nod", 5)):
        puppet.add(name, size * restless * puppet.wander(u(2, 6)))
    for limb in range(2):
        for name in ("arm", "forearm"):
            puppet.add(name, 2.5 * restless * puppet.wander(u(1.5, 4)), (limb,))
    return puppet, rest


def _perform(
    puppet: Puppet, rest: dict[str, float], acts: Sequence[ArmAct], until_s: float
) -> None:
    while puppet.now_s < until_s:
        puppet.wait(puppet.rng.exponential(0.5) + 0.1)
        acts[int(puppet.rng.integers(len(acts)))](puppet, rest)


def standing(rng: np.random.Generator, seconds: float, acts: Sequence[ArmAct]) -> Motion:
    puppet, rest = standing_puppet(rng, seconds)
    _perform(puppet, rest, acts, seconds)
    puppet.wait(0.6)
    return puppet.motion()


def seated(rng: np.random.Generator, seconds: float, acts: Sequence[ArmAct]) -> Motion:
    puppet, _ = standing_puppet(rng, seconds)
    rest = pose(puppet, pick(puppet, *arm_acts.SEATED_RESTS))
    puppet.move(0, rest | body_acts.seated_pose(puppet))
    _perform(puppet, rest, acts, seconds)
    puppet.wait(0.6)
    return puppet.motion()


def sitting_and_standing(rng: np.random.Generator, seconds: float) -> Motion:
    puppet, rest = standing_puppet(rng, seconds)
    pastimes = (*arm_acts.EVERYDAY_ARMS, body_acts.sway, body_acts.sway, arm_acts.greet)
    if rng.random() < 0.3:
        seated_rest = pose(puppet, pick(puppet, *arm_acts.SEATED_RESTS))
        puppet.move(0, seated_rest | body_acts.seated_pose(puppet))
        _perform(puppet, seated_rest, pastimes, rng.uniform(-2, 2))
        puppet.wait(rng.uniform(0, 2))
        body_acts.stand(puppet, rest)
    while puppet.now_s < seconds:
        puppet.wait(rng.uniform(0.3, 1.5))
        if rng.random() < 0.25:
            body_acts.stroll(puppet, rest)
        seated_rest = body_acts.sit(puppet)
        puppet.wait(rng.uniform(0.3, 2.5))
        if rng.random() < 0.3:
            _perform(puppet, seated_rest, pastimes, puppet.now_s + 0.1)
        body_acts.stand(puppet, rest)
    puppet.wait(1)
    return puppet.motion()
