"""A colour video of one body doing all 15 activities, drawn as it is played."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.capture.frames import Picture
from rtdetect.training import arm_acts, body_acts
from rtdetect.training.body import Build, flesh, retarget
from rtdetect.training.body_acts import UPRIGHT, change_posture
from rtdetect.training.camera import Camera
from rtdetect.training.motion import FPS, Motion
from rtdetect.training.puppet import BOTH, Puppet
from rtdetect.training.raster import distances

DEMO_SIZE = (640, 480)
DEMO_FPS = FPS
CAMERA = Camera(4.2, 1.3, 1.0, pixels_per_m=168, size=DEMO_SIZE, centre=(320, 262))
# The neck and the hands are longer than those of any body that the models are trained on.
PERFORMER = Build(neck=0.175, hand=0.165, head=0.098, sleeve=0.052, belly=0.115, palm=0.038)
ENTRANCE_M = 2.45
STOOL_M = np.array([-0.36, 0.43, 0.0])
SKIN, SHIRT, TROUSERS = (105, 140, 196), (62, 84, 214), (104, 62, 40)  # blue, green, red
COLOURS = {"head": SKIN, "neck": SKIN, "hand": SKIN, "thigh": TROUSERS, "shin": TROUSERS}
COLOURS |= {"trunk": SHIRT, "upper_arm": SHIRT, "forearm": SHIRT, "foot": (40, 36, 36)}
REST = {"arm": 8.0, "arm_to": 10.0, "forearm": 14.0, "forearm_to": 60.0}
PAUSE_S = 0.9


def _greet(puppet: Puppet, limbs: tuple[int, ...], raised: dict[str, float]) -> None:
    arm_acts.raise_hands(puppet, raised, 0.8, limbs)
    puppet.wait(0.3)
    arm_acts.wave(puppet, limbs, cycles=4, hertz=1.7, arm=10, forearm=30)
    puppet.wait(0.3)
    arm_acts.lower_hands(puppet, REST, 0.8, limbs)
    puppet.wait(PAUSE_S)


def _there_and_back(
    puppet: Puppet, activities: tuple[str, str], low: dict[str, float], arms: dict[str, float]
) -> None:
    for activity, posture, hands in zip(activities, (low, UPRIGHT), (arms, REST), strict=True):
        arm_acts.reach(puppet, hands, 1.1)
        change_posture(puppet, activity, 1.1, posture)
        puppet.wait(PAUSE_S)


def _face(puppet: Puppet, degrees: float) -> None:
    puppet.move(1.0, {"turn": degrees})
    body_acts.walk(puppet, 1.1, speed=0, hertz=0.9, lift=12)
    puppet.wait(0.6)


@cache
def demo_motion() -> Motion:
    puppet = Puppet(np.random.default_rng(1))
    puppet.move(0, REST | {"stance": 0.11, "knees_out": 10, "turn": 90})
    puppet.wait(1.0)
    body_acts.walk(puppet, ENTRANCE_M + 0.35, speed=1.0, hertz=0.9, lift=18)
    _face(puppet, 0)
    _greet(puppet, (0,), {"arm": 85, "arm_to": 15, "forearm": 165, "forearm_to": 20})
    _greet(puppet, BOTH, {"arm": 135, "arm_to": 15, "forearm": 160, "forearm_to": 15})

    for activity, leg, lean in (("raise_foot", 55, 10), ("lower_foot", 0, 0)):
        puppet.move(0.7, {"leg": leg, "leg_to": 5}, (1,))
        puppet.move(0.7, {"lean": lean})
        puppet.label(activity, 0.7, 1)
        puppet.wait(0.7 + PAUSE_S)
    body_acts.jacks(puppet, REST, count=5)
    puppet.move(0.5, {"stance": 0.17, "knees_out": 25})
    puppet.wait(PAUSE_S)

    _face(puppet, 50)
    forward = {"arm": 80.0, "arm_to": 85.0, "forearm": 85.0, "forearm_to": 90.0}
    _there_and_back(
        puppet, ("squat_down", "squat_up"), {"drop": 0.5, "back": 0.2, "pitch": 35}, forward
    )
    puppet.move(0.5, {"stance": 0.11, "knees_out": 8})
    _face(puppet, 90)
    _there_and_back(
        puppet, ("bend_down", "get_up"), {"pitch": 85, "curl": 25, "back": 0.14, "drop": 0.04}, REST
    )
    body_acts.sit(puppet)
    puppet.wait(1.5)
    body_acts.stand(puppet, REST)
    puppet.wait(1.5)
    return puppet.motion()


def demo_duration_s() -> float:
    return len(demo_motion().joints) / DEMO_FPS


def _room() -> Picture:
    width, height = DEMO_SIZE
    room = np.full((height, width, 3), (214, 222, 226), np.uint8)

    def panel(colour: tuple[int, int, int], *corners: tuple[float, float, float]) -> None:
        outline = np.rint(CAMERA.project(np.array(corners))[:, :2]).astype(np.int32)
        cv2.fillConvexPoly(room, outline, colour, cv2.LINE_AA)

    def on_wall(colour: tuple[int, int, int], x0: float, y0: float, x1: float, y1: float) -> None:
        panel(colour, (x0, y0, -1.2), (x1, y0, -1.2), (x1, y1, -1.2), (x0, y1, -1.2))

    for board, x in enumerate(np.arange(-3, 3, 0.25)):
        shade = 7 * (board * 5 % 3)
        wood = (140 + shade, 172 + shade, 194 + shade)
        panel(wood, (x, 0, -1.2), (x + 0.25, 0, -1.2), (x + 0.25, 0, 2), (x, 0, 2))
    on_wall((240, 242, 242), -3, 0, 3, 0.1)
    on_wall((246, 246, 246), 1.0, 0.95, 2.1, 2.25)
    for x in (1.06, 1.58):
        on_wall((236, 208, 170), x, 1.01, x + 0.46, 2.19)
    on_wall((120, 128, 132), -1.95, 1.35, -1.2, 1.95)
    on_wall((160, 190, 150), -1.91, 1.39, -1.24, 1.91)
    x, y, _ = STOOL_M
    for left, right, low in ((-0.2, 0.2, y - 0.05), (-0.18, -0.14, 0), (0.14, 0.18, 0)):
        corners = ((left, low), (right, low), (right, y), (left, y))
        panel((120, 140, 128), *((x + across, up, -0.25) for across, up in corners))
    return room


@njit(cache=True, nogil=True, fastmath=True)
def _paint(picture: Picture, inside: NDArray[np.float32], colour: Floats, radius: float) -> None:
    """Blend a solid in with a soft edge, brighter along its middle."""
    for y in range(inside.shape[0]):
        for x in range(inside.shape[1]):
            cover = min(0.5 - inside[y, x], 1.0)
            if cover > 0:
                light = 0.8 + 0.2 * min(max(-inside[y, x] / radius, 0.0), 1.0) ** 0.5
                for channel in range(3):
                    old = picture[y, x, channel]
                    picture[y, x, channel] = old + cover * (colour[channel] * light - old)


def demo_frames() -> Iterator[tuple[Picture, float]]:
    """Each BGR picture, with its time."""
    joints = retarget(demo_motion().joints, PERFORMER)
    joints[..., 0] -= ENTRANCE_M
    body = flesh(joints, PERFORMER)
    colours = np.array([COLOURS[part] for part in body.parts], np.float64)
    solids, room = body.stacked(), _room()
    for frame, projected in enumerate(CAMERA.project_solids(solids)):
        picture = room.copy()
        for index in np.argsort(solids[frame, :, :, 2].sum(axis=1), kind="stable"):
            field, left, top = distances(projected[index : index + 1], *DEMO_SIZE)
            _paint(picture[top:, left:], field, colours[index], projected[index, :, 2].max())
        yield picture, frame / DEMO_FPS
