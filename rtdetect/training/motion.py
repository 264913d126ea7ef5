"""Labelled joint tracks, and the ways to combine them."""

from dataclasses import dataclass, replace

import numpy as np

from rtdetect.arrays import Floats

FPS = 30
# Metres, y up. A body at heading 0 faces +z, with its left at +x. Pairs are (left, right).
PELVIS, CHEST, NECK, HEAD = range(4)
SHOULDERS, ELBOWS, WRISTS = [4, 7], [5, 8], [6, 9]
HIPS, KNEES, ANKLES, TOES = [10, 14], [11, 15], [12, 16], [13, 17]
JOINTS = 18
UP = np.array([0.0, 1.0, 0.0])

# Spans that are too near a definition's edge to teach either answer.
UNSURE_ARMS, UNSURE_BODY = "unsure_hands", "unsure_body"
BLEND_FRAMES = 10


@dataclass(frozen=True)
class Span:
    activity: str
    start_s: float
    end_s: float
    limb: int | None = None  # 0 for the body's left, 1 for its right
    # For a repeating activity: when each half cycle ends, and the cycles done by then.
    turns_s: tuple[float, ...] = ()
    cycles: tuple[float, ...] = ()

    @property
    def by_arms(self) -> bool:
        return "hand" in self.activity

    def shifted(self, by_s: float) -> "Span":
        turns_s = tuple(time_s + by_s for time_s in self.turns_s)
        return replace(self, start_s=self.start_s + by_s, end_s=self.end_s + by_s, turns_s=turns_s)


@dataclass(frozen=True)
class Motion:
    joints: Floats  # (frame, joint, xyz) at FPS
    spans: tuple[Span, ...] = ()

    @property
    def seconds(self) -> float:
        return (len(self.joints) - 1) / FPS

    def cut(self, start_s: float, seconds: float) -> "Motion":
        first = round(start_s * FPS)
        spans = (span.shifted(-first / FPS) for span in self.spans)
        return Motion(
            self.joints[first : first + round(seconds * FPS) + 1],
            tuple(span for span in spans if span.end_s > 0 and span.start_s < seconds),
        )

    def at(self, times_s: Floats) -> Floats:
        position = np.clip(times_s * FPS, 0, len(self.joints) - 1.001)
        before = position.astype(int)
        share = (position - before)[:, None, None]
        return self.joints[before] * (1 - share) + self.joints[before + 1] * share


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-12)[..., None]


def heading(joints: Floats) -> Floats:
    """The angle about the vertical that each frame's body faces."""
    left = joints[:, [HIPS[0], SHOULDERS[0]]].sum(1) - joints[:, [HIPS[1], SHOULDERS[1]]].sum(1)
    return np.arctan2(-left[:, 2], left[:, 0])


def turned(points: Floats, angle: Floats | float) -> Floats:
    """Rotate (frame, point, xyz) about the vertical, by one angle or one a frame."""
    cos, sin = np.cos(angle).reshape(-1, 1), np.sin(angle).reshape(-1, 1)
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)


def placed(joints: Floats, like: Floats | None = None) -> Floats:
    """Move a track so that it starts where the pose `like` stands, or at the origin facing +z."""
    flat = np.array([1.0, 0.0, 1.0])
    angle = -heading(joints[:1]) + (0 if like is None else heading(like[None]))
    result = turned(joints - joints[0, PELVIS] * flat, angle)
    return result if like is None else result + like[PELVIS] * flat


def joined(first: Motion, second: Motion) -> Motion:
    """Play `second` after `first`, fading out the difference in pose between them."""
    following = placed(second.joints, like=first.joints[-1])
    fade = np.clip(1 - np.arange(len(following)) / BLEND_FRAMES, 0, 1)[:, None, None]
    jump = first.joints[-1] - following[0]
    following = following + jump * fade**2 * (3 - 2 * fade)
    spans = first.spans + tuple(span.shifted(first.seconds) for span in second.spans)
    if np.abs(jump[:, 1]).max() > 0.25:
        spans += (Span(UNSURE_BODY, first.seconds, first.seconds + BLEND_FRAMES / FPS),)
    return Motion(np.concatenate([first.joints[:-1], following]), spans)


def with_arms(body: Motion, donor: Motion) -> Motion:
    """The trunk and legs of one motion, with the arms of another."""
    frames = min(len(body.joints), len(donor.joints))
    joints, arms = body.joints[:frames].copy(), donor.joints[:frames]
    reach = turned(
        arms[:, ELBOWS + WRISTS] - arms[:, SHOULDERS * 2], heading(joints) - heading(arms)
    )
    joints[:, ELBOWS + WRISTS] = joints[:, SHOULDERS * 2] + reach
    spans = [span for span in body.spans if not span.by_arms]
    spans += [span for span in donor.spans if span.by_arms]
    return Motion(joints, tuple(spans)).cut(0, (frames - 1) / FPS)
