"""What a background subtractor adds to a body, and what it loses."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.training.body import Capsules
from rtdetect.training.camera import Camera
from rtdetect.training.motion import ANKLES, HEAD, NECK, PELVIS, SHOULDERS, UP, WRISTS, unit
from rtdetect.training.raster import NOISE_PX

WIDEST_PX = 1024
FLOOR = np.array([1.0, 0.0, 1.0])


def _blotches(
    rng: np.random.Generator, size: tuple[int, int], grain_px: float
) -> NDArray[np.float32]:
    cells = (int(size[1] / grain_px) + 2, int(size[0] / grain_px) + 2)
    smooth = cv2.resize(rng.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth, np.float32)


@cache
def edge_noise(grain_px: int) -> NDArray[np.float32]:
    return _blotches(np.random.default_rng(grain_px), (NOISE_PX + WIDEST_PX, NOISE_PX), grain_px)


def swell_map(rng: np.random.Generator, camera: Camera, severity: float) -> NDArray[np.float32]:
    """How far each pixel pushes an edge outwards; far below 0 where clothes match the room."""
    ppm = camera.pixels_per_m
    swell = _blotches(rng, camera.size, ppm * rng.uniform(0.06, 0.2)) * (
        ppm * rng.uniform(0, 0.011)
    )
    swell += ppm * rng.uniform(-0.01, 0.022)
    if rng.random() < severity:
        likeness = _blotches(rng, camera.size, ppm * rng.uniform(0.07, 0.35))
        swell -= 9 * np.clip(likeness - rng.uniform(1.7 - severity, 2), 0, 1)
    return swell


def _spells(rng: np.random.Generator, frames: int, share: float) -> NDArray[np.bool_]:
    """True for about `share` of the frames, in runs."""
    run = int(rng.choice([1, 2, 5, 15, 45]))
    return np.repeat(rng.random(frames // run + 1) < share, run)[:frames]


def add_props(rng: np.random.Generator, body: Capsules, joints: Floats, *, sits: bool) -> None:
    """Things that are carried, or that come out of the subtractor with the person."""
    u = rng.uniform
    if rng.random() < (0.4 if sits else 0.03):
        low = joints[np.argmin(joints[:, PELVIS, 1])]
        left = unit((low[SHOULDERS[0]] - low[SHOULDERS[1]]) * FLOOR)
        back = np.cross(UP, left)
        seat = low[PELVIS] * FLOOR + UP * u(0.38, 0.48) + back * (0 if sits else 0.4)
        half = left * u(0.15, 0.25)
        for depth in (-0.15, 0.0, 0.15):
            body.add("chair", seat + back * depth - half, seat + back * depth + half, 0.045, 0.045)
        for side in (-half, half) if rng.random() < 0.4 else ():
            body.add("chair", seat + side, (seat + side) * FLOOR, 0.02, 0.02)
        if rng.random() < 0.5:
            rail = seat + back * 0.2 + UP * u(0.2, 0.4)
            body.add("chair", rail - half * 0.5, rail + half * 0.5, 0.11, 0.11)
    if rng.random() < 0.05:
        wrist, radius = joints[:, WRISTS[rng.integers(2)]], u(0.04, 0.12)
        body.add("bag", wrist - UP * radius, wrist - UP * radius * 2.5, radius, radius)
    if rng.random() < 0.04:
        half = unit(joints[:, SHOULDERS[0]] - joints[:, SHOULDERS[1]]) * u(0.5, 1.05)
        radius = u(0.012, 0.03)
        body.add("bar", joints[:, NECK] - half, joints[:, NECK] + half, radius, radius)


def add_shadow(rng: np.random.Generator, body: Capsules, joints: Floats, severity: float) -> None:
    if rng.random() < 0.4 * severity:
        size = rng.choice([1, 1, 2.2])
        feet, radius = joints[:, ANKLES].mean(1) * FLOOR, size * rng.uniform(0.03, 0.1)
        length = joints[:, NECK, 1:2] * rng.normal(0, 0.25 * size, 3) * FLOOR
        body.add("shadow", feet, feet + length, radius, radius * 0.7)


def damage(
    rng: np.random.Generator, solids: Floats, parts: list[str], camera: Camera, severity: float
) -> Floats:
    """Thin, drop and add projected solids."""
    u, frames, ppm = rng.uniform, len(solids), camera.pixels_per_m
    names = np.array(parts)
    radii = solids[..., 2]
    if rng.random() < severity:  # motion blur
        arms = np.isin(names, ("forearm", "hand"))
        moved = np.linalg.norm(
            np.diff(solids[:, arms, :, :2], axis=0, prepend=solids[:1, arms, :, :2]), axis=-1
        )
        radii[:, arms] *= np.clip(1 - u(-0.1, 0.3) * moved / (0.1 * ppm), 0.25, 1.5)
    for lost, chance in (
        (("hand",), 0.4),
        (("hand", "forearm"), 0.15),
        (("head", "hair", "neck"), 0.12),
        (("foot",), 0.3),
        (("foot", "shin"), 0.15),
        (("shadow",), 0.5),
    ):
        if rng.random() < chance * severity:
            share = u(0.03, 0.25) if "forearm" in lost else u(0.1, 1.3)
            radii[np.ix_(_spells(rng, frames, share), np.isin(names, lost))] = 0

    extras = [solids]
    if rng.random() < 0.45 * severity:  # a ghost of where the body first stood
        kinds = [kind for kind in dict.fromkeys(parts) if rng.random() < 0.3]
        left_behind = np.isin(names, kinds) & (rng.random(len(parts)) < 0.8)
        ghost = np.repeat(solids[:1, left_behind], frames, axis=0)
        ghost[..., 2] *= np.clip(u(0.4, 1) - np.arange(frames) / u(15, 200), 0, 1)[:, None, None]
        extras.append(ghost)
    for _ in range(rng.poisson(1.2 * severity)):  # clutter that joins the body
        beside = solids[rng.integers(frames), rng.integers(len(parts)), 0, :2]
        blob = np.zeros((frames, 1, 2, 3))
        blob[..., :2] = beside + rng.normal(0, rng.choice([0.12, 0.12, 0.35]) * ppm, (2, 2))
        blob[_spells(rng, frames, u(0.1, 1.2)), ..., 2] = u(0.02, 0.08) * ppm
        extras.append(blob)
    if rng.random() < 0.15 * severity:  # a caption, or a shelf's edge, some way off
        strip = np.zeros((frames, 1, 2, 3))
        strip[..., :2] = solids[0, 0, 0, :2] + rng.normal(0, (0.7 * ppm, 0.5 * ppm))
        strip[:, :, 1, rng.integers(2)] += rng.normal(0, 0.6 * ppm)
        strip[_spells(rng, frames, u(0.2, 1)), ..., 2] = u(0.015, 0.06) * ppm
        extras.append(strip)
    return np.concatenate(extras, axis=1)


def scramble(rng: np.random.Generator, solids: Floats, camera: Camera) -> Floats:
    """Streaks and patches that drift, grow and come and go, like curtains, screens and shadows."""
    frames, count, ppm = len(solids), rng.integers(1, 12), camera.pixels_per_m
    spread = rng.uniform(0.05, 0.5, 2) * ppm
    blobs = np.empty((frames, count, 2, 3))
    blobs[..., :2] = solids[0, 0, 0, :2] + rng.normal(0, spread, (count, 2, 2))
    blobs[..., :2] += np.cumsum(rng.normal(0, rng.uniform(0, 0.02) * ppm, (frames, count, 2, 2)), 0)
    growth = np.cumsum(rng.normal(0, rng.uniform(0, 0.08), (frames, count, 1)), 0).clip(-2, 0.7)
    blobs[..., 2] = rng.uniform(0.01, rng.uniform(0.03, 0.25), (count, 2)) * ppm * np.exp(growth)
    for index in range(1, count):
        blobs[_spells(rng, frames, rng.uniform(-0.3, 0.7)), index, :, 2] = 0
    return blobs


def erasers(rng: np.random.Generator, joints: Floats, camera: Camera, severity: float) -> Floats:
    """Parts of the body that look like the room: hair seen from above, a face, a shirt's print."""
    holes = Capsules(len(joints))
    holes.add("none", UP, UP, 0, 0)
    if rng.random() < 0.25:
        radius = rng.uniform(0.06, 0.11)
        holes.add("hair", joints[:, HEAD], joints[:, HEAD], radius, radius)
    if rng.random() < 0.2 * severity:
        middle = (joints[:, NECK] + joints[:, PELVIS]) / 2
        radius = rng.uniform(0.03, 0.1)
        holes.add(
            "shirt",
            middle + rng.normal(0, 0.07, 3),
            middle + rng.normal(0, 0.07, 3),
            radius,
            radius,
        )
    solids = camera.project_solids(holes.stacked())
    if "hair" in holes.parts:
        crown = unit(joints[:, HEAD] - joints[:, NECK])
        solids[:, 1, :, 2] *= np.clip((crown[:, 2:] - 0.6) * 5, 0, 1)
    return solids
