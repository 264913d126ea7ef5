"""Bodies of many builds, in many clothes, as tapered capsules around a joint track."""

from dataclasses import dataclass, field

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.training.motion import (
    ANKLES,
    CHEST,
    ELBOWS,
    HEAD,
    HIPS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    TOES,
    WRISTS,
    unit,
)

OUTWARD = np.array([1.0, -1.0])[:, None]  # along the body's left axis, for (left, right)


@dataclass(frozen=True)
class Build:
    """Lengths and radii in metres, for a body about 1.72 m tall."""

    thigh: float = 0.43
    shin: float = 0.42
    spine: float = 0.53
    neck: float = 0.15
    shoulders: float = 0.175  # half the width
    shoulder_drop: float = 0.06
    hips: float = 0.09
    upper_arm: float = 0.29
    forearm: float = 0.255
    hand: float = 0.13
    head: float = 0.09
    chest: float = 0.11
    belly: float = 0.11
    sleeve: float = 0.048
    cuff: float = 0.03
    palm: float = 0.035
    trouser: float = 0.085
    hem: float = 0.048
    hair: float = 0.0  # how far it hangs
    skirt: float = 0.0  # the share of the leg that a coat or skirt covers


def random_build(rng: np.random.Generator) -> Build:
    standard, u = Build(), rng.uniform
    girth, loose = np.exp(rng.normal(0.07, 0.15)), rng.beta(1.3, 1.6)
    legs, arms = u(0.9, 1.06), u(0.9, 1.07)
    return Build(
        thigh=standard.thigh * legs,
        shin=standard.shin * legs,
        spine=standard.spine * u(0.93, 1.08),
        neck=u(0.10, 0.165),
        shoulders=standard.shoulders * u(0.85, 1.1) * girth**0.5,
        shoulder_drop=u(0.045, 0.11),
        hips=standard.hips * u(0.85, 1.15) * girth**0.5,
        upper_arm=standard.upper_arm * arms,
        forearm=standard.forearm * arms,
        hand=u(0.07, 0.16),
        head=u(0.078, 0.105),
        chest=standard.chest * girth * u(0.9, 1.1) + 0.015 * loose,
        belly=standard.belly * girth**1.4 * u(0.85, 1.1) + 0.025 * loose,
        sleeve=0.042 * girth + 0.028 * loose * u(0.5, 1),
        cuff=0.024 + 0.026 * loose * u(0, 1),
        palm=u(0.025, 0.048),
        trouser=0.078 * girth + 0.02 * loose,
        hem=u(0.033, 0.07),
        hair=u(0.1, 0.3) * (rng.random() < 0.25),
        skirt=u(0.25, 0.9) * (rng.random() < 0.15),
    )


def retarget(joints: Floats, build: Build) -> Floats:
    """The same bone directions on a skeleton with `build`'s lengths."""

    def length(a: int, b: int) -> float:
        return float(np.linalg.norm(joints[0, a] - joints[0, b]))

    def across(pair: list[int]) -> Floats:
        return unit(joints[:, pair[:1]] - joints[:, pair[1:]]) * OUTWARD

    new = np.empty_like(joints)

    def extend(parent: int | list[int], child: int | list[int], metres: float) -> None:
        new[:, child] = new[:, parent] + metres * unit(joints[:, child] - joints[:, parent])

    legs = length(HIPS[0], KNEES[0]) + length(KNEES[0], ANKLES[0])
    new[:, PELVIS] = joints[:, HIPS].mean(1) * (build.thigh + build.shin) / legs
    lower, upper = length(PELVIS, CHEST), length(CHEST, NECK)
    extend(PELVIS, CHEST, build.spine * lower / (lower + upper))
    extend(CHEST, NECK, build.spine * upper / (lower + upper))
    extend(NECK, HEAD, build.neck)
    spine = unit(new[:, [NECK]] - new[:, [PELVIS]])
    # A shoulder rises and comes inwards as its arm goes up.
    shrug = np.maximum(0, (unit(joints[:, ELBOWS] - joints[:, SHOULDERS]) * spine).sum(-1) + 0.3)
    new[:, SHOULDERS] = (
        new[:, [NECK]]
        + across(SHOULDERS) * (build.shoulders - 0.025 * shrug[..., None])
        + spine * (0.05 * shrug[..., None] - build.shoulder_drop)
    )
    extend(SHOULDERS, ELBOWS, build.upper_arm)
    extend(ELBOWS, WRISTS, build.forearm)
    new[:, HIPS] = new[:, [PELVIS]] + across(HIPS) * build.hips
    extend(HIPS, KNEES, build.thigh)
    extend(KNEES, ANKLES, build.shin)
    extend(ANKLES, TOES, 0.16)
    return new


@dataclass
class Capsules:
    """Named solids, each a sphere swept between two points while its radius changes."""

    frames: int
    parts: list[str] = field(default_factory=list)
    _ends: list[Floats] = field(default_factory=list)

    def add(self, part: str, a: Floats, b: Floats, radius_a: float, radius_b: float) -> None:
        """Add one solid for ends of shape (frame, xyz) or (xyz), several for (frame, n, xyz)."""
        if a.ndim == 3:
            for index in range(a.shape[1]):
                self.add(part, a[:, index], b[:, index], radius_a, radius_b)
            return
        ends = np.empty((self.frames, 2, 4))
        ends[:, 0, :3], ends[:, 1, :3], ends[:, :, 3] = a, b, (radius_a, radius_b)
        self.parts.append(part)
        self._ends.append(ends)

    def stacked(self) -> Floats:
        """(frame, solid, end, xyz and radius)"""
        return np.stack(self._ends, axis=1)


def fingertips(joints: Floats, hand: float) -> Floats:
    return joints[:, WRISTS] + hand * unit(joints[:, WRISTS] - joints[:, ELBOWS])


def flesh(joints: Floats, build: Build) -> Capsules:
    body = Capsules(len(joints))
    pelvis, neck, head = joints[:, PELVIS], joints[:, NECK], joints[:, HEAD]
    shoulders, elbows, wrists = joints[:, SHOULDERS], joints[:, ELBOWS], joints[:, WRISTS]
    hips, knees, ankles = joints[:, HIPS], joints[:, KNEES], joints[:, ANKLES]
    spine, crown = unit(neck - pelvis), unit(head - neck)
    left = unit(shoulders[:, 0] - shoulders[:, 1])
    forward = np.cross(left, spine)

    # Two columns side by side make a trunk that is wider than it is deep.
    sideways = left[:, None] * OUTWARD
    ribs = (neck - spine * (build.chest + 0.03))[:, None] + sideways * build.shoulders * 0.36
    waist = (pelvis + neck + joints[:, CHEST]) / 3 - spine * 0.08 + forward * (build.belly - 0.1)
    waists = waist[:, None] + sideways * build.hips * 0.5
    seat = (pelvis - forward * 0.015)[:, None] + (hips - pelvis[:, None]) * 0.7
    body.add("trunk", ribs, waists, build.chest, build.belly)
    body.add("trunk", waists, seat, build.belly, (build.belly + build.trouser) / 2 + 0.012)
    body.add(
        "trunk", np.stack([neck - spine * 0.02] * 2, 1), shoulders, 0.055, build.sleeve + 0.006
    )
    body.add("neck", neck, head, 0.052, 0.05)
    body.add("head", head + crown * 0.02, head - crown * 0.04 + forward * 0.03, build.head, 0.068)
    if build.hair:
        back = head - forward * 0.03
        body.add("hair", back, back - crown * build.hair, build.head + 0.005, build.head)

    elbow = (build.sleeve + build.cuff) / 2 + 0.004
    body.add("upper_arm", shoulders, elbows, build.sleeve, elbow)
    body.add("forearm", elbows, wrists, elbow, build.cuff)
    palms = fingertips(joints, build.hand * 0.45)
    body.add("hand", palms, fingertips(joints, build.hand), build.palm, build.palm * 0.7)

    knee = (build.trouser + build.hem) / 2 - 0.004
    body.add("thigh", hips, knees, build.trouser, knee)
    body.add("shin", knees, ankles, knee, build.hem)
    body.add("foot", ankles + 0.03 * unit(ankles - knees), joints[:, TOES], 0.045, 0.035)
    if build.skirt:
        hem = hips + (knees - hips) * min(1, 2 * build.skirt)
        hem += (ankles - knees) * max(0, 2 * build.skirt - 1)
        body.add("skirt", seat, hem, build.belly, build.trouser + 0.02)
        body.add("skirt", pelvis, hem.mean(1), build.belly, build.belly)
    return body
