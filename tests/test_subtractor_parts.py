"""The subtractor's kernels against OpenCV, plain numpy and known answers."""

import cv2
import numpy as np
import pytest
from rooms import draw_figure, draw_room, lit

from rtdetect.capture.pieces import fill_holes, find_pieces
from rtdetect.capture.subtraction import smoothing
from rtdetect.capture.subtraction.camera import compare_pictures
from rtdetect.capture.subtraction.drift import Drift
from rtdetect.capture.subtraction.pictures import split_channels


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (8, 8), (37, 53)])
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
    fill_holes(mask, 0.01)
    assert np.array_equal(mask, expected)


def test_gain_and_drift_are_measured_past_a_person() -> None:
    room, drift = draw_room(), Drift(1.3, -0.8, 0.9, -0.6)
    change = compare_pictures(room, lit(drift.apply(draw_figure(room, 60)[0]), 0.85))
    assert change.gain == pytest.approx([0.85] * 3, abs=0.015)
    assert change.drift.parts == pytest.approx(drift.parts, abs=0.2)


@pytest.mark.parametrize("window", [np.s_[0:23, 0:31], np.s_[3:17, 5:26]])
def test_smoothing_agrees_with_a_plain_version(window: tuple[slice, slice]) -> None:
    random = np.random.default_rng(2)
    picture = random.integers(100, 120, (23, 31, 3), np.uint8)
    crop = picture[window].astype(float)
    evidence = random.normal(0, 2, crop.shape[:2]).astype(np.float32)

    def down_and_up(values: np.ndarray, colours: np.ndarray) -> np.ndarray:
        steps = np.abs(np.diff(colours, axis=0)).sum(axis=2) / smoothing.EDGE_LEVELS
        links, values = smoothing.SPREAD / (1 + steps**2), values.astype(float)
        for y in range(len(links)):
            values[y + 1] += links[y] * (values[y] - values[y + 1])
        for y in reversed(range(len(links))):
            values[y] += links[y] * (values[y + 1] - values[y])
        return values

    spread = down_and_up(down_and_up(evidence.T, crop.swapaxes(0, 1)).T, crop)
    expected = (spread + smoothing.OWN_WEIGHT * evidence > 0).astype(np.uint8)
    expected[1:-1, 1:-1] = cv2.medianBlur(expected, 3)[1:-1, 1:-1]
    fill_holes(expected, smoothing.HOLE_AREA)
    assert np.array_equal(smoothing.decide(split_channels(picture), window, evidence, 0), expected)
