"""The worker's state for each source, and what each request does to it."""

import logging
import math
import time
import zlib

from msgspec.structs import replace

from rtdetect.events import EventMaker
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser, warm_up
from rtdetect.stream import protocol
from rtdetect.stream.feed import Feed
from rtdetect.stream.jobs import WorkerJob
from rtdetect.stream.packing import unpack
from rtdetect.stream.protocol import Flush, Ping, Report, Status, Tick, Tune, unpack_request
from rtdetect.stream.publisher import Publisher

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
    def __init__(self, report: Report, recogniser: Recogniser, publisher: Publisher) -> None:
        self.status = status = report.status
        self.recogniser = recogniser
        self.heard_s = time.monotonic()
        self.shown_s = -math.inf
        self.replaced = False  # a newer session has reported on its source since it last did
        self._publisher = publisher
        self._maker = EventMaker(
            status.source, live=status.live, zones=report.zones, activities=report.activities
        )
        self._last: Tick | None = None
        self._least_lag_s = math.inf
        self._dropped = 0
        self._delay_s = 0.0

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
            return
        self._publisher.publish(self._maker.make(self.recogniser.update(frame), tick.size))
        delay_s = tick.age + waited_s + time.monotonic() - self.heard_s
        self._delay_s += (delay_s - self._delay_s) * DELAY_SMOOTHING

    def flush(self) -> None:
        if self._last:
            self._publisher.publish(self._maker.make(self.recogniser.flush(), self._last.size))

    def report(self, status: Status) -> None:
        self.status, self.replaced = status, False
        if not status.seeing:
            self.flush()
        self._publisher.publish_status(
            replace(
                status,
                dropped=min(status.dropped + self._dropped, protocol.MAX_COUNT),
                delay_ms=min(round(self._delay_s * 1000, 1), protocol.MAX_SECONDS),
                sensitivity=self.recogniser.sensitivity,
            )
        )

    def _waited_s(self, sent_s: float) -> float:
        """The two clocks differ by an unknown amount: the least lag seen stands for no wait."""
        now_s = time.monotonic()
        drift_s = (now_s - self.heard_s) * MAX_CLOCK_DRIFT
        self.heard_s = now_s
        self._least_lag_s = min(now_s - sent_s, self._least_lag_s + drift_s)
        return now_s - sent_s - self._least_lag_s


class Sessions:
    def __init__(self, job: WorkerJob, publisher: Publisher) -> None:
        self._models = load_models(job.models)
        warm_up(self._models)
        self._publisher = publisher
        self._feed = Feed(job.feed) if job.feed else None
        self._sessions: dict[str, _Session] = {}
        self._sensitivity: float | None = None  # once set for all sources
        self._refused = 0

    def serve(self, parts: list[bytes]) -> bool:
        """Act on one message, and return whether it is to be sent back."""
        try:
            match request := unpack_request(parts):
                case Tick() if session := self._sessions.get(request.session):
                    session.advance(request)
                    self._show(session)
                case Flush() if session := self._sessions.get(request.session):
                    session.flush()
                case Report():
                    self._report(request)
                case Tune():
                    self._tune(request)
                case Ping():
                    return True
        except ValueError as error:
            self._refused += 1
            if self._refused.bit_count() == 1:  # ever more seldom, so that no log can fill
                log.warning("Skipped a message (%d so far): %s", self._refused, error)
        return False

    def expire(self) -> None:
        for key, session in list(self._sessions.items()):
            may_pause = not (session.status.live or session.replaced)
            silence_s = FILE_SILENCE_S if may_pause else LIVE_SILENCE_S
            if time.monotonic() - session.heard_s > silence_s:
                self._abandon(key, "Its capture process has gone silent.")

    def close(self) -> None:
        for key in list(self._sessions):
            self._abandon(key, "The worker has stopped.")
        if self._refused:
            log.warning("Skipped %d messages in all.", self._refused)
        if self._feed:
            self._feed.close()

    def _abandon(self, key: str, detail: str) -> None:
        session = self._sessions.pop(key)
        name = session.status.source
        if session.replaced or any(each.status.source == name for each in self._sessions.values()):
            session.flush()  # a new capture has taken the camera over, and reports on it
        else:
            session.report(replace(session.status, state="offline", detail=detail, people=0, fps=0))

    def _report(self, report: Report) -> None:
        if report.session not in self._sessions:
            if len(self._sessions) == MAX_SESSIONS:
                raise ValueError(f"a worker serves at most {MAX_SESSIONS} sources")
            tuned = report.status.sensitivity if self._sensitivity is None else self._sensitivity
            recogniser = Recogniser(self._models, sensitivity=tuned)
            for older in self._sessions.values():
                older.replaced |= older.status.source == report.status.source
            self._sessions[report.session] = _Session(report, recogniser, self._publisher)
        session = self._sessions[report.session]
        session.heard_s = time.monotonic()
        session.report(report.status)
        if report.status.state == "ended":
            del self._sessions[report.session]

    def _tune(self, tune: Tune) -> None:
        if tune.source is None:
            self._sensitivity = tune.sensitivity
        for session in self._sessions.values():
            if tune.source in (None, session.status.source):
                session.recogniser.sensitivity = tune.sensitivity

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
