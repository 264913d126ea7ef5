"""A pinhole camera, and the ways that people frame themselves with one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rtdetect.arrays import Floats
from rtdetect.training.motion import HEAD, NECK, PELVIS

Framing = Literal["whole", "thighs_up", "chest_up"]
NEAREST_M = 0.25


@dataclass(frozen=True)
class Camera:
    """On the +z axis, aimed at a point above the origin."""

    distance_m: float
    height_m: float
    aim_m: float
    pixels_per_m: float  # at that point
    size: tuple[int, int] = (0, 0)
    centre: tuple[float, float] = (0.0, 0.0)  # where that point falls in the picture
    roll: float = 0.0

    def project(self, points: Floats) -> Floats:
        """(..., xyz) to (..., column, row, pixels per metre there)."""
        range_m = np.hypot(self.distance_m, self.height_m - self.aim_m)
        sin, cos = (self.height_m - self.aim_m) / range_m, self.distance_m / range_m
        x, y, z = points[..., 0], points[..., 1] - self.aim_m, points[..., 2]
        zoom = self.pixels_per_m * range_m / np.maximum(range_m - y * sin - z * cos, NEAREST_M)
        up = y * cos - z * sin
        column, row = (x + self.roll * up) * zoom, (self.roll * x - up) * zoom
        return np.stack([column + self.centre[0], row + self.centre[1], zoom], axis=-1)

    def project_solids(self, solids: Floats) -> Floats:
        """(..., xyz and radius) to (..., column, row, radius in pixels)."""
        projected = self.project(solids)
        projected[..., 2] *= solids[..., 3]
        return projected


def random_camera(rng: np.random.Generator, joints: Floats, framing: Framing) -> Camera:
    """Frame a joint track that is centred on the origin."""
    u = rng.uniform
    neck_m = float(np.percentile(joints[:, NECK, 1], 85))
    travel_m = max(0.0, float(joints[:, PELVIS, 2].max()) - 0.3)
    travels = np.ptp(joints[:, PELVIS], axis=0).max() > 1.5
    if travels and rng.random() < 0.55:  # right up to the camera, and past it
        travel_m = -0.3
    if framing == "chest_up":
        camera = Camera(u(0.6, 1.5) + travel_m, neck_m + u(-0.35, 0.35), neck_m, u(80, 140))
        lowest_m, headroom_m, half_width_m = neck_m - u(0.14, 0.5), u(0.02, 0.45), u(0.4, 0.9)
    elif framing == "thighs_up":
        camera = Camera(u(1.4, 3.5) + travel_m, u(0.7, 1.9), neck_m - 0.2, u(50, 100))
        lowest_m, headroom_m, half_width_m = u(0.3, 0.9), u(0.1, 0.8), u(0.8, 2)
    else:
        height_m = u(0.6, 1.6) if rng.random() < (0.4 if travels else 0.7) else u(0.2, 2.8)
        camera = Camera(u(2, 5.5) + travel_m, height_m, 0.9, u(30, 75))
        lowest_m = u(-0.7, -0.3) if rng.random() < 0.8 else u(-0.15, 0.3)
        headroom_m = u(0.5, 1) if rng.random() < 0.8 else u(-0.4, 0.5)
        half_width_m = u(1.2, 3) if rng.random() < (0.4 if travels else 0.9) else u(0.55, 1.4)
    highest_m = float(np.percentile(joints[:, HEAD, 1], 85)) + 0.12 + headroom_m
    top, bottom = camera.project(np.array([[0, highest_m, 0], [0, lowest_m, 0]]))[:, 1]
    width = 2 * half_width_m * camera.pixels_per_m
    return replace(
        camera,
        size=(round(width), max(16, round(bottom - top))),
        centre=(width * u(0.38, 0.62), -top),
        roll=rng.normal(0, 0.03),
    )
