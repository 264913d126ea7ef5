"""What the recognition core reports, before it has an id, a source and a wall time."""

from typing import Literal

from msgspec import Struct

from rtdetect.activities import Side

Phase = Literal["start", "update", "end"]


class Detection(Struct, frozen=True):
    number: int  # the same for all phases of one event, and unique within its Recogniser
    phase: Phase
    track: int
    activity: str
    side: Side | None
    start: float
    end: float
    time: float
    repetitions: int
    score: float
    box: tuple[int, int, int, int]
