"""The capture processes of one command: how many there are, and when each starts."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate

from rtdetect.events import Event
from rtdetect.stream.child import BAD_INPUT_STATUS, BAD_SOURCE_STATUS
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.supervision import SourceClocks, Supervised

# More would queue for one interpreter, and make the process large.
CAMERAS_PER_PROCESS = 4
# Loading a process, or learning a background, would make the cameras that already run drop frames.
# So all load first, and the next camera waits for longer as the cores fill up.
LOADING_PATIENCE_S = 30.0
GAP_S = 0.1  # for each camera that a core has, and shared among the cores
# One more process for a replay must find this much to do: about twice what it costs to start.
WORTH_A_PROCESS_S = 2.0
FINISHED = (0, BAD_SOURCE_STATUS)


@dataclass(slots=True)
class _Member:
    process: Supervised
    job: CaptureJob
    heard_s: float = -math.inf
    loaded: bool = False

    def await_loading(self) -> None:
        self.loaded = bool(self.process.child.answer())

    @property
    def is_held(self) -> bool:
        """A process that has died starts again without waiting for the others."""
        process = self.process
        return self.job.held and not process.restarted and process.child.status is None


class Crew:
    """The first process starts alone, so that only one compiles kernels or refuses bad input."""

    def __init__(self, job: CaptureJob) -> None:
        self._job = job
        self._unstarted = deque(_divided(job))
        self._members: list[_Member] = []
        self._member_of: dict[str, _Member] = {}
        self._clocks = SourceClocks()
        self._worker = ""
        self._begun: set[str] = set()
        self._begun_s = math.inf
        self._enlist(self._unstarted.popleft())

    def start(self, worker: str) -> None:
        self._worker = worker
        self._assign(self._members[0])

    def note(self, message: Event | Status) -> None:
        self._clocks.note(message)
        if member := self._member_of.get(message.source):
            member.heard_s = time.monotonic()
            self._begun.add(message.source)
            self._begun_s = min(self._begun_s, member.heard_s)

    def grow(self) -> None:
        """Call often. It starts the processes whose time has come."""
        if self._job.shared:
            for _ in range(self._helpers_wanted()):
                self._assign(self._enlist(self._job))
        elif not self._unstarted:
            self._release()
        elif self._members[0].loaded or self._begun:
            while self._unstarted:
                self._assign(self._enlist(self._unstarted.popleft()))

    @property
    def working(self) -> bool:
        """Whether some are still at it, and none has failed."""
        statuses = {member.process.child.status for member in self._members}
        return None in statuses and statuses <= {None, *FINISHED}

    def keep_up(self) -> bool:
        """Restart what has died. Return False for bad input, which no restart would mend."""
        statuses = [member.process.child.status for member in self._members]
        for member, status in zip(self._members, statuses, strict=True):
            if status == BAD_INPUT_STATUS and not member.process.restarted:
                return False
            if status not in (None, *FINISHED) or (status == 0 and member.job.endless):
                names = (source.name for source in member.job.sources)
                reached_s = self._clocks.read(names)
                member.process.revive(replace(member.job, reached_s=reached_s, waits_s=()))
        all_over = not self._unstarted and all(status in FINISHED for status in statuses)
        return not (all_over and BAD_SOURCE_STATUS in statuses)

    def kill_hung(self, patience_s: float) -> None:
        for member in self._members:
            if member.job.endless:  # a recording may pause for as long as it likes
                member.process.kill_if_hung(member.heard_s, patience_s)

    @property
    def worst(self) -> tuple[str, int]:
        """The name and exit status of the process that fared worst so far."""
        outcomes = [(each.process.name, each.process.child.status or 0) for each in self._members]
        return max(outcomes, key=lambda outcome: (outcome[1] not in FINISHED, bool(outcome[1])))

    def stop(self, grace_s: float) -> None:
        deadline_s = time.monotonic() + grace_s
        for member in self._members:
            member.process.child.ask_to_stop()
        for member in self._members:
            member.process.child.stop(max(0.0, deadline_s - time.monotonic()))

    def _enlist(self, job: CaptureJob) -> _Member:
        module = "rtdetect.cluster.client" if job.cluster else "rtdetect.stream.capture"
        member = _Member(Supervised("cluster" if job.cluster else "capture", module), job)
        self._members.append(member)
        self._member_of.update((source.name, member) for source in job.sources)
        return member

    def _assign(self, member: _Member) -> None:
        member.job = replace(member.job, worker=self._worker)
        member.process.child.assign(member.job)
        if member.job.held:
            threading.Thread(target=member.await_loading, daemon=True).start()

    def _release(self) -> None:
        held = [member for member in self._members if member.is_held]
        is_late = any(
            time.monotonic() - each.process.began_s > LOADING_PATIENCE_S
            for each in held
            if not each.loaded
        )
        if is_late or all(member.loaded for member in held):
            for member in (each for each in held if each.loaded):
                member.job = replace(member.job, waits_s=())
                member.process.child.release()

    def _helpers_wanted(self) -> int:
        """Guess the work that is left from how long the files so far have taken."""
        if not self._begun:
            return 0
        files_left = len(self._member_of) - len(self._begun)
        left_s = files_left * (time.monotonic() - self._begun_s) / len(self._begun)
        worthwhile = min(files_left, int(left_s / WORTH_A_PROCESS_S))
        return worthwhile and min(1 + worthwhile, _cores()) - len(self._members)


def _divided(job: CaptureJob) -> list[CaptureJob]:
    """A job for each process."""
    remote = job.remote
    away = {each.sources[0].name for each in remote}
    local = tuple(each for each in job.playlists if each.sources[0].name not in away)
    count = math.ceil(len(local) / CAMERAS_PER_PROCESS)
    here = [replace(job, playlists=local[first::count], cluster=None) for first in range(count)]
    if count > 1:
        waits_s = tuple(accumulate(GAP_S * begun / _cores() ** 2 for begun in range(len(local))))
        here = [replace(each, waits_s=waits_s[n::count]) for n, each in enumerate(here)]
    return [replace(job, playlists=remote), *here] if remote else here


@cache
def _cores() -> int:
    import joblib  # which heeds both the affinity mask and a container's quota

    return int(joblib.cpu_count())
