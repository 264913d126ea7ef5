"""One view of one room: cuts each picture, and keeps the background right."""

import numpy as np

from rtdetect.capture import tracker
from rtdetect.capture.subtraction.background import TRUSTED, Background
from rtdetect.capture.subtraction.camera import CameraChange, measure_change, undo_drift
from rtdetect.capture.subtraction.enhancer import Enhancer
from rtdetect.capture.subtraction.evidence import changed_window, weigh
from rtdetect.capture.subtraction.history import History
from rtdetect.capture.subtraction.leftovers import find_ghosts, find_objects
from rtdetect.capture.subtraction.looks import apply_look
from rtdetect.capture.subtraction.opening import first_background
from rtdetect.capture.subtraction.palette import Palette
from rtdetect.capture.subtraction.pictures import Channels, F, Picture, grown, split_channels
from rtdetect.capture.subtraction.segmenter import Segmenter, view_around
from rtdetect.capture.subtraction.smoothing import decide
from rtdetect.capture.subtraction.suspects import Suspects
from rtdetect.silhouette import Mask

REVIEW_S = 0.19  # the background is tended this often, not at every picture
MAX_DRIFT_PX = 0.75  # beyond this the background is moved, by whole pixels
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
        self._covered = (self._background.trust < TRUSTED).view(np.uint8)
        self._reviewed_s = time_s
        self._gain: float | None = None
        self._lost = False

    def cut(self, picture: Picture, time_s: float) -> Mask | None:
        """Return the picture's foreground, or None if it does not show this scene."""
        background = self._background
        if picture.shape[:2] != background.trust.shape:
            return None
        picture = self._enhancer.apply(picture)
        channels = split_channels(picture)
        change = measure_change(channels, background.colour, self._covered)
        self._lost = (
            change.is_upheaval(self._gain or float(change.gain[1]))
            or change.is_bump()
            or (self._lost and not change.is_calm())
        )
        if self._lost:
            return None
        self._gain = float(change.gain[1])
        background.expose(channels, change.gain)
        if any(change.drift_px):
            picture = self._follow_camera(picture, channels, change)
            channels = split_channels(picture)
        mask = np.zeros(picture.shape[:2], np.uint8)
        if window := changed_window(channels, background):
            evidence, _ = weigh(
                channels, background, window, self._palette.odds_in(channels, window)
            )
            mask[window] = decide(channels, window, evidence, change.noise)
        if (step_s := time_s - self._reviewed_s) >= REVIEW_S:
            self._reviewed_s = time_s
            self._history.update(channels, background.tolerance, step_s)
            self._suspects.update(mask, time_s)
            self._covered = self._review(picture, channels, mask, time_s) if window else mask.copy()
            background.learn(channels, self._covered, change.noise, step_s)
        return mask

    def _follow_camera(self, picture: Picture, channels: Channels, change: CameraChange) -> Picture:
        """Return the picture lined up with the background."""
        right, down = (round(px) if abs(px) > MAX_DRIFT_PX else 0 for px in change.drift_px)
        if right or down:
            self._background.shift(right, down, channels)
        return undo_drift(picture, change.drift_px[0] - right, change.drift_px[1] - down)

    def _review(self, picture: Picture, channels: Channels, mask: Mask, time_s: float) -> Mask:
        """Clear from the mask what is no person. Return the pixels that must not be learnt."""
        background, history = self._background, self._history
        if suspect := self._suspects.next_to_look_at(background.trust, history.moved):
            view = view_around(suspect.person.box, mask.shape, suspect.looks)
            belief = self._segmenter.belief(picture, view, suspect.looks)
            share = apply_look(belief, view, channels, mask, background, self._palette, history)
            suspect.note_look(share, time_s)
        for leftover in (
            find_ghosts(channels, mask, background, history),
            find_objects(mask, history),
        ):
            if leftover is not None:
                background.replace(channels, leftover)
                mask &= ~leftover
        covered = mask.copy()
        for suspect in self._suspects.present:
            if not suspect.is_thing(time_s):
                continue
            thing = np.zeros_like(mask)
            thing[suspect.window] = suspect.person.mask
            if suspect.is_still(history.still_s):
                background.replace(channels, thing)
                mask &= ~thing
            elif not suspect.is_stout:
                covered &= ~thing  # a curtain's edge, say: its flutter is learnt as noise
                background.trust[thing > 0] = TRUSTED
        return grown(covered, OUTLINE_PX)


def warm_up_scene() -> None:
    """Reach every kernel once, on a tiny picture, without the segmenter."""
    channels = split_channels(np.full((32, 32, 3), 128, np.uint8))
    mask, whole = np.eye(32, dtype=np.uint8), (slice(0, 32), slice(0, 32))
    mask[16] = mask[15] = 0
    background = Background(channels.astype(F), np.zeros((32, 32), F), 0.0)
    palette, history = Palette(), History(channels, background.trust)
    change = measure_change(channels, background.colour)
    background.expose(channels, change.gain / 2)
    changed_window(channels, background)
    decide(channels, whole, background.trust, change.noise)
    history.update(channels, background.tolerance, REVIEW_S)
    apply_look(background.trust.copy(), whole, channels, mask, background, palette, history)
    find_ghosts(channels, mask, background, history)
    find_objects(mask, history)
    background.replace(channels, mask)
    background.learn(channels, mask, change.noise, REVIEW_S)
    tracker.warm_up()
