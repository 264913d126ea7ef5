"""A body that is animated through a few named channels."""

from collections import defaultdict

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.training.body import OUTWARD, Build
from rtdetect.training.motion import (
    ANKLES,
    CHEST,
    ELBOWS,
    FPS,
    HEAD,
    HIPS,
    JOINTS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    TOES,
    UP,
    WRISTS,
    Motion,
    Span,
    turned,
    unit,
)

BOTH = (0, 1)
ANKLE_HEIGHT = 0.075
LONGEST_S = 120


class Puppet:
    """Channels are in degrees or metres. Limb channels have a column for each side.

    Trunk: `drop`, `back` and `shift` move the pelvis; `pitch`, `curl`, `lean`, `twist` and `nod`
    bend the spine; `hop` lifts the body; `turn` and `speed` carry it over the floor.
    Arms: `arm` and `forearm` rise from hanging, in the directions `arm_to` and `forearm_to`
    (0 outwards, 90 forwards, 180 inwards); `arm_swing` and `forearm_swing` then turn them in the
    body's own plane. Legs: `stance` and `stride` plant the feet, `knees_out` aims the knees;
    `leg` lifts the thigh towards `leg_to`, and `knee` lets the shin trail.
    """

    def __init__(self, rng: np.random.Generator, seconds: float = LONGEST_S) -> None:
        self.rng = rng
        self.now_s = 0.0
        self.spans: list[Span] = []
        self.times_s = np.arange(round(seconds * FPS)) / FPS
        self._channels: dict[str, Floats] = defaultdict(lambda: np.zeros((len(self.times_s), 2)))

    def move(
        self,
        seconds: float,
        targets: dict[str, float],
        limbs: tuple[int, ...] = BOTH,
        *,
        after_s: float = 0.0,
    ) -> None:
        """Ease channels to `targets`. Moves that overlap add up, and so flow into each other."""
        progress = np.clip((self.times_s - self.now_s - after_s) / max(seconds, 1e-6) + 1e-9, 0, 1)
        progress **= self.rng.uniform(0.8, 1.25)
        eased = progress**2 * (3 - 2 * progress) if seconds else np.ceil(progress)
        for name, target in targets.items():
            channel = self._channels[name]
            for limb in limbs:
                channel[:, limb] += (target - channel[-1, limb]) * eased

    def add(self, name: str, curve: Floats, limbs: tuple[int, ...] = BOTH) -> None:
        """Lay a passing movement over a channel."""
        self._channels[name][:-1, list(limbs)] += curve[:-1, None]

    def window(self, seconds: float, *, after_s: float = 0.0, fade_s: float = 0.15) -> Floats:
        """1 for the coming `seconds`, with soft edges inside them; else 0."""
        since_s = self.times_s - self.now_s - after_s
        edge = np.clip(np.minimum(since_s, seconds - since_s) / fade_s, 0, 1)
        return edge**2 * (3 - 2 * edge)

    def wander(self, period_s: float) -> Floats:
        """Smooth noise of about unit size."""
        rates = self.rng.uniform(0.4, 1.6, (3, 1)) * 2 * np.pi / period_s
        return np.sin(rates * self.times_s + self.rng.uniform(0, 7, (3, 1))).sum(0) * 0.7

    def label(self, activity: str, seconds: float, limb: int | None = None) -> None:
        self.spans.append(Span(activity, self.now_s, self.now_s + seconds, limb))

    def wait(self, seconds: float) -> None:
        self.now_s += seconds

    def motion(self) -> Motion:
        frames = min(round(self.now_s * FPS) + 2, len(self.times_s) - 1)
        channels: dict[str, Floats] = defaultdict(lambda: np.zeros((frames, 2)))
        channels.update({name: values[:frames] for name, values in self._channels.items()})
        return Motion(_pose(channels), tuple(self.spans))


def _direction(rise: Floats, towards: Floats) -> Floats:
    rise, towards = np.radians(rise), np.radians(towards)
    out = np.sin(rise) * np.cos(towards) * OUTWARD[:, 0]
    return np.stack([out, -np.cos(rise), np.sin(rise) * np.sin(towards)], axis=-1)


def _rotated(vectors: Floats, axis: Floats, degrees: Floats) -> Floats:
    angle = np.radians(degrees)[..., None]
    along = axis * (axis * vectors).sum(-1, keepdims=True)
    return along + (vectors - along) * np.cos(angle) + np.cross(axis, vectors) * np.sin(angle)


def _upright(pitch: Floats, lean: Floats) -> Floats:
    pitch, lean = np.radians(pitch), np.radians(lean)
    return np.stack([np.sin(lean), np.cos(lean) * np.cos(pitch), np.cos(lean) * np.sin(pitch)], -1)


def _pose(channels: dict[str, Floats]) -> Floats:
    build = Build()
    names = (
        "shift",
        "drop",
        "back",
        "pitch",
        "curl",
        "lean",
        "twist",
        "nod",
        "hop",
        "turn",
        "speed",
    )
    shift, drop, back, pitch, curl, lean, twist, nod, hop, turn, speed = (
        channels[name][:, 0] for name in names
    )
    joints = np.empty((len(shift), JOINTS, 3))
    joints[:, PELVIS] = np.stack([shift, build.thigh + build.shin + ANKLE_HEIGHT - drop, -back], -1)
    joints[:, CHEST] = joints[:, PELVIS] + build.spine / 2 * _upright(pitch - curl / 2, lean * 0.7)
    spine = _upright(pitch + curl / 2, lean * 1.3)
    joints[:, NECK] = joints[:, CHEST] + build.spine / 2 * spine
    joints[:, HEAD] = joints[:, NECK] + build.neck * _upright(pitch + curl + nod, lean)
    left = unit(np.array([1.0, 0, 0]) - spine * spine[:, :1])
    left = _rotated(left, spine, twist)
    joints[:, SHOULDERS] = joints[:, [NECK]] + left[:, None] * OUTWARD * build.shoulders

    outward_axis = np.array([0.0, 0, 1]) * OUTWARD
    for name, parent, child, metres in (
        ("arm", SHOULDERS, ELBOWS, build.upper_arm),
        ("forearm", ELBOWS, WRISTS, build.forearm),
    ):
        bone = _direction(channels[name], channels[f"{name}_to"])
        bone = _rotated(bone, outward_axis, channels[f"{name}_swing"])
        joints[:, child] = joints[:, parent] + metres * turned(bone, np.radians(twist))

    _pose_legs(joints, channels, build)
    angle = np.radians(turn)
    travel = np.cumsum(speed[:, None] * np.stack([np.sin(angle), 0 * angle, np.cos(angle)], -1), 0)
    return turned(joints, angle) + (travel / FPS + hop[:, None] * UP)[:, None]


def _pose_legs(joints: Floats, channels: dict[str, Floats], build: Build) -> None:
    hips = joints[:, [PELVIS]] + np.array([build.hips, 0, 0]) * OUTWARD
    stance = channels["stance"] * OUTWARD[:, 0]
    to_foot = np.stack([stance, 0 * stance + ANKLE_HEIGHT, channels["stride"]], -1) - hips
    leg = unit(to_foot)
    half = np.minimum(np.linalg.norm(to_foot, axis=-1, keepdims=True) / 2, build.shin)
    toes = _direction(np.full_like(stance, 90.0), 90 - channels["knees_out"])
    bulge = unit(toes - leg * (toes * leg).sum(-1, keepdims=True)) * np.sqrt(
        build.shin**2 - half**2
    )
    axis = np.cross(-UP, _direction(np.full_like(stance, 90.0), channels["leg_to"]))
    trail = channels["leg"] - channels["knee"]
    joints[:, HIPS] = hips
    joints[:, KNEES] = hips + _rotated(leg * half + bulge, axis, channels["leg"])
    joints[:, ANKLES] = joints[:, KNEES] + _rotated(leg * half - bulge, axis, trail)
    joints[:, TOES] = joints[:, ANKLES] + _rotated(toes * 0.15 - UP * 0.045, axis, trail / 2)
