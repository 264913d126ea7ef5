from dataclasses import replace

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from rtdetect.features.descriptor import mirror_order
from rtdetect.learning.em import fit, forward_backward
from rtdetect.recognition.emissions import intersection
from rtdetect.recognition.evidence import HOPELESS_RATIO
from rtdetect.recognition.forward import MOST_WINDOWS, SlidingForward
from rtdetect.recognition.model_file import Hmm, load_models, mirrored_outputs
from rtdetect.recognition.time_delay import TimeDelayNetwork
from rtdetect.training.network import Batch, gradients, initial_weights

STATES, SYMBOLS = 4, 6


def random_hmm(rng):
    oracle = CategoricalHMM(STATES, n_features=SYMBOLS)
    oracle.startprob_ = rng.dirichlet(np.ones(STATES))
    oracle.transmat_ = rng.dirichlet(np.ones(STATES), STATES)
    oracle.emissionprob_ = rng.dirichlet(np.ones(SYMBOLS), STATES)
    return oracle


def test_every_window_scores_as_hmmlearns_forward_pass():
    rng, longest = np.random.default_rng(0), 9
    oracles = [random_hmm(rng) for _ in range(3)]
    hmms = [
        Hmm("a", None, True, o.startprob_.tolist(), o.transmat_.tolist(), [1] * STATES)
        for o in oracles
    ]
    forward, symbols = SlidingForward(tuple(hmms), hopeless=0), rng.integers(SYMBOLS, size=25)
    for now, symbol in enumerate(symbols, 1):
        forward.advance(np.array([o.emissionprob_[:, symbol] for o in oracles]))
        found = forward.likelihoods
        for length in range(1, min(now, longest) + 1):
            expected = [oracle.score(symbols[now - length : now, None]) for oracle in oracles]
            assert np.log(found[:, length - 1]) == pytest.approx(expected)
        assert not found[:, now:].any()


def test_dropping_hopeless_windows_changes_no_likely_one():
    rng, hmms = np.random.default_rng(3), load_models().hmms
    exact, quick = (SlidingForward(hmms, hopeless=least) for least in (0, HOPELESS_RATIO))
    lengths, likely = set(), 0
    for level in np.repeat([0.023, 30, 0.023, 5, 0.023, 30], [40, 25, 12, 30, 90, 10]):
        ratios = level * rng.uniform(0.5, 1, (len(hmms), hmms[0].states))
        exact.advance(ratios)
        quick.advance(ratios)
        best = exact.likelihoods.max(axis=1).clip(1)
        assert quick.likelihoods.max(axis=1).clip(1) == pytest.approx(best)
        lengths.update(quick.longest.tolist())
        likely += (best > 1).any()
    assert likely > 50
    assert {12, MOST_WINDOWS} <= lengths


def test_forward_backward_is_hmmlearns():
    rng = np.random.default_rng(1)
    oracle, symbols = random_hmm(rng), rng.integers(SYMBOLS, size=400)
    emissions = np.ascontiguousarray(oracle.emissionprob_[:, symbols].T)
    score, occupancy, counts = forward_backward(
        emissions, oracle.startprob_, oracle.transmat_, np.ones(STATES)
    )
    assert score == pytest.approx(oracle.score(symbols[:, None]))
    assert occupancy == pytest.approx(oracle.predict_proba(symbols[:, None]))
    assert counts.sum(axis=1) == pytest.approx(occupancy[:-1].sum(axis=0))


def test_intersection_is_equation_6():
    observed, histograms = (
        np.random.default_rng(2).dirichlet(np.full(50, 0.1), (2, 7)).astype(np.float32)
    )
    expected = np.minimum(observed[:, None], histograms).sum(axis=2)
    assert intersection(observed, np.ascontiguousarray(histograms.T)) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("cycles", [1, 3])
def test_em_finds_the_states_and_whether_they_repeat(cycles):
    rng = np.random.default_rng(3)
    true = rng.dirichlet(np.full(40, 0.3), STATES)
    paths = [
        np.tile(np.repeat(np.arange(STATES), rng.integers(3, 6, STATES)), cycles) for _ in range(8)
    ]
    seen = [
        np.array([rng.dirichlet(300 * true[s] + 0.01) for s in path], np.float32) for path in paths
    ]
    fitted = fit([(one, one) for one in seen], STATES, may_flip=False)
    assert fitted.cyclic == (cycles > 1)
    assert np.array_equal(np.concatenate(fitted.occupancy).argmax(axis=1), np.concatenate(paths))


def batch_of(rng, frames, features, outputs):
    inputs = np.hstack([rng.random((frames, features)) * 0.2, np.ones((frames, 1))]).astype(
        np.float32
    )
    wanted = np.eye(outputs, dtype=np.float32)[rng.integers(outputs, size=frames)]
    return Batch(inputs, np.arange(frames, dtype=np.int32), wanted)


def test_the_served_network_is_the_trained_one_averaged_with_its_mirror_image():
    models = load_models()
    order, signs = mirror_order(models.features)
    batch = batch_of(np.random.default_rng(4), 80, len(order), models.outputs)
    flipped = replace(batch, inputs=batch.inputs.copy())
    flipped.inputs[:, :-1] = batch.inputs[:, order] * signs
    direct, other = (gradients(models.weights, one)[0] for one in (batch, flipped))
    expected = np.sqrt(direct * other[:, mirrored_outputs(models.hmms)])
    network = TimeDelayNetwork(models)
    served = np.array([network(inputs[:-1]) for inputs in batch.inputs])
    assert served == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=2e-3)


@pytest.mark.parametrize("name", ["input", "layers", "output"])
def test_gradients_match_finite_differences(name):
    rng = np.random.default_rng(5)
    batch, weights = batch_of(rng, 90, 10, 5), initial_weights(rng, 10, 5, width=8)
    batch.age[50:] -= 50
    slope = gradients(weights, batch)[1][name]
    step = 1e-3 * slope / np.linalg.norm(slope)

    def loss(sign):
        moved = weights | {name: weights[name] + sign * step}
        return -np.sum(batch.wanted * np.log(gradients(moved, batch)[0].astype(float)))

    assert (loss(1) - loss(-1)) / 2 == pytest.approx(np.sum(slope * step), rel=0.02)
