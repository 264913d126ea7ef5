"""Finds the pieces of one picture's mask that can be told at once to be no part of a person."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.arrays import F, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.people import is_upright_figure
from rtdetect.capture.pieces import Pieces, Table
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.pictures import Colours, Plane

GLOW_STEP = 0.7  # in tolerances, averaged along the outline
STEP_REACH_PX = 2
STRAY_AREA = 0.15  # of the largest piece
STRAY_ODDS = 0.3
FIGURE_AREA_PX = 60


def find_glows(pieces: Pieces, channels: Channels, background: Background) -> NDArray[np.bool_]:
    """A pool of light or shade fades out at its edge; a body ends there."""
    layers = background.colour, background.gain, background.tolerance, background.trust
    return _find_glows(pieces.runs, len(pieces), channels, *layers)


def find_strays(pieces: Pieces, odds: Plane) -> NDArray[np.bool_]:
    """Small pieces that have neither a person's colours nor a person's shape."""
    measures = list(zip(pieces.extents.tolist(), pieces.means(odds).tolist(), strict=True))
    least_area = STRAY_AREA * max(extent[4] for extent, _ in measures)
    return np.array(
        [
            area < least_area
            and mean_odds < STRAY_ODDS
            and not (area >= FIGURE_AREA_PX and is_upright_figure(right - left, bottom - top, area))
            for (left, top, right, bottom, area), mean_odds in measures
        ]
    )


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _find_glows(
    runs: Table,
    count: int,
    channels: Channels,
    colour: Colours,
    gain: Vector,
    tolerance: Plane,
    trust: Plane,
) -> NDArray[np.bool_]:
    """Compare the picture's step across each end of each run with the room's own step there."""
    surplus = np.zeros(count, F)
    for run in range(len(runs)):
        y, first, last = runs[run, 0], runs[run, 1], runs[run, 2] - 1
        inward = min(1, (last - first) // 2)
        for inside, outside in (
            (first + inward, first - STEP_REACH_PX),
            (last - inward, last + STEP_REACH_PX),
        ):
            if not 0 <= outside < trust.shape[1]:
                continue
            if trust[y, inside] < TRUSTED / 2:
                surplus[runs[run, 3]] += 1  # there is no known room to compare with
                continue
            step = F(0)
            for c in range(3):
                near = min(gain[c] * colour[c, y, inside], F(255)) + F(1)
                far = min(gain[c] * colour[c, y, outside], F(255)) + F(1)
                crossed = F(channels[c, y, inside]) * far - F(channels[c, y, outside]) * near
                step = max(step, abs(crossed) / max(near, far))
            surplus[runs[run, 3]] += min(step / tolerance[y, inside], F(2)) - F(GLOW_STEP)
    return surplus < 0
