"""Draws outlines and events on recordings.

This is a second pass, once the events are known, so a label spans its whole movement.
"""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rtdetect.capture.encoding import VideoWriter
from rtdetect.capture.frames import NOMINAL_STEP_S, Frame, Picture, fitted
from rtdetect.capture.outlines import Outline
from rtdetect.errors import InputError
from rtdetect.events import Event
from rtdetect.outputs.terminal import label
from rtdetect.sources import Source
from rtdetect.stream.outlining import Outliner
from rtdetect.stream.playback import Playback
from rtdetect.zones import Size

LONGEST_PX = 1920
SHORTEST_PX = 480  # a smaller video is enlarged, so that its labels can be read
LINGER_S = 0.5
IDLE_BGR, ACTIVE_BGR, INK_BGR = (255, 214, 110), (92, 240, 198), (20, 16, 12)
FONT = cv2.FONT_HERSHEY_SIMPLEX


class Stopped(Exception):
    """The video was abandoned."""


def annotate(
    sources: Sequence[Source],
    events: Iterable[Event],
    writer: VideoWriter,
    stop: threading.Event,
    *,
    segmenter: Path | None = None,
    progress: Callable[[str, float, float | None], None],
) -> None:
    """Write the sources one after the other, at the size of the first."""
    stories: dict[str, dict[str, list[Event]]] = {}
    for event in events:
        stories.setdefault(event.source, {}).setdefault(event.id, []).append(event)
    size, offset_s, clock_s = None, 0.0, 0.0
    with contextlib.closing(Outliner(sources, segmenter)) as outliner:
        for source in sources:
            captions = _Captions(stories.get(source.name, {}).values())
            found = outliner.next_source()
            with contextlib.suppress(InputError):  # the first pass has reported it
                playback = Playback(source, stop)
                for frame, people in _outlined(playback, found):
                    size = size or _video_size(frame.size)
                    picture = frame.colour(_scaled(frame.size, size))
                    _draw(picture, people, captions.at(frame.time_s))
                    clock_s = offset_s + frame.time_s
                    writer.write(_padded(picture, size), clock_s)
                    progress(source.name, frame.time_s, playback.duration_s)
            if stop.is_set():
                raise Stopped
            deque(found, maxlen=0)  # whatever is left of them
            offset_s = clock_s + NOMINAL_STEP_S if size else 0.0


class _Captions:
    """Each event's messages, asked for in the order of time."""

    def __init__(self, stories: Iterable[list[Event]]) -> None:
        self._coming = deque(sorted(stories, key=lambda story: story[-1].start))
        self._current: dict[int, list[Event]] = {}

    def at(self, time_s: float) -> dict[int, str]:
        while self._coming and self._coming[0][-1].start <= time_s:
            story = self._coming.popleft()
            self._current[story[-1].track] = story
        captions = {}
        for track, story in self._current.items():
            if time_s <= story[-1].end + LINGER_S:
                count = max(
                    (event.repetitions for event in story if event.end <= time_s), default=1
                )
                captions[track] = label(replace(story[-1], repetitions=count)).replace("_", " ")
        return captions


def _outlined(
    playback: Playback, found: Iterator[tuple[float, list[Outline]]]
) -> Iterator[tuple[Frame, list[Outline]]]:
    """Pair each frame with the newest outlines that are not later."""
    people: list[Outline] = []
    coming = next(found, None)
    for frame in playback.frames:
        assert isinstance(frame, Frame)
        while coming and coming[0] <= frame.time_s:
            people, coming = coming[1], next(found, None)
        yield frame, people


def _video_size(size: Size) -> Size:
    scale = max(1.0, SHORTEST_PX / max(size))
    return fitted((round(size[0] * scale), round(size[1] * scale)), LONGEST_PX)


def _scaled(size: Size, room: Size) -> Size:
    scale = min(room[0] / size[0], room[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _padded(picture: Picture, size: Size) -> Picture:
    rows, columns = size[1] - picture.shape[0], size[0] - picture.shape[1]
    if not (rows or columns):
        return picture
    margins = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0)
    return np.pad(picture, margins)


def _draw(picture: Picture, people: list[Outline], captions: dict[int, str]) -> None:
    size = np.array(picture.shape[1::-1])
    unit = max(1.0, float(size.max()) / 640)
    for person in people:
        colour = ACTIVE_BGR if person.track in captions else IDLE_BGR
        contours = [np.rint(contour * size).astype(np.int32) for contour in person.contours]
        cv2.polylines(picture, contours, True, colour, round(2 * unit), cv2.LINE_AA)
        left, top, width, height = np.rint(person.box * np.tile(size, 2)).astype(int).tolist()
        cv2.rectangle(picture, (left, top, width, height), colour, round(unit))
        text = captions.get(person.track, f"person {person.track}")
        _tag(picture, text, left, top, colour, unit)


def _tag(
    picture: Picture, text: str, left: int, bottom: int, colour: tuple[int, ...], unit: float
) -> None:
    (width, height), _ = cv2.getTextSize(text, FONT, 0.6 * unit, round(unit))
    margin = round(6 * unit)
    width, height = width + 2 * margin, height + 2 * margin
    left, top = max(0, min(left, picture.shape[1] - width)), max(0, bottom - height)
    cv2.rectangle(picture, (left, top, width, height), colour, cv2.FILLED)
    origin = left + margin, top + height - margin
    cv2.putText(picture, text, origin, FONT, 0.6 * unit, INK_BGR, round(unit), cv2.LINE_AA)
