"""One view of one room: cuts each picture, and keeps the background right."""

from typing import NamedTuple

import cv2
import numpy as np

from rtdetect.capture import tracker
from rtdetect.capture.frames import Picture
from rtdetect.capture.pieces import Pieces, find_pieces
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.camera import NO_CHANGE, CameraChange, measure_change
from rtdetect.capture.subtraction.enhancer import Enhancer
from rtdetect.capture.subtraction.evidence import weigh
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.leftovers import find_ghosts, find_objects
from rtdetect.capture.subtraction.looks import apply_look
from rtdetect.capture.subtraction.opening import first_background, pick_samples
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import (
    Channels,
    F,
    Plane,
    Spans,
    grown,
    spans_of,
    split_channels,
)
from rtdetect.capture.subtraction.regions import changed_region
from rtdetect.capture.subtraction.segmenter import Segmenter, view_around
from rtdetect.capture.subtraction.smoothing import decide
from rtdetect.capture.subtraction.strays import find_glows, find_strays
from rtdetect.capture.subtraction.suspects import Suspects
from rtdetect.silhouette import Mask

REVIEW_S = 0.25  # the background is tended this often, not at every picture
LEARNING_STEP_S = 0.5  # and it learns, which is all that an empty room needs, this often
# In between, a camera at rest is measured only if the changed region grows by this share
# of itself, or of the rest of the picture.
SUDDEN_GROWTH = 0.15
OUTLINE_PX = 2  # the room is not learnt this close to the mask


class _Seen(NamedTuple):
    """A picture in the background's position, and the region in which the two differ."""

    picture: Picture
    channels: Channels
    region: Spans
    area: int
    noise: float


class Scene:
    def __init__(self, pictures: list[Picture], time_s: float, segmenter: Segmenter) -> None:
        """Learn from the pictures that lead up to `time_s`."""
        self._enhancer = Enhancer(pictures[len(pictures) // 2], pictures[-1])
        samples = [self._enhancer.apply(picture) for picture in pick_samples(pictures)]
        self._background, self._palette = first_background(samples, segmenter)
        self._segmenter = segmenter
        self._history = History(split_channels(samples[-1]), self._background.trust)
        self._suspects = Suspects(time_s)
        self._found = np.zeros(self._background.trust.shape, np.uint8)  # with the strays
        self._opened_s = self._reviewed_s = self._learnt_s = time_s
        self._change: CameraChange | None = None
        self._at_rest = self._lost = False
        self._measured_area = 0  # of the changed region, when the camera was last measured

    def cut(self, picture: Picture, time_s: float) -> Mask | None:
        """Return the picture's foreground, or None if it does not show this scene."""
        if picture.shape[:2] != self._found.shape:
            return None
        is_time_to_learn = time_s - self._learnt_s >= LEARNING_STEP_S
        seen = self._compare(self._enhancer.apply(picture), time_s, thoroughly=is_time_to_learn)
        if seen is None:
            return None
        if not (seen.area or is_time_to_learn):
            return np.zeros(self._found.shape, np.uint8)

        background, channels = self._background, seen.channels
        odds = self._palette.odds_in(channels, seen.region)
        pieces, mask = self._find(seen, odds)
        if is_time_to_learn or time_s - self._reviewed_s >= REVIEW_S:
            self._history.update(channels, background.tolerance, time_s - self._reviewed_s)
            self._reviewed_s = time_s
            self._suspects.update(pieces, time_s)
            if len(pieces.extents):
                self._look(seen.picture, channels)
                mask = self._without_leftovers(channels, pieces, odds, mask)
        if is_time_to_learn:
            background.learn(channels, self._covered(mask), seen.noise, time_s - self._learnt_s)
            self._learnt_s = time_s
        return mask

    def _compare(self, picture: Picture, time_s: float, *, thoroughly: bool) -> _Seen | None:
        """A camera at rest is taken to have stayed so, unless the picture says otherwise."""
        if self._change and self._at_rest and not thoroughly:
            seen = self._line_up(picture, self._change)
            if not self._has_grown(seen.area):
                return seen
        change = self._follow_camera(split_channels(picture), is_held=time_s <= self._opened_s)
        if change is None:
            return None
        seen = self._line_up(picture, change)
        self._measured_area = seen.area
        return seen

    def _line_up(self, picture: Picture, change: CameraChange) -> _Seen:
        picture = change.drift.undo(picture)
        channels = split_channels(picture)
        self._background.expose(channels, change.gain)
        return _Seen(picture, channels, *changed_region(channels, self._background), change.noise)

    def _has_grown(self, area: int) -> bool:
        before = self._measured_area
        return area > 0 and area - before >= SUDDEN_GROWTH * min(before, self._found.size - before)

    def _find(self, seen: _Seen, odds: Plane) -> tuple[Pieces, Mask]:
        """Return the solid pieces, and a mask without the strays, which may yet prove people."""
        channels, region = seen.channels, seen.region
        evidence, _ = weigh(channels, self._background, region, odds)
        self._found = decide(channels, region, evidence, seen.noise)
        pieces = find_pieces(self._found)
        if any(glows := find_glows(pieces, channels, self._background)):
            self._found = pieces.select(~glows)
            pieces = find_pieces(self._found)
        if len(pieces.extents) > 1 and self._palette.knows_someone:
            return pieces, pieces.select(~find_strays(pieces, odds))
        return pieces, self._found.copy()

    def _follow_camera(self, channels: Channels, *, is_held: bool) -> CameraChange | None:
        """Keep the background near the picture, and return what is left between the two."""
        colour, before = self._background.colour, self._change
        ignored = self._found | (self._background.trust < TRUSTED)
        change = measure_change(channels, colour, ignored, before or NO_CHANGE)
        if before and (
            change.is_upheaval(before)
            or change.is_bump(before)
            or not (is_held or self._enhancer.suits(float(change.gain[1])))
            or (self._lost and not change.is_calm(before))
        ):
            self._at_rest, self._lost = False, True
            return None
        self._at_rest = before is not None and change.is_at_rest(before)
        if step := change.drift.coarse():
            self._background.move(step, channels)
            change = measure_change(channels, colour, ignored)
        self._change, self._lost = change, False
        return change

    def _look(self, picture: Picture, channels: Channels) -> None:
        background, history, found = self._background, self._history, self._found
        if suspect := self._suspects.next_to_look_at(background.trust, history.moved):
            view = view_around(suspect.person.box, found.shape, suspect.looks)
            belief = self._segmenter.belief(picture, view, suspect.looks)
            share = apply_look(belief, view, channels, found, background, self._palette, history)
            suspect.note_look(share)

    def _without_leftovers(
        self, channels: Channels, pieces: Pieces, odds: Plane, mask: Mask
    ) -> Mask:
        """Make room of what is no person."""
        background, history, suspects = self._background, self._history, self._suspects.present
        room = find_ghosts(channels, self._found, odds, background, history)
        room |= find_objects(pieces, odds, history, [suspect.person for suspect in suspects])
        for suspect in suspects:
            if suspect.is_furniture(history, odds):
                room[suspect.window] |= suspect.person.mask
            elif suspect.is_flutter():
                background.trust[suspect.window][suspect.person.mask > 0] = TRUSTED
        if not cv2.countNonZero(room):
            return mask
        background.replace(channels, room)
        return mask & ~room

    def _covered(self, mask: Mask) -> Mask:
        """The pixels that must not be learnt."""
        if not cv2.countNonZero(self._found):
            return mask
        covered = mask.copy()
        for suspect in self._suspects.present:
            if suspect.is_flutter():
                covered[suspect.window] &= ~suspect.person.mask
            else:
                covered[suspect.window] |= suspect.person.mask
        return grown(covered, OUTLINE_PX)


def warm_up_scene() -> None:
    """Reach every kernel once, on a tiny picture, without the segmenter."""
    channels = split_channels(np.full((32, 32, 3), 128, np.uint8))
    mask, whole = np.eye(32, dtype=np.uint8), (slice(0, 32), slice(0, 32))
    background = Background(channels.astype(F), np.full((32, 32), TRUSTED, F), 0.0)
    palette, history = Palette(), History(channels, background.trust)
    change = measure_change(channels, background.colour)
    background.expose(channels, change.gain / F(2))
    changed_region(channels, background)
    decide(channels, spans_of(whole, 32), background.trust, change.noise)
    history.update(channels, background.tolerance, 1.0)
    find_ghosts(channels, mask, background.trust, background, history)
    apply_look(background.trust.copy(), whole, channels, mask, background, palette, history)
    find_objects(find_pieces(mask), background.trust, history, [])
    find_glows(find_pieces(mask), channels, background)
    background.replace(channels, mask)
    background.learn(channels, mask, change.noise, REVIEW_S)
    tracker.warm_up()
