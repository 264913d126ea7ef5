"""Decides when a window is an event. One movement gives one event."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from rtdetect.activities import FACING_ACTIVITIES, Side
from rtdetect.detection import Phase
from rtdetect.recognition.evidence import LONGEST_FRAMES, Evidence, Window
from rtdetect.recognition.model_file import Hmm

SURE = 0.96  # a movement this likely is announced without waiting for it to finish
MIN_LOG_RATIO = 3.0
SHARED_FRAMES = 2  # by which an event may reach back into the one before
SURE_FRAMES = 3
UNPLANTED_DOUBT = 8  # without a footing, a change of posture is this much likelier to be wrong
RIVAL_UNDER_WAY = 0.5
BOUT_CYCLES = 0.6  # before a bout is announced
UNSEEN_CYCLES = 0.35  # a bout's first and last swings blend into the movements round it
BOUT_KEEPS_GOING = 0.3
BOUT_PAUSE_FRAMES = 7
FACES_ONE_WAY = 0.8  # the share of a facing activity that one twin must have


class Sighting(Struct, frozen=True):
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
    """Follows one person, who does one activity at a time.

    `thresholds` holds the score that each HMM's events need. Its owner may change it at any time.
    """

    def __init__(self, hmms: tuple[Hmm, ...], thresholds: list[float]) -> None:
        self.evidence = Evidence(hmms)
        self._hmms = hmms
        self._single = np.array([not hmm.cyclic for hmm in hmms])
        self._thresholds = thresholds
        self._times_s: deque[float] = deque(maxlen=LONGEST_FRAMES)
        self._doubted: tuple[str, ...] = ()
        self._unclaimed = 0  # frames that no event has taken
        self._held: _Candidate | None = None

    def update(
        self, probabilities: NDArray[np.float32], time_s: float, *, doubted: tuple[str, ...] = ()
    ) -> list[Report]:
        self._doubted = doubted
        self.evidence.push(probabilities)
        self._times_s.append(time_s)
        self._unclaimed = min(self._unclaimed + 1, LONGEST_FRAMES)
        reports: list[Report] = []
        if held := self._held:
            cyclic = self._hmms[held.hmm].cyclic
            reports += self._follow_bout(held) if cyclic else self._follow_movement(held)
        if not self._held or not self._held.announced or self._held.paused:
            reports += self._look()
        return reports

    def flush(self) -> list[Report]:
        """Settle the movement under way."""
        held, self._held = self._held, None
        if not held or not (held.announced or self._passes(held)):
            return []
        self._unclaimed = min(self._unclaimed, held.paused + SHARED_FRAMES)
        start: list[Report] = [] if held.announced else [("start", held.sighting)]
        return [*start, ("end", held.sighting)]

    def _passes(self, candidate: _Candidate) -> bool:
        return candidate.sighting.score >= self._thresholds[candidate.hmm]

    def _announce_if_sure(self, candidate: _Candidate) -> list[Report]:
        sure = self._hmms[candidate.hmm].cyclic or candidate.sighting.score >= SURE
        candidate.announced = sure and self._passes(candidate)
        return [("start", candidate.sighting)] if candidate.announced else []

    def _look(self) -> list[Report]:
        """Let the best window replace a candidate that is weaker, or a bout that has paused."""
        held, longest, to_beat = self._held, self._unclaimed, MIN_LOG_RATIO
        after_bout = bool(held and held.announced)
        if held and after_bout:
            longest = min(longest, held.paused + SHARED_FRAMES)
        elif held:
            to_beat = held.log_ratio
        for window in self.evidence.windows(longest):
            hmm = self._hmms[window.hmm]
            if window.log_ratio <= to_beat:
                break
            if held and self._hmms[held.hmm].activity == hmm.activity:
                continue
            rival = _Candidate(window.hmm, self._sighting(window), window.log_ratio)
            if (hmm.cyclic or after_bout) and not self._passes(rival):
                continue
            if hmm.cyclic:
                rival.cycles = self.evidence.cycles(window.hmm, window.frames)
                if rival.cycles < BOUT_CYCLES:
                    continue
            reports = self.flush() if after_bout else []
            self._held = rival
            return reports + self._announce_if_sure(rival)
        return []

    def _follow_movement(self, held: _Candidate) -> list[Report]:
        """A movement is over when its window stops gaining."""
        own = (held.hmm, self.evidence.twins[held.hmm])
        window = next((w for w in self.evidence.windows(self._unclaimed) if w.hmm in own), None)
        if not window or window.log_ratio <= held.log_ratio:
            if not held.announced and self._runs_into_another(own):
                self._held = None
            return self.flush()
        held.log_ratio, seen = window.log_ratio, self._sighting(window)
        if held.announced:
            score = max(seen.score, held.sighting.score)
            held.sighting = replace(held.sighting, end=seen.end, score=score)
            return []
        held.sighting = seen
        return self._announce_if_sure(held)

    def _runs_into_another(self, own: tuple[int, int]) -> bool:
        """Whether a rival is already past its start, as when leaning turns into sitting down."""
        under_way = self.evidence.latest()[:, 1:].sum(axis=1) * self._single
        return bool(under_way.sum() - under_way[list(set(own))].sum() > RIVAL_UNDER_WAY)

    def _follow_bout(self, bout: _Candidate) -> list[Report]:
        bout.paused += 1
        if self.evidence.activity(bout.hmm, 1) < BOUT_KEEPS_GOING:
            return self.flush() if bout.paused >= BOUT_PAUSE_FRAMES else []
        bout.cycles += self.evidence.cycles(bout.hmm, bout.paused)
        bout.paused, before = 0, bout.sighting
        repetitions = max(before.repetitions, round(bout.cycles + UNSEEN_CYCLES))
        bout.sighting = replace(before, end=self._times_s[-1], repetitions=repetitions)
        return [("update", bout.sighting)] if repetitions > before.repetitions else []

    def _sighting(self, window: Window) -> Sighting:
        hmm, twin = self._hmms[window.hmm], self.evidence.twins[window.hmm]
        # A movement's first frames look like many others, so the later ones give the score.
        later = max(SURE_FRAMES, (window.frames + 1) // 2)
        best = None if hmm.cyclic else max(SURE_FRAMES, hmm.shortest // 2)
        score = self.evidence.activity(window.hmm, later, best=best)
        if hmm.activity in self._doubted:
            score /= score + UNPLANTED_DOUBT * (1 - score)
        own_share = self.evidence.own_share(window.hmm, window.frames)
        side = hmm.side if own_share >= 0.5 else self._hmms[twin].side
        if hmm.activity in FACING_ACTIVITIES and max(own_share, 1 - own_share) < FACES_ONE_WAY:
            side = None
        start_s = self._times_s[-min(window.frames, len(self._times_s))]
        return Sighting(hmm.activity, side, start_s, self._times_s[-1], min(1.0, score))
