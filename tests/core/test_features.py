from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rendered import GREETING, cut, masks_of, mirrored, standing
from skimage.feature import local_binary_pattern

from rtdetect.features.descriptor import Describer, mirror_order
from rtdetect.features.lbp import Lbp
from rtdetect.features.settings import FeatureSettings
from rtdetect.features.templates import CANVAS_PX, Templates
from rtdetect.silhouette import Silhouette
from rtdetect.training import arm_acts

TAU = 4


def silhouette(mask, origin, scale=1.0):
    return Silhouette(1, mask, origin, scale, (0, 0, 1, 1), (False,) * 4)


def blotches(rng, shape, levels):
    coarse = rng.integers(levels, size=(shape[0] // 3 + 1, shape[1] // 3 + 1), dtype=np.uint8)
    return np.ascontiguousarray(np.kron(coarse, np.ones((3, 3), np.uint8))[: shape[0], : shape[1]])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), step=st.integers(-5, 5))
def test_templates_follow_equations_1_and_2_wherever_the_crop_goes(seed, step):
    rng, templates = np.random.default_rng(seed), Templates(TAU)
    pictures, mhi = [], np.zeros((400, 400), int)
    for frame in range(20):
        mask = blotches(rng, rng.integers(20, 50, 2), 2)
        x, y = 180 + step * frame, 180 + int(rng.integers(6))
        pictures.append(np.zeros((400, 400), bool))
        pictures[-1][y : y + mask.shape[0], x : x + mask.shape[1]] = mask
        if frame:
            mhi = np.where(pictures[-1] != pictures[-2], TAU, np.maximum(mhi - 1, 0))
        templates.push(silhouette(mask, (x, y)))
        left, top = templates.origin
        canvas = np.s_[top : top + CANVAS_PX, left : left + CANVAS_PX]
        assert np.array_equal(templates.mhi, mhi[canvas])
        assert np.array_equal(templates.mei, np.any(pictures[-TAU - 1 :], axis=0)[canvas])


def test_a_change_of_scale_is_not_motion():
    templates = Templates(TAU)
    templates.push(silhouette(np.ones((60, 20), np.uint8), (-10, -30)))
    templates.push(silhouette(np.ones((66, 22), np.uint8), (-11, -33), scale=1.1))
    assert not templates.mhi.any()
    assert np.array_equal(templates.mei, templates.silhouette)


@pytest.mark.parametrize(("points", "radius"), [(4, 1), (8, 1), (8, 2), (6, 1.5), (12, 2.5)])
def test_lbp_codes_are_scikit_images(points, radius):
    image = blotches(np.random.default_rng(points), (40, 50), TAU + 1)
    ours = Lbp(FeatureSettings(points=points, radius=radius)).codes(image)
    theirs = local_binary_pattern(image, points, radius).astype(int)
    # Rounding decides scikit-image's ties. They show as codes that change with the brightness.
    inner = np.s_[4:-4, 4:-4]
    steady = ours[inner] >= 0
    for offset in (3, 50, 101, 200):
        steady &= (local_binary_pattern(image + offset, points, radius) == theirs)[inner]
    assert steady.mean() > 0.6
    assert (ours[inner] == theirs[inner])[steady].mean() > 0.995


@pytest.mark.parametrize(
    ("templates", "shares"), [("both", (0.5, 0.5)), ("mhi", (1, 0)), ("mei", (0, 1))]
)
@pytest.mark.parametrize("uniform", [True, False])
def test_histograms_match_plain_numpy_with_equation_3(templates, shares, uniform):
    rng, lbp = np.random.default_rng(0), Lbp(FeatureSettings(uniform=uniform, templates=templates))
    mhi, mei = (np.pad(blotches(rng, (40, 30), levels), 5) for levels in (TAU + 1, 2))
    rows, columns = np.indices(mhi.shape)
    region = 2 * (rows >= 18) + (columns >= 24)
    expected = []
    for image, share in zip((mhi, mei), shares, strict=True):
        codes, counted = lbp.codes(image), (mhi > 0) | (image is mei)
        for index in range(4):
            own = codes[(region == index) & counted & (codes >= 0)]
            weight = np.mean(region[mhi > 0] == index) if image is mhi else 1 / 4
            expected.append(
                np.bincount(lbp.bin_of_code[own], minlength=lbp.bins) / own.size * weight * share
            )
    found = np.empty(lbp.size, np.float32)
    lbp.histogram(mhi, mei, (5, 5, 35, 45), (24, 18), found)
    assert lbp.bins == (59 if uniform else 256)
    assert found == pytest.approx(np.concatenate(expected), abs=1e-6)
    assert found.sum() == pytest.approx(1)


def test_the_mirror_order_describes_the_mirror_image():
    puppet = standing(turn=25)
    arm_acts.raise_hands(puppet, GREETING, 0.8, (0,))
    masks = list(masks_of(puppet.motion()))

    def described(masks):
        describer = Describer(FeatureSettings())
        return np.array([describer.update(frame.people[0]).copy() for frame in cut(masks)])

    order, signs = mirror_order(FeatureSettings())
    plain = described(masks)
    assert plain[:, order] * signs == pytest.approx(described(mirrored(masks)), abs=1e-4)
    assert np.abs(plain[:, order] * signs - plain).max() > 0.5


@pytest.mark.parametrize(
    "change", [{"points": 13}, {"radius": 0}, {"tau": 2.5}, {"templates": "x"}]
)
def test_settings_out_of_range_are_refused(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(FeatureSettings(), **change)
