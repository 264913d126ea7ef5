"""Rolling motion history (MHI) and motion energy (MEI) images of one person."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import Mask, Silhouette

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
        self.origin, self.scale = origin, scale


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
        mhi[i] = tau if current[i] != previous[i] else max(mhi[i], np.uint8(1)) - np.uint8(1)


@njit(cache=True, nogil=True)
def _motion_energy(mei: Mask, presence: Mask, current: Mask, tau: int) -> None:
    """Equation 2: the union of the last tau + 1 silhouettes, kept as a countdown."""
    for i in range(mei.size):
        presence[i] = tau + 1 if current[i] else max(presence[i], np.uint8(1)) - np.uint8(1)
    for i in range(mei.size):
        mei[i] = presence[i] > 0


@njit(cache=True, nogil=True)
def _advance(
    planes: Mask, mask: Mask, x: int, y: int, tau: int, comparable: bool
) -> tuple[int, int, int, int]:
    current, previous = planes[0].ravel(), np.empty(CANVAS_PX**2, np.uint8)
    for i in range(CANVAS_PX**2):
        previous[i], current[i] = current[i], 0
    for row in range(mask.shape[0]):
        target, source = planes[0, y + row, x:], mask[row]
        for column in range(source.size):
            target[column] = source[column]
    if comparable:
        _motion_history(planes[1].ravel(), previous, current, tau)
    _motion_energy(planes[2].ravel(), planes[3].ravel(), current, tau)

    used_rows, used_columns = np.zeros(CANVAS_PX, np.uint8), np.zeros(CANVAS_PX, np.uint8)
    for row in range(CANVAS_PX):
        line, used = planes[2, row], np.uint8(0)
        for column in range(CANVAS_PX):
            used_columns[column] |= line[column]
            used |= line[column]
        used_rows[row] = used
    rows, columns = np.flatnonzero(used_rows), np.flatnonzero(used_columns)
    if rows.size == 0:
        return 0, 0, 0, 0
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
