"""The worker's state for sources that are recognised elsewhere, on a cluster's nodes."""

import time
from dataclasses import replace

from rtdetect.events import Event, wall_time
from rtdetect.stream.protocol import Relay, Status
from rtdetect.stream.turns import Audience


class Relayed:
    """Sees that each event of one source gets exactly one `end`, whatever befalls its node."""

    def __init__(self, status: Status, audience: Audience) -> None:
        self.status = status
        self.heard_s = time.monotonic()
        self._audience = audience
        self._open: dict[str, Event] = {}

    def take(self, relay: Relay) -> None:
        self.heard_s = time.monotonic()
        if not relay.events:
            self.report(relay.status)
            return
        self.status = relay.status
        now = wall_time()  # not the node's, whose clock may be wrong
        passed = []
        for event in relay.events:
            # The rest have been ended already: after a silence, or by the journal after a crash.
            if event.phase == "start" or event.id in self._open:
                passed.append(replace(event, wall_time=now))
                self._open[event.id] = event
                if event.phase == "end":
                    del self._open[event.id]
        self._audience.publish(passed)

    def report(self, status: Status) -> None:
        self.status = status
        if not status.seeing:
            cut_off, self._open, now = self._open.values(), {}, wall_time()
            self._audience.publish([replace(each, phase="end", wall_time=now) for each in cut_off])
        self._audience.publish_status(status)
