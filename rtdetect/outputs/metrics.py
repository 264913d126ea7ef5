"""What Prometheus and a health check are told."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rtdetect.events import Event
from rtdetect.stream.protocol import Status

SILENCE_S = 10.0
_PER_CAMERA = (
    (GaugeMetricFamily, "camera_up", "1 while pictures arrive", lambda status: status.seeing),
    (GaugeMetricFamily, "people", "People in view", lambda status: status.people),
    (GaugeMetricFamily, "frames_per_second", "Frame rate", lambda status: status.fps),
    (
        GaugeMetricFamily,
        "delay_seconds",
        "Capture to decision",
        lambda status: status.delay_ms / 1e3,
    ),
    (CounterMetricFamily, "frames", "Frames captured", lambda status: status.frames),
    (CounterMetricFamily, "dropped_frames", "Stale frames dropped", lambda status: status.dropped),
)


class Metrics(Collector):
    def __init__(self) -> None:
        self.statuses: dict[str, Status] = {}
        self._heard_s: dict[str, float] = {}
        self._events: Counter[tuple[str, str]] = Counter()
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def note(self, message: Event | Status) -> None:
        if isinstance(message, Status):
            self.statuses[message.source] = message
            self._heard_s[message.source] = time.monotonic()
        elif message.phase == "start":
            self._events[message.source, message.activity] += 1

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def health(self, worker_heard_s: float) -> dict[str, str | int]:
        """`down` is for what a restart could mend: an unplugged camera is only `degraded`."""
        running = [status for status in self.statuses.values() if status.state != "ended"]
        seeing = sum(status.seeing for status in running)
        capture_heard_s = max(self._heard_s.values(), default=0.0)
        heard_s: Iterable[float] = (
            (worker_heard_s, capture_heard_s) if running else (worker_heard_s,)
        )
        if not self.statuses:
            verdict = "starting"
        elif time.monotonic() - min(heard_s) > SILENCE_S:
            verdict = "down"
        else:
            verdict = "ok" if seeing == len(running) else "degraded"
        return {"status": verdict, "cameras": len(running), "online": seeing}

    def collect(self) -> Iterator[Metric]:
        events = CounterMetricFamily("rtdetect_events", "Events", labels=["source", "activity"])
        for labels, count in self._events.items():
            events.add_metric(labels, count)
        yield events
        for family, name, description, read in _PER_CAMERA:
            metric = family(f"rtdetect_{name}", description, labels=["source"])
            for source, status in self.statuses.items():
                metric.add_metric([source], float(read(status)))
            yield metric
