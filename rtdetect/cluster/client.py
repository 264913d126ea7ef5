"""The process that stands in for a capture process when the sources play on a cluster."""

import asyncio
import logging
import threading
from concurrent.futures import CancelledError
from contextlib import closing, suppress

from rtdetect.cluster.archive import Archive
from rtdetect.cluster.cameras import Cameras
from rtdetect.cluster.connection import Connection, connect
from rtdetect.stream.child import BAD_SOURCE_STATUS, serve_parent
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.protocol import Relay
from rtdetect.stream.uplink import Uplink

WAKE_S = 0.1
CLOSE_S = 0.3

log = logging.getLogger("rtdetect.cluster")


def run(job: CaptureJob, stop: threading.Event) -> int:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we say it in one line instead
    if job.segmenter:
        from rtdetect.capture.subtractor import Subtractor

        Subtractor(segmenter=job.segmenter)  # refuse a bad one once, and not on each node
    with closing(Uplink(job.worker, stop)) as uplink:
        uplink.wait_until_served()
        if stop.is_set():
            return 0
        # Not `asyncio.run`, whose tidying up would wait for a scheduler that may be gone.
        return asyncio.new_event_loop().run_until_complete(_serve(job, uplink, stop))


async def _serve(job: CaptureJob, uplink: Uplink, stop: threading.Event) -> int:
    assert job.cluster
    client = await connect(job.cluster.address)
    connection = Connection(client, job, uplink)
    await connection.check_all()
    sources = Archive(connection, job) if job.archive else Cameras(connection, job)
    playing = asyncio.create_task(sources.play())
    while not (playing.done() or stop.is_set() or client.status != "running"):
        await asyncio.wait([playing], timeout=WAKE_S)
    playing.cancel()
    # A task can fail for the loss of the scheduler a moment before the client has noticed it.
    failure = playing.exception() if playing.done() else None
    lost = client.status != "running" or isinstance(failure, (OSError, CancelledError))
    for status in sources.unfinished.values():
        last = status.lost("The scheduler has gone.") if lost else status.lost("", "ended")
        connection.relay(Relay(last))
    uplink.wait_until_served()
    if lost:
        log.error("Lost the Dask scheduler at %s.", job.cluster.address)
        return 1
    connection.listen(lambda _: None)  # what the tasks still say would reopen their sources
    with suppress(TimeoutError):
        await asyncio.wait_for(client.close(), CLOSE_S)
    if failure:
        raise failure
    return 0 if sources.all_good else BAD_SOURCE_STATUS


if __name__ == "__main__":
    serve_parent(run)
