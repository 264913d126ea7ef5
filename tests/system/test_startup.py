"""A first compile says what it is doing, and a warm start says nothing."""

import pytest
from harness import run

NOTICE = "Compiling kernels"


@pytest.mark.parametrize("command", ["replay", "record"])
def test_a_first_compile_is_announced(start, greeting, tmp_path, command):
    more = [tmp_path / "masks.mkv"] if command == "record" else []
    process = start(command, greeting, *more, NUMBA_CACHE_DIR=str(tmp_path / "cold"))
    process.wait_for(lambda: NOTICE in process.errors)
    assert not process.output


@pytest.mark.usefixtures("expected")  # which has compiled the kernels
def test_a_warm_start_announces_nothing(greeting):
    assert NOTICE not in run("replay", "--fast", greeting).stderr
