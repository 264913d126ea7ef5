"""Stick figures who do a few made-up activities, as masks and as files."""

import cv2
import numpy as np

from rtdetect.capture.encoding import MASKS, VideoWriter
from rtdetect.clip import Clip

SIZE = (160, 120)
PEOPLE = {"a": (70, 1.0), "b": (80, 0.9), "c": (90, 1.1)}  # height in pixels, and tempo
ACTIVITIES = ("flap", "kick", "tilt")


def figure(height, activity=None, share=0.0, x=80):
    """The pose at a share of the way through an activity."""
    once, thrice = np.sin(np.pi * share), np.sin(3 * np.pi * share) ** 2
    arm = 0.2 + 1.3 * thrice * (activity == "flap")
    leg = 0.1 + 1.2 * once * (activity == "kick")
    lean = 0.9 * once * (activity == "tilt")
    mask = np.zeros(SIZE[::-1], np.uint8)

    def limb(start, angle, length, width):
        end = start + height * length * np.array([np.sin(angle), np.cos(angle)])
        cv2.line(mask, *np.rint([start, end]).astype(int), 1, round(height * width))
        return end

    hip = np.array([x, 110 - 0.45 * height])
    neck = limb(hip, np.pi - lean, 0.35, 0.17)
    limb(neck, np.pi - lean, 0.14, 0.11)
    for start, angle in ((neck, arm), (neck, -arm), (hip, leg), (hip, -0.1)):
        limb(start, angle, 0.42, 0.07)
    return mask


def performance(person, *activities, rate_hz=25, idle_s=0.6):
    """The masks and times of each activity in turn, with idling around them, and their spans."""
    height, tempo = PEOPLE[person]
    seconds = 1.6 / tempo
    starts = idle_s + (seconds + idle_s) * np.arange(len(activities))
    spans = [(name, at, at + seconds) for name, at in zip(activities, starts, strict=True)]
    masks = []
    for time_s in np.arange(0, spans[-1][2] + idle_s, 1 / rate_hz):
        now = [(name, (time_s - at) / seconds) for name, at, end in spans if at <= time_s < end]
        masks.append((figure(height, *(now[0] if now else ())), float(time_s)))
    return masks, spans


def clip_of(person, activity, **timing):
    masks, _ = performance(person, activity, **timing)
    return Clip.from_masks(f"{activity}/{person}", person, masks, activity=activity)


def write_masks(path, masks):
    path.parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, MASKS) as writer:
        for mask, time_s in masks:
            writer.write(mask * 255, time_s)
    return path
