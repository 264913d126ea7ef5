"""Events on standard output; progress, camera status and the summary on standard error."""

import logging
import sys
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Self

from rtdetect.events import Event
from rtdetect.stream.protocol import Status

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger(__name__)


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def label(event: Event) -> str:
    side = f" ({event.side})" if event.side else ""
    count = f" x{event.repetitions}" if event.repetitions > 1 else ""
    return event.activity + side + count


def describe(event: Event) -> str:
    if event.live:
        when = f"{datetime.fromisoformat(event.wall_time).astimezone():%H:%M:%S}"
    else:
        when = f"{event.start:6.1f} to {event.end:5.1f} s"
    zones = f"  in {', '.join(event.zones)}" if event.zones else ""
    who = f"{event.source}, person {event.track}"
    return printable(f"{when}  {label(event):26} {event.score:4.0%}  {who}{zones}")


def _print(line: str) -> None:
    print(line, flush=True)


class EventPrinter:
    """Prints every message as JSON, or else one line for each event."""

    def __init__(
        self, *, as_json: bool, every_phase: bool = False, write: Callable[[str], None] = _print
    ) -> None:
        self._write = write
        self._as_json = as_json
        self._every_phase = every_phase

    def __call__(self, message: Event | Status) -> None:
        if not isinstance(message, Event):
            return
        if self._as_json:
            self._write(message.to_json())
        elif self._every_phase or _worth_a_line(message):
            self._write(describe(message))


def _worth_a_line(event: Event) -> bool:
    """Someone in front of a camera wants to know at once; a bout's count has to come later."""
    if event.live:
        return event.phase == "start" or (event.phase == "end" and event.repetitions > 1)
    return event.phase == "end"


class StatusLog:
    """Says when a camera comes, goes or relearns its background."""

    def __init__(self) -> None:
        self._said: dict[str, str] = {}
        self._dropped: dict[str, int] = {}

    def __call__(self, status: Event | Status) -> None:
        if not isinstance(status, Status):
            return
        self._dropped[status.source] = status.dropped
        if status.state == "relearning":
            news = "the whole scene changed; relearning the background."
        elif status.state == "offline":
            news = f"offline. {status.detail}"
        elif status.state == "online":
            news = "online."
        else:
            return
        if self._said.get(status.source, None if status.live else "online.") != news:
            log.info("%s", printable(f"{status.source}: {news}"))
        self._said[status.source] = news

    def report_drops(self) -> None:
        for source, dropped in self._dropped.items():
            if dropped:
                log.info("%s: dropped %d stale frames.", printable(source), dropped)


class Summary:
    def __init__(self) -> None:
        self._events: Counter[str] = Counter()
        self._repetitions: Counter[str] = Counter()
        self.played_s: dict[str, float] = {}

    def __call__(self, message: Event | Status) -> None:
        if isinstance(message, Status):
            if message.frames:
                self.played_s[message.source] = message.time
        elif message.phase == "end":
            self._events[message.activity] += 1
            self._repetitions[message.activity] += message.repetitions

    def report(self) -> None:
        if not self.played_s:
            return
        total = self._events.total()
        seconds = sum(self.played_s.values())
        lines = [f"{total} event{'' if total == 1 else 's'} in {seconds:.1f} s of video"]
        for activity, count in self._events.most_common():
            repetitions = self._repetitions[activity]
            extra = f"  ({repetitions} repetitions)" if repetitions > count else ""
            lines.append(f"{count:6}  {printable(activity)}{extra}")
        log.info("%s", "\n".join(lines))


def progress_display(*, time_left: bool) -> "Progress":
    """A bar on standard error that ends in the time left, or else in the time taken."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn() if time_left else progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # piped events must stay in their pipe
        refresh_per_second=4,
    )


class ProgressBar:
    """A context manager that draws only on a terminal. Several files may be under way at once."""

    def __init__(self, files: int = 1) -> None:
        self._files = files
        self._ended = 0
        self._shares: dict[str, float] = {}  # of each file under way, the oldest first
        self._under_way = 0.0  # their sum
        self._bar = progress_display(time_left=True) if sys.stderr.isatty() else None
        if self._bar:
            self._task = self._bar.add_task("Starting", total=None)

    @property
    def done(self) -> float:
        """In files. It starts again when they loop."""
        return self._ended % self._files + self._under_way

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, status: Event | Status) -> None:
        if not isinstance(status, Status):
            return
        self._under_way -= self._shares.get(status.source, 0.0)
        if status.state == "ended":
            self._ended += 1
            self._shares.pop(status.source, None)
            return
        self._shares[status.source] = share = _share(status.time, status.duration)
        self._under_way += share
        if self._bar:
            total = self._files if status.duration or self._files > 1 else None
            self._bar.update(self._task, completed=self.done, total=total)
            if status.source == next(iter(self._shares)):
                self._bar.update(self._task, description=_place(status.source, status.time))

    def show(self, name: str, time_s: float, duration_s: float | None) -> None:
        """Show how far one source has got, for a caller that has no statuses."""
        if self._bar:
            done, total = _share(time_s, duration_s), 1 if duration_s else None
            text = _place(name, time_s)
            self._bar.update(self._task, description=text, completed=done, total=total)


def _share(time_s: float, duration_s: float | None) -> float:
    return time_s / duration_s % 1 if duration_s else 0.0  # a file may loop


def _place(name: str, time_s: float) -> str:
    return f"{printable(name)} {time_s:.0f} s"
