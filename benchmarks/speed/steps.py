"""The capture side's steps in this process, for the parts that time them or need their results."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rtdetect.capture.cutter import Cutter
from rtdetect.capture.decoding import open_file
from rtdetect.capture.subtractor import Subtractor, working_size
from rtdetect.capture.ticks import Ticker
from rtdetect.silhouette import SilhouetteFrame
from rtdetect.stream.packing import pack
from rtdetect.stream.protocol import PackedPerson, Tick, pack_request

T = TypeVar("T")
SIZE = (640, 480)


class Stopwatch:
    """Adds up CPU time under names."""

    def __init__(self) -> None:
        self.spent_s: defaultdict[str, float] = defaultdict(float)

    def __call__(self, name: str, step: Callable[..., T], *arguments: object) -> T:
        began_s = time.process_time()
        result = step(*arguments)
        self.spent_s[name] += time.process_time() - began_s
        return result


def silhouette_frames(path: Path, timed: Stopwatch | None = None) -> Iterator[SilhouetteFrame]:
    timed = timed or Stopwatch()
    frames, ticker = open_file(str(path)).frames, Ticker()
    subtractor, cutter = Subtractor(), Cutter(SIZE)
    while frame := timed("decode", next, frames, None):
        if ticker.advance(frame.time_s):
            picture = timed("shrink", frame.channels, working_size(*frame.size))
            for found in timed("subtract", subtractor.update, picture, frame.time_s):
                yield from timed(
                    "track and crop", cutter.follow, found.pieces, found.time_s, found.known_s
                )


def tick(source: str, seq: int, time_s: float, people: Sequence[PackedPerson]) -> list[bytes]:
    return pack_request(
        Tick(
            session=source,
            source=source,
            seq=seq,
            time=time_s,
            known=time_s,
            size=SIZE,
            sent=time.monotonic(),
            age=0.0,
            people=list(people),
        )
    )


def message(seq: int, frame: SilhouetteFrame) -> list[bytes]:
    return tick("0123456789ab", seq, frame.time_s, [pack(person) for person in frame.people])
