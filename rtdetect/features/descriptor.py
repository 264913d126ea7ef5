"""The frame descriptor. Training and serving both get it from here."""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.features import extent
from rtdetect.features.lbp import Lbp
from rtdetect.features.settings import FeatureSettings
from rtdetect.features.templates import Templates
from rtdetect.silhouette import Silhouette


@cache
def lbp_for(settings: FeatureSettings) -> Lbp:
    return Lbp(settings)


def mirror_order(settings: FeatureSettings) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """`descriptor[order] * signs` describes the mirror image."""
    lbp = lbp_for(settings)
    order, signs = extent.mirror_order()
    return (
        np.concatenate([lbp.mirror_order(), lbp.size + order]),
        np.concatenate([np.ones(lbp.size, np.float32), signs]),
    )


class Describer:
    """One person's descriptors: the square root of the LBP histogram, then the body's extent."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.templates = Templates(settings.tau)
        self._lbp = lbp_for(settings)
        self._descriptor = np.zeros(self._lbp.size + extent.SIZE, np.float32)
        self._histogram = self._descriptor[: self._lbp.size]
        self._extent = extent.Extent(self._descriptor[self._lbp.size :])

    def update(self, silhouette: Silhouette) -> NDArray[np.float32]:
        """Describe the next frame. The next call overwrites the result."""
        templates = self.templates
        templates.push(silhouette)
        centroid = self._extent.update(templates, silhouette.cut)
        self._lbp.histogram(
            templates.mhi, templates.mei, templates.bounds, centroid, self._histogram
        )
        _take_roots(self._histogram)
        return self._descriptor


@njit(cache=True, nogil=True, fastmath=True)
def _take_roots(values: NDArray[np.float32]) -> None:
    for i in range(values.size):
        values[i] = np.sqrt(values[i])
