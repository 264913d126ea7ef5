from contextlib import ExitStack, closing
from itertools import count, islice

import cv2
import pytest
from faults import write_like_a_camera
from harness import COMMAND, FPS, NetworkCamera, Process, environment, parse, run, write_video

from rtdetect.training.demo import demo_frames

CLIP_SIZE = (320, 240)
CLIP_S = 10.8


@pytest.fixture(scope="session")
def pictures():
    """The demo's opening: someone walks into an empty room, raises a hand, waves and lowers it."""
    frames = islice(demo_frames(), round(CLIP_S * FPS))
    return [cv2.resize(picture, CLIP_SIZE, interpolation=cv2.INTER_AREA) for picture, _ in frames]


@pytest.fixture(scope="session")
def jpegs(pictures):
    return [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]


@pytest.fixture(scope="session")
def hurried(pictures):
    """The same with a quick walk, for tests that wait for it in real time."""
    return pictures[:10] + pictures[10:145:5] + pictures[145:]


@pytest.fixture(scope="session")
def hurried_jpegs(hurried):
    return [cv2.imencode(".jpg", picture)[1].tobytes() for picture in hurried]


@pytest.fixture(scope="session")
def clip(hurried, tmp_path_factory):
    return write_like_a_camera(tmp_path_factory.mktemp("clips") / "hurried.mp4", hurried)


@pytest.fixture(scope="session")
def greeting(pictures, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clips") / "greeting.mp4", pictures)


@pytest.fixture(scope="session")
def expected(greeting):
    """The messages of the plainest replay, which every other path must agree with."""
    return parse(run("replay", "--fast", "--json", greeting).stdout)


@pytest.fixture
def start(tmp_path):
    """Start rtdetect, or another command, in the background."""
    numbers = count()
    with ExitStack() as stack:

        def starter(*arguments, command=COMMAND, **env):
            stem = tmp_path / f"process{next(numbers)}"
            process = Process([*command, *arguments], stem, environment(**env))
            stack.callback(process.kill)
            return process

        yield starter


@pytest.fixture
def plug_in(jpegs):
    """Start a network camera, which by default shows the greeting."""
    with ExitStack() as stack:
        yield lambda shown=jpegs, login=None: stack.enter_context(
            closing(NetworkCamera(shown, login))
        )


@pytest.fixture
def config(tmp_path):
    """Write a service's config file."""

    def write(text, *, port=0, address="tcp://127.0.0.1:*"):
        path = tmp_path / "service.toml"
        path.write_text(f'page.port = {port}\nevents.address = "{address}"\n{text}', "utf-8")
        return path

    return write
