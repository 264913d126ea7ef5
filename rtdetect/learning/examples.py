"""Turns clips into descriptors: as they were filmed, mirrored, and varied."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import Floats
from rtdetect.capture.normaliser import Normaliser
from rtdetect.capture.ticks import Ticker
from rtdetect.capture.tracker import Person, Tracker
from rtdetect.clip import Clip, Label
from rtdetect.errors import InputError
from rtdetect.features.settings import FeatureSettings
from rtdetect.silhouette import MODEL_RATE_HZ, Box, Mask, Silhouette
from rtdetect.training.dataset import describe, quantised

SHORTEST_FRAMES = 4
PIECE_S = 12.0  # long videos are learned in pieces of about this length
MOST_IDLE_PIECES = 100
VARIED_FRAMES = 30_000  # shared among all clips, which bounds the memory and the time
MOST_VARIANTS = 16
STALL_S = 2.0
MOTION_LAG = 3  # frames
ACTIVE_SHARE = 0.2  # of a clip's strongest motion

Track = list[tuple[Person, float]]


@dataclass(frozen=True)
class View:
    times_s: Floats  # of each frame, on the clip's clock
    descriptors: NDArray[np.float16] | NDArray[np.int8]  # with the held frames at the end


@dataclass(frozen=True, eq=False)
class Example:
    clip: Clip
    labels: tuple[Label, ...]
    plain: View
    mirrored: View
    variants: tuple[View, ...]
    stalls: tuple[tuple[Label, View], ...]  # attempts that get stuck, timed from when they do

    def frames(self, label: Label) -> slice:
        first, past = np.searchsorted(self.plain.times_s, (label.start_s, label.end_s + 1e-6))
        return slice(int(first), int(past))


@dataclass(frozen=True)
class Variation:
    tempo: float = 1.0
    phase_s: float = 0.0
    stretch: float = 1.0  # across; negative mirrors
    lean: float = 0.0
    coverage: float = 0.5  # lower makes the body stouter
    # Streaks of clutter beside the body: both ends, in body sizes from between its feet.
    clutter: tuple[tuple[float, float, float, float], ...] = ()

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Variation":
        tempo, stretch = np.exp(rng.normal(0, (0.13, 0.1)))
        phase_s = rng.uniform(0, 1 / MODEL_RATE_HZ)
        starts = rng.uniform((-0.8, -2.4), (0.8, 0), (rng.choice([0, 0, 1, 2, 3]), 2))
        clutter = np.hstack([starts, starts + rng.normal(0, 0.25, starts.shape)])
        lean, coverage = rng.normal(0, 0.04), rng.uniform(0.2, 0.75)
        return cls(tempo, phase_s, stretch, lean, coverage, tuple(map(tuple, clutter)))

    def reshape(self, mask: Mask, box: Box, size: tuple[int, int]) -> tuple[Mask, Box]:
        x, y, width, height = box
        if (abs(self.stretch), self.lean, self.coverage) == (1, 0, 0.5):
            return (
                (mask, box)
                if self.stretch > 0
                else (mask[:, ::-1].copy(), (size[0] - x - width, *box[1:]))
            )
        body_px = np.sqrt(np.count_nonzero(mask))
        blur = 1 + 2 * max(1, round(body_px / 30))
        pad = blur + round(abs(self.lean) * height + bool(self.clutter) * body_px)
        left = self.stretch * (x - size[0] / 2) + size[0] / 2 + self.lean * (y - size[1] / 2)
        matrix = np.array([[self.stretch, self.lean, pad + left % 1], [0, 1, blur]])
        shape = (round(width * self.stretch) + 2 * pad, height + 2 * blur)
        soft = cv2.blur(cv2.warpAffine(mask * np.uint8(255), matrix, shape), (blur, blur))
        hard = (soft > 255 * self.coverage).astype(np.uint8)
        if self.clutter and (legs := np.nonzero(hard[len(hard) // 2 :])[1]).size:
            feet = (legs.mean(), len(hard))
            for ends in (
                np.rint(np.reshape(self.clutter, (-1, 2, 2)) * body_px + feet).astype(int).tolist()
            ):
                cv2.line(hard, ends[0], ends[1], 1, blur)
        dx, dy, width, height = cv2.boundingRect(hard)
        if not width:
            return mask, box
        corner = (int(left // 1) - pad + dx, y - blur + dy)
        return hard[dy : dy + height, dx : dx + width].copy(), (*corner, width, height)


def follow(clip: Clip) -> Track:
    """The largest person in each of the clip's frames."""
    tracker, track = Tracker(), []
    for mask, time_s in clip.masks():
        if people := tracker.update(mask, time_s):
            track.append((max(people, key=lambda one: int(np.count_nonzero(one.mask))), time_s))
    return track


def silhouettes(
    track: Track, size: tuple[int, int], variation: Variation
) -> tuple[list[Silhouette], Floats]:
    """One for each tick of the models' rate, and when each was filmed."""
    ticker, normaliser = Ticker(), Normaliser(track=1)
    found: list[Silhouette] = []
    times_s: list[float] = []
    for person, time_s in track:
        clock_s = time_s / variation.tempo + variation.phase_s
        if ticks := ticker.advance(clock_s):
            crop = variation.reshape(person.mask, person.box, size)
            if silhouette := normaliser.update(*crop, clock_s, mask_size=size, source_size=size):
                found += [silhouette] * ticks
                times_s += [time_s] * ticks
    return found, np.array(times_s)


def _change(a: Silhouette, b: Silhouette) -> int:
    """Pixels that differ, leaving out the thin fringe that noise makes."""
    if a.scale != b.scale:
        return -1
    corner = np.minimum(a.origin, b.origin)
    offsets = [np.subtract(one.origin, corner) for one in (a, b)]
    size = np.maximum(offsets[0] + a.mask.shape[::-1], offsets[1] + b.mask.shape[::-1])
    difference = np.zeros(size[::-1], np.uint8)
    for (x, y), one in zip(offsets, (a, b), strict=True):
        difference[y : y + one.mask.shape[0], x : x + one.mask.shape[1]] ^= one.mask
    return int(np.count_nonzero(cv2.erode(difference, np.ones((2, 2), np.uint8))))


def active_span(found: list[Silhouette], times_s: Floats) -> tuple[float, float]:
    """When a one-action clip's movement starts and ends."""
    change = np.array([_change(a, b) for a, b in zip(found, found[MOTION_LAG:], strict=False)])
    known = np.flatnonzero(change >= 0)
    if not known.size:
        return times_s[0], times_s[-1]
    change = np.interp(np.arange(len(change)), known, change[known])
    active = np.flatnonzero(change >= ACTIVE_SHARE * np.percentile(change, 90))
    first, last = active[0], active[-1] + MOTION_LAG
    return times_s[first + (first > 0)], times_s[last - (last < len(times_s) - 1)]


def _stalled(track: Track, label: Label, rng: np.random.Generator) -> Track:
    """The movement starts, then dithers round one of its poses. That moment becomes time 0."""
    times_s = np.array([time_s for _, time_s in track])
    stuck_s = rng.uniform(label.start_s, label.end_s)
    clock_s = np.arange(max(times_s[0] - stuck_s, -STALL_S), STALL_S, 1 / MODEL_RATE_HZ)
    dither_s = rng.uniform(0.03, 0.2) * np.sin(2 * np.pi * clock_s / rng.uniform(0.35, 1.2))
    shown = np.searchsorted(times_s, stuck_s + np.where(clock_s < 0, clock_s, dither_s))
    return [(track[min(i, len(track) - 1)][0], t) for i, t in zip(shown, clock_s, strict=True)]


def _varied(track: Track, clip: Clip, settings: FeatureSettings, rng: np.random.Generator) -> View:
    found, times_s = silhouettes(track, clip.size, Variation.random(rng))
    return View(times_s, quantised(describe(found, settings)))


def _pieces(clip: Clip, rng: np.random.Generator) -> Iterator[Clip]:
    """Cut a long video between its labels."""
    if clip.activity:
        yield clip
        return
    cuts_s = [clip.times_s[0]]
    for time_s in np.arange(clip.times_s[0], clip.times_s[-1] - 2, 0.2):
        if time_s - cuts_s[-1] > PIECE_S and not any(
            label.start_s - 0.5 < time_s < label.end_s + 0.3 for label in clip.labels
        ):
            cuts_s.append(float(time_s))
    for start_s, end_s in pairwise([*cuts_s, clip.times_s[-1] + 1]):
        labels = tuple(label for label in clip.labels if start_s <= label.start_s < end_s)
        if labels or rng.random() < MOST_IDLE_PIECES / len(cuts_s):
            yield replace(clip.excerpt(start_s, end_s, ""), activity=None, labels=labels)


def prepare(
    clips: Sequence[Clip],
    settings: FeatureSettings,
    rng: np.random.Generator,
    progress: Callable[[float], None],
    *,
    varied: bool,
) -> list[Example]:
    pieces = [piece for clip in clips for piece in _pieces(clip, rng)]
    frames = MODEL_RATE_HZ * sum(piece.seconds for piece in pieces) + 1
    variants = min(MOST_VARIANTS, int(VARIED_FRAMES / frames)) if varied else 0
    examples = []
    for done, piece in enumerate(pieces):
        progress(done / len(pieces))
        track = follow(piece)
        found, times_s = silhouettes(track, piece.size, Variation())
        if len(found) < SHORTEST_FRAMES:
            if piece.activity or piece.labels:
                raise nobody_in(piece)
            continue
        labels = (
            (Label(piece.activity, *active_span(found, times_s)),)
            if piece.activity
            else piece.labels
        )
        flipped, flipped_s = silhouettes(track, piece.size, Variation(stretch=-1))
        stalling = [label for label in labels if label.required] * (variants // 2)
        examples.append(
            Example(
                piece,
                labels,
                View(times_s, describe(found, settings).astype(np.float16)),
                View(flipped_s, describe(flipped, settings).astype(np.float16)),
                tuple(_varied(track, piece, settings, rng) for _ in range(variants)),
                tuple(
                    (one, _varied(_stalled(track, one, rng), piece, settings, rng))
                    for one in stalling
                ),
            )
        )
    return examples


def nobody_in(clip: Clip) -> InputError:
    return InputError(
        f"Nobody can be seen for long enough in {clip.name}. Look at its masks with "
        "`rtdetect record`, or leave it out."
    )
