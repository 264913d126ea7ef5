"""People's outlines, for the page and the annotated video."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from rtdetect.zones import Point

if TYPE_CHECKING:
    from rtdetect.capture.scene import Cut

SMOOTHING_PX = 0.8


@dataclass(frozen=True, slots=True)
class Outline:
    """Coordinates are shares of the picture's width and height."""

    track: int
    box: tuple[float, float, float, float]  # x, y, width, height
    contours: list[list[Point]]
    overlapped: bool


def outlines(cut: "Cut") -> list[Outline]:
    size = np.array(cut.foreground.pieces.shape[::-1])
    found = []
    for person in cut.people:
        contours, _ = cv2.findContours(
            person.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=person.box[:2]
        )
        corners = [cv2.approxPolyDP(contour, SMOOTHING_PX, True)[:, 0] for contour in contours]
        shares = [((points + 0.5) / size).round(4).tolist() for points in corners]
        box = tuple((person.box / np.tile(size, 2)).round(4).tolist())
        found.append(Outline(person.track, box, shares, person.overlapped))
    return found
