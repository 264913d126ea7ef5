"""The subtractor's kernels against OpenCV, plain numpy and known answers."""

import cv2
import numpy as np
import pytest
from rooms import draw_figure, draw_room, lit

from rtdetect.capture.frames import split_channels
from rtdetect.capture.pieces import find_pieces, find_solid_pieces
from rtdetect.capture.subtraction import evidence, palette, regions, smoothing
from rtdetect.capture.subtraction.background import Background
from rtdetect.capture.subtraction.camera import compare_pictures
from rtdetect.capture.subtraction.drift import Drift
from rtdetect.capture.subtraction.pictures import BAND_ROWS, Spans, spans_of


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (8, 8), (37, 53), (5, 63), (3, 200)])
@pytest.mark.parametrize("density", [0, 0.2, 0.5, 0.9, 1])
def test_pieces_agree_with_opencv(shape: tuple[int, int], density: float) -> None:
    random = np.random.default_rng(1)
    mask, values = (random.random(shape) < density).astype(np.uint8), random.random(shape)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
    pieces = find_pieces(mask)
    assert len(pieces.extents) == count - 1
    for piece, (left, top, right, bottom, area) in enumerate(pieces.extents.tolist()):
        own = pieces.select(np.arange(count - 1) == piece) > 0
        label = labels[own][0]
        assert np.array_equal(own, labels == label)
        assert stats[label].tolist() == [left, top, right - left, bottom - top, area]
        assert pieces.means(values)[piece] == pytest.approx(values[own].mean(), rel=1e-4)


def test_only_small_holes_are_filled() -> None:
    mask = np.zeros((60, 60), np.uint8)
    mask[5:55, 5:55] = 1
    mask[30:45, 30:45] = 0
    expected = mask.copy()
    mask[10:13, 10:13] = 0
    assert np.array_equal(
        find_solid_pieces(mask, 0.01, spans_of(np.s_[:, 0:60], 60)).mask(), expected
    )


def filled(mask: np.ndarray, share: float) -> np.ndarray:
    _, gaps, stats, _ = cv2.connectedComponentsWithStats(1 - mask, connectivity=8)
    return mask | (stats[gaps, cv2.CC_STAT_AREA] < share * mask.sum())


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (37, 53), (5, 63), (3, 200)])
@pytest.mark.parametrize("density", [0, 0.5, 0.7, 0.9, 1])
def test_solid_pieces_agree_with_opencv(shape: tuple[int, int], density: float) -> None:
    random = np.random.default_rng(5)
    mask = (random.random(shape) < density).astype(np.uint8)
    spans = np.sort(random.integers(0, shape[1] + 1, (shape[0], 2), np.int32))
    spans[::2] = 0, shape[1]
    expected = find_pieces(filled(mask, 0.01) & inside(spans, shape[1]))
    found = find_solid_pieces(mask, 0.01, spans)
    assert np.array_equal(found.runs, expected.runs)
    assert np.array_equal(found.extents, expected.extents)

    dropped = random.random(len(found)) < 0.5
    rest = find_pieces(found.select(~dropped))
    assert np.array_equal(found.without(dropped).runs, rest.runs)
    assert np.array_equal(found.without(dropped).extents, rest.extents)


def test_gain_and_drift_are_measured_past_a_person() -> None:
    room, drift = draw_room(), Drift(1.3, -0.8, 0.9, -0.6)
    later = lit(drift.apply(draw_figure(room, 60)[0]), 0.85)
    change = compare_pictures(split_channels(room), split_channels(later))
    assert change.gain == pytest.approx([0.85] * 3, abs=0.015)
    assert change.drift.parts == pytest.approx(drift.parts, abs=0.2)


@pytest.mark.parametrize("drift", [(0.3, -0.6, 0, 0), (0.2, 0.1, -0.7, 0.5), (-40.5, 7.25, 0, 0)])
@pytest.mark.parametrize("shape", [(192, 256), (166, 296), (16, 16)])
def test_undoing_a_drift_agrees_with_opencv(
    drift: tuple[float, ...], shape: tuple[int, int]
) -> None:
    channels = split_channels(cv2.resize(draw_figure(draw_room(), 60)[0], shape[::-1]))
    right, down, zoom, turn = drift = drift if min(shape) > 16 else (*drift[:2], 0, 0)
    y, x = np.indices(shape, np.float32)
    u, v = (x - shape[1] / 2) / (max(shape) / 2), (y - shape[0] / 2) / (max(shape) / 2)
    places = x + right + zoom * u - turn * v, y + down + turn * u + zoom * v
    expected = [
        cv2.remap(each, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for each in channels
    ]
    error = abs(Drift(*drift).undo(channels) - np.array(expected, int))
    assert error.mean() < 0.4
    assert error.max() <= (25 if zoom else 3)  # an eighth of a pixel, on the sharpest edge


def test_undoing_a_shift_makes_no_colour_beyond_those_that_it_mixes() -> None:
    channels = np.full((3, 16, 16), 255, np.uint8)
    channels[:, 8, 8] = 0
    for right, down in np.random.default_rng(6).uniform((0.2, 0.99), (0.8, 1), (2000, 2)).tolist():
        assert Drift(right, down).undo(channels)[0, 8, 8] >= 250


WHOLE = spans_of(np.s_[0:23, 0:40], 23)
RAGGED = np.int32([[0, 0], [8, 24], [0, 32], [24, 40], [3, 19], [9, 40]]).repeat(BAND_ROWS, 0)[:23]


def inside(region: Spans, width: int = 40) -> np.ndarray:
    return (np.arange(width) >= region[:, :1]) & (np.arange(width) < region[:, 1:])


@pytest.mark.parametrize("region", [WHOLE, RAGGED])
def test_smoothing_agrees_with_a_plain_version(region: Spans) -> None:
    random, within = np.random.default_rng(2), inside(region)
    picture = random.integers(100, 120, (23, 40, 3), np.uint8)
    own = (random.normal(0.3, 2, within.shape) * within).astype(np.float32)

    def down_and_up(values: np.ndarray, colours: np.ndarray, within: np.ndarray) -> np.ndarray:
        steps = np.abs(np.diff(colours.astype(float), axis=0)).sum(axis=2) / smoothing.EDGE_LEVELS
        links = smoothing.SPREAD / (1 + steps**2) * (within[1:] & within[:-1])
        values = values.astype(float)
        for y in range(len(links)):
            values[y + 1] += links[y] * (values[y] - values[y + 1])
        for y in reversed(range(len(links))):
            values[y] += links[y] * (values[y + 1] - values[y])
        return values

    spread = down_and_up(down_and_up(own.T, picture.swapaxes(0, 1), within.T).T, picture, within)
    expected = (spread + smoothing.OWN_WEIGHT * own > 0).astype(np.uint8)
    expected[1:-1, 1:-1] = cv2.medianBlur(expected, 3)[1:-1, 1:-1]
    expected = filled(expected, smoothing.HOLE_AREA)
    own[~within] = np.nan
    mask = smoothing.decide(split_channels(picture), region, own, 0).mask()
    assert np.array_equal(mask, expected & within)


@pytest.mark.parametrize("region", [WHOLE, RAGGED])
def test_evidence_agrees_with_a_plain_version(region: Spans) -> None:
    random, within, e = np.random.default_rng(3), inside(region), evidence
    colour = random.uniform(90, 130, (3, 23, 40)).astype(np.float32)
    seen = (colour * random.uniform(0.6, 1.2, (23, 40))).astype(np.uint8)
    trust, odds = random.uniform(-2, 2.5, (2, 23, 40)).astype(np.float32)
    trust[:, :18] = 1
    room = Background(colour, trust, 1.0)

    def compared(known: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        now, before = seen.sum(axis=0), known.sum(axis=0)
        light = (now + e.LIGHT_FLOOR) / (before + e.LIGHT_FLOOR)
        hue = np.ptp(seen - np.minimum(light, 1) * known, axis=0)
        return abs(now - before) / 3 / room.tolerance, hue / room.tolerance, light

    brightness, hue, light = compared(colour)
    distance = np.maximum(brightness, hue)
    around = np.pad(np.where(within, light, 1), 2, constant_values=1)
    sides = np.array([around[2:-2, :-4] + around[2:-2, 4:], around[:-4, 2:-2] + around[4:, 2:-2]])
    sharpness = (np.where(light > 1, 1, -1) * (2 * light - sides)).max(axis=0).clip(0)
    beyond = abs(light - light.clip(e.DARKEST_SHADOW, e.BRIGHTEST_REFLECTION))
    solid = e.SHADOW_EVIDENCE + e.SHADOW_COLOUR_WEIGHT * odds
    solid += e.PER_LIGHT * beyond + e.PER_SHARPNESS * sharpness
    solid = np.maximum(solid, e.PER_TOLERANCE * (hue - e.SHADOW_HUE))
    changed = np.minimum(e.PER_TOLERANCE * (distance - 1), solid).clip(max=e.MAX_EVIDENCE)
    known = (changed + e.COLOUR_WEIGHT * odds).clip(max=e.MAX_EVIDENCE)
    brightness, hue, _ = compared(room.guess.astype(float))
    apart = np.maximum(e.GUESS_BRIGHTNESS_WEIGHT * brightness, hue) - e.GUESS_TOLERANCE
    unknown = odds + (e.PER_TOLERANCE * apart).clip(e.LIKE_GUESS, e.UNLIKE_GUESS)
    unknown += e.UNMOVED_EVIDENCE * (2 - distance).clip(0, 1) * (-trust).clip(0, 1)
    expected = (unknown + trust.clip(0, 1) * (known - unknown)).clip(max=e.MAX_EVIDENCE)

    found = np.array(e.weigh(seen, room, region, odds))
    assert found[:, within] == pytest.approx(np.array([expected, distance])[:, within], abs=1e-3)


def test_the_palette_is_looked_up_by_band_and_colour() -> None:
    random, colours = np.random.default_rng(4), palette.Palette()
    colours.odds = random.random(colours.odds.shape, np.float32)
    channels = random.integers(0, 256, (3, 23, 40), np.uint8)
    blue, green, red = channels.astype(int)
    hues = (((other - green + palette.GREY) // 8).clip(0, 15) for other in (blue, red))
    bands = np.arange(23)[:, None] * palette.BANDS // 23
    expected = colours.odds.reshape(-1, 16, 16, 16)[bands, (blue + 2 * green + red) // 64, *hues]
    within = inside(RAGGED)
    assert np.array_equal(colours.odds_in(channels, RAGGED)[within], expected[within])


@pytest.mark.parametrize("corner", [(0, 0), (30, 41), (57, 96), (0, 96), (21, 14)])
def test_the_changed_region_surrounds_a_small_patch_and_no_more(corner: tuple[int, int]) -> None:
    channels = np.full((3, 61, 100), 100, np.uint8)
    room = Background(channels.astype(np.float32), np.ones((61, 100), np.float32), 0.0)
    assert regions.changed_region(channels, room)[1] == 0
    patch = np.zeros((61, 100), np.uint8)
    patch[corner[0] :, corner[1] :][:4, :4] = 1
    channels[2] += 15 * patch
    region, area = regions.changed_region(channels, room)
    within = inside(region, 100)
    assert within[cv2.dilate(patch, np.ones((9, 9))) > 0].all()
    assert area == within.sum() <= 24 * 48
    assert np.array_equal(region, region[::BAND_ROWS].repeat(BAND_ROWS, axis=0)[:61])
