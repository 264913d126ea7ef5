"""Drawn rooms and figures for the subtractor's tests."""

import math

import cv2
import numpy as np

from rtdetect.capture.frames import Picture
from rtdetect.silhouette import Mask

WIDTH, HEIGHT = 256, 192
SKIN, HAIR, SHIRT, TROUSERS = (125, 155, 210), (25, 30, 45), (45, 40, 170), (95, 55, 35)


def draw_room(seed: int = 0) -> Picture:
    """A wall and a floor, with enough pale clutter to tell when the camera moves."""
    random = np.random.default_rng(seed)
    room = np.full((HEIGHT, WIDTH, 3), (185, 195, 190), np.uint8)
    room[140:] = (120, 140, 135)
    for x, y in random.integers(0, (WIDTH, HEIGHT), (60, 2)).tolist():
        width, height, level, tint = random.integers((6, 6, 105, 0), (26, 26, 205, 15)).tolist()
        cv2.rectangle(room, (x, y), (x + width, y + height), (level, level + tint, level), -1)
    return np.asarray(cv2.GaussianBlur(room, (0, 0), 0.8), np.uint8)


def draw_figure(
    room: Picture, x: int, *, arm_degrees: float = 15, crouch_px: int = 0
) -> tuple[Picture, Mask]:
    """Return the room with a person in it, and that person's pixels. One arm can be raised."""
    layer = np.zeros_like(room)
    shoulders, hips, head = 68 + crouch_px, 112 + crouch_px, 47 + crouch_px
    for side, degrees in ((-1, 15), (1, arm_degrees)):
        cv2.line(layer, (x + 7 * side, hips), (x + 10 * side, 176), TROUSERS, 11)
        across, down = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        shoulder = (x + 15 * side, shoulders)
        for reach, colour, thickness in ((50, SKIN, 4), (20, SHIRT, 7)):
            end = (round(shoulder[0] + side * reach * across), round(shoulders + reach * down))
            cv2.line(layer, shoulder, end, colour, thickness)
    cv2.line(layer, (x, head), (x, shoulders), SKIN, 7)
    cv2.rectangle(layer, (x - 14, shoulders - 4), (x + 14, hips), SHIRT, -1)
    cv2.ellipse(layer, (x, head - 2), (10, 11), 0, 0, 360, HAIR, -1)
    cv2.ellipse(layer, (x, head + 2), (8, 10), 0, 0, 360, SKIN, -1)
    for side in (-1, 1):
        cv2.circle(layer, (x + 3 * side, head), 1, HAIR, -1)
    body = layer.any(axis=2)
    return np.where(body[..., None], layer, room), body.astype(np.uint8)


def lit(picture: Picture, gain: float | np.ndarray) -> Picture:
    return np.clip(picture * gain, 0, 255).astype(np.uint8)


def moved(image: np.ndarray, right_px: float, down_px: float, degrees: float = 0) -> np.ndarray:
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, 1)
    matrix[:, 2] += right_px, down_px
    return cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def overlap(mask: Mask, truth: Mask) -> float:
    """Intersection over union."""
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)
