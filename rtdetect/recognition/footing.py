"""Whether a change of a person's outline can be believed to be a change of posture."""

import math
from collections import deque

import numpy as np
from numba import njit

from rtdetect.activities import LOWERING_ACTIVITIES, POSTURE_ACTIVITIES
from rtdetect.silhouette import MODEL_RATE_HZ, Mask, Silhouette

# At the models' size.
FEET_PX = 14  # a wider cut by the picture's lower edge goes through the thighs or the trunk
ARM_PX = 24  # a taller cut by its side goes through the trunk
STRIDE_PX = 22  # more than a jump on the spot
TRAVEL_PX = 20  # of both sides of the body within a second; a bend or a seat moves only one so far
SETTLING_S = 1.2


class Footing:
    """Without it, ducking into a run or walking towards a high camera looks like going down."""

    def __init__(self) -> None:
        self._feet_y: float | None = None
        self._sides: deque[tuple[int, int]] = deque(maxlen=MODEL_RATE_HZ)
        self._unsure_until_s = -math.inf

    def update(self, silhouette: Silhouette, time_s: float) -> tuple[str, ...]:
        """Return the activities that are in doubt."""
        x, y, width, height = silhouette.box
        feet_y = y + height
        if self._feet_y is None:
            self._feet_y = feet_y
        has_stepped = abs(feet_y - self._feet_y) * silhouette.scale > STRIDE_PX
        if has_stepped or _is_cut_off(silhouette.mask, silhouette.cut):
            self._feet_y, self._unsure_until_s = feet_y, time_s + SETTLING_S
        self._sides.append((x, x + width))
        if time_s <= self._unsure_until_s:
            return POSTURE_ACTIVITIES
        # People do walk off as they get up, but they stop to go down.
        left, right = x - self._sides[0][0], x + width - self._sides[0][1]
        travel_px = max(min(left, right), -max(left, right)) * silhouette.scale
        return LOWERING_ACTIVITIES if travel_px > TRAVEL_PX else ()


@njit(cache=True, nogil=True)
def _is_cut_off(mask: Mask, cut: tuple[bool, bool, bool, bool]) -> bool:
    left, _, right, bottom = cut
    return (
        (bottom and _length(mask[-2:]) > FEET_PX)
        or (left and _length(mask[:, :2].T) > ARM_PX)
        or (right and _length(mask[:, -2:].T) > ARM_PX)
    )


@njit(cache=True, nogil=True)
def _length(lines: Mask) -> int:
    return int(np.count_nonzero(lines[0] | lines[-1]))
