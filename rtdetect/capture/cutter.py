"""From whole-picture masks to each person's silhouette, at the models' size and rate."""

import numpy as np

from rtdetect.capture.normaliser import Normaliser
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

    def update(
        self, mask: Mask, time_s: float, known_s: float | None = None
    ) -> list[SilhouetteFrame]:
        """Return a frame for each tick that this mask stands for: none, one or several."""
        ticks = self._ticker.advance(time_s)
        if not ticks:
            return []
        self._normalisers = {
            track: entry
            for track, entry in self._normalisers.items()
            if time_s - entry[1] <= FORGET_AFTER_S
        }
        self.people = self._tracker.update(mask, time_s)
        silhouettes = []
        for person in self.people:
            if person.overlapped:
                continue
            known = self._normalisers.get(person.track)
            normaliser = known[0] if known else Normaliser(person.track)
            self._normalisers[person.track] = (normaliser, time_s)
            silhouette = normaliser.update(
                person.mask,
                person.box,
                time_s,
                mask_size=(mask.shape[1], mask.shape[0]),
                source_size=self._source_size,
            )
            if silhouette:
                silhouettes.append(silhouette)
        known_s = time_s if known_s is None else known_s
        return [
            SilhouetteFrame(max(0.0, time_s - back / MODEL_RATE_HZ), known_s, tuple(silhouettes))
            for back in reversed(range(ticks))
        ]


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    mask = np.zeros((120, 160), np.uint8)
    mask[20:100, 70:90] = 1
    Cutter((160, 120)).update(mask, 0.0)
