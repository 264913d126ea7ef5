"""Makes dim and grainy video look more like the daylight video that the thresholds suit."""

import cv2
import numpy as np

from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.camera import compare_pictures

BRIGHT_PERCENTILE = 98
BRIGHT_LEVEL = 200.0
MIN_BOOST, MAX_BOOST = 1.3, 4.0
GRAINY_LEVELS = 3.5
MAX_GAIN = 2.5
MAX_BOOSTED_GAIN = 1.5  # beyond this, much of a boosted picture burns out


class Enhancer:
    """Fixed for the life of a scene, so that it changes nothing from one picture to the next."""

    def __init__(self, earlier: Channels, latest: Channels) -> None:
        bright = max(float(np.percentile(latest[:, ::4, ::4], BRIGHT_PERCENTILE)), 1.0)
        boost = min(BRIGHT_LEVEL / bright, MAX_BOOST)
        self._boost = boost if boost >= MIN_BOOST else 1.0
        noise = compare_pictures(earlier, latest).noise
        self._grainy = noise * self._boost > GRAINY_LEVELS

    def suits(self, gain: float) -> bool:
        """False once dusk or dawn has taken the light too far from what this was chosen for."""
        return 1 / MAX_GAIN < gain < (MAX_BOOSTED_GAIN if self._boost > 1 else MAX_GAIN)

    def apply(self, picture: Channels) -> Channels:
        if self._boost > 1:
            picture = np.array([cv2.convertScaleAbs(each, alpha=self._boost) for each in picture])
        if self._grainy:
            picture = np.array([cv2.GaussianBlur(each, (3, 3), 0) for each in picture])
        return picture
