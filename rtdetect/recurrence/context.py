"""Temporal context (CFW, PFW and FFW in the paper's table 1): PCA of five-frame windows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from rtdetect.arrays import Vector
from rtdetect.recurrence.frames import SFD_SIZE

WINDOW_FRAMES = 5
WINDOW_SIZE = WINDOW_FRAMES * SFD_SIZE
# Each part's window: how many frames ahead it is centred, and how many components it keeps.
WINDOWS = {"cfw": (0, 50), "pfw": (-5, 10), "ffw": (5, 10)}
COMPONENTS = max(kept for _, kept in WINDOWS.values())


def _windows(sfd: Vector, ahead: int = 0) -> Vector:
    """Beyond a clip's ends, its first and last frames repeat."""
    offsets = np.arange(WINDOW_FRAMES) - WINDOW_FRAMES // 2 + ahead
    frames = np.clip(np.arange(len(sfd))[:, None] + offsets, 0, len(sfd) - 1)
    return sfd[frames].reshape(len(sfd), WINDOW_SIZE)


@dataclass(frozen=True)
class Moments:
    """Sums over windows. They are all that PCA needs, and a fold's are a subtraction away."""

    count: int
    total: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, clips: Iterable[Vector]) -> Self:
        count, total, products = 0, np.zeros(WINDOW_SIZE), np.zeros((WINDOW_SIZE, WINDOW_SIZE))
        for sfd in clips:
            windows = _windows(sfd).astype(np.float64)
            count += len(windows)
            total += windows.sum(axis=0)
            products += windows.T @ windows
        return cls(count, total, products)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count - other.count, self.total - other.total, self.products - other.products
        )


@dataclass(frozen=True, eq=False)
class Context:
    """One basis serves past, present and future: they are the same windows at other times."""

    mean: Vector
    axes: Vector  # (WINDOW_SIZE, COMPONENTS), the strongest first

    @classmethod
    def fit(cls, moments: Moments) -> Self:
        from scipy.linalg import eigh  # here, or whoever teaches HMMs would wait for it too

        mean = moments.total / moments.count
        covariance = (moments.products / moments.count - np.outer(mean, mean)).astype(np.float32)
        _, axes = eigh(covariance, subset_by_index=(WINDOW_SIZE - COMPONENTS, WINDOW_SIZE - 1))
        return cls(mean.astype(np.float32), np.ascontiguousarray(axes[:, ::-1]))

    def part(self, sfd: Vector, name: str) -> Vector:
        ahead, kept = WINDOWS[name]
        return (_windows(sfd, ahead) - self.mean) @ self.axes[:, :kept]

    def motion_context_descriptors(self, sfd: Vector) -> Vector:
        """The full descriptor (MCD): 286 values a frame."""
        return np.hstack([sfd, *(self.part(sfd, name) for name in WINDOWS)])
