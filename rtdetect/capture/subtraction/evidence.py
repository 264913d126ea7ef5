"""Weighs, pixel by pixel, whether a picture shows the room or something in front of it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.pictures import Channels, Colours, F, Plane, Window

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

STRIP_PX = 16  # windows are whole strips wide, which suits the vector units
MIN_CHANGED_PX = 4  # in a strip, in two rows
WINDOW_MARGIN_PX = 6


def changed_window(channels: Channels, background: Background) -> Window | None:
    """Return the part of the picture that could hold any foreground."""
    top, bottom, left, right = _changed_bounds(
        channels, background.colour, background.gain, background.tolerance, background.trust
    )
    if top >= bottom:
        return None
    height, width = background.trust.shape
    rows = slice(max(top - WINDOW_MARGIN_PX, 0), min(bottom + WINDOW_MARGIN_PX, height))
    return rows, slice(max(left - STRIP_PX // 2, 0), min(right + STRIP_PX // 2, width))


def weigh(
    channels: Channels, background: Background, window: Window, odds: Plane
) -> tuple[Plane, Plane]:
    """Return the window's evidence, and its distance from the stored colours in tolerances."""
    top, left = window[0].start, window[1].start
    brightness, hue, light = _compare(
        channels, background.colour, background.gain, top, left, *odds.shape
    )
    tolerance = np.ascontiguousarray(background.tolerance[window])
    evidence, distance = _against_room(brightness, hue, light, tolerance, odds)
    trust = np.ascontiguousarray(background.trust[window])
    if trust.min() < 1:
        brightness, hue, _ = _compare(
            channels, background.guess, background.gain, top, left, *odds.shape
        )
        _blend_in_guess(brightness, hue, tolerance, odds, distance, trust, evidence)
    return evidence, distance


@njit(cache=True, nogil=True, fastmath=True)
def _changed_bounds(
    channels: Channels, colour: Colours, gain: NDArray[np.float32], tolerance: Plane, trust: Plane
) -> tuple[int, int, int, int]:
    height, width = trust.shape
    top, bottom, left, right = height, 0, width, 0
    changed = np.zeros((width + STRIP_PX - 1) // STRIP_PX * STRIP_PX, np.uint8)
    to_blue, to_green, to_red = gain[0], gain[1], gain[2]
    for y in range(0, height, 2):
        for x in range(width):
            blue = abs(F(channels[0, y, x]) - min(to_blue * colour[0, y, x], F(255)))
            green = abs(F(channels[1, y, x]) - min(to_green * colour[1, y, x], F(255)))
            red = abs(F(channels[2, y, x]) - min(to_red * colour[2, y, x], F(255)))
            differs = max(blue, green, red) > F(1.3) * tolerance[y, x]
            changed[x] = (changed[x] << 1) | (differs | (trust[y, x] < 0))
        for start in range(0, width, STRIP_PX):
            count = 0
            for x in range(STRIP_PX):
                count += changed[np.uint64(start + x)] & 3 == 3
            if count >= 2:
                top, bottom = min(top, y - 2), y + 1
                left, right = min(left, start), max(right, start + STRIP_PX)
    return top, bottom, left, right


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _compare(
    channels: Channels,
    colour: Colours,
    gain: NDArray[np.float32],
    top: int,
    left: int,
    height: int,
    width: int,
) -> tuple[Plane, Plane, Plane]:
    """Return the change of brightness and of hue in levels, and the share of the light left."""
    brightness = np.empty((height, width), np.float32)
    hue, light = np.empty_like(brightness), np.empty_like(brightness)
    to_blue, to_green, to_red = gain[0], gain[1], gain[2]
    for row in range(height):
        y = top + row
        blues, greens, reds = channels[0, y, left:], channels[1, y, left:], channels[2, y, left:]
        old_blues, old_greens, old_reds = (
            colour[0, y, left:],
            colour[1, y, left:],
            colour[2, y, left:],
        )
        for x in range(width):
            blue, green, red = F(blues[x]), F(greens[x]), F(reds[x])
            old_blue = min(to_blue * old_blues[x], F(255))
            old_green = min(to_green * old_greens[x], F(255))
            old_red = min(to_red * old_reds[x], F(255))
            now, before = blue + green + red, old_blue + old_green + old_red
            share = (now + F(30)) / (before + F(30))
            dimming = min(share, F(1))
            blue, green, red = (
                blue - dimming * old_blue,
                green - dimming * old_green,
                red - dimming * old_red,
            )
            brightness[row, x] = abs(now - before) * F(1 / 3)
            hue[row, x] = max(blue, green, red) - min(blue, green, red)
            light[row, x] = share
    return brightness, hue, light


@njit(cache=True, nogil=True, fastmath=True)
def _sharpness(light: Plane) -> Plane:
    """How far each pixel stands out from those two pixels away on either side."""
    width = light.shape[1]
    sharpness = np.zeros_like(light)
    flat, out = light.reshape(-1), sharpness.reshape(-1)[2 * width :]
    above, below, centre = flat, flat[4 * width :], flat[2 * width :]
    before, after = flat[2 * width - 2 :], flat[2 * width + 2 :]
    for pixel in range(len(below)):
        twice = centre[pixel] + centre[pixel]
        across, down = twice - before[pixel] - after[pixel], twice - above[pixel] - below[pixel]
        outward = F(1) if centre[pixel] > 1 else F(-1)
        out[pixel] = max(outward * across, outward * down, F(0))
    return sharpness


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _against_room(
    brightness: Plane, hue: Plane, light: Plane, tolerance: Plane, odds: Plane
) -> tuple[Plane, Plane]:
    evidence, distance, sharpness = np.empty_like(odds), np.empty_like(odds), _sharpness(light)
    for y in range(odds.shape[0]):
        for x in range(odds.shape[1]):
            per_level = F(1) / tolerance[y, x]
            apart = max(brightness[y, x], hue[y, x]) * per_level
            beyond = max(
                F(DARKEST_SHADOW) - light[y, x], light[y, x] - F(BRIGHTEST_REFLECTION), F(0)
            )
            not_shadow = F(SHADOW_EVIDENCE) + F(SHADOW_COLOUR_WEIGHT) * odds[y, x]
            not_shadow += F(PER_LIGHT) * beyond + F(PER_SHARPNESS) * sharpness[y, x]
            not_shadow = max(not_shadow, F(PER_TOLERANCE) * (hue[y, x] * per_level - F(SHADOW_HUE)))
            changed = min(F(PER_TOLERANCE) * (apart - F(1)), not_shadow)
            evidence[y, x] = min(
                min(changed, F(MAX_EVIDENCE)) + F(COLOUR_WEIGHT) * odds[y, x], F(MAX_EVIDENCE)
            )
            distance[y, x] = apart
    return evidence, distance


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blend_in_guess(
    brightness: Plane,
    hue: Plane,
    tolerance: Plane,
    odds: Plane,
    distance: Plane,
    trust: Plane,
    evidence: Plane,
) -> None:
    """The less the stored colour is trusted, the more the guess and the palette decide."""
    for y in range(odds.shape[0]):
        for x in range(odds.shape[1]):
            apart = max(F(GUESS_BRIGHTNESS_WEIGHT) * brightness[y, x], hue[y, x]) / tolerance[y, x]
            unlike = F(PER_TOLERANCE) * (apart - F(GUESS_TOLERANCE))
            unmoved = min(max(F(2) - distance[y, x], F(0)), F(1))
            guessed = odds[y, x] + min(max(unlike, F(LIKE_GUESS)), F(UNLIKE_GUESS))
            guessed += F(UNMOVED_EVIDENCE) * unmoved * min(max(-trust[y, x], F(0)), F(1))
            weight = min(max(trust[y, x], F(0)), F(1))
            evidence[y, x] = min(guessed + weight * (evidence[y, x] - guessed), F(MAX_EVIDENCE))
