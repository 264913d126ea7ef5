"""record."""

import logging
import shlex
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rtdetect.cli import options
from rtdetect.cli.parts import AnySource, pageless
from rtdetect.errors import InputError
from rtdetect.outputs.terminal import ProgressBar
from rtdetect.sources import Source
from rtdetect.stream.child import INTERRUPTED_STATUS, stop_on_signals

if TYPE_CHECKING:
    from rtdetect.stream.playback import Playback

TEACHING = "Examples for `train`"

log = logging.getLogger(__name__)


def record(
    source: AnySource = "0",
    out: Annotated[
        Path | None,
        Argument(metavar="OUT", help="An .mkv file; with --teach, a folder, by default `clips`."),
    ] = None,
    segmenter: options.Segmenter = None,
    teach: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Prompt for repetitions of this activity.",
            rich_help_panel=TEACHING,
        ),
    ] = None,
    repetitions: Annotated[int, Option(min=1, help="How many.", rich_help_panel=TEACHING)] = 5,
    seconds: Annotated[
        float, Option(min=1, max=60, help="The time for each.", rich_help_panel=TEACHING)
    ] = 4,
    person: Annotated[
        str, Option(metavar="NAME", help="Who performs.", rich_help_panel=TEACHING)
    ] = "me",
) -> None:
    """Save silhouettes only: lossless, one mask for each frame. Ctrl-C ends a camera's."""
    camera, stop = pageless(source), stop_on_signals()
    if teach is None:
        _record_all(camera, out, segmenter, stop)
        return
    from rtdetect.capture.recording import foregrounds
    from rtdetect.teaching.prompting import clip_paths, prompt

    folder = out or Path("clips")
    paths = clip_paths(folder, teach, person)
    masks = foregrounds(_opened(camera, stop).frames, segmenter)
    saved = prompt(masks, paths, repetitions=repetitions, seconds=seconds)
    if not saved and not stop.is_set():
        raise InputError(
            f"{camera.name} ended before a repetition was recorded. Use a camera, or put a clip "
            f"that you have into {folder / teach}."
        )
    if saved:
        log.info(
            "Saved %d of %d. Next: rtdetect train %s", saved, repetitions, shlex.quote(str(folder))
        )
    if stop.is_set():
        raise typer.Exit(INTERRUPTED_STATUS)


def _opened(camera: Source, stop: threading.Event) -> "Playback":
    from rtdetect.capture.scene import warm_up
    from rtdetect.stream.playback import Playback

    if camera.live:
        warm_up()
    return Playback(camera, stop)


def _record_all(
    camera: Source, out: Path | None, segmenter: Path | None, stop: threading.Event
) -> None:
    if out is None:
        raise InputError("Name the file to write: rtdetect record SOURCE OUT.mkv")
    options.check_output(out, [camera])
    if camera.live and out.exists() and out.stat().st_size:
        raise InputError(f"{out} exists, and could not be recorded again. Choose another name.")
    from rtdetect.capture.encoding import MASKS, VideoWriter
    from rtdetect.capture.recording import foregrounds

    writer, playback = VideoWriter(out, MASKS), _opened(camera, stop)
    with writer, ProgressBar() as bar:
        for found in foregrounds(playback.frames, segmenter):
            writer.write(found.mask * 255, found.time_s)
            bar.show(camera.name, found.time_s, playback.duration_s)
    dropped = f"; dropped {playback.dropped} stale frames" if playback.dropped else ""
    log.info("Wrote %d masks to %s%s.", writer.frames, out, dropped)
    if stop.is_set() and not camera.live:
        raise typer.Exit(INTERRUPTED_STATUS)
