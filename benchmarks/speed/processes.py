"""Runs commands, and reads the CPU time and memory of all their processes."""

import json
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil

from rtdetect.events import Event
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription

RTDETECT = (sys.executable, "-m", "rtdetect")
PATIENCE_S = 240
STOP_S = 10
SAMPLE_S = 0.2
MB = 1e6


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


def free_address() -> str:
    return f"tcp://127.0.0.1:{free_port()}"


class Running:
    """A command in the background, with its output in files. Leaving the context stops it."""

    def __init__(self, *command: object, env: dict[str, str] | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.output, self.errors = (Path(self._folder.name, name) for name in ("out", "err"))
        self.began_s = time.monotonic()
        with self.output.open("w") as out, self.errors.open("w") as err:
            self.popen = psutil.Popen(list(map(str, command)), stdout=out, stderr=err, env=env)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            family = self.family()
            self.popen.terminate()
            for survivor in psutil.wait_procs(family, STOP_S)[1]:
                survivor.kill()
        self._folder.cleanup()

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.began_s

    def family(self) -> list[psutil.Process]:
        return [self.popen, *self.popen.children(recursive=True)]

    def cpu_s(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self.family())  # with its ended children

    def sizes_mb(self) -> list[float]:
        """Resident, so in their sum a library counts once for each process that shares it."""
        sizes = []
        for each in self.family():
            with suppress(psutil.NoSuchProcess):
                sizes.append(each.memory_info().rss / MB)
        return sizes

    def memory_mb(self) -> float:
        return sum(self.sizes_mb())

    def check(self) -> None:
        assert self.popen.poll() is None, f"it ended early: {self.errors.read_text()}"
        assert self.age_s < PATIENCE_S, f"gave up waiting: {self.errors.read_text()}"

    def wait_for(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.check()
            time.sleep(0.02)

    def messages(
        self, subscription: Subscription, seconds: float = PATIENCE_S + 1
    ) -> Iterator[Event | Status]:
        """Yield what it publishes for this long."""
        until_s = time.monotonic() + seconds
        while time.monotonic() < until_s:
            if message := subscription.receive(0.05):
                yield message
            else:
                self.check()

    def statuses(
        self, subscription: Subscription, seconds: float = PATIENCE_S + 1
    ) -> Iterator[Status]:
        return (each for each in self.messages(subscription, seconds) if isinstance(each, Status))


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    wall_s: float
    peak_mb: float
    largest_mb: float  # of one process
    output: str

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.splitlines()]


def run(*command: object) -> Usage:
    """Run a command to its end, which must be a good one."""
    before_s, peak_mb, largest_mb = _children_cpu_s(), 0.0, 0.0
    with Running(*command) as running:
        while True:
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                status = running.popen.wait(SAMPLE_S)
                break
            assert running.age_s < PATIENCE_S, f"gave up on {command}"
            sizes_mb = running.sizes_mb()
            peak_mb, largest_mb = max(peak_mb, sum(sizes_mb)), max([largest_mb, *sizes_mb])
        assert status == 0, running.errors.read_text()
        cpu_s = _children_cpu_s() - before_s
        return Usage(cpu_s, running.age_s, peak_mb, largest_mb, running.output.read_text())


def replay(*arguments: object) -> Usage:
    return run(
        *RTDETECT, "replay", "--fast", "--json", "--publish", "tcp://127.0.0.1:*", *arguments
    )


def service(folder: Path, video: Path, cameras: int, address: str, page_port: int = 0) -> Running:
    """`rtdetect run` on cameras that all loop one video, with a new journal on disk."""
    config = Path(tempfile.mkdtemp(dir=folder), "service.toml")
    lines = [f"page.port = {page_port}", f'events.address = "{address}"']
    source = json.dumps(str(video))
    lines += [f"cameras.{name} = {{source = {source}, loop = true}}" for name in names(cameras)]
    config.write_text("\n".join(lines))
    return Running(*RTDETECT, "run", "--json", config)


def names(cameras: int) -> list[str]:
    return [f"camera{number}" for number in range(cameras)]


def await_cameras(running: Running, subscription: Subscription, cameras: int) -> list[Status]:
    """Return the statuses up to the moment when every camera has been online."""
    absent, seen = set(names(cameras)), []
    for status in running.statuses(subscription):
        seen.append(status)
        absent -= {status.source} if status.state == "online" else set()
        if not absent:
            return seen
    raise TimeoutError(f"{len(absent)} cameras never came online")


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
