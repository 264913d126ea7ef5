"""Saves a source's foreground masks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from rtdetect.capture.encoding import VideoWriter
from rtdetect.capture.frames import Frame, Outage
from rtdetect.capture.subtractor import Foreground, Subtractor, working_size


def record(
    items: Iterable[Frame | Outage],
    writer: VideoWriter,
    *,
    segmenter: Path | None = None,
    progress: Callable[[float], None],
) -> None:
    """Write one mask for each frame, at the size that the subtractor works at."""
    subtractor, size = Subtractor(segmenter=segmenter), None

    def write(masks: list[Foreground]) -> None:
        for foreground in masks:
            writer.write(foreground.mask * 255, foreground.time_s)

    try:
        for item in items:
            if isinstance(item, Frame):
                size = size or working_size(*item.size)
                write(subtractor.update(item.colour(size), item.time_s))
                progress(item.time_s)
    finally:
        write(subtractor.flush())
