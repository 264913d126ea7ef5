"""Films a motion as the masks that a subtractor would cut from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.capture.ticks import Ticker
from rtdetect.silhouette import Box, Mask
from rtdetect.training import flaws
from rtdetect.training.body import flesh, random_build, retarget
from rtdetect.training.camera import Camera, Framing, random_camera
from rtdetect.training.motion import PELVIS, Motion, turned
from rtdetect.training.raster import NOISE_PX, rough_mask

SOURCE_RATES_HZ = (10, 12, 15, 15, 19, 24, 25, 25, 30, 30)
SMALLEST_AREA_PX = 60
DESK_PX = 10


@dataclass(frozen=True)
class Footage:
    """One entry per tick of the models' rate; a slow source shows some pictures twice."""

    times_s: Floats  # on the motion's clock
    joints: Floats
    camera: Camera
    framing: Framing
    crops: list[tuple[Mask, Box] | None]  # None while nobody is in view

    def masks(self) -> Iterator[Mask]:
        for crop in self.crops:
            mask = np.zeros(self.camera.size[::-1], np.uint8)
            if crop:
                x, y, width, height = crop[1]
                mask[y : y + height, x : x + width] = crop[0]
            yield mask


def _facing(rng: np.random.Generator) -> float:
    choices = [rng.normal(0, 0.22), rng.uniform(-1.9, 1.9), rng.uniform(-np.pi, np.pi)]
    return float(rng.choice(choices, p=[0.52, 0.36, 0.12]))


def _shutter(rng: np.random.Generator, seconds: float) -> tuple[Floats, list[int]]:
    """When the pictures that the models get are taken, and how many ticks each stands for."""
    tempo, rate_hz = rng.uniform(0.82, 1.22), rng.choice(SOURCE_RATES_HZ)
    times_s = np.arange(0, seconds / tempo, 1 / rate_hz)
    if rng.random() < 0.1:
        times_s = times_s[(rng.random(len(times_s)) > 0.12) | (times_s == 0)]
    ticker = Ticker()
    ticks = np.array([ticker.advance(time_s) for time_s in times_s])
    return times_s[ticks > 0] * tempo, ticks[ticks > 0].tolist()


def film(
    rng: np.random.Generator, motion: Motion, framing: Framing, *, nobody: bool = False
) -> Footage:
    """With `nobody`, the body is scrambled into the kind of blob that a room can throw up."""
    times_s, ticks = _shutter(rng, motion.seconds)
    build = random_build(rng)
    joints = retarget(motion.at(times_s), build)
    joints = turned(joints - np.median(joints[:, PELVIS], axis=0) * flaws.FLOOR, _facing(rng))
    if rng.random() < 0.15:  # an edit, or a bumped camera
        joints[rng.integers(len(joints)) :] += rng.normal(0, (0.07, 0.01, 0.12))
    camera = random_camera(rng, joints, framing)

    severity = rng.choice([0.0, rng.uniform(0, 1)], p=[0.25, 0.75])
    body = flesh(joints, build)
    sits = any(span.activity in ("sit_down", "stand_up") for span in motion.spans)
    flaws.add_props(rng, body, joints, sits=sits)
    flaws.add_shadow(rng, body, joints, severity)
    solids = flaws.damage(rng, camera.project_solids(body.stacked()), body.parts, camera, severity)
    if nobody:
        solids = flaws.scramble(rng, solids, camera)
    erasers = flaws.erasers(rng, joints, camera, severity)
    swell = flaws.swell_map(rng, camera, severity)
    noise = flaws.edge_noise(int(rng.choice([2, 3, 5, 8])))
    flicker = camera.pixels_per_m * rng.uniform(0, 0.1 + 0.04 * severity) ** 2
    offsets = rng.integers(NOISE_PX, size=(len(joints), 2)).tolist()

    in_front = joints[:, PELVIS, 2] < camera.distance_m - 0.3
    if framing != "whole" and rng.random() < 0.2:  # a desk hides the rest, not the picture's edge
        camera = replace(camera, size=(camera.size[0], camera.size[1] + DESK_PX))

    crops: list[tuple[Mask, Box] | None] = []
    for frame, (across, down) in enumerate(offsets):
        mask, x, y = rough_mask(
            solids[frame], erasers[frame], swell, noise, (across, down), flicker
        )
        seen = in_front[frame] and np.count_nonzero(mask) >= SMALLEST_AREA_PX
        crops += [(mask, (x, y, mask.shape[1], mask.shape[0])) if seen else None] * ticks[frame]
    return Footage(
        np.repeat(times_s, ticks), np.repeat(joints, ticks, axis=0), camera, framing, crops
    )
