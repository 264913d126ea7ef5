"""Judges whether each body in the mask is a person, and which one the segmenter should see next."""

import math
from dataclasses import dataclass

import numpy as np

from rtdetect.capture.people import is_upright_figure
from rtdetect.capture.subtraction.pictures import Plane, Window
from rtdetect.capture.tracker import LOST_S, Person, Tracker
from rtdetect.silhouette import Mask

# The segmenter's budget. Unspent looks are saved up for when something happens.
LOOKS_PER_S = 0.1
MAX_SAVED_LOOKS = 10.0
MIN_LOOK_GAP_S, MAX_LOOK_GAP_S = 0.35, 10.0
GAP_PER_AGE = 0.35
DOUBTFUL_SHARE = 0.1  # of a body's area: never-seen room that has changed since the last look

RECOGNISED_SHARE = 0.25  # of a body's pixels
MAX_RECOGNITION = 3.0
WALK = 0.5  # body heights
WALKER_PATIENCE_S = 900.0
WALKER_AREA = 0.4  # of its area while walking; less is something that it left behind
STOUT = 0.12  # area over length squared
THING_STILL_S = 1.0
STILL_SHARE = 0.95
TRIAL_S = 1.5
TRIAL_LOOKS = 2
BUSY_TRIAL_S = 6.0  # when the budget allows no look


@dataclass(slots=True)
class Suspect:
    person: Person
    born_s: float
    seen_s: float
    place: tuple[float, float]  # where it last stood
    looked_s: float = -math.inf
    looks: int = 0
    recognition: float = 0.0
    walked_s: float = -math.inf
    walked_area: int = 0

    @property
    def window(self) -> Window:
        x, y, width, height = self.person.box
        return slice(y, y + height), slice(x, x + width)

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.person.mask))

    @property
    def is_stout(self) -> bool:
        return self.area >= STOUT * max(self.person.box[2:]) ** 2

    def is_still(self, still_s: Plane) -> bool:
        still = self.person.mask & (still_s[self.window] >= THING_STILL_S)
        return bool(np.count_nonzero(still) >= STILL_SHARE * self.area)

    def follow(self, person: Person, time_s: float) -> None:
        self.person, self.seen_s = person, time_s
        x, y, width, height = person.box
        if math.dist(self.place, (x + width / 2, y + height / 2)) > WALK * height:
            self.place = (x + width / 2, y + height / 2)
            if is_upright_figure(width, height, self.area):
                self.walked_s, self.walked_area = time_s, max(self.area, self.walked_area)

    def note_look(self, recognised_share: float, time_s: float) -> None:
        self.looked_s, self.looks = time_s, self.looks + 1
        step = min(recognised_share / RECOGNISED_SHARE - 1, 1)
        self.recognition = min(
            max(self.recognition + (step if step > 0 else step / 4), -0.5), MAX_RECOGNITION
        )

    def is_thing(self, time_s: float) -> bool:
        """Someone who walked in is a person whatever the segmenter says."""
        if self.recognition > 0 or self.person.overlapped:
            return False
        if time_s - self.walked_s < WALKER_PATIENCE_S:
            return self.area < WALKER_AREA * self.walked_area and self.recognition < 0
        return time_s - self.born_s >= (TRIAL_S if self.looks >= TRIAL_LOOKS else BUSY_TRIAL_S)


class Suspects:
    def __init__(self, time_s: float) -> None:
        self.present: list[Suspect] = []
        self._tracker = Tracker()
        self._known: dict[int, Suspect] = {}
        self._saved_looks = MAX_SAVED_LOOKS
        self._time_s = time_s

    def update(self, mask: Mask, time_s: float) -> None:
        earned = LOOKS_PER_S * (time_s - self._time_s)
        self._saved_looks, self._time_s = min(self._saved_looks + earned, MAX_SAVED_LOOKS), time_s
        self._known = {track: s for track, s in self._known.items() if time_s - s.seen_s <= LOST_S}
        self.present = []
        for person in self._tracker.update(mask, time_s):
            x, y, width, height = person.box
            new = Suspect(person, time_s, time_s, (x + width / 2, y + height / 2))
            suspect = self._known.setdefault(person.track, new)
            suspect.follow(person, time_s)
            self.present.append(suspect)

    def next_to_look_at(self, trust: Plane, moved: Mask) -> Suspect | None:
        """Choose the body that is most overdue, if any is, and spend a look on it."""
        if self._saved_looks < 1:
            return None
        due = [suspect for suspect in self.present if self._is_due(suspect, trust, moved)]
        if not due:
            return None
        self._saved_looks -= 1
        return max(
            due, key=lambda s: min(self._time_s - s.looked_s, MAX_LOOK_GAP_S) * s.person.box[3]
        )

    def _is_due(self, suspect: Suspect, trust: Plane, moved: Mask) -> bool:
        waited_s, age_s = self._time_s - suspect.looked_s, self._time_s - suspect.born_s
        if waited_s < MIN_LOOK_GAP_S or not age_s:
            return False
        if waited_s >= min(GAP_PER_AGE * age_s, MAX_LOOK_GAP_S):
            return True
        doubtful = np.count_nonzero(moved[suspect.window] & (trust[suspect.window] < 0))
        return bool(doubtful > DOUBTFUL_SHARE * suspect.area)
