"""Detection in the caller's own process."""

import os
import threading
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from rtdetect.capture.scene import Step, follow, warm_up
from rtdetect.errors import InputError
from rtdetect.events import Event, EventMaker
from rtdetect.recognition import recogniser as recognising
from rtdetect.recognition.model_file import load_models
from rtdetect.sources import DEFAULT_SENSITIVITY, Source, check_exists, parse_source
from rtdetect.stream.playback import Playback


def detect(
    source: str | int | os.PathLike[str],
    *,
    silhouettes: bool = False,
    sensitivity: float = DEFAULT_SENSITIVITY,
    models: str | os.PathLike[str] | None = None,
    segmenter: str | os.PathLike[str] | None = None,
) -> Generator[Event, None, None]:
    """Yield the events of a video file, a camera's number or a stream's URL.

    A file is read flat out and loses no frame. A camera is followed, through outages, until the
    caller stops iterating. `silhouettes` says that the pictures are masks already.
    """
    parsed = replace(parse_source(source), silhouettes=silhouettes)
    check_exists(parsed)
    if parsed.kind == "browser":
        raise InputError("A browser's camera needs the page: run `rtdetect live browser`.")
    model_set = load_models(None if models is None else Path(models))
    recogniser = recognising.Recogniser(model_set, sensitivity=sensitivity)
    if parsed.live:
        warm_up()
        recognising.warm_up(model_set)
    return _events(parsed, recogniser, None if segmenter is None else Path(segmenter))


def _events(
    source: Source, recogniser: recognising.Recogniser, segmenter: Path | None
) -> Generator[Event, None, None]:
    maker = EventMaker(source.name, live=source.live)
    playback = Playback(source, threading.Event())
    for step in follow(source, playback.frames, segmenter=segmenter, flat_out=True):
        if isinstance(step, Step):
            for cut in step.cuts:
                for frame in cut.frames:
                    yield from maker.make(recogniser.update(frame), step.size)
            if step.frame is None:
                yield from maker.make(recogniser.flush(), step.size)
