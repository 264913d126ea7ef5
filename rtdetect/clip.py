"""A recording to learn from or to judge: its masks, and what happens in it."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rtdetect.activities import Side
from rtdetect.silhouette import Mask

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


@dataclass(frozen=True, slots=True)
class Label:
    activity: str
    start_s: float
    end_s: float
    side: Side | None = None
    required: bool = True  # False for a doubtful movement, which may be reported or not


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """Either one action with idle ends, or a long video that is idle outside its labels."""

    name: str
    person: str
    size: tuple[int, int]  # the masks' width and height
    activity: str | None = None
    labels: tuple[Label, ...] = ()
    times_s: tuple[float, ...] = field(default=(), repr=False)
    packed: tuple[bytes, ...] = field(default=(), repr=False)  # some 400 bytes a mask

    @classmethod
    def from_masks(
        cls,
        name: str,
        person: str,
        masks: Iterable[tuple[Mask, float]],
        *,
        activity: str | None = None,
        labels: Iterable[Label] = (),
    ) -> Self:
        """Take whole-picture masks of one size, each with its time."""
        shapes, times_s, packed = set(), [], []
        for mask, time_s in masks:
            shapes.add(mask.shape)
            times_s.append(time_s)
            packed.append(zlib.compress(np.packbits(mask).tobytes(), 1))
        if len(shapes) != 1:
            raise ValueError(f"a clip needs masks of one shape, got {sorted(shapes)}")
        height, width = shapes.pop()
        size = (width, height)
        return cls(name, person, size, activity, tuple(labels), tuple(times_s), tuple(packed))

    @property
    def seconds(self) -> float:
        return self.times_s[-1] - self.times_s[0]

    def excerpt(self, start_s: float, end_s: float, activity: str) -> Self:
        """A one-action clip of a stretch of this one, on the same clock."""
        kept = slice(bisect_left(self.times_s, start_s), bisect_right(self.times_s, end_s))
        return replace(
            self,
            name=f"{self.name} at {max(start_s, 0):.1f} s",
            activity=activity,
            labels=(),
            times_s=self.times_s[kept],
            packed=self.packed[kept],
        )

    def masks(self) -> Iterator[tuple[Mask, float]]:
        """Each 0/1 mask with its time, at the file's own rate."""
        width, height = self.size
        for packed, time_s in zip(self.packed, self.times_s, strict=True):
            bits = np.frombuffer(zlib.decompress(packed), np.uint8)
            yield np.unpackbits(bits, count=width * height).reshape(height, width), time_s
