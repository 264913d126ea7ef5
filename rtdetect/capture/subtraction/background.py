"""What the room looks like without its people, and how far that is to be trusted."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.drift import Drift
from rtdetect.capture.subtraction.pictures import Colours, Flags, Levels, Plane, Spans, Window
from rtdetect.silhouette import Mask

LEARNING_S = 2.0
NOISE_LEARNING_S = 4.0
TRUSTED = 1.0
MAX_TRUST = 2.5
# The difference, in levels, that means nothing: a floor, and shares of three things.
MIN_TOLERANCE = 5.0
PER_NOISE = 2.5
PER_BRIGHTNESS = 0.03
PER_EDGE = 0.12
LEAST_ERROR = 1e-3  # keeps the noise of a clean picture out of the slow, subnormal floats
CLIPPED = 245.0
UNCLIPPING_STEP = 0.97  # the fall in gain after which burnt-out pixels are looked at again


class Background:
    """Per-pixel layers. Colours are kept at the first exposure; `gain` brings them up to date.

    `trust` says what `colour` is: the room at TRUSTED or more, a person who has hidden the room
    so far below zero, and either in between. `guess` fills untrusted pixels from their sides.
    """

    def __init__(self, colour: Colours, trust: Plane, noise: float) -> None:
        self.colour = colour
        self.trust = trust
        self.gain = self._clipping_gain = np.ones(3, np.float32)
        self.noise = np.full(trust.shape, noise, np.float32)
        self.tolerance = np.empty_like(trust)
        self.guess: Levels = np.zeros(colour.shape, np.uint16)
        self.untrusted: Spans = np.empty((len(trust), 2), np.int32)
        self._guess_hidden()
        _set_tolerance(self.colour, self.gain, self.noise, noise, self.tolerance)

    def expose(self, channels: Channels, gain: Vector) -> None:
        """Follow the camera's exposure. As it falls, what was burnt out shows its true colour."""
        if gain is self.gain:
            return
        if gain[1] < UNCLIPPING_STEP * self._clipping_gain[1]:
            _unclip(channels, self._clipping_gain, gain, self.colour)
            self._clipping_gain = gain
        elif gain[1] > self._clipping_gain[1]:
            self._clipping_gain = gain
        self.gain = gain

    def learn(self, channels: Channels, covered: Mask, noise: float, step_s: float) -> None:
        """Follow slow change wherever the room is in view."""
        rates = F(min(step_s / LEARNING_S, 0.5)), F(min(step_s / NOISE_LEARNING_S, 0.5))
        _learn(channels, covered, self.gain, *rates, self.colour, self.noise)
        _set_tolerance(self.colour, self.gain, self.noise, noise, self.tolerance)

    def replace(self, channels: Channels, where: Mask) -> None:
        """Take the marked pixels of the picture for the room."""
        _replace(channels, where, self.gain, self.colour, self.trust)

    def store(self, channels: Channels, window: Window, where: Flags, trust: Plane) -> None:
        """Take the marked pixels of a window of the picture, each with its own trust."""
        seen = channels[:, *window] / self.gain[:, None, None]
        np.copyto(self.colour[:, *window], seen, where=where)
        np.copyto(self.trust[window], trust, where=where)
        self._guess_hidden()

    def _guess_hidden(self) -> None:
        _fill_rows(self.colour, self.trust, self.guess, self.untrusted)

    def move(self, drift: Drift, channels: Channels) -> None:
        """Follow the camera. What comes into view at the border is taken from the picture."""
        for layer in (*self.colour, self.trust, self.noise, self.tolerance):
            layer[:] = drift.apply(layer)
        border = np.ones(self.trust.shape, np.uint8)
        border[1:-1, 1:-1] = 0
        self.replace(channels, drift.apply(border) & (self.trust > 0))
        self._guess_hidden()


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _learn(
    channels: Channels,
    covered: Mask,
    gain: Vector,
    rate: np.float32,
    noise_rate: np.float32,
    colour: Colours,
    noise: Plane,
) -> None:
    hidden, spread = covered.reshape(-1), noise.reshape(-1)
    seen, known = channels.reshape(3, -1), colour.reshape(3, -1)
    gains = gain[0], gain[1], gain[2]
    for pixel in range(len(hidden)):
        visible, total = F(hidden[pixel] == 0), F(0)
        for channel in range(3):
            error = F(seen[channel, pixel]) - min(known[channel, pixel] * gains[channel], F(255))
            known[channel, pixel] += visible * rate * error / gains[channel]
            total += abs(error)
        spread[pixel] += visible * noise_rate * (total / F(3) + F(LEAST_ERROR) - spread[pixel])


@njit(cache=True, nogil=True, fastmath=True)
def _set_tolerance(
    colour: Colours, gain: Vector, noise: Plane, least_noise: float, tolerance: Plane
) -> None:
    height, width = noise.shape
    scale, least = gain[1], F(least_noise)
    for y in range(height):
        above, below = colour[1, max(y - 1, 0)], colour[1, min(y + 1, height - 1)]
        row = colour[1, y]
        spread, out, left, right = noise[y], tolerance[y], row[:-2], row[2:]
        for x in range(width):
            share = F(PER_BRIGHTNESS) * row[x] + F(PER_EDGE) * abs(below[x] - above[x])
            out[x] = F(MIN_TOLERANCE) + F(PER_NOISE) * max(spread[x], least) + scale * share
        inner = out[1:-1]
        for x in range(width - 2):
            inner[x] += scale * F(PER_EDGE) * abs(right[x] - left[x])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _unclip(channels: Channels, old_gain: Vector, gain: Vector, colour: Colours) -> None:
    for channel in range(3):
        seen, known = channels[channel].reshape(-1), colour[channel].reshape(-1)
        limit, scale = F(CLIPPED) / old_gain[channel], F(1) / gain[channel]
        for pixel in range(len(seen)):
            if known[pixel] >= limit:
                known[pixel] = max(known[pixel], scale * F(seen[pixel]))


@njit(cache=True, nogil=True)
def _replace(channels: Channels, where: Mask, gain: Vector, colour: Colours, trust: Plane) -> None:
    for y in range(where.shape[0]):
        marks = np.uint8(0)
        for x in range(where.shape[1]):
            marks |= where[y, x]
        if not marks:  # as in most rows, and this test vectorises
            continue
        for x in range(where.shape[1]):
            if where[y, x]:
                trust[y, x] = TRUSTED
                for channel in range(3):
                    colour[channel, y, x] = channels[channel, y, x] / gain[channel]


@njit(cache=True, nogil=True, fastmath=True)
def _fill_rows(colour: Colours, trust: Plane, guess: Levels, spans: Spans) -> None:
    """Bridge each untrusted stretch of a row. Bodies are narrow and rooms are layered."""
    height, width = trust.shape
    for y in range(height):
        left, spans[y, 0], spans[y, 1] = -1, width, 0
        for right in range(width + 1):
            if right < width and trust[y, right] < TRUSTED:
                continue
            if right - left > 1:
                spans[y, 0], spans[y, 1] = min(spans[y, 0], left + 1), right
                for channel in range(3):
                    row = colour[channel, y]
                    first = row[left] if left >= 0 else row[min(right, width - 1)]
                    last = row[right] if right < width else first
                    step = (last - first) / (right - left)
                    for x in range(left + 1, right):
                        guess[channel, y, x] = first + step * (x - left) + 0.5
            left = right
