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
GROW_S = 6.0  # and to grow
SETTLING_S = 0.5  # a new track's first masks are often partial
SMALLEST_POSTURE = 0.6  # no squat or bend makes a body smaller than this
LARGEST_POSTURE = 1.25  # and no turn or reach makes it larger than this
STANDING_COMPACTNESS = 0.18  # area over height squared
MOST_FOLDING = 1.6  # a body's whole area over what shows of it when it sits
STEP_SIDEWAYS = 0.9  # in sizes; further than a bend moves the centre
STEP_IN_DEPTH = 0.2  # in sizes, of the line of the feet
TRAVEL_MEMORY_S = 1.5
MIN_COVERAGE = 0.4  # under a half, to keep thin arms


class SizeEstimate:
    """Follows a person who walks nearer or further, and holds while they sit, squat or reach."""

    def __init__(self, area: int, box: Box, time_s: float) -> None:
        self.size = _size_range(area, box)[1]
        self._place = _place(box)
        self._time_s = time_s
        self._settled_s = self._free_until_s = time_s + SETTLING_S

    def update(self, area: int, box: Box, time_s: float) -> None:
        place = _place(box)
        moved_x, moved_y = abs(place[0] - self._place[0]), abs(place[1] - self._place[1])
        if moved_x > STEP_SIDEWAYS * self.size or moved_y > STEP_IN_DEPTH * self.size:
            self._place, self._free_until_s = place, time_s + TRAVEL_MEMORY_S
        least, most = _size_range(area, box)
        seen = most if time_s <= self._settled_s else min(max(self.size, least), most)
        lag_s = FOLLOW_S
        if time_s > self._free_until_s and SMALLEST_POSTURE < seen / self.size < LARGEST_POSTURE:
            lag_s = HOLD_S if seen < self.size else GROW_S
        self.size *= (seen / self.size) ** (1 - math.exp((self._time_s - time_s) / lag_s))
        self._time_s = time_s


def _size_range(area: int, box: Box) -> tuple[float, float]:
    """A compact shape may be all of a bent body, or what shows of a seated or cut-off one."""
    folding = min(max(area / box[3] ** 2 / STANDING_COMPACTNESS, 1), MOST_FOLDING)
    return math.sqrt(area), math.sqrt(area * folding)


def _place(box: Box) -> tuple[float, float]:
    x, y, width, height = box
    return x + width / 2, y + height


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
        seen = (int(np.count_nonzero(mask)) or 1, box, time_s)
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
