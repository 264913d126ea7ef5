"""subscribe."""

import logging
import time
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from rtdetect.activities import ACTIVITIES
from rtdetect.cli import options
from rtdetect.events import Event
from rtdetect.outputs.command import CommandRunner
from rtdetect.outputs.table import EventTable
from rtdetect.outputs.terminal import EventPrinter
from rtdetect.stream.child import stop_on_signals
from rtdetect.stream.protocol import EVENTS_ADDRESS
from rtdetect.stream.subscriber import Subscription

WAKE_S = 0.2
SILENCE_S = 3.0
FILTERS, COMMAND = "Filters (each may be repeated)", "Running a program"

log = logging.getLogger(__name__)


class Side(StrEnum):
    left = "left"
    right = "right"


class Phase(StrEnum):
    start = "start"
    update = "update"
    end = "end"


def _filter(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=FILTERS)


def subscribe(
    address: Annotated[
        str, Argument(envvar="RTDETECT_ADDRESS", help="Where the worker publishes.")
    ] = EVENTS_ADDRESS,
    since: Annotated[
        int | None, Option(metavar="SEQ", help="Begin after this seq of the journal; 0 for all.")
    ] = None,
    json: options.Json = False,
    csv: options.Csv = None,
    activity: Annotated[list[str] | None, _filter("NAME", "Only this activity.")] = None,
    side: Annotated[
        list[Side] | None, _filter("left|right", "Only this side of the picture.")
    ] = None,
    source: Annotated[list[str] | None, _filter("NAME", "Only this camera or file.")] = None,
    zone: Annotated[list[str] | None, _filter("NAME", "Only people in this zone.")] = None,
    phase: Annotated[
        list[Phase] | None, _filter("start|update|end", "Only these messages.")
    ] = None,
    command: Annotated[
        str | None,
        Option(
            "--exec",
            metavar="COMMAND",
            help="Run this as each event starts, with RTDETECT_ACTIVITY and so on set. No shell.",
            rich_help_panel=COMMAND,
        ),
    ] = None,
    cooldown: Annotated[
        float,
        Option(
            metavar="SECONDS",
            min=0,
            callback=options.a_number,
            help="Do not run it again this soon.",
            rich_help_panel=COMMAND,
        ),
    ] = 0.0,
    exec_replays: Annotated[
        bool,
        Option(
            "--exec-replays", help="Run it for files and the demo too.", rich_help_panel=COMMAND
        ),
    ] = False,
) -> None:
    """Print the events of a running rtdetect, or act on them."""
    for unknown in sorted(set(activity or ()) - set(ACTIVITIES)):
        log.warning("%s is not a shipped activity; `rtdetect models` lists those.", unknown)
    stop = stop_on_signals()
    lines: list[str] = []
    printer = EventPrinter(as_json=json, every_phase=bool(phase), write=lines.append)
    table = runner = None
    if csv:
        options.check_output(csv)
        table = EventTable(csv, append=True)
    if command is not None:
        runner = CommandRunner(command, stop, cooldown_s=cooldown, replays=exec_replays)

    def wanted(event: Event) -> bool:
        return (
            (not activity or event.activity in activity)
            and (not side or event.side in side)
            and (not source or event.source in source)
            and (not zone or any(name in zone for name in event.zones))
        )

    with Subscription(address, since=since, hoard=True) as subscription:
        link = _LinkLog(address)
        while not stop.is_set():
            # A backlog is written in batches, but what is printed keeps step with what is run.
            messages = [subscription.receive(WAKE_S), *(() if runner else subscription.arrived())]
            link.note(subscription)
            events = [each for each in messages if isinstance(each, Event) and wanted(each)]
            for event in events:
                if not phase or event.phase in phase:
                    printer(event)
            if lines:
                print("\n".join([*lines, ""]), end="", flush=True)
                lines.clear()
            if table:
                table.extend(events)
            if runner:
                runner.reap()
                for event in events:
                    if event.phase in (phase or [Phase.start]):
                        runner.run(event)


class _LinkLog:
    """Says whether a worker is there, since ZeroMQ waits in silence."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._heard: bool | None = None

    def note(self, subscription: Subscription) -> None:
        head = subscription.head
        recent = time.monotonic() - subscription.heard_s < SILENCE_S
        heard = head is not None and not head.closed and recent
        if heard != self._heard:
            log.info("Following %s." if heard else "Waiting for rtdetect at %s.", self._address)
        self._heard = heard
