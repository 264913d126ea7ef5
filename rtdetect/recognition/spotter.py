"""Decides when a window is an event. One movement gives one event."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rtdetect.activities import FACING_ACTIVITIES, Side
from rtdetect.detection import Phase
from rtdetect.recognition.evidence import LONGEST_FRAMES, Evidence, Window
from rtdetect.recognition.model_file import Hmm

SURE = 0.9  # a movement this likely is announced without waiting for it to finish
MIN_LOG_RATIO = 3.0
SHARED_FRAMES = 2  # by which an event may reach back into the one before
SURE_FRAMES = 3
BOUT_CYCLES = 0.6  # before a bout is announced
BOUT_KEEPS_GOING = 0.3
BOUT_PAUSE_FRAMES = 7
FACES_ONE_WAY = 0.8  # the share of a facing activity that one twin must have


@dataclass(frozen=True, slots=True)
class Sighting:
    activity: str
    side: Side | None
    start: float
    end: float
    score: float
    repetitions: int = 1


@dataclass(slots=True)
class _Candidate:
    hmm: int
    sighting: Sighting
    log_ratio: float
    cycles: float = 0.0
    announced: bool = False
    paused: int = 0


Report = tuple[Phase, Sighting]


class Spotter:
    """Follows one person, who does one activity at a time."""

    def __init__(self, hmms: tuple[Hmm, ...]) -> None:
        self.evidence = Evidence(hmms)
        self._hmms = hmms
        self._times_s: deque[float] = deque(maxlen=LONGEST_FRAMES)
        self._unclaimed = 0  # frames that no event has taken
        self._candidate: _Candidate | None = None

    def update(
        self, probabilities: NDArray[np.float32], time_s: float, threshold: float
    ) -> list[Report]:
        self.evidence.push(probabilities)
        self._times_s.append(time_s)
        self._unclaimed = min(self._unclaimed + 1, LONGEST_FRAMES)
        reports: list[Report] = []
        if self._candidate:
            follow = (
                self._follow_bout
                if self._hmms[self._candidate.hmm].cyclic
                else self._follow_movement
            )
            reports += follow(self._candidate, threshold)
        if not self._candidate or not self._candidate.announced or self._candidate.paused:
            reports += self._look(threshold)
        return reports

    def flush(self, threshold: float) -> list[Report]:
        """Settle the movement under way."""
        candidate, self._candidate = self._candidate, None
        if not candidate or not (candidate.announced or candidate.sighting.score >= threshold):
            return []
        self._unclaimed = min(self._unclaimed, candidate.paused + SHARED_FRAMES)
        start: list[Report] = [] if candidate.announced else [("start", candidate.sighting)]
        return [*start, ("end", candidate.sighting)]

    def _look(self, threshold: float) -> list[Report]:
        """Let the best window replace a candidate that is weaker, or a bout that has paused."""
        held = self._candidate
        longest = (
            min(self._unclaimed, held.paused + SHARED_FRAMES)
            if held and held.announced
            else self._unclaimed
        )
        for window in self.evidence.windows(longest):
            if window.log_ratio < MIN_LOG_RATIO or (
                held and not held.announced and window.log_ratio <= held.log_ratio
            ):
                break
            if held and self._hmms[held.hmm].activity == self._hmms[window.hmm].activity:
                continue
            cyclic = self._hmms[window.hmm].cyclic
            rival = _Candidate(window.hmm, self._sighting(window), window.log_ratio)
            if cyclic:
                rival.cycles = self.evidence.cycles(window.hmm, window.frames)
                if rival.cycles < BOUT_CYCLES or rival.sighting.score < threshold:
                    continue
            elif held and held.announced and rival.sighting.score < threshold:
                continue
            reports = self.flush(threshold) if held and held.announced else []
            self._candidate = rival
            if cyclic or rival.sighting.score >= max(SURE, threshold):
                rival.announced = True
                reports.append(("start", rival.sighting))
            return reports
        return []

    def _follow_movement(self, candidate: _Candidate, threshold: float) -> list[Report]:
        """A movement is over when its window stops gaining."""
        own = (candidate.hmm, self.evidence.twins[candidate.hmm])
        window = next((w for w in self.evidence.windows(self._unclaimed) if w.hmm in own), None)
        if not window or window.log_ratio <= candidate.log_ratio:
            return self.flush(threshold)
        candidate.log_ratio, seen = window.log_ratio, self._sighting(window)
        if candidate.announced:
            score = max(seen.score, candidate.sighting.score)
            candidate.sighting = replace(candidate.sighting, end=seen.end, score=score)
            return []
        candidate.sighting, candidate.announced = seen, seen.score >= max(SURE, threshold)
        return [("start", seen)] if candidate.announced else []

    def _follow_bout(self, bout: _Candidate, threshold: float) -> list[Report]:
        probability = float(self.evidence.activity(bout.hmm, 1)[0])
        bout.paused += 1
        if probability < BOUT_KEEPS_GOING:
            return self.flush(threshold) if bout.paused >= BOUT_PAUSE_FRAMES else []
        bout.cycles += self.evidence.cycles(bout.hmm, bout.paused)
        bout.paused, before = 0, bout.sighting
        repetitions = max(before.repetitions, round(bout.cycles))
        bout.sighting = replace(before, end=self._times_s[-1], repetitions=repetitions)
        return [("update", bout.sighting)] if repetitions > before.repetitions else []

    def _sighting(self, window: Window) -> Sighting:
        hmm, twin = self._hmms[window.hmm], self.evidence.twins[window.hmm]
        # A movement's first frames look like many others, so the later ones give the score.
        later = self.evidence.activity(window.hmm, max(SURE_FRAMES, (window.frames + 1) // 2))
        score = later.mean() if hmm.cyclic else np.sort(later)[-SURE_FRAMES:].mean()
        shares = self.evidence.states(window.frames).sum(axis=(0, 2))
        own_share = shares[window.hmm] / (shares[window.hmm] + shares[twin])
        side = hmm.side if own_share >= 0.5 else self._hmms[twin].side
        if hmm.activity in FACING_ACTIVITIES and max(own_share, 1 - own_share) < FACES_ONE_WAY:
            side = None
        start_s = self._times_s[-min(window.frames, len(self._times_s))]
        return Sighting(hmm.activity, side, start_s, self._times_s[-1], min(1.0, float(score)))
