"""Progress through the stages of a long command."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rtdetect.outputs.terminal import printable, progress_display

if TYPE_CHECKING:
    from rtdetect.clip import Progress

log = logging.getLogger(__name__)


@contextmanager
def stages() -> Iterator["Progress"]:
    """Show progress, and see that a Ctrl-C is obeyed: one that lands in a C callback is lost."""
    interrupts = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    def advance(stage: str, done: float) -> None:
        if interrupts:
            raise KeyboardInterrupt
        show(stage, done)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with _display() as show:
            yield advance
    except Exception:
        if not interrupts:  # numba turns one that lands in its code into another error
            raise
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupts:
        raise KeyboardInterrupt


@contextmanager
def _display() -> Iterator["Progress"]:
    """A bar on a terminal; elsewhere, a line as each stage begins."""
    if not sys.stderr.isatty():
        begun: set[str] = set()

        def announce(stage: str, _: float) -> None:
            if stage not in begun:
                begun.add(stage)
                log.info("%s...", printable(stage))

        yield announce
        return
    with progress_display(time_left=False) as bar:
        task = bar.add_task("Starting", total=1)
        # Short of 1, or the bar's clock would stop at the end of the first stage.
        yield lambda stage, done: bar.update(
            task, description=printable(stage), completed=min(done, 0.999)
        )
