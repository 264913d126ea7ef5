from itertools import groupby

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from stick_figures import PEOPLE, clip_of, figure

from rtdetect.clip import Clip
from rtdetect.errors import InputError
from rtdetect.recurrence import matrices
from rtdetect.recurrence.actions import body_and_cells
from rtdetect.recurrence.context import Context, Moments
from rtdetect.recurrence.frames import (
    RATE_HZ,
    radial_histogram,
    single_frame_descriptors,
    without_idle_ends,
)
from rtdetect.recurrence.period import period_s


def circling(period, frames=100):
    angles = 2 * np.pi * np.arange(frames) / period
    return np.float32([np.sin(angles), np.cos(angles)]).T


def test_the_matrix_is_euclidean_distance_over_length():
    frames = np.random.default_rng(0).normal(50, 1, (20, 9)).astype(np.float32)
    assert matrices.recurrence_matrix(frames) == pytest.approx(cdist(frames, frames) / 9, abs=1e-5)


@pytest.mark.parametrize("density", [0.3, 0.97])
def test_lines_are_counted_as_the_slow_way_does(density):
    recurrent = np.random.default_rng(0).random((40, 40)) < density
    diagonals = [np.diagonal(recurrent, offset) for offset in range(1, 40)]
    for counted, lines in zip(
        matrices.line_counts(recurrent), (diagonals, recurrent.T), strict=True
    ):
        runs = [len(list(run)) for line in lines for on, run in groupby(line) if on]
        assert counted.tolist() == np.bincount(np.minimum(runs, 20), minlength=21)[1:].tolist()


def test_hol_is_six_histograms_that_ignore_scale_and_see_speed():
    slow, fast = (matrices.recurrence_matrix(circling(period)) for period in (40.3, 12.3))
    hol = matrices.histogram_of_line_lengths
    assert hol(slow).reshape(6, 20).sum(axis=1) == pytest.approx(1)
    assert hol(4 * slow) == pytest.approx(hol(slow))
    assert hol(slow)[20:40].argmax() > 2 * hol(fast)[20:40].argmax()


@pytest.mark.parametrize("frames", [16, 200])
def test_pad_shows_when_the_movement_happens_at_any_length(frames):
    steps = np.float32(np.arange(frames) >= frames * 3 / 4)[:, None]
    pad = matrices.projections_along_antidiagonals(matrices.recurrence_matrix(steps))
    assert (pad.size, pad.max()) == (40, 1)
    assert abs(pad.argmax() - 30) <= 3


def test_the_lag_profile_keeps_the_size_of_a_movement_apart_from_its_shape():
    matrix = matrices.recurrence_matrix(circling(31))
    change = matrices.lag_profile(2 * matrix) - matrices.lag_profile(matrix)
    assert change[: len(matrices.LAGS)] == pytest.approx(0, abs=0.01)
    assert change[-1] == pytest.approx(np.log(2), abs=0.01)


def test_the_period_is_the_first_recurrence_and_a_single_movement_has_none():
    assert period_s(matrices.recurrence_matrix(circling(20))) == 20 / RATE_HZ
    assert period_s(matrices.recurrence_matrix(circling(250))) is None
    assert period_s(np.zeros((30, 30), np.float32)) is None


def test_a_pixel_lands_in_its_own_cell_and_sector():
    channel = np.zeros((120, 120), np.float32)
    channel[100, 40] = 1  # bottom left, 45 degrees round from the right
    assert np.flatnonzero(radial_histogram(channel)).tolist() == [2 * 18 + 11]


@pytest.mark.parametrize("rate_hz", [15, 25, 60])
def test_flow_is_the_speed_in_the_square_at_any_frame_rate(rate_hz):
    times_s = np.arange(rate_hz) / rate_hz
    walk = [(figure(80, x=110 - 40 * time_s), time_s) for time_s in times_s]
    sfd = single_frame_descriptors(Clip.from_masks("walk", "a", walk))
    across, down, area = sfd.reshape(len(sfd), 3, 72).sum(axis=(0, 2))
    height = np.count_nonzero(walk[0][0].any(axis=1))
    assert across / area == pytest.approx(-40 / RATE_HZ * 120 / height, rel=0.3)
    assert abs(down / area) < 0.3
    assert 22 <= len(sfd) <= 25


def test_a_kick_shows_in_the_cell_that_it_happens_in():
    _, *cells = body_and_cells(single_frame_descriptors(clip_of("b", "kick")), "of")
    assert np.argmax([np.abs(cell).sum() for cell in cells]) == 3


def test_idle_ends_are_trimmed():
    sfd = single_frame_descriptors(clip_of("a", "tilt", idle_s=5))
    assert len(without_idle_ends(sfd)) / RATE_HZ == pytest.approx(1.6 / PEOPLE["a"][1], abs=0.5)


def test_a_clip_of_nobody_is_named():
    empty = [(0 * figure(80), number / 25) for number in range(25)]
    with pytest.raises(InputError, match="hall shows a person for less than"):
        single_frame_descriptors(Clip.from_masks("hall", "a", empty))


def test_context_is_the_pca_of_the_kept_clips_windows():
    rng = np.random.default_rng(0)
    kept, held = (rng.normal(size=(120, 216)).astype(np.float32) * scale for scale in (1, 3))
    context = Context.fit(Moments.of([kept, held]) - Moments.of([held]))
    padded = np.pad(kept, ((2, 2), (0, 0)), "edge")
    windows = np.array([padded[t : t + 5].ravel() for t in range(len(kept))])
    expected = PCA(50, svd_solver="full").fit_transform(windows)
    mcd = context.motion_context_descriptors(kept)
    assert mcd.shape == (120, 286)
    assert np.abs(mcd[:, 216:266]) == pytest.approx(np.abs(expected), abs=0.05)
    assert mcd[5:, 266:276] == pytest.approx(mcd[:-5, 216:226], abs=1e-3)  # the past
    assert mcd[:-5, 276:] == pytest.approx(mcd[5:, 216:226], abs=1e-3)  # the future
