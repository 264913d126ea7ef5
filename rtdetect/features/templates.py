"""Rolling motion history (MHI) and motion energy (MEI) images of one person."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import Box, Mask, Silhouette

CANVAS_PX = 128
RECENTRE_PX = 16


class Templates:
    """A canvas that stays put in the picture, and moves or rescales with its history."""

    def __init__(self, tau: int) -> None:
        self.tau = tau
        self._planes = np.zeros((4, CANVAS_PX, CANVAS_PX), np.uint8)
        self.silhouette, self.mhi, self.mei, self._presence = self._planes
        self.origin = (0, 0)  # of the canvas, in model pixels from the picture's centre
        self.scale = 0.0
        self.bounds = (0, 0, 0, 0)  # left, top, right, bottom of everything on the canvas

    def push(self, silhouette: Silhouette) -> None:
        height, width = silhouette.mask.shape
        x, y = silhouette.origin
        spare_x, spare_y = (CANVAS_PX - width) // 2, (CANVAS_PX - height) // 2
        centred = (x - spare_x, y - spare_y)
        # Masks at two scales differ all round their edge, which is not motion.
        comparable = silhouette.scale == self.scale
        if (
            not comparable
            or abs(centred[0] - self.origin[0]) > min(RECENTRE_PX, spare_x)
            or abs(centred[1] - self.origin[1]) > min(RECENTRE_PX, spare_y)
        ):
            self._move(centred, silhouette.scale)
        self.bounds = _advance(
            self._planes,
            self.bounds,
            silhouette.mask,
            x - self.origin[0],
            y - self.origin[1],
            self.tau,
            comparable,
        )

    def _move(self, origin: tuple[int, int], scale: float) -> None:
        centres = np.arange(CANVAS_PX) + 0.5
        columns, rows = (
            np.floor((centres + new) * self.scale / scale - old).astype(np.int64)
            for new, old in zip(origin, self.origin, strict=True)
        )
        _gather(self._planes, rows, columns)
        self.origin, self.scale, self.bounds = origin, scale, (0, 0, CANVAS_PX, CANVAS_PX)


@njit(cache=True, nogil=True)
def _gather(planes: Mask, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> None:
    old = planes.copy()
    planes[:] = 0
    for plane in range(len(planes)):
        for y in range(CANVAS_PX):
            if 0 <= rows[y] < CANVAS_PX:
                for x in range(CANVAS_PX):
                    if 0 <= columns[x] < CANVAS_PX:
                        planes[plane, y, x] = old[plane, rows[y], columns[x]]


@njit(cache=True, nogil=True)
def _motion_history(mhi: Mask, previous: Mask, current: Mask, tau: int) -> None:
    """Equation 1: tau where the silhouette changed, else one less than before."""
    for i in range(mhi.size):
        mhi[i] = np.uint8(tau) if current[i] != previous[i] else np.uint8(mhi[i] - (mhi[i] > 0))


@njit(cache=True, nogil=True)
def _motion_energy(mei: Mask, presence: Mask, current: Mask, tau: int) -> None:
    """Equation 2: the union of the last tau + 1 silhouettes, kept as a countdown."""
    for i in range(mei.size):
        presence[i] = np.uint8(tau + 1) if current[i] else np.uint8(presence[i] - (presence[i] > 0))
    for i in range(mei.size):
        mei[i] = presence[i] > 0


@njit(cache=True, nogil=True)
def _advance(
    planes: Mask, bounds: Box, mask: Mask, x: int, y: int, tau: int, comparable: bool
) -> Box:
    """Only the rows of `bounds` and of the mask are touched, since the others stay empty."""
    first, past = min(bounds[1], y), max(bounds[3], y + mask.shape[0])
    current, mhi, mei, presence = [planes[plane, first:past].ravel() for plane in range(4)]
    previous = np.empty(current.size, np.uint8)
    for i in range(current.size):
        previous[i], current[i] = current[i], 0
    for row in range(mask.shape[0]):
        start = np.uint64((y - first + row) * CANVAS_PX + x)
        for column in range(np.uint64(mask.shape[1])):
            current[start + column] = mask[row, column]
    if comparable:
        _motion_history(mhi, previous, current, tau)
    _motion_energy(mei, presence, current, tau)
    return _bounds(planes[2], first, past)


@njit(cache=True, nogil=True)
def _bounds(image: Mask, first: int, past: int) -> Box:
    words, columns = image.view(np.uint64), np.zeros(CANVAS_PX // 8, np.uint64)
    top = bottom = 0
    for row in range(first, past):
        used = np.uint64(0)
        for word in range(CANVAS_PX // 8):
            columns[word] |= words[row, word]
            used |= words[row, word]
        if used:
            top, bottom = top if bottom else row, row + 1
    found = np.flatnonzero(columns.view(np.uint8))
    return (found[0], top, found[-1] + 1, bottom) if bottom else (0, 0, 0, 0)
