import math
import tracemalloc
import zipfile

import numpy as np
import pytest
from readers import npy, tiny_model, use_model, write_model

from rtdetect.archive import MAX_ARRAYS, MAX_BYTES
from rtdetect.errors import InputError

HEADER, ARRAYS = tiny_model("network")
(KICK,) = HEADER["hmms"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bad.npz"


def refused(path, cause=""):
    """Without spending memory on it."""
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=rf"bad\.npz is not a usable model file .*{cause}"):
            use_model(path)
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("emission", ["network", "extended", "intersection"])
def test_the_undamaged_files_work(path, emission):
    assert use_model(write_model(path, *tiny_model(emission)))[-1].activity == "kick"


@pytest.mark.parametrize(
    "change",
    [
        {"lookahead": -1},
        {"lookahead": 10**9},
        {"lookahead": "8"},
        {"emission": ["network"]},
        {"features": {"radius": math.nan}},
        {"features": {"points": 40}},
        {"hmms": []},
        {"hmms": [KICK] * 1001},
        {"hmms": [KICK | {"initial": [math.nan, 0]}]},
        {"hmms": [KICK | {"initial": [[1], [0]]}]},
        {"hmms": [KICK | {"transitions": [[1e300, 1], [0, 1]]}]},
        {"hmms": [KICK | {"final": [-1, 1]}]},
        {"hmms": [KICK | {"threshold": math.nan}]},
        {"hmms": [KICK | {"shortest": 10**30}]},
        {"hmms": [KICK | {"mirror_shift": 10**30}]},
        {"hmms": [KICK | {"activity": 7}]},
        {"hmms": [KICK | {"activity": ""}]},
        {"hmms": [KICK | {"activity": "\ud800"}]},
    ],
)
def test_a_bad_header_is_refused(path, change):
    refused(write_model(path, HEADER | change, ARRAYS))


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000], ids=len)
def test_a_header_that_is_no_map_is_refused(path, text):
    refused(write_model(path, text, ARRAYS))


@pytest.mark.parametrize(
    ("emission", "name", "value"),
    [
        ("network", "input", math.nan),
        ("network", "output", -math.inf),
        ("network", "layers", 1e9),
        ("extended", "original_layers", 1e9),
        ("extended", "allowed", 1e20),
        ("intersection", "histograms", -1),
        ("intersection", "firsts", math.nan),
        ("intersection", "prior", 0),
        ("intersection", "power", -1000),
    ],
)
def test_weights_that_would_give_nan_are_refused(path, emission, name, value):
    header, arrays = tiny_model(emission)
    arrays[name][:] = value
    refused(write_model(path, header, arrays))


@pytest.mark.parametrize(
    "member",
    [
        np.array(["1"]),
        np.ones(3, complex),
        np.zeros((4, 0)),
        npy(np.ones(3)).replace(b"(3,), }" + b" " * 10, b"(99999999999,), }"),
        npy(np.ones(3)).replace(b"}", b"("),
    ],
    ids=["text", "complex", "empty", "a shape that lies", "an unclosed header"],
)
def test_an_array_that_is_not_plain_numbers_is_refused(path, member):
    refused(write_model(path, HEADER, ARRAYS | {"input": member}))


def test_a_zip_bomb_is_not_unpacked(path):
    with zipfile.ZipFile(write_model(path, HEADER, ARRAYS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.compresslevel = 1
        with archive.open("zeros.npy", "w") as file:
            np.save(file, np.zeros(MAX_BYTES // 8))
    assert path.stat().st_size < MAX_BYTES / 100
    refused(path, "unpacks to over 256 MiB")


def test_other_ways_to_be_enormous_are_refused(path):
    refused(write_model(path, HEADER, ARRAYS, zipfile.ZIP_BZIP2), "deflate")
    refused(write_model(path, HEADER, {str(n): np.ones(1) for n in range(MAX_ARRAYS)}), "arrays")
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    refused(path, "at most 256 MiB")
    path.unlink()
    path.symlink_to("/dev/zero")
    refused(path, "not a file")


def test_an_encrypted_file_is_refused(path):
    content = bytearray(write_model(path, HEADER, ARRAYS).read_bytes())
    content[content.index(b"PK\x01\x02") + 8] |= 1
    path.write_bytes(content)
    refused(path, "encrypted")
