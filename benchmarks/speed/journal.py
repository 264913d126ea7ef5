"""Catching up from the start of a journal, while its worker serves 8 live streams.

The subscriber is `subscribe --since 0 --json` writing to a file, or a Python loop over
`rtdetect.subscribe`. Its start-up is included. sender.py says how delay is measured.
"""

import json
import os
import shutil
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from inputs import Inputs
from processes import MB, RTDETECT, Running
from report import figure, heading
from saturation import DELAY_TARGET_MS
from sender import Sender, Worker, started_worker

from rtdetect.events import Event, wall_time
from rtdetect.stream.jobs import JournalSettings
from rtdetect.stream.journal import Journal

STREAMS = 8
BATCH = 10_000
TAIL_BYTES = 1000
EVENT = Event(
    *("", 0, "end", "door", 3, "wave_hand", "left", 12.4, 14.1, 14.4, 3, 0.93),
    *((212, 80, 130, 310), ("mat",), True, ""),
)
LOOP = """
import rtdetect, sys
address, last = sys.argv[1], int(sys.argv[2])
for seq, event in enumerate(rtdetect.subscribe(address, since=0), 1):
    assert event.seq == seq
    if seq >= last:
        print(event.to_json(), flush=True)
"""


def fill(path: Path, count: int) -> None:
    with closing(Journal(JournalSettings(path))) as journal:
        for first in range(0, count, BATCH):
            now, numbers = wall_time(), range(first, min(first + BATCH, count))
            journal.append([replace(EVENT, id=f"02a0a90fc499-{n}", wall_time=now) for n in numbers])


def last_seq(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        *whole, _ = file.read().split(b"\n")
    return json.loads(whole[-1])["seq"] if whole else 0


def catch_up(inputs: Inputs, worker: Worker, count: int, *command: object) -> int:
    """Print the figures, and return the number of lines that the subscriber wrote."""
    sizes_mb, before_s = [], worker.running.cpu_s()
    with closing(Sender(inputs, worker.listen, STREAMS)) as sender, Running(*command) as reader:

        def level() -> bool:
            reader.check()
            sizes_mb.append(
                [each.popen.memory_info().rss / MB for each in (reader, worker.running)]
            )
            return last_seq(reader.output) >= count

        sender.send_until(level)
        sender.end()
        figure("wall time", reader.age_s, "s")
        figure("CPU of the subscriber", reader.cpu_s(), "s")
        figure("CPU of the worker", worker.running.cpu_s() - before_s, "s")
        for name, peak_mb in zip(("subscriber", "worker"), np.max(sizes_mb, axis=0), strict=True):
            figure(f"memory of the {name}", peak_mb, "MB", at_most=250)
        figure("worst delay of the streams", max(sender.delays_ms), "ms", at_most=DELAY_TARGET_MS)
        with reader.output.open("rb") as file:
            return sum(1 for _ in file)


def measure(inputs: Inputs) -> None:
    for count in (10_000, round(1_000_000 * inputs.length)):
        # Named by the month, since a worker deletes what is older than that.
        kept = inputs.made(f"{count}-{wall_time()[:7]}.sqlite", partial(fill, count=count))
        for name in ("the command", "Python"):
            heading(f"{count:,} events, with {name}")
            copy = shutil.copy(kept, inputs.scratch / f"{count} for {name}.sqlite")
            os.sync()  # or the worker's first write would wait for all of the copy
            with started_worker(copy) as worker:
                if name == "Python":
                    catch_up(
                        inputs, worker, count, sys.executable, "-c", LOOP, worker.publish, count
                    )
                else:
                    command = (*RTDETECT, "subscribe", worker.publish, "--since=0", "--json")
                    lines = catch_up(inputs, worker, count, *command)
                    assert lines >= count, f"only {lines:,} events were printed"
            copy.unlink()
