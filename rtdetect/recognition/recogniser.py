"""Turns one source's silhouettes into detections."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from rtdetect.detection import Detection
from rtdetect.features.descriptor import Describer
from rtdetect.recognition import evidence
from rtdetect.recognition.emissions import new_emission
from rtdetect.recognition.footing import Footing
from rtdetect.recognition.model_file import ModelSet
from rtdetect.recognition.spotter import Report, Spotter
from rtdetect.silhouette import Mask, Silhouette, SilhouetteFrame

# After a longer absence a person starts afresh, so that a gap never looks like a movement.
LONGEST_GAP_S = 0.45
# Sensitivity 0 multiplies the odds that an event needs by this, and sensitivity 1 divides them.
SENSITIVITY_ODDS = 12.0


@dataclass(frozen=True)
class TrackView:
    """One person's templates, as 0 to 255 pictures, and each HMM's current probability."""

    track: int
    silhouette: Mask
    mhi: Mask
    mei: Mask
    scores: tuple[float, ...]


class _Person:
    def __init__(
        self,
        models: ModelSet,
        silhouette: Silhouette,
        thresholds: list[float],
        numbers: Iterator[int],
    ) -> None:
        self.describer = Describer(models.features)
        self.spotter = Spotter(models.hmms, thresholds)
        self.silhouette = silhouette
        self.seen_s = 0.0
        self._emission = new_emission(models)
        self._footing = Footing()
        self._lookahead = models.lookahead
        self._unjudged_s: deque[float] = deque()
        self._numbers = numbers
        self._number = 0

    def update(self, silhouette: Silhouette, time_s: float) -> list[Report]:
        self.silhouette, self.seen_s = silhouette, time_s
        probabilities = self._emission(self.describer.update(silhouette))
        doubted = self._footing.update(silhouette, time_s)
        self._unjudged_s.append(time_s)
        if len(self._unjudged_s) <= self._lookahead:
            return []
        return self.spotter.update(probabilities, self._unjudged_s.popleft(), doubted=doubted)

    def flush(self, *, in_view: bool) -> list[Report]:
        """Hold the last pose for long enough to judge the last frames, if it is still in view.

        Someone who vanished was leaving, or being hidden: their last frames are not a movement.
        """
        reports = []
        for _ in range(self._lookahead if in_view else 0):
            reports += self.update(self.silhouette, self.seen_s)
        return reports + self.spotter.flush()

    def detections(self, reports: list[Report], known_s: float) -> Iterator[Detection]:
        for phase, seen in reports:
            if phase == "start":
                self._number = next(self._numbers)
            yield Detection(
                number=self._number,
                phase=phase,
                track=self.silhouette.track,
                activity=seen.activity,
                side=seen.side,
                start=seen.start,
                end=seen.end,
                time=known_s,
                repetitions=seen.repetitions,
                score=seen.score,
                box=self.silhouette.box,
            )


class Recogniser:
    """Holds one small state per person in view."""

    def __init__(self, models: ModelSet, *, sensitivity: float = 0.5) -> None:
        self._models = models
        self._thresholds: list[float] = []
        self.sensitivity = sensitivity
        self._people: dict[int, _Person] = {}
        self._numbers = count(1)
        self._time_s = self._known_s = 0.0

    @property
    def sensitivity(self) -> float:
        """From 0, for the fewest false events, to 1, for the fewest misses."""
        return self._sensitivity

    @sensitivity.setter
    def sensitivity(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise ValueError(f"sensitivity must be from 0 to 1, not {value}")
        self._sensitivity = value
        factor = SENSITIVITY_ODDS ** (1 - 2 * value)
        odds = [factor * hmm.threshold / (1 - hmm.threshold) for hmm in self._models.hmms]
        self._thresholds[:] = [needed / (1 + needed) for needed in odds]

    @property
    def tracks(self) -> int:
        """How many people it holds a state for, those just lost included."""
        return len(self._people)

    def update(self, frame: SilhouetteFrame) -> list[Detection]:
        """Advance by one frame and return the detections that it settles."""
        self._time_s = frame.time_s
        self._known_s = max(self._known_s, frame.known_s, frame.time_s)
        detections: list[Detection] = []
        for track, person in list(self._people.items()):
            if frame.time_s - person.seen_s > LONGEST_GAP_S:
                detections += self._end(track)
        for silhouette in frame.people:
            if silhouette.track not in self._people:
                self._people[silhouette.track] = _Person(
                    self._models, silhouette, self._thresholds, self._numbers
                )
            person = self._people[silhouette.track]
            if reports := person.update(silhouette, frame.time_s):
                detections += person.detections(reports, self._known_s)
        return detections

    def flush(self) -> list[Detection]:
        """End everyone's movements, as when the source stops."""
        return [each for track in list(self._people) for each in self._end(track)]

    def inspect(self) -> list[TrackView]:
        views = []
        for track, person in self._people.items():
            templates = person.describer.templates
            scores = person.spotter.evidence.latest().sum(axis=1)
            mhi = templates.mhi * np.uint8(255 // templates.tau)
            silhouette, mei = templates.silhouette * np.uint8(255), templates.mei * np.uint8(255)
            views.append(TrackView(track, silhouette, mhi, mei, tuple(scores.tolist())))
        return views

    def _end(self, track: int) -> Iterator[Detection]:
        person = self._people.pop(track)
        return person.detections(person.flush(in_view=person.seen_s == self._time_s), self._known_s)


def warm_up(models: ModelSet) -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    block = Silhouette(1, np.ones((60, 15), np.uint8), (0, 0), 1.0, (0, 0, 15, 60), (False,) * 4)
    recogniser = Recogniser(models)
    recogniser.update(SilhouetteFrame(0.0, 0.0, (block,)))
    recogniser.flush()
    evidence.warm_up(models.hmms)
