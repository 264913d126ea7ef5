"""The period of a repeating movement, read from its recurrence matrix."""

import numpy as np

from rtdetect.arrays import Vector
from rtdetect.recurrence.frames import RATE_HZ
from rtdetect.recurrence.matrices import LONGEST_LAG_SHARE, distance_by_lag

SHORTEST_PERIOD_S = 0.25
MIN_DIP = 0.1  # below the largest distance at any shorter lag
NEARLY_AS_DEEP = 0.6  # multiples of the period dip too, and by chance further


def period_s(matrix: Vector) -> float | None:
    """The first lag at which frames are clearly alike again; None if there is no such lag."""
    distances = distance_by_lag(matrix)[: int(LONGEST_LAG_SHARE * len(matrix)) + 2]
    lags = np.arange(round(SHORTEST_PERIOD_S * RATE_HZ), len(distances) - 1)
    lags = lags[(distances[lags] < distances[lags - 1]) & (distances[lags] <= distances[lags + 1])]
    dips = 1 - distances[lags] / np.maximum.accumulate(distances)[lags]
    clear = lags[dips >= max(MIN_DIP, NEARLY_AS_DEEP * dips.max(initial=0))]
    return float(clear[0] / RATE_HZ) if len(clear) else None
