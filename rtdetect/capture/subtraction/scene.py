"""One view of one room: cuts each picture, and keeps the background right."""

import cv2
import numpy as np

from rtdetect.capture import tracker
from rtdetect.capture.frames import Picture
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.camera import NO_CHANGE, CameraChange, measure_change
from rtdetect.capture.subtraction.enhancer import Enhancer
from rtdetect.capture.subtraction.evidence import changed_window, weigh
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.leftovers import find_ghosts, find_objects
from rtdetect.capture.subtraction.looks import apply_look
from rtdetect.capture.subtraction.opening import first_background
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import Channels, F, Plane, grown, split_channels
from rtdetect.capture.subtraction.segmenter import Segmenter, view_around
from rtdetect.capture.subtraction.smoothing import decide
from rtdetect.capture.subtraction.strays import find_glows, find_strays
from rtdetect.capture.subtraction.suspects import Suspects
from rtdetect.silhouette import Mask

REVIEW_S = 0.25  # the background is tended this often, not at every picture
OUTLINE_PX = 2  # the room is not learnt this close to the mask


class Scene:
    def __init__(self, pictures: list[Picture], time_s: float, segmenter: Segmenter) -> None:
        """Learn from the pictures that lead up to `time_s`."""
        self._enhancer = Enhancer(pictures[len(pictures) // 2], pictures[-1])
        pictures = [self._enhancer.apply(picture) for picture in pictures]
        self._background, self._palette = first_background(pictures, segmenter)
        self._segmenter = segmenter
        self._history = History(split_channels(pictures[-1]), self._background.trust)
        self._suspects = Suspects(time_s)
        self._ignored = (self._background.trust < TRUSTED).view(np.uint8)  # in measuring
        self._learnt_s = self._reviewed_s = time_s
        self._change: CameraChange | None = None
        self._lost = False

    def cut(self, picture: Picture, time_s: float) -> Mask | None:
        """Return the picture's foreground, or None if it does not show this scene."""
        background = self._background
        if picture.shape[:2] != background.trust.shape:
            return None
        picture = self._enhancer.apply(picture)
        channels = split_channels(picture)
        change = self._follow_camera(channels, is_held=time_s <= self._learnt_s)
        if change is None:
            return None
        if change.drift:
            picture = change.drift.undo(picture)
            channels = split_channels(picture)
        background.expose(channels, change.gain)

        mask = np.zeros(picture.shape[:2], np.uint8)
        found = mask.copy()  # keeps the strays, which may yet prove to be people
        if window := changed_window(channels, background):
            odds = self._palette.odds_in(channels, window)
            evidence, _ = weigh(channels, background, window, odds)
            pieces = find_pieces(decide(channels, window, evidence, change.noise))
            solid = ~find_glows(pieces, window, channels, background)
            found[window] = mask[window] = pieces.select(solid)
            if len(solid) > 1 and self._palette.knows_someone:
                mask[window] = pieces.select(solid & ~find_strays(pieces, odds))

        if (step_s := time_s - self._reviewed_s) >= REVIEW_S:
            self._reviewed_s = time_s
            self._history.update(channels, background.tolerance, step_s)
            self._suspects.update(found, time_s)
            covered = found
            if window:
                self._look(picture, channels, found)
                all_odds = np.zeros(mask.shape, F)
                all_odds[window] = odds
                covered = self._clear_leftovers(channels, found, all_odds, mask)
            background.learn(channels, covered, change.noise, step_s)
        self._ignored = found | (background.trust < TRUSTED)
        return mask

    def _follow_camera(self, channels: Channels, *, is_held: bool) -> CameraChange | None:
        """Keep the background near the picture, and return what is left between the two."""
        colour, before = self._background.colour, self._change
        change = measure_change(channels, colour, self._ignored, before or NO_CHANGE)
        if before and (
            change.is_upheaval(before)
            or change.is_bump(before)
            or not (is_held or self._enhancer.suits(float(change.gain[1])))
            or (self._lost and not change.is_calm(before))
        ):
            self._lost = True
            return None
        if step := change.drift.coarse():
            self._background.move(step, channels)
            change = measure_change(channels, colour, self._ignored)
        self._change, self._lost = change, False
        return change

    def _look(self, picture: Picture, channels: Channels, found: Mask) -> None:
        background, history = self._background, self._history
        if suspect := self._suspects.next_to_look_at(background.trust, history.moved):
            view = view_around(suspect.person.box, found.shape, suspect.looks)
            belief = self._segmenter.belief(picture, view, suspect.looks)
            share = apply_look(belief, view, channels, found, background, self._palette, history)
            suspect.note_look(share)

    def _clear_leftovers(self, channels: Channels, found: Mask, odds: Plane, mask: Mask) -> Mask:
        """Clear from the mask what is no person. Return the pixels that must not be learnt."""
        background, history, suspects = self._background, self._history, self._suspects.present
        room = find_ghosts(channels, found, odds, background, history)
        room |= find_objects(found, odds, history, [suspect.person for suspect in suspects])
        covered = mask.copy()
        for suspect in suspects:
            window, pixels = suspect.window, suspect.person.mask
            if suspect.is_furniture(history, odds):
                room[window] |= pixels
            elif suspect.is_flutter():
                covered[window] &= ~pixels
                background.trust[window][pixels > 0] = TRUSTED
            else:
                covered[window] |= pixels
        if cv2.countNonZero(room):
            background.replace(channels, room)
            mask &= ~room
        return grown(covered, OUTLINE_PX)


def warm_up_scene() -> None:
    """Reach every kernel once, on a tiny picture, without the segmenter."""
    channels = split_channels(np.full((32, 32, 3), 128, np.uint8))
    mask, whole = np.eye(32, dtype=np.uint8), (slice(0, 32), slice(0, 32))
    background = Background(channels.astype(F), np.full((32, 32), TRUSTED, F), 0.0)
    palette, history = Palette(), History(channels, background.trust)
    change = measure_change(channels, background.colour)
    background.expose(channels, change.gain / F(2))
    changed_window(channels, background)
    decide(channels, whole, background.trust, change.noise)
    history.update(channels, background.tolerance, 1.0)
    find_ghosts(channels, mask, background.trust, background, history)
    apply_look(background.trust.copy(), whole, channels, mask, background, palette, history)
    find_glows(find_pieces(mask), whole, channels, background)
    background.replace(channels, mask)
    background.learn(channels, mask, change.noise, REVIEW_S)
    tracker.warm_up()
