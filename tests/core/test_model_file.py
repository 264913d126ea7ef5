import json
from dataclasses import replace

import numpy as np
import pytest

from rtdetect.activities import HANDED_MODELS
from rtdetect.errors import InputError
from rtdetect.recognition.model_file import SHIPPED_MODELS, load_models, save_models
from rtdetect.recognition.recogniser import warm_up


def test_the_shipped_file_is_small_and_holds_the_24_models():
    assert tuple((hmm.activity, hmm.side) for hmm in load_models().hmms) == HANDED_MODELS
    assert len(HANDED_MODELS) == 24
    assert SHIPPED_MODELS.stat().st_size < 1_000_000


def test_a_saved_file_reads_back_the_same(tmp_path):
    models = load_models()
    save_models(models, tmp_path / "mine.models")
    again = load_models(tmp_path / "mine.models")
    assert (again.features, again.hmms, again.lookahead) == (
        models.features,
        models.hmms,
        models.lookahead,
    )
    assert all(np.array_equal(again.weights[name], w) for name, w in models.weights.items())
    assert [path.name for path in tmp_path.iterdir()] == ["mine.models"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupted(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    path = tmp_path / "mine.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_models(load_models(), path)
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("mine.npz", b"old")]


@pytest.mark.parametrize("content", [b"", b"text", SHIPPED_MODELS.read_bytes()[:300_000]], ids=len)
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "bad.npz").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.npz is not a usable model file"):
        load_models(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"header": np.array({"pickled": 1})}, "not a usable"),
        ({"header": np.array(json.dumps({"version": 99}))}, "version 99 .* Upgrade"),
        ({"header": np.array(json.dumps({"method": "recurrence"}))}, "classify"),
    ],
)
def test_other_kinds_of_file_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_models(tmp_path / "other.npz")


def test_weights_of_the_wrong_shape_never_reach_a_kernel():
    models = load_models()
    with pytest.raises(InputError, match="`layers` should have shape"):
        warm_up(replace(models, weights=models.weights | {"layers": models.weights["layers"][:2]}))
