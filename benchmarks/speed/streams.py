"""One `worker` process, fed 200 live streams.

A capture sends 15 silhouettes a second for a camera of 25 fps. The second run sends all 25.

Its journal is on disk, and one subscriber takes every event and status. The sender shares the
machine, but only the worker's CPU and memory are counted. sender.py says how delay is measured.
"""

import time
from contextlib import closing
from functools import partial

import numpy as np
from inputs import Inputs
from report import figure, heading
from saturation import Load, saturate
from sender import RATE_HZ, Sender, started_worker

from rtdetect.events import Event
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.stream.subscriber import Subscription

STREAMS, MOST_STREAMS = 200, 1000
SETTLE_S = 1.0


def trial(inputs: Inputs, streams: int, seconds: float, rate_hz: int) -> Load:
    with (
        started_worker(inputs.scratch / f"streams-{streams}-{rate_hz}.sqlite") as worker,
        Subscription(worker.publish, statuses=True, hoard=True) as subscription,
        closing(Sender(inputs, worker.listen, streams, rate_hz)) as sender,
    ):
        running = worker.running

        def send_for(span_s: float) -> None:
            until_s = time.monotonic() + span_s
            sender.send_until(lambda: time.monotonic() > until_s)

        send_for(SETTLE_S)
        settling, before_s, began_s = len(sender.delays_ms), running.cpu_s(), running.age_s
        send_for(seconds)
        cores = (running.cpu_s() - before_s) / (running.age_s - began_s)
        memory_mb = running.memory_mb()
        sender.end()
        dropped, eventful = {}, set()
        for message in running.messages(subscription):
            if isinstance(message, Event):
                eventful.add(message.source)
            elif message.state == "ended":
                dropped[message.source] = message.dropped
            if len(dropped) == streams:
                break
    load = Load(
        sum(dropped.values()), np.percentile(sender.delays_ms[settling:], 99), cores, memory_mb
    )
    assert len(eventful) == streams or load.dropped, f"only {len(eventful)} streams gave events"
    return load


def measure(inputs: Inputs) -> None:
    for rate_hz in (MODEL_RATE_HZ, RATE_HZ):
        heading(f"{rate_hz} silhouettes a second from each")
        load = trial(inputs, STREAMS, 15 * inputs.length, rate_hz)
        load.show(memory_target_mb=250)
        if not load.dropped:
            figure("CPU for each message", load.cores / (STREAMS * rate_hz) * 1e6, "us")
        shorter = partial(trial, inputs, seconds=4, rate_hz=rate_hz)
        saturate(shorter, STREAMS, load, int(4 * inputs.length), MOST_STREAMS)
