"""Derives activity labels from the geometry of recorded joints."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.training.body import Build, retarget
from rtdetect.training.motion import (
    ANKLES,
    ELBOWS,
    FPS,
    HEAD,
    HIPS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    UNSURE_ARMS,
    UNSURE_BODY,
    WRISTS,
    Span,
    heading,
    turned,
    unit,
)

# Wrist heights are relative to the shoulder, in arm lengths.
HANGING, NEARLY_RAISED, RAISED = -0.5, -0.22, -0.03
AT_FACE_M = 0.27
LONGEST_STROKE_S = 2.6
JACK_SPREAD_M = 0.17
FOOT_RAISED_DEGREES, FOOT_NEARLY_RAISED_DEGREES = 52, 35
LOWERED_M, NEARLY_LOWERED_M = 0.27, 0.19  # of the neck
BOUNCE_M = 0.33  # a runner or a jumper dips this far without squatting
STANDING_NECK_M = 1.44
LIFTS_FEET = re.compile("hurdle|leg raise|kick|geri|roundhouse|crescent")
KEEPS_HANDS_BUSY = re.compile("boxing|punch|jab|cross|hook|laugh|run|jog|conversation")
TAKES_STEPS = re.compile("walk|run|jog|skip|hop|jump|step")


@dataclass(frozen=True)
class Stroke:
    """A stretch of frames over which a signal only rises or only falls."""

    first: int
    last: int
    rises: bool
    low: float
    high: float

    @property
    def peak(self) -> int:
        return self.last if self.rises else self.first

    def span(self, up: str, down: str, limb: int | None = None) -> Span:
        name = up if self.rises else down
        if (self.last - self.first) / FPS > LONGEST_STROKE_S:
            name, limb = UNSURE_ARMS if "hand" in name else UNSURE_BODY, None
        return Span(name, self.first / FPS, self.last / FPS, limb)


def strokes(signal: Floats, least: float) -> Iterator[Stroke]:
    """Swings of at least `least`, trimmed of their idle ends."""
    turns, lowest, highest, rising = [], 0, 0, None
    for frame, value in enumerate(signal):
        lowest = frame if value < signal[lowest] else lowest
        highest = frame if value > signal[highest] else highest
        if rising is not True and value - signal[lowest] > least:
            turns.append(lowest)
            rising, highest = True, frame
        elif rising is not False and signal[highest] - value > least:
            turns.append(highest)
            rising, lowest = False, frame
    for a, b in pairwise([*turns, highest if rising else lowest]):
        progress = (signal[a : b + 1] - signal[a]) / (signal[b] - signal[a])
        last = int(np.argmax(progress > 0.93))
        first = int(np.flatnonzero(progress[:last] < 0.07)[-1])
        low, high = sorted((signal[a], signal[b]))
        yield Stroke(max(a, a + first - 1), min(b, a + last + 1), signal[b] > signal[a], low, high)


def label(joints: Floats, description: str) -> tuple[Span, ...]:
    joints = retarget(joints, Build())
    local = turned(joints - joints[:, [PELVIS]], -heading(joints))
    arms = _hands(local)
    if "jacks" in description:
        arms = _with_jacks(arms, local)
    elif re.search("clap|drink", description):
        arms = []
    elif KEEPS_HANDS_BUSY.search(description):
        arms = [
            replace(span, activity=UNSURE_ARMS) for span in arms if span.activity != UNSURE_ARMS
        ]
    return (*arms, *_feet(joints, description), *_postures(joints, description))


def _one_hand(local: Floats, limb: int) -> Iterator[Span]:
    build = Build()
    wrist, shoulder = local[:, WRISTS[limb]], local[:, SHOULDERS[limb]]
    height = (wrist - shoulder)[:, 1] / (build.upper_arm + build.forearm)
    elbow_down = local[:, ELBOWS[limb], 1] < shoulder[:, 1] - 0.08
    at_face = elbow_down & (np.linalg.norm(wrist - local[:, HEAD], axis=1) < AT_FACE_M)
    for stroke in strokes(height, 0.25):
        if stroke.high < NEARLY_RAISED or at_face[stroke.peak]:
            continue
        if stroke.low < HANGING and stroke.high > RAISED:
            yield stroke.span("raise_hand", "lower_hand", limb)
        else:
            yield stroke.span(UNSURE_ARMS, UNSURE_ARMS)
    # A raised hand that swings sideways may be waving, or wiping, or pointing.
    for stroke in strokes(wrist[:, 0], 0.12):
        if height[stroke.first : stroke.last + 1].min() > NEARLY_RAISED:
            yield stroke.span(UNSURE_ARMS, UNSURE_ARMS)


def _shared_s(a: Span, b: Span) -> float:
    return min(a.end_s, b.end_s) - max(a.start_s, b.start_s)


def _hands(local: Floats) -> list[Span]:
    spans, right = [], list(_one_hand(local, 1))
    for left in _one_hand(local, 0):
        half_s = (left.end_s - left.start_s) / 2
        twins = [s for s in right if s.activity == left.activity and _shared_s(s, left) > half_s]
        if twins and left.limb is not None:
            right.remove(twins[0])
            start_s, end_s = min(left.start_s, twins[0].start_s), max(left.end_s, twins[0].end_s)
            spans.append(Span(left.activity.replace("hand", "both_hands"), start_s, end_s))
        else:
            spans.append(left)
    spans += right
    # Only a matched pair says what happens when both arms move at once.
    return [
        replace(span, activity=UNSURE_ARMS)
        if span.limb is not None
        and any(other.limb == 1 - span.limb and _shared_s(other, span) > 0.15 for other in spans)
        else span
        for span in spans
    ]


def _with_jacks(arms: list[Span], local: Floats) -> list[Span]:
    """Turn sweeps of both arms, during which the feet part or close, into bouts of jacks."""
    spread = np.abs(local[:, ANKLES[0], 0] - local[:, ANKLES[1], 0])
    bouts: list[list[Span]] = []
    for span in sorted(arms, key=lambda span: span.start_s):
        during = spread[int(span.start_s * FPS) : int(span.end_s * FPS) + 1]
        if "both" in span.activity and np.ptp(during) > JACK_SPREAD_M:
            before = bouts[-1][-1] if bouts else span
            if before.activity == span.activity or span.start_s - before.end_s > 0.5:
                bouts.append([])
            bouts[-1].append(span)
    for bout in bouts:
        inner_s = [(a.end_s + b.start_s) / 2 for a, b in pairwise(bout)]
        turns_s = (bout[0].start_s, *inner_s, bout[-1].end_s)
        cycles = tuple((np.arange(len(turns_s)) + bout[0].activity.startswith("lower")) / 2)
        name = "jumping_jack" if len(bout) > 1 else UNSURE_BODY
        arms = [*arms, Span(name, turns_s[0], turns_s[-1], None, turns_s, cycles)]
    return arms


def _feet(joints: Floats, description: str) -> Iterator[Span]:
    deliberate = bool(LIFTS_FEET.search(description))
    if TAKES_STEPS.search(description) and not deliberate:
        return
    for limb in range(2):
        thigh = unit(joints[:, KNEES[limb]] - joints[:, HIPS[limb]])
        clear = joints[:, ANKLES[limb], 1] - joints[:, ANKLES[1 - limb], 1]
        degrees = np.degrees(np.arccos(-thigh[:, 1])) * np.clip(clear / 0.12, 0, 1)
        for stroke in strokes(degrees, 25):
            if deliberate and stroke.high > FOOT_RAISED_DEGREES and stroke.low < 25:
                yield stroke.span("raise_foot", "lower_foot", limb)
            elif stroke.high > FOOT_NEARLY_RAISED_DEGREES:
                yield stroke.span(UNSURE_BODY, UNSURE_BODY)


def _postures(joints: Floats, description: str) -> Iterator[Span]:
    hips_down = Build().thigh + Build().shin + 0.075 - joints[:, PELVIS, 1]
    if re.search(r"\bsit|stand up", description):
        for stroke in strokes(hips_down, 0.15):
            clear = stroke.high - stroke.low > 0.24
            yield stroke.span(*(("sit_down", "stand_up") if clear else (UNSURE_BODY,) * 2))
        return
    pitch = np.degrees(np.arccos(unit(joints[:, NECK] - joints[:, PELVIS])[:, 1]))
    for stroke in strokes(STANDING_NECK_M - joints[:, NECK, 1], 0.15):
        if TAKES_STEPS.search(description) and stroke.high < BOUNCE_M:
            continue
        deep = stroke.high > LOWERED_M and stroke.low < 0.15
        if deep and hips_down[stroke.peak] > 0.26 and pitch[stroke.peak] < 58:
            yield stroke.span("squat_down", "squat_up")
        elif deep and hips_down[stroke.peak] < 0.26 and pitch[stroke.peak] > 55:
            yield stroke.span("bend_down", "get_up")
        elif stroke.high > NEARLY_LOWERED_M and stroke.high - stroke.low > NEARLY_LOWERED_M:
            yield stroke.span(UNSURE_BODY, UNSURE_BODY)
