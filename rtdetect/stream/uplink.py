"""A capture's connection to its worker."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

import zmq
from msgspec.structs import replace

from rtdetect.capture.frames import Outage
from rtdetect.sources import Source
from rtdetect.stream.packing import pack
from rtdetect.stream.protocol import (
    TICKS_PER_BATCH,
    Batch,
    Claim,
    Flush,
    Ping,
    Report,
    Request,
    Status,
    Tick,
    pack_request,
    unpack_request,
)
from rtdetect.stream.sockets import connect, open_socket, send_parts, waiting

if TYPE_CHECKING:
    from rtdetect.capture.scene import Cut, Step

REPORT_EVERY_S = 0.5
WAKE_MS = 100
PING_EVERY_S = 1.0
# A person lost for less than this still counts, so that occupancy does not flicker.
PRESENCE_TICKS = 15
TICKS_PER_BURST = 240  # of a file played flat out: waking the worker costs more than a tick does


class Link(Protocol):
    """The way to a worker, in another process or in this one."""

    def send(self, request: Request, *, may_drop: bool) -> None: ...

    def wait_until_served(self) -> None: ...

    def close(self) -> None: ...


class Uplink:
    def __init__(self, address: str, stop: threading.Event) -> None:
        self._stop = stop
        self._pings = 0
        # Nothing is queued for an absent worker, which would take it for fresh on its return.
        self._socket = open_socket(zmq.DEALER, immediate=1, sndtimeo=WAKE_MS)
        connect(self._socket, address)

    def send(self, request: Request, *, may_drop: bool) -> None:
        """Wait for a busy worker, unless the request may be dropped or it is time to stop."""
        parts = pack_request(request)
        while True:
            may_drop = may_drop or self._stop.is_set()
            try:
                send_parts(self._socket, parts, int(zmq.NOBLOCK) if may_drop else 0)
                return
            except zmq.Again:
                if may_drop:
                    return

    def wait_until_served(self) -> None:
        """Return once the worker has dealt with everything sent, or soon after a stop."""
        self._pings += 1
        ping, pinged_s = Ping(self._pings), -PING_EVERY_S
        while True:
            if time.monotonic() - pinged_s > PING_EVERY_S:  # a restarted worker has lost the last
                self.send(ping, may_drop=False)
                pinged_s = time.monotonic()
            stopping = self._stop.is_set()
            self._socket.poll(3 * WAKE_MS if stopping else WAKE_MS)
            if ping in self.answers() or stopping:
                return

    def answers(self) -> list[Request]:
        """What the worker has sent back."""
        return [unpack_request(parts) for parts in waiting(self._socket)]

    def claimed(self, sources: Sequence[Source]) -> Iterator[Source]:
        """Yield those that the worker deals to this process, asking for each only when needed."""
        self.send(Claim(), may_drop=False)
        while not self._stop.is_set():
            self._socket.poll(WAKE_MS)
            for claim in (each for each in self.answers() if isinstance(each, Claim)):
                if claim.turn is None:
                    self._stop.wait(WAKE_MS / 1000)
                elif claim.turn < len(sources):
                    yield sources[claim.turn]
                else:
                    return
                self.send(Claim(), may_drop=False)

    def close(self) -> None:
        self._socket.close()


class Session:
    """Sends one source's silhouettes and status."""

    def __init__(
        self, uplink: Link, source: Source, time_s: float = 0.0, *, flat_out: bool = False
    ) -> None:
        self.source = source
        self._flat_out = flat_out
        self._unsent: list[Tick] = []
        self._uplink = uplink
        self._id = secrets.token_hex(6)
        self._seq = 0
        self._frames = 0
        self._dropped = 0
        self._reported_s = 0.0
        self._time_s = time_s
        self._head_counts: deque[int] = deque(maxlen=PRESENCE_TICKS)
        self._status = self._reported = Status.of(source)

    def begin(self, duration_s: float | None) -> None:
        self._status = replace(self._status, duration=duration_s)
        self._report()

    def send(self, step: "Step | Outage", dropped: int) -> None:
        if isinstance(step, Outage):
            self._head_counts.clear()
            self._status = replace(self._status, state="offline", detail=step.reason, people=0)
        else:
            if step.frame:
                self._frames += 1
                self._time_s = step.frame.time_s
            if step.cuts:
                self._observe(step.cuts[-1])
            self._send_ticks(step)
        self._dropped = dropped
        changed = self._status.condition != self._reported.condition
        if changed or time.monotonic() - self._reported_s >= REPORT_EVERY_S:
            self._report()

    def end(self, detail: str = "") -> None:
        self._status = replace(self._status, state="ended", detail=detail, people=0)
        self._report()

    def _send_ticks(self, step: "Step") -> None:
        if step.cuts and time.monotonic() - self._reported_s > 2 * REPORT_EVERY_S:
            self._report()  # after a stall, the worker may have given this session up
        for cut in step.cuts:
            for frame in cut.frames:
                self._seq += 1
                now_s = time.monotonic()
                tick = Tick(
                    session=self._id,
                    source=self.source.name,
                    seq=self._seq,
                    time=float(frame.time_s),
                    known=float(frame.known_s),
                    size=step.size,
                    sent=now_s,
                    age=now_s - step.frame.captured_s if step.frame else 0.0,
                    people=[pack(person) for person in frame.people],
                )
                self._send(tick)
        if step.frame is None:
            self._send(Flush(self._id))

    def _observe(self, cut: "Cut") -> None:
        self._head_counts.extend([len(cut.people)] * len(cut.frames))
        people = cut.frames[-1].people if cut.frames else ()
        state = cut.foreground.state
        self._status = replace(
            self._status,
            state="online" if state == "ready" else state,
            detail="",
            dark=cut.foreground.dark,
            people=max(self._head_counts, default=0),
            legs_hidden=bool(people) and all(person.cut[3] for person in people),
        )

    def _report(self) -> None:
        now_s = time.monotonic()
        status = replace(
            self._status, time=self._time_s, frames=self._frames, dropped=self._dropped
        )
        if status.seeing:
            # Each report's share grows with the time it covers, which gives about a second's mean.
            span_s = max(now_s - self._reported_s, 1e-3)
            rate = (self._frames - self._reported.frames) / span_s
            fps = self._reported.fps + (rate - self._reported.fps) * min(1.0, span_s)
            status = replace(status, fps=round(fps, 1))
        self._reported, self._reported_s = status, now_s
        self._send(Report(self._id, status, self.source.activities, self.source.zones))

    def _send(self, request: Request) -> None:
        if self._flat_out and isinstance(request, Tick):
            self._unsent.append(request)
            if len(self._unsent) >= TICKS_PER_BURST:
                self._send_burst()
            return
        if self._unsent:
            self._send_burst()
        self._uplink.send(request, may_drop=self.source.live)

    def _send_burst(self) -> None:
        ticks, self._unsent = self._unsent, []
        self._uplink.wait_until_served()  # or bursts could pile up before a slow worker
        for first in range(0, len(ticks), TICKS_PER_BATCH):
            self._uplink.send(Batch(ticks[first : first + TICKS_PER_BATCH]), may_drop=False)
