"""Prompts for an activity's repetitions, and saves each as a clip that `train` reads."""

import logging
import math
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from rtdetect.capture.encoding import MASKS, VideoWriter
from rtdetect.capture.subtractor import Foreground
from rtdetect.errors import InputError

STEP_BACK_S = 5  # before the first repetition, to get from the keyboard into place
COUNTDOWN_S = 3
HEAD_START_S = 0.5  # kept from before "Go", since people start early
SEEN_SHARE = 0.5  # of a repetition's frames must show someone

log = logging.getLogger(__name__)


def clip_paths(folder: Path, activity: str, person: str) -> Iterator[Path]:
    """The unused names of the form `<folder>/<activity>/<person>_<trial>.mkv`."""
    for option, name, allowed, others in (
        ("--teach", activity, r"\w[\w -]*", "spaces, hyphens and underscores"),
        ("--person", person, r"[^\W_]([^\W_]|[ -])*", "spaces and hyphens"),
    ):
        if not re.fullmatch(allowed, name):
            raise InputError(f"{option}: {name!r} names a file. Use letters, digits, {others}.")
    if folder.is_file() or folder.suffix.lower() in MASKS:
        raise InputError(f"With --teach, OUT is a folder for the clips, not a file like {folder}.")
    paths = (folder / activity / f"{person}_{trial}.mkv" for trial in count(1))
    return (path for path in paths if not path.exists())


def _repetition(masks: Iterator[Foreground], wait_s: int, seconds: float) -> list[Foreground]:
    """Count down by the source's clock, then collect. Empty if the source ends first."""
    go_s, said, kept = None, None, list[Foreground]()
    for found in masks:
        go_s = found.known_s + wait_s if go_s is None else go_s
        left = max(0, math.ceil(go_s - found.known_s))
        if left != said:
            log.info("%s", f"  {left}..." if left else "  Go!")
            said = left
        if found.time_s >= go_s + seconds:
            return kept
        if found.time_s >= go_s - HEAD_START_S:
            kept.append(found)
    return []


def prompt(
    masks: Iterator[Foreground], paths: Iterator[Path], *, repetitions: int, seconds: float
) -> int:
    """Return how many clips were saved. A repetition in which nobody is seen is asked for again."""
    saved, wait_s = 0, STEP_BACK_S
    while saved < repetitions:
        log.info("Repetition %d of %d: stand ready, then do it once.", saved + 1, repetitions)
        kept, wait_s = _repetition(masks, wait_s, seconds), COUNTDOWN_S
        if not kept:
            break
        if sum(bool(found.mask.any()) for found in kept) < SEEN_SHARE * len(kept):
            log.warning("Nobody was seen. Step into view, in good light.")
            continue
        path = next(paths)
        path.parent.mkdir(parents=True, exist_ok=True)
        with VideoWriter(path, MASKS) as writer:
            for found in kept:
                writer.write(found.mask * 255, found.time_s - kept[0].time_s)
        log.info("Saved %s.", path)
        saved += 1
    return saved
