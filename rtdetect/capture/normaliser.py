"""Brings one person's silhouette to the models' size."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.silhouette import MAX_SIDE_PX, Box, Mask, Silhouette

# Size is the root of the area: unlike height, it means something however the body is framed,
# and a raised arm hardly changes it. This much makes a standing adult about 75 pixels tall.
MODEL_SIZE_PX = 30.0
RESCALE_STEP = 0.08  # in log size; the scale stays fixed within it
FOLLOW_S = 0.7
HOLD_S = 90.0  # how slowly someone who stays in one place is believed to shrink
SETTLING_S = 0.5  # a new track's first masks are often partial
SMALLEST_POSTURE = 0.6  # no squat or bend makes a body smaller than this
STEP_SIDEWAYS = 0.9  # in sizes; further than a bend moves the centre
STEP_IN_DEPTH = 0.2  # in sizes, of the line of the feet
TRAVEL_MEMORY_S = 1.5
MIN_COVERAGE = 0.4  # under a half, to keep thin arms


class SizeEstimate:
    """Follows a person who walks nearer or further, and holds while they sit, squat or bend."""

    def __init__(self, size: float, centre_x: float, feet_y: float, time_s: float) -> None:
        self.size = size
        self._place = (centre_x, feet_y)
        self._time_s = time_s
        self._free_until_s = time_s + SETTLING_S

    def update(self, size: float, centre_x: float, feet_y: float, time_s: float) -> None:
        moved_x, moved_y = abs(centre_x - self._place[0]), abs(feet_y - self._place[1])
        if moved_x > STEP_SIDEWAYS * self.size or moved_y > STEP_IN_DEPTH * self.size:
            self._place = (centre_x, feet_y)
            self._free_until_s = time_s + TRAVEL_MEMORY_S
        posture_explains_it = SMALLEST_POSTURE * self.size < size < self.size
        lag_s = HOLD_S if posture_explains_it and time_s > self._free_until_s else FOLLOW_S
        self.size *= (size / self.size) ** (1 - math.exp((self._time_s - time_s) / lag_s))
        self._time_s = time_s


class Normaliser:
    """Scales one track's masks onto a grid that is fixed to the picture, not to the crop."""

    def __init__(self, track: int) -> None:
        self._track = track
        self._estimate: SizeEstimate | None = None
        self._scale = math.inf  # model pixels per mask pixel

    def update(
        self,
        mask: Mask,
        box: Box,
        time_s: float,
        *,
        mask_size: tuple[int, int],
        source_size: tuple[int, int],
    ) -> Silhouette | None:
        """Scale `mask`, the crop at `box` of a `mask_size` picture. None if nothing remains."""
        x, y, width, height = box
        seen = (math.sqrt(np.count_nonzero(mask) or 1), x + width / 2, y + height, time_s)
        if self._estimate is None:
            self._estimate = SizeEstimate(*seen)
        self._estimate.update(*seen)
        wanted = MODEL_SIZE_PX / self._estimate.size
        if abs(math.log(self._scale / wanted)) > RESCALE_STEP:
            self._scale = wanted

        columns, rows = mask_size
        scaled, left, top = _resample(mask, x - columns / 2, y - rows / 2, self._scale)
        if scaled.size == 0:
            return None
        across, down = source_size[0] / columns, source_size[1] / rows
        return Silhouette(
            track=self._track,
            mask=scaled,
            origin=(left, top),
            scale=self._scale / across,
            box=(round(x * across), round(y * down), round(width * across), round(height * down)),
            cut=(x <= 1, y <= 1, x + width >= columns - 1, y + height >= rows - 1),
        )


@njit(cache=True, nogil=True, fastmath=True)
def _resample_rows(
    image: NDArray[np.float32], start: float, scale: float
) -> tuple[NDArray[np.float32], int]:
    """Average rows over each model pixel's footprint; also give the first model row."""
    rows, columns = image.shape
    first = math.floor(start * scale)
    count = math.ceil((start + rows) * scale) - first
    if count > MAX_SIDE_PX:
        first += (count - MAX_SIDE_PX) // 2
        count = MAX_SIDE_PX
    reach = 0.5 * max(1.0, 1 / scale)
    result = np.zeros((count, columns), np.float32)
    for row in range(count):
        centre = (first + row + 0.5) / scale - start
        for source in range(max(0, int(centre - reach)), min(rows, math.ceil(centre + reach))):
            shared = min(source + 1, centre + reach) - max(source, centre - reach)
            weight = np.float32(shared / (2 * reach))
            for column in range(columns):
                result[row, column] += weight * image[source, column]
    return result, first


@njit(cache=True, nogil=True)
def _resample(mask: Mask, x: float, y: float, scale: float) -> tuple[Mask, int, int]:
    squeezed, top = _resample_rows(mask.astype(np.float32), y, scale)
    coverage, left = _resample_rows(np.ascontiguousarray(squeezed.T), x, scale)
    columns, rows = coverage.shape
    scaled = np.zeros((rows, columns), np.uint8)
    x0, y0, x1, y1 = columns, rows, 0, 0
    for column in range(columns):
        for row in range(rows):
            if coverage[column, row] >= MIN_COVERAGE:
                scaled[row, column] = 1
                x0, x1 = min(x0, column), column + 1
                y0, y1 = min(y0, row), max(y1, row + 1)
    return scaled[y0:y1, x0:x1].copy(), left + x0, top + y0
