"""Runs a program for each event."""

import logging
import math
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time

from rtdetect.errors import InputError
from rtdetect.events import Event

MAX_RUNNING = 16
WAKE_S = 0.05

log = logging.getLogger(__name__)


class CommandRunner:
    """The event goes in the environment and no shell is involved, so no name can become code."""

    def __init__(
        self, command: str, stop: threading.Event, *, cooldown_s: float, replays: bool
    ) -> None:
        try:
            # On Windows a backslash belongs to a path.
            self._words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise InputError(
                f"Cannot read the --exec command ({error}). Check its quotes."
            ) from None
        if not self._words or not shutil.which(self._words[0]):
            raise InputError(
                f"--exec finds no program {''.join(self._words[:1])!r}. Give its path, such as "
                "./lights.sh, and make it executable."
            )
        self._stop = stop
        self._cooldown_s = cooldown_s
        self._replays = replays
        self._explained = False
        self._ran_s = -math.inf
        self._running: list[subprocess.Popen[bytes]] = []

    def run(self, event: Event) -> None:
        if not (event.live or self._replays):
            if not self._explained:
                log.info(
                    "--exec ignores events from files and the demo, unless given --exec-replays."
                )
            self._explained = True
            return
        if time.monotonic() - self._ran_s < self._cooldown_s:
            return
        while self.reap() >= MAX_RUNNING:
            if self._stop.wait(WAKE_S):
                return
        self._ran_s = time.monotonic()
        try:
            # Its output goes to standard error, since standard output is for events.
            process = subprocess.Popen(
                self._words,
                env=os.environ | environment(event),
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
            )
        except (OSError, ValueError) as error:
            log.warning("Cannot run %s: %s. Does a script begin with #!?", self._words[0], error)
        else:
            self._running.append(process)

    def reap(self) -> int:
        """Report the runs that have failed, and return how many are still going."""
        for process in [process for process in self._running if process.poll() is not None]:
            self._running.remove(process)
            if process.returncode:
                log.warning("%s ended with status %d.", self._words[0], process.returncode)
        return len(self._running)


def environment(event: Event) -> dict[str, str]:
    texts = event.to_dict() | {
        "side": event.side or "",
        "box": ",".join(map(str, event.box)),
        "zones": ",".join(event.zones),
        "live": str(event.live).lower(),
        "json": event.to_json(),
    }
    return {f"RTDETECT_{name.upper()}": str(value) for name, value in texts.items()}
