"""demo, replay and live."""

import logging
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from rtdetect.cli import options
from rtdetect.cli.watching import Sink, watch
from rtdetect.errors import InputError
from rtdetect.events import Event
from rtdetect.outputs.page.settings import DEFAULT_HOST, PageSettings, token_from_environment
from rtdetect.outputs.table import EventTable
from rtdetect.outputs.terminal import EventPrinter, ProgressBar, Summary
from rtdetect.sources import (
    DEFAULT_SENSITIVITY,
    DEMO,
    Source,
    check_exists,
    check_not_pipe,
    file_source,
    named_apart,
    parse_source,
)
from rtdetect.stream.child import BAD_INPUT_STATUS, INTERRUPTED_STATUS, stop_on_signals
from rtdetect.stream.jobs import CaptureJob, Playlist, WorkerJob
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT

if TYPE_CHECKING:
    from rtdetect.capture.encoding import VideoWriter

log = logging.getLogger(__name__)


def demo(
    fast: options.Fast = False,
    loop: options.Loop = False,
    json: options.Json = False,
    csv: options.Csv = None,
    output: options.Output = None,
    publish: options.Publish = None,
    sensitivity: options.Sensitivity = DEFAULT_SENSITIVITY,
    models: options.Models = None,
    view: options.View = False,
    port: options.Port = None,
    host: options.Host = DEFAULT_HOST,
    open_browser: options.Open = True,
) -> None:
    """Detect all 15 activities in a rendered video. Needs no camera or file."""
    playlist = Playlist((replace(DEMO, sensitivity=sensitivity),), loop)
    capture = CaptureJob((playlist,), paced=not fast)
    worker = WorkerJob(ANY_LOOPBACK_PORT, publish, models)
    page = _page(host, port, open_browser) if view else None
    raise typer.Exit(_play(capture, worker, page, json=json, csv=csv, output=output))


def replay(
    files: Annotated[list[str], Argument(metavar="FILE", help="Videos or folders of images.")],
    fast: options.Fast = False,
    loop: options.Loop = False,
    silhouettes: options.Silhouettes = False,
    cluster: options.ClusterAddress = None,
    json: options.Json = False,
    csv: options.Csv = None,
    output: options.Output = None,
    publish: options.Publish = None,
    sensitivity: options.Sensitivity = DEFAULT_SENSITIVITY,
    models: options.Models = None,
    segmenter: options.Segmenter = None,
    view: options.View = False,
    port: options.Port = None,
    host: options.Host = DEFAULT_HOST,
    open_browser: options.Open = True,
) -> None:
    """Detect activities in video files."""
    nodes = options.checked_cluster(cluster, models)
    if nodes and loop:
        raise InputError("--cluster plays each file once, flat out. Leave out --loop.")
    found = [source for file in files if (source := _existing(file))]
    if not found:
        raise typer.Exit(BAD_INPUT_STATUS)
    tuned = (replace(each, silhouettes=silhouettes, sensitivity=sensitivity) for each in found)
    playlist = Playlist(tuple(named_apart(tuned)), loop)
    capture = CaptureJob((playlist,), paced=not (fast or nodes), segmenter=segmenter, cluster=nodes)
    worker = WorkerJob(ANY_LOOPBACK_PORT, publish, models)
    page = _page(host, port, open_browser) if view else None
    status = _play(capture, worker, page, json=json, csv=csv, output=output)
    raise typer.Exit(status or (BAD_INPUT_STATUS if len(found) < len(files) else 0))


def live(
    source: Annotated[
        str, Argument(help="A camera's number, a stream's URL, or `browser` for the page's camera.")
    ] = "0",
    name: options.Name = None,
    json: options.Json = False,
    csv: options.Csv = None,
    publish: options.Publish = None,
    sensitivity: options.Sensitivity = DEFAULT_SENSITIVITY,
    models: options.Models = None,
    segmenter: options.Segmenter = None,
    port: options.Port = None,
    host: options.Host = DEFAULT_HOST,
    open_browser: options.Open = True,
) -> None:
    """Detect activities in front of a camera, and show them on a page."""
    camera = replace(options.checked_source(source, name), sensitivity=sensitivity)
    capture = CaptureJob((Playlist((camera,)),), segmenter=segmenter)
    worker = WorkerJob(ANY_LOOPBACK_PORT, publish, models)
    page = _page(host, port, open_browser)
    raise typer.Exit(_play(capture, worker, page, json=json, csv=csv, output=None))


def _existing(file: str) -> Source | None:
    """Report a file that is not there, which need not stop the others."""
    try:
        if parse_source(file).kind == "stream":
            raise InputError("replay reads files. For a stream, use `rtdetect live URL`.")
        source = file_source(Path(file))
        check_exists(source)
    except InputError as error:
        log.error("%s", error)
        return None
    return source


def _page(host: str, port: int | None, open_browser: bool) -> PageSettings:
    return PageSettings(host, port, token_from_environment(), open_browser)


def _play(
    capture: CaptureJob,
    worker: WorkerJob,
    page: PageSettings | None,
    *,
    json: bool,
    csv: Path | None,
    output: Path | None,
) -> int:
    is_live = capture.sources[0].live
    endless = is_live or capture.playlists[0].loop
    for path in filter(None, (csv, output)):
        options.check_output(path, capture.sources)
    table = EventTable(csv, append=is_live) if csv else None
    writer = _writer(output, capture.sources, endless) if output else None
    summary = Summary()
    events: list[Event] = []
    sinks: list[Sink] = [EventPrinter(as_json=json), summary]
    if table:
        sinks.append(table)
    if writer:
        sinks.append(lambda message: events.append(message) if isinstance(message, Event) else None)

    stop = stop_on_signals()
    status = watch(capture, worker, sinks, stop, page_settings=page)
    if table and not status:
        table.begin()
    if writer and summary.played_s and status in (0, BAD_INPUT_STATUS):
        _annotate(capture, events, writer, stop)
    summary.report()
    return INTERRUPTED_STATUS if stop.is_set() and not endless else status


def _writer(output: Path, sources: list[Source], endless: bool) -> "VideoWriter":
    from rtdetect.capture.encoding import FOR_BROWSERS, VideoWriter

    if endless:
        raise InputError("--output needs a replay that ends. Leave out --loop.")
    for source in sources:
        check_not_pipe(source, "--output")
    return VideoWriter(output, FOR_BROWSERS)


def _annotate(
    capture: CaptureJob, events: list[Event], writer: "VideoWriter", stop: threading.Event
) -> None:
    from rtdetect.outputs.annotate import Stopped, annotate

    try:
        with writer, ProgressBar() as bar:
            annotate(
                capture.sources,
                events,
                writer,
                stop,
                segmenter=capture.segmenter,
                progress=bar.show,
            )
    except Stopped:
        log.info("Interrupted, so the annotated video was not written.")
