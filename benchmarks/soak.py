"""Memory and CPU time per frame over a day of stream time, replayed flat out.

    python benchmarks/soak.py

The day is one unbroken H.264 video, so nothing starts afresh on the way: a rendered room with
sensor noise, into which someone walks every five minutes to raise a hand, wave and leave. It is
played by `rtdetect replay --fast`, and the figures are sums over its three processes.

A shared machine's speed drifts by more than is looked for. So the last hour's time is compared with
that of a first hour which a second, fresh replay plays at the same moment.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import psutil

from rtdetect.training.demo import DEMO_FPS, demo_frames

HOUR_S = 3600
VISIT_EVERY_S = 300
GREETING_S = 10.8
NOISE_LEVELS = 2.0
TOLERANCE = 0.05
REPLAY = [sys.executable, "-m", "rtdetect", "replay", "--fast", "--json"]


class Reading(NamedTuple):
    time_s: float
    cpu_s: float
    memory_mb: float
    events: int


def write_visit(path: Path, width: int, fps: int) -> None:
    """The demo's opening, then the same backwards, then the empty room until the next visit."""
    size = (width, width * 3 // 4)
    opening = islice(demo_frames(), round(GREETING_S * DEMO_FPS))
    drawn = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture, _ in opening]
    drawn += drawn[::-1]
    random = np.random.default_rng(0)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, options={"preset": "veryfast", "bf": "0"})
        stream.cctx.width, stream.cctx.height = size
        for frame in range(VISIT_EVERY_S * fps):
            picture = drawn[min(round(frame * DEMO_FPS / fps), len(drawn) - 1)]
            noisy = np.clip(random.normal(picture, NOISE_LEVELS), 0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "bgr24")))
        container.mux(stream.encode(None))


def write_repeated(visit: Path, path: Path, times: int) -> None:
    with av.open(visit) as source, av.open(path, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        packets = [(bytes(p), p.pts, p.is_keyframe) for p in source.demux() if p.size]
        for turn in range(times):
            offset = round(turn * VISIT_EVERY_S / original.time_base)
            for data, stamp, is_keyframe in packets:
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, original.time_base
                packet.pts = packet.dts = stamp + offset
                packet.is_keyframe = is_keyframe
                container.mux(packet)


class Replay:
    def __init__(self, process: psutil.Popen) -> None:
        self._process = process
        self._events = 0

    @property
    def family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children()]

    def reach(self, hour: int) -> Reading:
        """Take a reading at the first message after so many hours."""
        for message in map(json.loads, self._process.stdout):
            self._events += message["phase"] == "end"
            if message["time"] >= hour * HOUR_S:
                cpu_s = sum(sum(each.cpu_times()[:2]) for each in self.family)
                memory_mb = sum(each.memory_info().rss for each in self.family) / 1e6
                return Reading(message["time"], cpu_s, memory_mb, self._events)
        sys.exit(f"The replay gave no event after hour {hour}.")


@contextmanager
def replaying(video: Path) -> Iterator[Replay]:
    command = [*REPLAY, "--publish", "tcp://127.0.0.1:*", video]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Replay(process)
        finally:
            process.kill()  # its children follow


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--width", type=int, default=128, help="of the 4:3 picture")
    parser.add_argument(
        "--fps", type=int, default=5, help="the worker still gets 15 ticks a second"
    )
    options = parser.parse_args()

    def report(label: object, before: Reading, after: Reading) -> float:
        ms = 1000 * (after.cpu_s - before.cpu_s) / ((after.time_s - before.time_s) * options.fps)
        events = after.events - before.events
        print(f"{label:>6} {after.memory_mb:8.1f} {ms:11.3f} {events:7}", flush=True)
        return ms

    with tempfile.TemporaryDirectory() as folder:
        visit, day = Path(folder, "visit.mkv"), Path(folder, "day.mkv")
        write_visit(visit, options.width, options.fps)
        # Two more visits, so that the processes are still there for the last reading.
        write_repeated(visit, day, options.hours * HOUR_S // VISIT_EVERY_S + 2)
        print(f"{'hour':>6} {'MB':>8} {'ms a frame':>11} {'events':>7}")
        with replaying(day) as old:
            readings = [old.reach(0)]
            for hour in range(1, options.hours):
                readings.append(old.reach(hour))
                report(hour, *readings[-2:])
            for process in old.family:
                process.suspend()
            with replaying(day) as fresh, ThreadPoolExecutor(1) as pool:
                try:
                    fresh_start = fresh.reach(0)
                finally:
                    for process in old.family:
                        process.resume()
                fresh_end = pool.submit(fresh.reach, 1)
                readings.append(old.reach(options.hours))
                last_ms = report(options.hours, *readings[-2:])
                first_ms = report("fresh", fresh_start, fresh_end.result())

    growth = readings[-1].memory_mb / readings[1].memory_mb - 1, last_ms / first_ms - 1
    print("Last hour against first: memory {:+.1%}, time per frame {:+.1%}".format(*growth))
    sys.exit(max(growth) > TOLERANCE)


if __name__ == "__main__":
    main()
