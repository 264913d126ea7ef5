"""The single-frame descriptor (SFD) of Tran and Sorokin, as in the paper's table 1."""

import logging
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import Vector
from rtdetect.capture.tracker import Person, Tracker
from rtdetect.clip import Clip
from rtdetect.errors import InputError

RATE_HZ = 25  # the paper counts windows and lines in frames, and Weizmann has this many
SQUARE_PX = 120
CHANNELS, CELLS, SECTORS = 3, 4, 18  # flow across, flow down, silhouette; 2x2; 20 degrees each
SFD_SIZE = CHANNELS * CELLS * SECTORS
FLOW_SQUARE_PX = 40  # sums over sectors need no finer flow, and it costs a ninth
FLOW_MARGIN_PX = 4
SHORTEST_S = 0.3
LONGEST_S = 30.0  # a matrix grows with the square of this
IDLE_SHARE = 0.2  # of the clip's strongest flow
IDLE_WINDOW_FRAMES = 5
IDLE_MARGIN_FRAMES = 4

log = logging.getLogger(__name__)


def _bin_of_pixel() -> NDArray[np.intp]:
    """Cells run top left, top right, bottom left, bottom right; sectors turn about each centre."""
    half = SQUARE_PX // 2
    y, x = np.mgrid[:SQUARE_PX, :SQUARE_PX]
    angle = np.arctan2(y % half - (half - 1) / 2, x % half - (half - 1) / 2)
    sector = ((angle + np.pi) / (2 * np.pi) * SECTORS).astype(np.intp)
    return np.ravel((2 * (y // half) + x // half) * SECTORS + sector)


_BIN_OF_PIXEL = _bin_of_pixel()


def radial_histogram(channel: Vector) -> Vector:
    """Sum a square channel over the sectors of its 2x2 cells: 72 values."""
    sums = np.bincount(_BIN_OF_PIXEL, channel.ravel())
    return (sums * (CELLS * SECTORS / channel.size)).astype(np.float32)


def single_frame_descriptors(clip: Clip) -> Vector:
    """The (frame, SFD_SIZE) descriptors of a clip's largest person, at RATE_HZ."""
    times_s, rows = [], []
    before: tuple[Person, float] | None = None
    for person, time_s in _sightings(clip):
        if before:
            times_s.append(time_s)
            rows.append(_describe(before[0], person, (time_s - before[1]) * RATE_HZ))
        before = person, time_s
        if times_s and time_s - times_s[0] > LONGEST_S:
            log.warning("%s: only its first %d s are used.", clip.name, LONGEST_S)
            break
    if not times_s or times_s[-1] - times_s[0] < SHORTEST_S:
        raise InputError(
            f"{clip.name} shows a person for less than {SHORTEST_S} s. Check it with "
            "`rtdetect replay --view`, or leave it out."
        )
    # The slack keeps the last frame of a clip that is at RATE_HZ already.
    even_s = np.arange(times_s[0], min(times_s[-1], times_s[0] + LONGEST_S) + 1e-3, 1 / RATE_HZ)
    columns = [np.interp(even_s, times_s, column) for column in np.transpose(rows)]
    return np.stack(columns, axis=1).astype(np.float32)


def without_idle_ends(sfd: Vector) -> Vector:
    """Drop the waiting before and after an action, which would fill most of its matrix."""
    flow = np.abs(sfd[:, : 2 * CELLS * SECTORS]).sum(axis=1)
    motion = np.convolve(flow, np.ones(IDLE_WINDOW_FRAMES), "same")
    first, last = np.flatnonzero(motion >= IDLE_SHARE * motion.max())[[0, -1]]
    return sfd[max(0, first - IDLE_MARGIN_FRAMES) : last + IDLE_MARGIN_FRAMES + 1]


def _sightings(clip: Clip) -> Iterator[tuple[Person, float]]:
    tracker, last_s = Tracker(), -np.inf
    for mask, time_s in clip.masks():
        too_soon = time_s - last_s < 0.75 / RATE_HZ
        if not too_soon and (people := tracker.update(mask, time_s)):
            last_s = time_s
            yield max(people, key=lambda person: np.count_nonzero(person.mask)), time_s


def _describe(before: Person, person: Person, frames_apart: float) -> Vector:
    flow = _optical_flow(before, person) / frames_apart
    silhouette = _in_square(person, person, SQUARE_PX)
    channels = (flow[..., 0] * silhouette, flow[..., 1] * silhouette, silhouette)
    return np.concatenate([radial_histogram(channel) for channel in channels])


def _optical_flow(before: Person, person: Person) -> Vector:
    """How each pixel of the person's square has moved, in the square's pixels."""
    old, new = (
        cv2.GaussianBlur(255 * _in_square(p, person, FLOW_SQUARE_PX, FLOW_MARGIN_PX), (3, 3), 0)
        for p in (before, person)
    )
    backward = cv2.calcOpticalFlowFarneback(new, old, None, 0.5, 1, 5, 2, 5, 1.1, 0)  # type: ignore[call-overload]
    inner = backward[FLOW_MARGIN_PX:-FLOW_MARGIN_PX, FLOW_MARGIN_PX:-FLOW_MARGIN_PX]
    flow = cv2.resize(inner, (SQUARE_PX, SQUARE_PX)) * (-SQUARE_PX / FLOW_SQUARE_PX)
    return np.asarray(flow, np.float32)


def _in_square(drawn: Person, framed: Person, side_px: int, margin_px: int = 0) -> Vector:
    """Draw one mask in the square that another's box fills, standing on its lower edge."""
    x, y, width, height = framed.box
    side = max(width, height)
    margin = round(side * margin_px / side_px)
    left, top = x - (side - width) / 2 - margin, y + height - side - margin
    shift = np.array([[1, 0, drawn.box[0] - left], [0, 1, drawn.box[1] - top]], np.float32)
    square = cv2.warpAffine(drawn.mask.astype(np.float32), shift, (side + 2 * margin,) * 2)
    size = (side_px + 2 * margin_px,) * 2
    return np.asarray(cv2.resize(square, size, interpolation=cv2.INTER_AREA), np.float32)
