"""Turns a motion's labels into the HMM state that each frame of its footage should show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtdetect.activities import ACTIVITIES, FACING_ACTIVITIES, HANDED_MODELS, REPEATING_ACTIVITIES
from rtdetect.arrays import Floats
from rtdetect.recognition.model_file import output_of
from rtdetect.training.body import Build, fingertips
from rtdetect.training.footage import Footage
from rtdetect.training.motion import (
    ANKLES,
    HEAD,
    NECK,
    PELVIS,
    UNSURE_ARMS,
    UNSURE_BODY,
    WRISTS,
    Span,
    heading,
)

STATES = 4
LOOKAHEAD = 8  # frames that the network sees past the one that it judges
NO_ACTIVITY, IGNORED = 0, -1
CLEAR_OF_BODY_M = 0.17
FRONTAL_SINE, SIDE_ON_SINE = 0.3, 0.65
# How much of a single movement must be filmed for it to count, and for it to be in doubt.
WHOLE_SHARE, PARTIAL_SHARE = 0.68, 0.48


@dataclass(frozen=True)
class Targets:
    outputs: NDArray[np.int16]  # (frame, twin): the emission's output, NO_ACTIVITY or IGNORED
    rightness: NDArray[np.float32]  # the share that belongs to the right-hand twin


def _rank(span: Span) -> int:
    """A person does one thing at a time: the higher rank is what they are doing."""
    if span.activity == UNSURE_ARMS:
        return 0
    if span.by_arms:
        return 1
    if span.activity == UNSURE_BODY:
        return 2
    return 4 if span.activity == "jumping_jack" else 3


def targets(footage: Footage, spans: tuple[Span, ...]) -> Targets:
    count = len(footage.times_s)
    outputs, rightness = np.zeros((count, 2), np.int16), np.full(count, 0.5, np.float32)
    for span in sorted(spans, key=_rank):
        frames = np.flatnonzero((footage.times_s >= span.start_s) & (footage.times_s < span.end_s))
        if not frames.size:
            continue
        outranked = any(
            _rank(other) > _rank(span)
            and min(other.end_s, span.end_s) - max(other.start_s, span.start_s) > 0.15
            for other in spans
        )
        instead = IGNORED if outranked else _unseen(footage, span, frames)
        if instead is not None:
            outputs[frames] = instead
            continue
        times_s = footage.times_s[frames]
        if span.turns_s:
            progress = np.interp(times_s, span.turns_s, span.cycles) % 1
        else:
            progress = (times_s - span.start_s) / (span.end_s - span.start_s)
        twins = [i for i, (activity, _) in enumerate(HANDED_MODELS) if activity == span.activity]
        outputs[frames] = output_of(twins, (progress * STATES).astype(int)[:, None], STATES)
        rightness[frames] = _rightness(footage, span, frames)
    return Targets(outputs, rightness)


def _unseen(footage: Footage, span: Span, frames: NDArray[np.int64]) -> int | None:
    """What to teach instead of the span's activity, if the camera could not have told it."""
    if span.activity not in ACTIVITIES:
        return IGNORED
    filmed_s = min(span.end_s, footage.times_s[-1]) - max(span.start_s, 0)
    repeats = span.activity in REPEATING_ACTIVITIES
    share = filmed_s / (span.end_s - span.start_s)
    if filmed_s < 0.5 if repeats else share < WHOLE_SHARE:
        return IGNORED if repeats or share > PARTIAL_SHARE else NO_ACTIVITY
    joints = footage.joints[frames]
    if span.by_arms:
        if not _hands_show(footage, joints, span):
            return IGNORED
    elif footage.framing == "chest_up":
        return IGNORED if repeats else NO_ACTIVITY
    elif span.limb is not None and (
        footage.framing != "whole" or abs(_offset_m(footage, span, frames)) < 0.12
    ):
        return IGNORED
    column = footage.camera.project(joints[:, PELVIS])[:, 0]
    in_view = column.min() > 0 and column.max() < footage.camera.size[0]
    return None if in_view else IGNORED


def _hands_show(footage: Footage, joints: Floats, span: Span) -> bool:
    """Whether each hand leaves the outline of the head and trunk while it is up."""
    camera = footage.camera
    tips, head = camera.project(fingertips(joints, Build().hand)), camera.project(joints[:, [HEAD]])
    offset_m = (tips - head)[..., :2] / head[..., 2:]
    clear = (np.abs(offset_m[..., 0]) > CLEAR_OF_BODY_M) | (offset_m[..., 1] < -CLEAR_OF_BODY_M)
    shows = clear & (offset_m[..., 1] < 0.35)
    if span.turns_s:
        wrists = camera.project(joints[:, WRISTS])
        shows &= (wrists[..., 1] > 0) & (np.ptp(offset_m, axis=0).max(-1) > 0.07)
    limbs = [0, 1] if span.limb is None else [span.limb]
    return bool(shows[:, limbs].any(axis=0).all())


def _offset_m(footage: Footage, span: Span, frames: NDArray[np.int64]) -> float:
    """How far to the picture's right of the trunk the span's limb is."""
    assert span.limb is not None
    limb, trunk = (WRISTS, NECK) if span.by_arms else (ANKLES, PELVIS)
    points = footage.camera.project(footage.joints[frames][:, [limb[span.limb], trunk]])
    offsets = (points[:, 0, 0] - points[:, 1, 0]) / points[:, 1, 2]
    return float(offsets.mean() + offsets[np.abs(offsets).argmax()]) / 2


def _rightness(footage: Footage, span: Span, frames: NDArray[np.int64]) -> float:
    if span.activity in FACING_ACTIVITIES:
        sine = float(np.sin(heading(footage.joints[frames])).mean())
        return 0.5 + np.sign(sine) * float(
            np.interp(abs(sine), (FRONTAL_SINE, SIDE_ON_SINE), (0, 0.5))
        )
    if span.limb is None:
        return 0.5
    return float(np.clip(0.5 + 5 * _offset_m(footage, span, frames), 0, 1))
