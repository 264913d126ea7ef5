"""A source's foreground masks, for saving."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rtdetect.capture.frames import Frame, Outage
from rtdetect.capture.subtractor import Foreground, Subtractor, working_size
from rtdetect.errors import InputError


def foregrounds(items: Iterable[Frame | Outage], segmenter: Path | None) -> Iterator[Foreground]:
    """One for each frame, at the size that the subtractor works at."""
    subtractor, size = Subtractor(segmenter=segmenter), None
    try:
        for item in items:
            if isinstance(item, Frame):
                size = size or working_size(*item.size)
                yield from subtractor.update(item.channels(size), item.time_s)
    except InputError:  # what was read before a file broke off is worth keeping
        yield from subtractor.flush()
        raise
    yield from subtractor.flush()
