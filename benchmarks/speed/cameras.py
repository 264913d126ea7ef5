"""`run` with 24 cameras, each playing the webcam clip at its own pace.

Each status gives its camera's worst delay since the one before, so their 99th percentile is an
upper bound on that of the frames. A slow file need not drop a frame, so each camera's frames are
also counted against the wall clock. Start-up lasts until 2 s after the last camera is online.
"""

import time
from collections import defaultdict

import numpy as np
from inputs import FPS, Inputs
from processes import await_cameras, free_address, service
from report import figure, heading
from saturation import LAG_TARGET_S, Load, saturate

from rtdetect.events import Event
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription

CAMERAS, MOST_CAMERAS = 24, 200
SETTLE_S = 2.0


def dropped(statuses: list[Status]) -> int:
    return sum({status.source: status.dropped for status in statuses}.values())


def trial(inputs: Inputs, cameras: int, seconds: float) -> tuple[Load, float, list[Status]]:
    """Return the steady load, the seconds until all were online, and the statuses of start-up."""
    address, video = free_address(), inputs.camera()
    with (
        Subscription(address, statuses=True, hoard=True) as subscription,
        service(inputs.scratch, video.path, cameras, address) as running,
    ):
        early = await_cameras(running, subscription, cameras)
        online_s = running.age_s
        early += running.statuses(subscription, SETTLE_S)
        before_s, began_s = running.cpu_s(), running.age_s
        statuses, eventful, lags_s = [], set(), defaultdict(list)
        for message in running.messages(subscription, seconds):
            if isinstance(message, Event):
                eventful.add(message.source)
            else:
                statuses.append(message)
                lags_s[message.source].append(time.monotonic() - message.frames / FPS)
        cores = (running.cpu_s() - before_s) / (running.age_s - began_s)
        memory_mb = running.memory_mb()
        largest_mb = max(running.sizes_mb())
    load = Load(
        dropped=dropped(statuses) - dropped(early),
        delay_ms=np.percentile([status.worst_delay_ms for status in statuses], 99),
        cores=cores,
        memory_mb=memory_mb,
        lag_s=max(max(each) - each[0] for each in lags_s.values()),
        largest_mb=largest_mb,
    )
    assert len(eventful) == cameras or not load.holds, f"only {len(eventful)} cameras gave events"
    return load, online_s, early


def measure(inputs: Inputs) -> None:
    load, online_s, early = trial(inputs, CAMERAS, max(4, 15 * inputs.length))
    heading("Start-up")
    figure("until every camera is online", online_s, "s")
    figure("worst delay", max(status.worst_delay_ms for status in early), "ms")
    figure("dropped", dropped(early), "frames")
    heading("Steady state")
    load.show(memory_target_mb=2000)
    figure("the largest process, with four cameras", load.largest_mb, "MB", at_most=250)
    figure("furthest that a camera fell behind the clock", load.lag_s, "s", at_most=LAG_TARGET_S)
    steps = int(3 * inputs.length)
    saturate(lambda count: trial(inputs, count, 7)[0], CAMERAS, load, steps, MOST_CAMERAS)
