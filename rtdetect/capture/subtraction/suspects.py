"""Judges whether each body in the mask is a person, and which the segmenter should see next."""

import math
from dataclasses import dataclass

import numpy as np

from rtdetect.capture.people import is_upright_figure
from rtdetect.capture.pieces import Pieces
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.palette import PERSON_ODDS
from rtdetect.capture.subtraction.pictures import Plane, Window
from rtdetect.capture.tracker import LOST_S, Person, Tracker
from rtdetect.silhouette import Mask

# The segmenter's budget. Unspent looks are saved up for when something happens.
LOOKS_PER_S = 0.1
MAX_SAVED_LOOKS = 13.0
KEPT_FOR_NEWCOMERS = 3.0  # until they have had a look, their clothes can pass for room
MIN_LOOK_GAP_S, MAX_LOOK_GAP_S = 0.6, 20.0
GAP_PER_AGE = 0.6
DOUBTFUL_SHARE = 0.1  # of a body's area: never-seen room that has changed since the last look

# A look adds up to 1 to a body's recognition. It takes less away, since the segmenter misses many.
RECOGNISED_SHARE = 0.25  # of a body's pixels
DENIAL = 0.6
MIN_RECOGNITION, MAX_RECOGNITION = -0.5, 3.0
TRIAL_S, TRIAL_LOOKS = 1.5, 2
BUSY_TRIAL_S = 6.0  # when the budget allows no look

# Someone who walks in is a person whatever the segmenter says.
WALK = 0.5  # body heights
WALKER_HEIGHT = 0.2  # of the picture's
SLENDER = 2.2  # height over width; a small figure must be more slender than a chair
WALKER_PATIENCE_S = 900.0
WALKER_AREA = 0.4  # of their area while walking; less is something that they left behind

STOUT = 0.12  # area over length squared
STILL_SHARE = 0.95
THING_STILL_S = 1.0
# Something small that never stirs is furniture whatever the segmenter says.
FURNITURE_HEIGHT = 0.35  # of the picture's
FURNITURE_STILL_S = 6.0


@dataclass(slots=True)
class Suspect:
    person: Person
    picture_rows: int
    born_s: float
    seen_s: float
    place: tuple[float, float] | None = None  # where it last stood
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
    def height(self) -> int:
        return self.person.box[3]

    @property
    def area(self) -> int:
        return self.person.area

    def follow(self, person: Person, time_s: float) -> None:
        self.person, self.seen_s = person, time_s
        x, y, width, height = person.box
        centre = (x + width / 2, y + height / 2)
        self.place = self.place or centre
        if math.dist(self.place, centre) <= WALK * height:
            return
        self.place = centre
        if self._is_small() and height < SLENDER * width:
            return
        if height >= WALKER_HEIGHT * self.picture_rows and is_upright_figure(
            width, height, self.area
        ):
            self.walked_s, self.walked_area = time_s, max(self.area, self.walked_area)

    def note_look(self, recognised_share: float) -> None:
        self.looked_s, self.looks = self.seen_s, self.looks + 1
        step = min(recognised_share / RECOGNISED_SHARE - 1, 1)
        self.recognition += step if step > 0 else DENIAL * step
        self.recognition = min(max(self.recognition, MIN_RECOGNITION), MAX_RECOGNITION)

    def is_furniture(self, history: History, odds: Plane) -> bool:
        """Whether it should become part of the room."""
        if self._is_walker() or self.person.overlapped:
            return False
        if self._is_small() and self._has_been_still(history, FURNITURE_STILL_S):
            return True
        return (
            self._failed_trial()
            and self._has_been_still(history, THING_STILL_S)
            and self._own(history.personhood).mean() <= 0
            and self._own(odds).mean() < PERSON_ODDS
        )

    def is_flutter(self) -> bool:
        """Whether it is something like a curtain's edge, which should be learnt as noise."""
        is_thin = self.area < STOUT * max(self.person.box[2:]) ** 2
        return is_thin and self._failed_trial() and not self._is_walker()

    def _is_small(self) -> bool:
        return self.height < FURNITURE_HEIGHT * self.picture_rows

    def _is_walker(self) -> bool:
        is_recent = self.seen_s - self.walked_s < WALKER_PATIENCE_S
        return is_recent and self.area >= WALKER_AREA * self.walked_area

    def _failed_trial(self) -> bool:
        trial_s = TRIAL_S if self.looks >= TRIAL_LOOKS else BUSY_TRIAL_S
        return self.recognition <= 0 and self.seen_s - self.born_s >= trial_s

    def _has_been_still(self, history: History, duration_s: float) -> bool:
        return bool((self._own(history.still_s) >= duration_s).mean() >= STILL_SHARE)

    def _own(self, layer: Plane) -> Plane:
        return layer[self.window][self.person.mask.view(np.bool_)]


class Suspects:
    def __init__(self, time_s: float) -> None:
        self.present: list[Suspect] = []
        self._tracker = Tracker()
        self._known: dict[int, Suspect] = {}
        self._saved_looks = MAX_SAVED_LOOKS
        self._time_s = time_s

    def update(self, pieces: Pieces, time_s: float) -> None:
        earned = LOOKS_PER_S * (time_s - self._time_s)
        self._saved_looks, self._time_s = min(self._saved_looks + earned, MAX_SAVED_LOOKS), time_s
        self._known = {track: s for track, s in self._known.items() if time_s - s.seen_s <= LOST_S}
        self.present = []
        for person in self._tracker.follow(pieces, time_s):
            new = Suspect(person, pieces.shape[0], time_s, time_s)
            suspect = self._known.setdefault(person.track, new)
            suspect.follow(person, time_s)
            self.present.append(suspect)

    def next_to_look_at(self, trust: Plane, moved: Mask) -> Suspect | None:
        """Choose the body that is most overdue, if any is, and spend a look on it."""
        due = [s for s in self.present if self._can_afford(s) and _is_due(s, trust, moved)]
        if not due:
            return None
        self._saved_looks -= 1
        return max(due, key=lambda s: (s.seen_s - max(s.looked_s, s.born_s - TRIAL_S)) * s.height)

    def _can_afford(self, suspect: Suspect) -> bool:
        is_new = suspect.looks < TRIAL_LOOKS
        return self._saved_looks >= 1 + (0 if is_new else KEPT_FOR_NEWCOMERS)


def _is_due(suspect: Suspect, trust: Plane, moved: Mask) -> bool:
    waited_s, age_s = suspect.seen_s - suspect.looked_s, suspect.seen_s - suspect.born_s
    if waited_s < MIN_LOOK_GAP_S or not age_s:
        return False
    if waited_s >= min(GAP_PER_AGE * age_s, MAX_LOOK_GAP_S):
        return True
    doubtful = np.count_nonzero(moved[suspect.window] & (trust[suspect.window] < 0))
    return bool(doubtful > DOUBTFUL_SHARE * suspect.area)
