"""Weighs, pixel by pixel, whether a picture shows the room or something in front of it."""

import numpy as np
from numba import njit

from rtdetect.arrays import F, U, Vector
from rtdetect.capture.frames import Channels
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.pictures import STRIP_PX, Colours, Levels, Plane, Spans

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
KEPT_ROWS = 8  # of the light, which is all that sharpness needs

Triple = tuple[np.float32, np.float32, np.float32]


def weigh(
    channels: Channels, background: Background, region: Spans, odds: Plane
) -> tuple[Plane, Plane]:
    """Return the evidence, and the distance from the stored colours in tolerances.

    Both have the picture's size, and are set only in the region.
    """
    evidence, distance = np.empty_like(odds), np.empty_like(odds)
    common = channels, background.gain, background.tolerance, region, odds
    _against_room(*common, background.colour, distance, evidence)
    _blend_in_guess(
        *common, background.guess, background.trust, background.untrusted, distance, evidence
    )
    return evidence, distance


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
    region: Spans,
    odds: Plane,
    colour: Colours,
    distance: Plane,
    evidence: Plane,
) -> None:
    height, width = odds.shape
    gains = gain[0], gain[1], gain[2]
    lights, reach = np.ones((KEPT_ROWS, width + 2 * REACH_PX), F), U(REACH_PX)
    for ahead in range(height + REACH_PX):
        below = U(ahead % KEPT_ROWS)
        for x in range(lights.shape[1]):
            lights[below, x] = 1
        if ahead < height:
            y = U(ahead)
            for x in range(U(region[y, 0]), U(region[y, 1])):
                seen = channels[0, y, x], channels[1, y, x], channels[2, y, x]
                known = colour[0, y, x], colour[1, y, x], colour[2, y, x]
                brightness, hue, light = _compare(seen, known, gains)
                per_level = F(1) / tolerance[y, x]
                distance[y, x] = max(brightness, hue) * per_level
                evidence[y, x] = hue * per_level  # until the light below is known
                lights[below, x + reach] = light
        if ahead < REACH_PX:
            continue
        y = U(ahead - REACH_PX)
        level, above = y % U(KEPT_ROWS), U((ahead - 2 * REACH_PX) % KEPT_ROWS)
        for x in range(U(region[y, 0]), U(region[y, 1])):
            light = lights[level, x + reach]
            sideways = light + light - lights[level, x] - lights[level, x + reach + reach]
            upright = light + light - lights[above, x + reach] - lights[below, x + reach]
            outward = F(1) if light > 1 else F(-1)
            sharpness = max(outward * sideways, outward * upright, F(0))
            beyond = max(F(DARKEST_SHADOW) - light, light - F(BRIGHTEST_REFLECTION), F(0))
            not_shadow = F(SHADOW_EVIDENCE) + F(SHADOW_COLOUR_WEIGHT) * odds[y, x]
            not_shadow += F(PER_LIGHT) * beyond + F(PER_SHARPNESS) * sharpness
            not_shadow = max(not_shadow, F(PER_TOLERANCE) * (evidence[y, x] - F(SHADOW_HUE)))
            changed = min(F(PER_TOLERANCE) * (distance[y, x] - F(1)), not_shadow, F(MAX_EVIDENCE))
            evidence[y, x] = min(changed + F(COLOUR_WEIGHT) * odds[y, x], F(MAX_EVIDENCE))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blend_in_guess(
    channels: Channels,
    gain: Vector,
    tolerance: Plane,
    region: Spans,
    odds: Plane,
    guess: Levels,
    trust: Plane,
    untrusted: Spans,
    distance: Plane,
    evidence: Plane,
) -> None:
    """The less the stored colour is trusted, the more the guess and the palette decide."""
    gains = gain[0], gain[1], gain[2]
    guessed = np.empty(odds.shape[1], F)
    for y in range(odds.shape[0]):
        left, right = region[y, 0], region[y, 1]
        first = left + max(untrusted[y, 0] - left, 0) // STRIP_PX * STRIP_PX
        last = max(min(left - (left - untrusted[y, 1]) // STRIP_PX * STRIP_PX, right), 0)
        for x in range(U(first), U(last)):
            seen = channels[0, y, x], channels[1, y, x], channels[2, y, x]
            known = F(guess[0, y, x]), F(guess[1, y, x]), F(guess[2, y, x])
            brightness, hue, _ = _compare(seen, known, gains)
            apart = max(F(GUESS_BRIGHTNESS_WEIGHT) * brightness, hue) / tolerance[y, x]
            unlike = F(PER_TOLERANCE) * (apart - F(GUESS_TOLERANCE))
            guessed[x] = odds[y, x] + min(max(unlike, F(LIKE_GUESS)), F(UNLIKE_GUESS))
        for x in range(U(first), U(last)):
            unmoved = _unit(F(2) - distance[y, x]) * _unit(-trust[y, x])
            unknown = guessed[x] + F(UNMOVED_EVIDENCE) * unmoved
            blend = unknown + _unit(trust[y, x]) * (evidence[y, x] - unknown)
            evidence[y, x] = min(blend, F(MAX_EVIDENCE))


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _unit(value: np.float32) -> np.float32:
    return min(max(value, F(0)), F(1))
