"""Finished events as CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from rtdetect.errors import InputError
from rtdetect.events import Event
from rtdetect.stream.protocol import Status

COLUMNS = (
    *("source", "activity", "side", "start", "end", "repetitions", "score", "track"),
    *("x", "y", "width", "height", "zones", "live", "wall_time", "id"),
)
ENCODING = "utf-8-sig"  # Excel needs the mark to read UTF-8
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class EventTable:
    """Writes a row at each event's end. An earlier table is untouched until there is one."""

    def __init__(self, path: Path, *, append: bool) -> None:
        header = ",".join(COLUMNS).encode(ENCODING)
        earlier = b""
        if path.is_file():
            with path.open("rb") as file:
                earlier = file.read(len(header))
        if earlier not in (b"", header):
            raise InputError(f"{path} exists, and is not a table of events. Choose another name.")
        self._path = path
        self._begun = append and bool(earlier)

    def __call__(self, event: Event | Status) -> None:
        if isinstance(event, Event):
            self.extend([event])

    def extend(self, events: Iterable[Event]) -> None:
        if rows := [_row(event) for event in events if event.phase == "end"]:
            self.begin()
            self._write("a", rows)

    def begin(self) -> None:
        if not self._begun:
            self._write("w", [COLUMNS])
            self._begun = True

    def _write(self, mode: Literal["w", "a"], rows: Iterable[Iterable[object]]) -> None:
        with self._path.open(mode, encoding=ENCODING, newline="") as file:
            csv.writer(file).writerows(rows)


def _row(event: Event) -> list[object]:
    values = event.to_dict() | dict(zip(("x", "y", "width", "height"), event.box, strict=True))
    values |= {"zones": "; ".join(event.zones), "live": str(event.live).lower()}
    return [_inert(values[column]) for column in COLUMNS]


def _inert(value: object) -> object:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
