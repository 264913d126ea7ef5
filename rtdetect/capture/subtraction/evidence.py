"""Weighs, pixel by pixel, whether a picture shows the room or something in front of it."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.pictures import (
    Channels,
    Colours,
    F,
    Plane,
    U,
    Vector,
    Window,
    centred,
)

# Evidence is in log odds, positive for foreground. Differences are in the pixel's tolerances.
PER_TOLERANCE = 2.5
MAX_EVIDENCE = 4.0
COLOUR_WEIGHT = 0.4  # of the palette's odds, where the room behind is known
# A shadow dims the room without changing its hue, and its edge is soft.
SHADOW_EVIDENCE = -0.8
SHADOW_COLOUR_WEIGHT = 0.5
DARKEST_SHADOW = 0.67  # shares of the light
BRIGHTEST_REFLECTION = 1.1
PER_LIGHT = 12.0
PER_SHARPNESS = 6.0
SHADOW_HUE = 1.2
# Where the room has never been seen.
UNMOVED_EVIDENCE = 5.0
LIKE_GUESS, UNLIKE_GUESS = -2.5, 0.7
GUESS_TOLERANCE = 1.2
GUESS_BRIGHTNESS_WEIGHT = 0.6

LIGHT_FLOOR = 30.0  # summed over the channels; steadies the share of light in the dark
REACH_PX = 2  # sharpness is how far a pixel stands out from those this far to either side
# Only the part of the picture that has changed is weighed.
CHANGED_TOLERANCES = 1.3
STRIP_PX = 16  # windows are whole strips each way, which suits the vector units
WINDOW_MARGIN_PX = 4

Triple = tuple[np.float32, np.float32, np.float32]


def changed_window(channels: Channels, background: Background) -> Window | None:
    """Return the part of the picture that could hold any foreground."""
    top, bottom, left, right = _changed_bounds(
        channels, background.colour, background.gain, background.tolerance, background.trust
    )
    if top >= bottom:
        return None
    height, width = background.trust.shape
    return _whole_strips(top, bottom, height), _whole_strips(left, right, width)


def _whole_strips(start: int, stop: int, limit: int) -> slice:
    strips = math.ceil(
        (min(stop + WINDOW_MARGIN_PX, limit) - max(start - WINDOW_MARGIN_PX, 0)) / STRIP_PX
    )
    return centred(start, stop, strips * STRIP_PX, limit)


def weigh(
    channels: Channels, background: Background, window: Window, odds: Plane
) -> tuple[Plane, Plane]:
    """Return the window's evidence, and its distance from the stored colours in tolerances."""
    common = (
        channels,
        background.gain,
        background.tolerance,
        window[0].start,
        window[1].start,
        odds,
    )
    evidence, distance = _against_room(*common, background.colour)
    _blend_in_guess(
        *common, background.guess, background.trust, background.untrusted, distance, evidence
    )
    return evidence, distance


@njit(cache=True, nogil=True, fastmath=True)
def _changed_bounds(
    channels: Channels, colour: Colours, gain: Vector, tolerance: Plane, trust: Plane
) -> tuple[int, int, int, int]:
    """Bound the strips in which two pixels have changed, on two sampled rows running."""
    height, width = trust.shape
    top, bottom, left, right = height, 0, width, 0
    words = np.zeros((width + STRIP_PX - 1) // STRIP_PX * 2, np.uint64)
    earlier, changed = words.copy(), words.view(np.uint8)
    to_blue, to_green, to_red = gain[0], gain[1], gain[2]
    for y in range(0, height, 2):
        for x in range(width):
            blue = abs(F(channels[0, y, x]) - min(to_blue * colour[0, y, x], F(255)))
            green = abs(F(channels[1, y, x]) - min(to_green * colour[1, y, x], F(255)))
            red = abs(F(channels[2, y, x]) - min(to_red * colour[2, y, x], F(255)))
            differs = max(blue, green, red) > F(CHANGED_TOLERANCES) * tolerance[y, x]
            changed[x] = differs | (trust[y, x] < 0)
        for word in range(0, len(words), 2):
            both = (words[word] & earlier[word]) + ((words[word + 1] & earlier[word + 1]) << U(1))
            if both & (both - U(1)):
                top, bottom = min(top, y - 2), y + 1
                left, right = min(left, word * 8), max(right, word * 8 + STRIP_PX)
            earlier[word], earlier[word + 1] = words[word], words[word + 1]
    return top, bottom, left, right


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _compare(seen: Triple, known: Triple, gain: Triple) -> Triple:
    """Return the change of brightness and of hue in levels, and the share of the light left."""
    blue, green, red = F(seen[0]), F(seen[1]), F(seen[2])
    old_blue = min(gain[0] * known[0], F(255))
    old_green = min(gain[1] * known[1], F(255))
    old_red = min(gain[2] * known[2], F(255))
    now, before = blue + green + red, old_blue + old_green + old_red
    light = (now + F(LIGHT_FLOOR)) / (before + F(LIGHT_FLOOR))
    dimming = min(light, F(1))
    blue, green, red = (
        blue - dimming * old_blue,
        green - dimming * old_green,
        red - dimming * old_red,
    )
    return abs(now - before) * F(1 / 3), max(blue, green, red) - min(blue, green, red), light


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _against_room(
    channels: Channels,
    gain: Vector,
    tolerance: Plane,
    top: int,
    left: int,
    odds: Plane,
    colour: Colours,
) -> tuple[Plane, Plane]:
    height, width = odds.shape
    evidence, distance = np.empty_like(odds), np.empty_like(odds)
    gains = gain[0], gain[1], gain[2]
    lights = np.ones((height + 2 * REACH_PX, width + 2 * REACH_PX), F)
    for row in range(height):
        y = U(top + row)
        for column in range(width):
            x = U(left) + U(column)
            seen = channels[0, y, x], channels[1, y, x], channels[2, y, x]
            known = colour[0, y, x], colour[1, y, x], colour[2, y, x]
            brightness, hue, light = _compare(seen, known, gains)
            per_level = F(1) / tolerance[y, x]
            distance[row, column] = max(brightness, hue) * per_level
            evidence[row, column] = hue * per_level  # until the second pass
            lights[row + REACH_PX, column + REACH_PX] = light
    for row in range(height):
        for column in range(width):
            down, across = row + REACH_PX, column + REACH_PX
            light = lights[down, across]
            sideways = light + light - lights[down, column] - lights[down, across + REACH_PX]
            upright = light + light - lights[row, across] - lights[down + REACH_PX, across]
            outward = F(1) if light > 1 else F(-1)
            sharpness = max(outward * sideways, outward * upright, F(0))
            beyond = max(F(DARKEST_SHADOW) - light, light - F(BRIGHTEST_REFLECTION), F(0))
            not_shadow = F(SHADOW_EVIDENCE) + F(SHADOW_COLOUR_WEIGHT) * odds[row, column]
            not_shadow += F(PER_LIGHT) * beyond + F(PER_SHARPNESS) * sharpness
            not_shadow = max(not_shadow, F(PER_TOLERANCE) * (evidence[row, column] - F(SHADOW_HUE)))
            changed = min(
                F(PER_TOLERANCE) * (distance[row, column] - F(1)), not_shadow, F(MAX_EVIDENCE)
            )
            evidence[row, column] = min(
                changed + F(COLOUR_WEIGHT) * odds[row, column], F(MAX_EVIDENCE)
            )
    return evidence, distance


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blend_in_guess(
    channels: Channels,
    gain: Vector,
    tolerance: Plane,
    top: int,
    left: int,
    odds: Plane,
    guess: Colours,
    trust: Plane,
    untrusted: NDArray[np.int32],
    distance: Plane,
    evidence: Plane,
) -> None:
    """The less the stored colour is trusted, the more the guess and the palette decide."""
    gains = gain[0], gain[1], gain[2]
    guessed = np.empty(odds.shape[1], F)
    for row in range(odds.shape[0]):
        y = U(top + row)
        first = max(untrusted[y, 0] - left, 0) // STRIP_PX * STRIP_PX
        last = min(-((left - untrusted[y, 1]) // STRIP_PX) * STRIP_PX, odds.shape[1])
        for column in range(U(first), U(max(last, 0))):
            x = U(left) + column
            seen = channels[0, y, x], channels[1, y, x], channels[2, y, x]
            known = guess[0, y, x], guess[1, y, x], guess[2, y, x]
            brightness, hue, _ = _compare(seen, known, gains)
            apart = max(F(GUESS_BRIGHTNESS_WEIGHT) * brightness, hue) / tolerance[y, x]
            unlike = F(PER_TOLERANCE) * (apart - F(GUESS_TOLERANCE))
            guessed[column] = odds[row, column] + min(max(unlike, F(LIKE_GUESS)), F(UNLIKE_GUESS))
        for column in range(U(first), U(max(last, 0))):
            trusted = trust[y, U(left) + column]
            unmoved = _unit(F(2) - distance[row, column]) * _unit(-trusted)
            unknown = guessed[column] + F(UNMOVED_EVIDENCE) * unmoved
            blend = unknown + _unit(trusted) * (evidence[row, column] - unknown)
            evidence[row, column] = min(blend, F(MAX_EVIDENCE))


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _unit(value: np.float32) -> np.float32:
    return min(max(value, F(0)), F(1))
