"""One view of one room: cuts each picture, and keeps the background right."""

from functools import reduce

import numpy as np
from msgspec import Struct

from rtdetect.arrays import F
from rtdetect.capture import tracker
from rtdetect.capture.frames import Channels
from rtdetect.capture.pieces import Pieces, find_pieces, no_pieces
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.camera import NO_CHANGE, CameraChange, measure_change
from rtdetect.capture.subtraction.drift import Drift
from rtdetect.capture.subtraction.enhancer import Enhancer
from rtdetect.capture.subtraction.evidence import weigh
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.leftovers import find_ghosts, find_objects
from rtdetect.capture.subtraction.looks import apply_look
from rtdetect.capture.subtraction.opening import first_background, pick_samples
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import Plane, Spans, grown, spans_of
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


class _Seen(Struct, frozen=True):
    """A picture in the background's position, and the region in which the two differ."""

    channels: Channels
    region: Spans
    area: int
    noise: float


class Scene:
    def __init__(self, pictures: list[Channels], time_s: float, segmenter: Segmenter) -> None:
        """Learn from the pictures that lead up to `time_s`."""
        self._enhancer = Enhancer(pictures[len(pictures) // 2], pictures[-1])
        samples = [self._enhancer.apply(each) for each in pick_samples(pictures)]
        self._background, self._palette = first_background(samples, segmenter)
        self._segmenter = segmenter
        self._history = History(samples[-1], self._background.trust)
        self._suspects = Suspects(time_s)
        self._nothing = no_pieces(self._background.trust.shape)
        self._found = self._nothing  # with the strays
        self._opened_s = self._reviewed_s = self._learnt_s = time_s
        self._change: CameraChange | None = None
        self._at_rest = self._lost = False
        self._measured_area = 0  # of the changed region, when the camera was last measured

    def cut(self, picture: Channels, time_s: float) -> Pieces | None:
        """Return the picture's foreground, or None if it does not show this scene."""
        if picture.shape[1:] != self._found.shape:
            return None
        is_time_to_learn = time_s - self._learnt_s >= LEARNING_STEP_S
        seen = self._compare(self._enhancer.apply(picture), time_s, thoroughly=is_time_to_learn)
        if seen is None:
            return None
        if not (seen.area or is_time_to_learn):
            return self._nothing

        background, channels = self._background, seen.channels
        odds = self._palette.odds_in(channels, seen.region)
        kept = self._find(seen, odds)
        if is_time_to_learn or time_s - self._reviewed_s >= REVIEW_S:
            self._history.update(channels, background.tolerance, time_s - self._reviewed_s)
            self._reviewed_s = time_s
            self._suspects.update(self._found, time_s)
            if self._found:
                self._look(channels)
                kept = self._without_leftovers(channels, odds, kept)
        if is_time_to_learn:
            background.learn(channels, self._covered(kept), seen.noise, time_s - self._learnt_s)
            self._learnt_s = time_s
        return kept

    def _compare(self, channels: Channels, time_s: float, *, thoroughly: bool) -> _Seen | None:
        """A camera at rest is taken to have stayed so, unless the picture says otherwise."""
        if self._change and self._at_rest and not thoroughly:
            seen = self._line_up(channels, self._change)
            if not self._has_grown(seen.area):
                return seen
        change = self._follow_camera(channels, is_held=time_s <= self._opened_s)
        if change is None:
            return None
        seen = self._line_up(channels, change)
        self._measured_area = seen.area
        return seen

    def _line_up(self, channels: Channels, change: CameraChange) -> _Seen:
        channels = change.drift.undo(channels)
        self._background.expose(channels, change.gain)
        return _Seen(channels, *changed_region(channels, self._background), change.noise)

    def _has_grown(self, area: int) -> bool:
        before, whole = self._measured_area, self._background.trust.size
        return area > 0 and area - before >= SUDDEN_GROWTH * min(before, whole - before)

    def _find(self, seen: _Seen, odds: Plane) -> Pieces:
        """Note the solid pieces, and return them without the strays, which may yet prove people."""
        channels, region = seen.channels, seen.region
        evidence = weigh(channels, self._background, region, odds)[0]
        found = decide(channels, region, evidence, seen.noise)
        found = self._found = found.without(find_glows(found, channels, self._background))
        if len(found) > 1 and self._palette.knows_someone:
            return found.without(find_strays(found, odds))
        return found

    def _follow_camera(self, channels: Channels, *, is_held: bool) -> CameraChange | None:
        """Keep the background near the picture, and return what is left between the two."""
        colour, before = self._background.colour, self._change
        ignored = self._found.mask() | (self._background.trust < TRUSTED).view(np.uint8)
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

    def _look(self, channels: Channels) -> None:
        background, history = self._background, self._history
        if suspect := self._suspects.next_to_look_at(background.trust, history.moved):
            found = self._found.mask()
            view = view_around(suspect.person.box, found.shape, suspect.looks)
            belief = self._segmenter.belief(channels, view, suspect.looks)
            share = apply_look(belief, view, channels, found, background, self._palette, history)
            suspect.note_look(share)

    def _without_leftovers(self, channels: Channels, odds: Plane, kept: Pieces) -> Pieces:
        """Make room of what is no person."""
        background, history, suspects = self._background, self._history, self._suspects.present
        ghosts = find_ghosts(channels, self._found, odds, background, history)
        objects = find_objects(self._found, odds, history, [each.person for each in suspects])
        leftovers = [each for each in (ghosts, objects) if each is not None]
        for suspect in suspects:
            if suspect.is_furniture(history, odds):
                leftovers.append(np.zeros(kept.shape, np.uint8))
                leftovers[-1][suspect.window] = suspect.person.mask
            elif suspect.is_flutter():
                background.trust[suspect.window][suspect.person.mask > 0] = TRUSTED
        if not leftovers:
            return kept
        room = reduce(np.bitwise_or, leftovers)
        background.replace(channels, room)
        return find_pieces(kept.mask() & ~room)

    def _covered(self, kept: Pieces) -> Mask:
        """The pixels that must not be learnt."""
        covered = kept.mask()
        if not self._found:
            return covered
        for suspect in self._suspects.present:
            if suspect.is_flutter():
                covered[suspect.window] &= ~suspect.person.mask
            else:
                covered[suspect.window] |= suspect.person.mask
        return grown(covered, OUTLINE_PX)


def warm_up_scene() -> None:
    """Reach every kernel once, on a tiny picture, without the segmenter."""
    channels = np.full((3, 32, 32), 128, np.uint8)
    mask, whole = np.eye(32, dtype=np.uint8), (slice(0, 32), slice(0, 32))
    background = Background(channels.astype(F), np.full((32, 32), TRUSTED, F), 0.0)
    palette, history = Palette(), History(channels, background.trust)
    pieces, change = find_pieces(mask), measure_change(channels, background.colour)
    background.expose(channels, change.gain / F(2))
    changed_region(channels, background)
    decide(channels, spans_of(whole, 32), background.trust, change.noise)
    history.update(channels, background.tolerance, 1.0)
    find_ghosts(channels, pieces, background.trust, background, history)
    apply_look(background.trust.copy(), whole, channels, mask, background, palette, history)
    find_objects(pieces, background.trust, history, [])
    find_glows(pieces, channels, background)
    pieces.without(np.ones(len(pieces), np.bool_))
    Drift(1.0).undo(channels)
    background.replace(channels, mask)
    background.learn(channels, mask, change.noise, REVIEW_S)
    tracker.warm_up()
