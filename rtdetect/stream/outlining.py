"""Finds the outlines for an annotated video, in a process of its own.

They come up to a second late, so whoever draws them decodes the pictures again and holds none.
"""

import contextlib
import logging
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from rtdetect.capture.outlines import Outline, outlines
from rtdetect.errors import InputError
from rtdetect.sources import Source
from rtdetect.stream.child import Child, reply, serve_parent
from rtdetect.stream.pipeline import ProcessFailed
from rtdetect.stream.playback import Playback
from rtdetect.stream.startup import loading_kernels

END_OF_SOURCE = ()

log = logging.getLogger(__name__)


class Outliner:
    def __init__(self, sources: Sequence[Source], segmenter: Path | None) -> None:
        self._child = Child(__name__)
        self._child.assign((sources, segmenter))

    def next_source(self) -> Iterator[tuple[float, list[Outline]]]:
        """Yield its outlines with their times. Take them all before asking for another source."""
        while answer := self._child.answer():
            yield answer
        if answer != END_OF_SOURCE:
            log.error("The outlining process has died, so the annotated video was not written.")
            raise ProcessFailed(1)

    def close(self) -> None:
        self._child.stop(grace_s=0)  # it has nothing to save


def run(job: tuple[Sequence[Source], Path | None], stop: threading.Event) -> int:
    sources, segmenter = job
    logging.getLogger("rtdetect.capture").setLevel(logging.ERROR)  # the first pass has warned
    with loading_kernels(stop):
        from rtdetect.capture.scene import Step, follow
    for source in sources:
        with contextlib.suppress(InputError):  # and has reported this
            frames = Playback(source, stop).frames
            for step in follow(source, frames, segmenter=segmenter, flat_out=True):
                assert isinstance(step, Step)
                for cut in step.cuts:
                    reply((cut.foreground.time_s, outlines(cut)))
        if stop.is_set():
            break
        reply(END_OF_SOURCE)
    return 0


if __name__ == "__main__":
    serve_parent(run)
