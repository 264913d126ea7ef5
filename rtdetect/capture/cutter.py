"""From whole-picture masks to each person's silhouette, at the models' size and rate."""

import numpy as np

from rtdetect.capture.normaliser import Normaliser
from rtdetect.capture.pieces import Pieces, find_pieces
from rtdetect.capture.ticks import Ticker
from rtdetect.capture.tracker import Person, Tracker
from rtdetect.silhouette import MODEL_RATE_HZ, Mask, SilhouetteFrame

FORGET_AFTER_S = 2.0


class Cutter:
    """Cuts one source's masks. `people` holds the latest ones found, in the mask's pixels."""

    def __init__(self, source_size: tuple[int, int]) -> None:
        self.people: list[Person] = []
        self._source_size = source_size
        self._ticker = Ticker()
        self._tracker = Tracker()
        self._normalisers: dict[int, tuple[Normaliser, float]] = {}

    def update(self, mask: Mask, time_s: float) -> list[SilhouetteFrame]:
        """Return a frame for each tick that this mask stands for: none, one or several."""
        ticks = self._ticker.advance(time_s)
        return self._cut(find_pieces(mask), ticks, time_s, time_s) if ticks else []

    def follow(self, pieces: Pieces, time_s: float, known_s: float) -> list[SilhouetteFrame]:
        """The same, for a mask that has been split already, and may have been held."""
        ticks = self._ticker.advance(time_s)
        return self._cut(pieces, ticks, time_s, known_s) if ticks else []

    def _cut(
        self, pieces: Pieces, ticks: int, time_s: float, known_s: float
    ) -> list[SilhouetteFrame]:
        self.people = self._tracker.follow(pieces, time_s)
        mask_size, silhouettes = (pieces.shape[1], pieces.shape[0]), []
        for person in self.people:
            if person.overlapped:
                continue
            silhouette = self._normaliser(person.track, time_s).update(
                person.mask, person.box, time_s, mask_size=mask_size, source_size=self._source_size
            )
            if silhouette:
                silhouettes.append(silhouette)
        return [
            SilhouetteFrame(max(0.0, time_s - back / MODEL_RATE_HZ), known_s, tuple(silhouettes))
            for back in range(ticks - 1, -1, -1)
        ]

    def _normaliser(self, track: int, time_s: float) -> Normaliser:
        normaliser, used_s = self._normalisers.get(track, (None, time_s))
        if normaliser is None or time_s - used_s > FORGET_AFTER_S:
            normaliser = Normaliser(track)
            self._normalisers = {
                other: entry
                for other, entry in self._normalisers.items()
                if time_s - entry[1] <= FORGET_AFTER_S
            }
        self._normalisers[track] = normaliser, time_s
        return normaliser


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    mask = np.zeros((120, 160), np.uint8)
    mask[20:100, 70:90] = 1
    Cutter((160, 120)).update(mask, 0.0)
