"""capture, worker and models."""

import json as jsonlib
import logging
import signal
import threading
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rtdetect.cli import options
from rtdetect.errors import InputError
from rtdetect.outputs.terminal import printable
from rtdetect.sources import DEFAULT_SENSITIVITY, Source
from rtdetect.stream.child import BAD_INPUT_STATUS, stop_on_signals
from rtdetect.stream.jobs import Bound, CaptureJob, JournalSettings, Playlist, WorkerJob
from rtdetect.stream.protocol import EVENTS_ADDRESS, SILHOUETTES_ADDRESS

AnySource = Annotated[str, Argument(help="A camera's number, a stream's URL or a video file.")]

log = logging.getLogger(__name__)


def capture(
    source: AnySource,
    worker: Annotated[
        str, Option(metavar="ADDRESS", help="Where the worker listens.")
    ] = SILHOUETTES_ADDRESS,
    name: options.Name = None,
    fast: options.Fast = False,
    loop: options.Loop = False,
    silhouettes: options.Silhouettes = False,
    sensitivity: options.Sensitivity = DEFAULT_SENSITIVITY,
    segmenter: options.Segmenter = None,
) -> None:
    """Send one source's silhouettes to a worker."""
    camera = replace(pageless(source, name), silhouettes=silhouettes, sensitivity=sensitivity)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no handler runs while a camera is being opened
    from rtdetect.stream.capture import run
    from rtdetect.stream.playback import Playback

    if not camera.is_pipe:  # which can be opened only once
        Playback(camera, threading.Event())  # refuse a bad one now, not once a worker turns up
    stop = stop_on_signals()
    log.info("Sending %s to the worker at %s, once it answers.", printable(camera.name), worker)
    job = CaptureJob((Playlist((camera,), loop),), worker, paced=not fast, segmenter=segmenter)
    raise typer.Exit(BAD_INPUT_STATUS if run(job, stop) else 0)


def worker(
    listen: Annotated[
        str, Option(metavar="ADDRESS", help="Where captures connect.")
    ] = SILHOUETTES_ADDRESS,
    publish: options.Publish = None,
    journal: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the journal here, not in memory.")
    ] = None,
    models: options.Models = None,
) -> None:
    """Turn the silhouettes of any number of captures into events."""
    from rtdetect.stream.worker import run

    def announce(bound: Bound) -> None:
        log.info("Listening on %s and publishing on %s.", bound.silhouettes, bound.events)

    job = WorkerJob(listen, publish or EVENTS_ADDRESS, models, JournalSettings(journal))
    raise typer.Exit(run(job, stop_on_signals(), announce))


def list_models(
    json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    models: options.Models = None,
) -> None:
    """List the HMMs in the model file."""
    from rtdetect.recognition.model_file import load_models

    hmms = load_models(models).hmms
    if json:
        fields = ("name", "activity", "side", "states", "cyclic")
        print(jsonlib.dumps([{field: getattr(hmm, field) for field in fields} for hmm in hmms]))
        return
    print(f"{'activity':18} {'side':6} states")
    for hmm in hmms:
        repeats = ", repeating" if hmm.cyclic else ""
        print(f"{printable(hmm.activity):18} {hmm.side or '':6} {hmm.states}{repeats}")


def pageless(given: str, name: str | None = None) -> Source:
    source = options.checked_source(given, name)
    if source.kind == "browser":
        raise InputError("A browser's camera needs the page: run `rtdetect live browser`.")
    return source
