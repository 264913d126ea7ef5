"""rtdetect, plain decoding and MediaPipe Pose, in short turns.

A shared host's speed can halve from one second to the next, so runs that follow each other cannot
be subtracted. Here `replay` is suspended after each half second of work. The decoder then takes the
very frames that it played, and MediaPipe takes a second of video. Start-up is never counted.
"""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from costs import plain_frames
from inputs import Inputs, Video
from processes import RTDETECT, Running, free_address
from report import figure

from rtdetect.stream.subscriber import Subscription

TURNS = 16
TURN_S = 0.4  # the first status after this ends a turn
SETTLED_S = 30.0  # of video, which is played before the first turn
POSE_FRAMES_PER_TURN = 25
TIMES_LESS_IN_ALL, TIMES_LESS_BEYOND_DECODING = 10, 20


class Pose:
    """Drives pose.py."""

    def __init__(self, inputs: Inputs, videos: Sequence[Video], most: int, fps: float = 0) -> None:
        script, paths = Path(__file__).with_name("pose.py"), (each.path for each in videos)
        command = list(map(str, (inputs.mediapipe, script, fps, most, *paths)))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, text=True, **pipes)
        self.decoding_ms = self.rest_ms = self.seen_share = 0.0

    def advance(self, frames: int) -> None:
        print(frames, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, "MediaPipe ended: check that the Python given as --mediapipe can import it"
        decoding_s, rest_s, self.seen_share = json.loads(answer)
        self.decoding_ms, self.rest_ms = 1000 * decoding_s, 1000 * rest_s

    def close(self) -> None:
        self._process.communicate()


class Costs(NamedTuple):
    """CPU milliseconds a frame."""

    own_ms: float
    floor_ms: float
    saw_people: bool
    messages: int  # of events
    played_s: float  # of video


class Replay:
    """Follows a running `replay` by its statuses."""

    def __init__(self, running: Running, subscription: Subscription) -> None:
        self.running = running
        self.saw_people = False
        self._statuses = running.statuses(subscription)
        self._played: dict[str, tuple[int, float]] = {}

    @property
    def frames(self) -> int:
        return sum(frames for frames, _ in self._played.values())

    @property
    def played_s(self) -> float:
        return sum(seconds for _, seconds in self._played.values())

    def costs(self, own_ms: float, floor_ms: float) -> Costs:
        messages = len(self.running.output.read_text().splitlines())
        return Costs(own_ms, floor_ms, self.saw_people, messages, self.played_s)

    def settle(self, video_s: float) -> None:
        while self.played_s < video_s:
            self._hear()

    def play(self, wall_s: float) -> None:
        """Return just after a status, so that `frames` is up to date."""
        until_s = time.monotonic() + wall_s
        while time.monotonic() < until_s:
            self._hear()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        family = self.running.family()
        for process in reversed(family):
            process.suspend()
        try:
            yield
        finally:
            for process in family:
                process.resume()

    def _hear(self) -> None:
        status = next(self._statuses)
        self._played[status.source] = status.frames, status.time
        self.saw_people |= status.people > 0


@contextmanager
def replaying(*arguments: object) -> Iterator[Replay]:
    address = free_address()
    command = (*RTDETECT, "replay", "--json", "--publish", address, *arguments)
    with Running(*command) as running, Subscription(address, statuses=True) as subscription:
        yield Replay(running, subscription)


def in_turns(
    inputs: Inputs, videos: Sequence[Video], pose: Pose | None = None, turns: int = TURNS
) -> Costs:
    """The videos must outlast the turns."""
    decoded, done, floor_s = plain_frames(videos), 0, 0.0
    with (
        closing(pose) if pose else nullcontext(),
        replaying("--fast", *(video.path for video in videos)) as replay,
    ):
        replay.settle(SETTLED_S)
        for turn in range(1 + max(2, round(turns * inputs.length))):
            replay.play(TURN_S)
            with replay.suspended():
                began_s = time.process_time()
                done += sum(1 for _ in islice(decoded, replay.frames - done))
                floor_s += time.process_time() - began_s
                own_s = replay.running.cpu_s()
                if not turn:
                    before = own_s, floor_s, done
                if pose:
                    pose.advance(POSE_FRAMES_PER_TURN)
        per_frame = 1000 / (done - before[2])
        return replay.costs((own_s - before[0]) * per_frame, (floor_s - before[1]) * per_frame)


def compare_with_pose(costs: Costs, pose: Pose, *, in_all: bool) -> None:
    """`in_all` says whether the target with decoding included applies."""
    assert costs.saw_people, "rtdetect saw nobody"
    assert pose.seen_share > 0.1, f"MediaPipe saw somebody in {pose.seen_share:.0%} of the frames"
    pose_ms = pose.decoding_ms + pose.rest_ms
    figure("decoding alone", costs.floor_ms, "ms a frame")
    figure("rtdetect", costs.own_ms, "ms a frame")
    figure("MediaPipe Pose", pose_ms, "ms a frame")
    target = TIMES_LESS_IN_ALL if in_all else None
    figure("less CPU, in all", pose_ms / costs.own_ms, "times", at_least=target)
    assert costs.own_ms > costs.floor_ms, "rtdetect cost less than decoding: the runs are too short"
    beyond, target = pose.rest_ms / (costs.own_ms - costs.floor_ms), TIMES_LESS_BEYOND_DECODING
    figure("less CPU, with decoding subtracted from both", beyond, "times", at_least=target)
