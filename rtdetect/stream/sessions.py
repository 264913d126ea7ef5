"""The worker's state for each source, and what each request does to it."""

import logging
import math
import time
import zlib

from msgspec.structs import replace

from rtdetect.events import EventMaker
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.recognition.recogniser import Recogniser, warm_up
from rtdetect.stream import protocol
from rtdetect.stream.feed import Feed
from rtdetect.stream.jobs import WorkerJob
from rtdetect.stream.packing import unpack
from rtdetect.stream.protocol import (
    Batch,
    Claim,
    Flush,
    Ping,
    Relay,
    Report,
    Request,
    Status,
    Tick,
    Tune,
    unpack_request,
)
from rtdetect.stream.relays import Relayed
from rtdetect.stream.turns import Audience, Turns

MAX_SESSIONS = 1000
MAX_TRACKS = 64  # of one source; only a clock that stands still lets so many pile up
STALE_S = 0.5
# A capture this silent is taken for dead. A file's may be waiting out a pause in the recording.
LIVE_SILENCE_S = 4.0
FILE_SILENCE_S = 60.0
MAX_CLOCK_DRIFT = 1e-3
DELAY_SMOOTHING = 0.1
TEMPLATES_EVERY_S = 0.04

log = logging.getLogger(__name__)


class _Session:
    def __init__(self, report: Report, recogniser: Recogniser, publisher: Audience) -> None:
        self.status = status = report.status
        self.recogniser = recogniser
        self.heard_s = time.monotonic()
        self.shown_s = -math.inf
        self._publisher = publisher
        self._maker = EventMaker(
            status.source, live=status.live, zones=report.zones, activities=report.activities
        )
        self._last: Tick | None = None
        self._least_lag_s = math.inf
        self._dropped = 0
        self._delay_s = self._worst_delay_s = 0.0

    def advance(self, tick: Tick) -> None:
        if self.recogniser.tracks > MAX_TRACKS:
            self.flush()
            raise ValueError(f"a source has at most {MAX_TRACKS} tracks at a time")
        frame, last = unpack(tick), self._last
        if last and (tick.seq <= last.seq or tick.time < last.time):
            raise ValueError("a tick is out of order")
        self._dropped += tick.seq - last.seq - 1 if last else 0
        self._last = tick
        waited_s = self._waited_s(tick.sent)
        if self.status.live and waited_s > STALE_S:
            self._dropped += 1
        elif detections := self.recogniser.update(frame):
            self._publisher.publish(self._maker.make(detections, tick.size))
        delay_s = tick.age + waited_s + time.monotonic() - self.heard_s
        self._delay_s += (delay_s - self._delay_s) * DELAY_SMOOTHING
        self._worst_delay_s = max(self._worst_delay_s, delay_s)

    def flush(self) -> None:
        if self._last:
            self._publisher.publish(self._maker.make(self.recogniser.flush(), self._last.size))

    def report(self, status: Status) -> None:
        self.status = status
        if not status.seeing:
            self.flush()
        self._publisher.publish_status(
            replace(
                status,
                dropped=min(status.dropped + self._dropped, protocol.MAX_COUNT),
                delay_ms=_milliseconds(self._delay_s),
                worst_delay_ms=_milliseconds(self._worst_delay_s),
                sensitivity=self.recogniser.sensitivity,
            )
        )
        self._worst_delay_s = 0.0

    def _waited_s(self, sent_s: float) -> float:
        """The two clocks differ by an unknown amount: the least lag seen stands for no wait."""
        now_s = time.monotonic()
        drift_s = (now_s - self.heard_s) * MAX_CLOCK_DRIFT
        self.heard_s = now_s
        self._least_lag_s = min(now_s - sent_s, self._least_lag_s + drift_s)
        return now_s - sent_s - self._least_lag_s


def _milliseconds(seconds: float) -> float:
    return min(round(seconds * 1000, 1), protocol.MAX_SECONDS)


def _is_silent(session: _Session | Relayed, *, replaced: bool = False) -> bool:
    may_pause = not (session.status.live or replaced)
    return time.monotonic() - session.heard_s > (FILE_SILENCE_S if may_pause else LIVE_SILENCE_S)


class Sessions:
    def __init__(self, job: WorkerJob, publisher: Audience, models: ModelSet | None = None) -> None:
        """Pass the job's `models` if they are loaded already."""
        self._models = models or load_models(job.models)
        warm_up(self._models)
        self._turns = Turns(publisher, job.in_turn)
        self._feed = Feed(job.feed) if job.feed else None
        self._sessions: dict[str, _Session] = {}
        self._latest: dict[str, _Session] = {}  # the one that last reported on each source
        self._takes_relays = job.relayed
        self._relayed: dict[str, Relayed] = {}
        self._tunes: dict[str, Tune] = {}  # each goes to its node in answer to the next relay
        self._sensitivity: float | None = None  # once set for all sources
        self._sensitivities: dict[str, float] = {}  # set for one; they outlast its capture
        self._refused = 0

    def serve(self, message: list[bytes] | Request) -> Request | None:
        """Act on one message, as it came off the wire or decoded, and return any answer."""
        try:
            match request := unpack_request(message) if isinstance(message, list) else message:
                case Tick() if session := self._sessions.get(request.session):
                    session.advance(request)
                    self._show(session)
                case Batch():
                    for tick in request.ticks:
                        self.serve(tick)
                case Flush() if session := self._sessions.get(request.session):
                    session.flush()
                case Report():
                    self._report(request)
                case Relay():
                    self._relay(request)
                    return self._tunes.pop(request.status.source, None)
                case Tune():
                    self._tune(request)
                case Claim():
                    return Claim(self._turns.deal())
                case Ping():
                    return request
        except ValueError as error:
            self._refused += 1
            if self._refused.bit_count() == 1:  # ever more seldom, so that no log can fill
                log.warning("Skipped a message (%d so far): %s", self._refused, error)
        return None

    def expire(self) -> None:
        for key, session in list(self._sessions.items()):
            if _is_silent(session, replaced=self._is_replaced(session)):
                self._abandon(key, "Its capture process has gone silent.")
        for relayed in self._relayed.values():
            if relayed.status.state != "offline" and _is_silent(relayed):
                relayed.report(relayed.status.lost("Its node has gone silent."))

    def close(self) -> None:
        detail = "The worker has stopped."
        for key in list(self._sessions):
            self._abandon(key, detail)
        for relayed in self._relayed.values():
            relayed.report(relayed.status.lost(detail))
        self._turns.close()
        if self._refused:
            log.warning("Skipped %d messages in all.", self._refused)
        if self._feed:
            self._feed.close()

    def _is_replaced(self, session: _Session) -> bool:
        return self._latest.get(session.status.source) is not session

    def _abandon(self, key: str, detail: str) -> None:
        session = self._sessions.pop(key)
        if self._is_replaced(session):
            session.flush()  # a new capture has taken the camera over, and reports on it
        else:
            del self._latest[session.status.source]
            session.report(session.status.lost(detail))

    def _report(self, report: Report) -> None:
        if report.session not in self._sessions:
            if len(self._sessions) == MAX_SESSIONS:
                raise ValueError(f"a worker serves at most {MAX_SESSIONS} sources")
            self._sessions[report.session] = self._begin(report)
        session = self._sessions[report.session]
        if not self._is_replaced(session):
            del self._latest[session.status.source]  # which this report may name differently
        session.heard_s = time.monotonic()
        session.report(report.status)
        if report.status.state == "ended":
            del self._sessions[report.session]
            self._latest.pop(report.status.source, None)
        else:
            self._latest[report.status.source] = session

    def _begin(self, report: Report) -> _Session:
        name = report.status.source
        if earlier := self._latest.get(name):
            earlier.flush()  # its capture has probably died, and its events must not come after
        common = report.status.sensitivity if self._sensitivity is None else self._sensitivity
        recogniser = Recogniser(self._models, sensitivity=self._sensitivities.get(name, common))
        return _Session(report, recogniser, self._turns)

    def _relay(self, relay: Relay) -> None:
        if not self._takes_relays:
            raise ValueError("only the worker of a cluster takes ready-made events")
        name = relay.status.source
        if name not in self._relayed:
            self._relayed[name] = Relayed(relay.status, self._turns)
        self._relayed[name].take(relay)
        if relay.status.state == "ended":
            del self._relayed[name]

    def _tune(self, tune: Tune) -> None:
        if tune.source is None:
            self._sensitivity, self._sensitivities = tune.sensitivity, {}
        elif tune.source in self._latest:
            self._sensitivities[tune.source] = tune.sensitivity
        for session in self._sessions.values():
            if tune.source in (None, session.status.source):
                session.recogniser.sensitivity = tune.sensitivity
        for name in self._relayed:
            if tune.source in (None, name):
                self._tunes[name] = Tune(name, tune.sensitivity)

    def _show(self, session: _Session) -> None:
        name = session.status.source
        due = session.heard_s - session.shown_s >= TEMPLATES_EVERY_S
        if not (self._feed and due and self._feed.wants("templates", name)):
            return
        session.shown_s = session.heard_s
        views = session.recogniser.inspect()
        images = (
            image.tobytes() for view in views for image in (view.silhouette, view.mhi, view.mei)
        )
        tracks = [
            {
                "track": int(view.track),
                "side_px": len(view.mhi),
                "scores": [round(float(score), 3) for score in view.scores],
            }
            for view in views
        ]
        self._feed.send("templates", name, zlib.compress(b"".join(images), 1), tracks=tracks)
