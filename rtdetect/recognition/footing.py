"""Whether a person's legs are in view, and stay in one place."""

import math

import numpy as np

from rtdetect.silhouette import Silhouette

# At the models' size.
FEET_PX = 14  # a wider cut by the picture's lower edge goes through the thighs or the trunk
STRIDE_PX = 22  # more than a jump on the spot
SETTLING_S = 1.2


class Footing:
    """Without it, walking towards a high camera looks much like going down."""

    def __init__(self) -> None:
        self.planted = True
        self._feet_y: float | None = None
        self._unsure_until_s = -math.inf

    def update(self, silhouette: Silhouette, time_s: float) -> None:
        feet_y = silhouette.box[1] + silhouette.box[3]
        if self._feet_y is None:
            self._feet_y = feet_y
        mask = silhouette.mask
        hidden = silhouette.cut[3] and np.count_nonzero(mask[-1] | mask[-2:][0]) > FEET_PX
        if hidden or abs(feet_y - self._feet_y) * silhouette.scale > STRIDE_PX:
            self._feet_y, self._unsure_until_s = feet_y, time_s + SETTLING_S
        self.planted = time_s > self._unsure_until_s
