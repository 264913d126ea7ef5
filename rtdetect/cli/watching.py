"""Runs the pipeline with its outputs attached: the common part of demo, replay, live and run."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from rtdetect.events import Event
from rtdetect.outputs.page.settings import PageSettings
from rtdetect.outputs.terminal import ProgressBar, StatusLog
from rtdetect.stream.jobs import CaptureJob, WorkerJob
from rtdetect.stream.pipeline import Pipeline
from rtdetect.stream.protocol import Status

Sink = Callable[[Event | Status], None]


def watch(
    capture: CaptureJob,
    worker: WorkerJob,
    sinks: Sequence[Sink],
    stop: threading.Event,
    *,
    page_settings: PageSettings | None,
    service: bool = False,
) -> int:
    """Return the exit status. A `service` stays up after its files have ended."""
    status_log = StatusLog()
    sinks = [*sinks, status_log]
    with ExitStack() as stack:
        page = None
        if page_settings:
            from rtdetect.outputs.page.server import Page

            page = stack.enter_context(closing(Page(page_settings, capture, worker.models)))
            capture = replace(capture, feed=page.feed_address, uploads=page.uploads_address)
            worker = replace(worker, feed=page.feed_address)
            sinks.append(page.announce)
        pipeline = stack.enter_context(Pipeline(capture, worker))
        if page:
            page.start(pipeline.bound)
        if not (service or any(source.live for source in capture.sources)):
            sinks.append(stack.enter_context(ProgressBar(len(capture.sources))))
        for message in stack.enter_context(closing(pipeline.messages(stop, stay=service))):
            for sink in sinks:
                sink(message)
    status_log.report_drops()
    return pipeline.status
