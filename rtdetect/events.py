"""The event message, and how a detection becomes one."""

import json
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import msgspec

from rtdetect.activities import Side
from rtdetect.detection import Detection, Phase
from rtdetect.zones import Polygon, Size, zones_at


@dataclass(frozen=True, slots=True)
class Event:
    """One message about one movement. docs/protocol.md describes the fields."""

    id: str
    seq: int
    phase: Phase
    source: str
    track: int
    activity: str
    side: Side | None
    start: float
    end: float
    time: float
    repetitions: int
    score: float
    box: tuple[int, int, int, int]
    zones: tuple[str, ...]
    live: bool
    wall_time: str

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    def to_json(self) -> str:
        """One line of ASCII, which passes through any encoding."""
        text = msgspec.json.format(msgspec.json.encode(self), indent=0)  # five times as fast
        return text.decode() if text.isascii() else json.dumps(self.to_dict())


FIELDS = tuple(field.name for field in fields(Event))


def wall_time(moment: datetime | None = None) -> str:
    """Format a UTC moment, by default now, so that the texts sort as the moments do."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class EventMaker:
    """Turns one recogniser's detections into events, numbered from 1."""

    def __init__(
        self,
        source: str,
        *,
        live: bool,
        zones: Mapping[str, Polygon] | None = None,
        activities: Collection[str] | None = None,
    ) -> None:
        self._source = source
        self._live = live
        self._zones = zones or {}
        self._activities = activities
        self._prefix = secrets.token_hex(6)
        self._seq = 0
        self._open_zones: dict[int, tuple[str, ...]] = {}

    def make(self, detections: Iterable[Detection], size: Size) -> list[Event]:
        return [
            self._event(detection, size)
            for detection in detections
            if self._activities is None or detection.activity in self._activities
        ]

    def _event(self, found: Detection, size: Size) -> Event:
        # Zones are fixed at the start, so that a filter by zone passes an event whole.
        if found.phase == "start":
            self._open_zones[found.number] = zones_at(self._zones, found.box, size)
        zones = self._open_zones[found.number]
        if found.phase == "end":
            del self._open_zones[found.number]
        self._seq += 1
        left, top, width, height = map(int, found.box)
        return Event(
            id=f"{self._prefix}-{found.number}",
            seq=self._seq,
            phase=found.phase,
            source=self._source,
            track=int(found.track),
            activity=found.activity,
            side=found.side,
            start=round(float(found.start), 3),
            end=round(float(found.end), 3),
            time=round(float(found.time), 3),
            repetitions=int(found.repetitions),
            score=round(float(found.score), 3),
            box=(left, top, width, height),
            zones=zones,
            live=self._live,
            wall_time=wall_time(),
        )
