"""The subtractor in drawn rooms, with the real segmenter unless a test says otherwise."""

import math
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, product, repeat
from pathlib import Path

import cv2
import numpy as np
import pytest
from rooms import HEIGHT, SHIRT, WIDTH, draw_figure, draw_room, lit, moved, overlap

from rtdetect.capture.frames import Channels, Picture, split_channels
from rtdetect.capture.subtraction.pictures import Plane, Window
from rtdetect.capture.subtraction.segmenter import SHIPPED_WEIGHTS, Segmenter, shared_segmenter
from rtdetect.capture.subtractor import Foreground, Subtractor, working_size
from rtdetect.capture.tracker import Tracker
from rtdetect.errors import InputError

ROOM = draw_room()
STANDING, BODY = draw_figure(ROOM, 120)
WAVING = [draw_figure(ROOM, 120, arm_degrees=90 - 70 * math.cos(step / 4)) for step in range(60)]
WALKING_IN = [draw_figure(ROOM, x)[0] for x in range(-30, 120, 5)]


def cut(pictures: Iterable[Picture], rate_hz: float = 15, noise: float = 1.5) -> list[Foreground]:
    random, subtractor, results = np.random.default_rng(0), Subtractor(), []
    grain = random.normal(0, noise, (7, HEIGHT, WIDTH, 3)).round().astype(np.int16)
    for index, picture in enumerate(pictures):
        noisy = np.clip(picture + grain[random.integers(len(grain))], 0, 255).astype(np.uint8)
        results += subtractor.update(split_channels(noisy), index / rate_hz)
    return results + subtractor.flush()


def worst_overlap(results: list[Foreground], frames: list[tuple[Picture, np.ndarray]]) -> float:
    pairs = zip(results[-len(frames) :], frames, strict=True)
    return min(overlap(result.mask, truth) for result, (_, truth) in pairs)


def people_seen(results: list[Foreground]) -> int:
    tracker = Tracker()
    return max(len(tracker.update(result.mask, result.time_s)) for result in results)


@pytest.fixture
def blind(monkeypatch: pytest.MonkeyPatch) -> None:
    """A segmenter that never sees anyone."""

    def nobody(_: Segmenter, picture: Channels, view: Window, turn: int) -> Plane:
        return np.zeros(picture[0][view].shape, np.float32)

    monkeypatch.setattr(Segmenter, "belief", nobody)


@pytest.mark.parametrize("rate_hz", [5, 15, 30])
def test_a_person_is_whole_from_the_first_picture(rate_hz: int) -> None:
    results = cut((picture for picture, _ in WAVING), rate_hz)
    assert [result.time_s for result in results] == [step / rate_hz for step in range(60)]
    assert all(0 <= result.known_s - result.time_s <= 1 for result in results)
    assert (results[0].state, results[-1].state) == ("learning", "ready")
    assert worst_overlap(results, WAVING) > 0.85


def test_a_thin_blurred_arm_is_kept() -> None:
    poses = [draw_figure(ROOM, 120, arm_degrees=degrees) for degrees in (84, 88, 92)]
    blurred = np.mean([picture for picture, _ in poses], axis=0).astype(np.uint8)
    mask = cut([STANDING] * 20 + [blurred])[-1].mask
    assert mask[:, 140:182].any(axis=0).all()


def test_a_crouch_leaves_no_ghost_where_the_head_was() -> None:
    frames = [draw_figure(ROOM, 120, crouch_px=min(3 * step, 45)) for step in range(40)]
    results = cut([STANDING] * 20 + [picture for picture, _ in frames])
    assert worst_overlap(results, frames) > 0.8
    assert not any(result.mask[:70].any() for result in results[-25:])


def test_ten_minutes_of_stillness_in_fading_light_then_a_wave() -> None:
    still = (lit(STANDING, 1 - step / 6000) for step in range(1200))
    results = cut(chain(still, (lit(picture, 0.8) for picture, _ in WAVING)), rate_hz=2)
    assert min(overlap(result.mask, BODY) for result in results[:1200]) > 0.8
    assert worst_overlap(results, WAVING) > 0.8


@pytest.mark.usefixtures("blind")
def test_someone_who_walks_in_and_stays_needs_no_segmenter() -> None:
    results = cut(chain([ROOM] * 8, WALKING_IN, repeat(STANDING, 600)), rate_hz=5)
    assert overlap(results[-1].mask, BODY) > 0.9


@pytest.mark.usefixtures("blind")
@pytest.mark.parametrize("wait", [41, 44, 47])
def test_a_small_slow_figure_is_seen_at_once_in_a_room_that_was_empty(wait: int) -> None:
    frames = []
    for step in range(30):
        body = np.zeros((HEIGHT, WIDTH), np.uint8)
        body[100:124, : 6 + step // 5] = 1
        frames.append((np.where(body[..., None], np.uint8(SHIRT), ROOM), body))
    results = cut([ROOM] * wait + [picture for picture, _ in frames])
    assert not any(result.mask.any() for result in results[:wait])
    assert worst_overlap(results, frames) > 0.8


@pytest.mark.parametrize("wait", [41, 44, 47])
def test_a_bump_is_noticed_at_once_after_a_camera_has_rested(wait: int) -> None:
    results = cut([STANDING] * wait + [moved(STANDING, 8, 0)])
    assert [result.state for result in results[-2:]] == ["ready", "relearning"]


def test_no_ghost_after_someone_leaves() -> None:
    results = cut([STANDING] * 30 + WALKING_IN[::-1] + [ROOM] * 15)
    assert people_seen(results[-15:]) == 0


@pytest.mark.usefixtures("blind")
def test_the_ghost_of_someone_the_segmenter_missed_is_soon_cleared() -> None:
    elsewhere, body = draw_figure(ROOM, 40)
    results = cut([STANDING] * 30 + [elsewhere] * 15)
    assert overlap(results[30].mask, body) < 0.6
    assert overlap(results[-1].mask, body) > 0.9


def test_a_moved_chair_is_no_lasting_person() -> None:
    def with_chair(x: int) -> Picture:
        picture = ROOM.copy()
        picture[110:150, x : x + 34] = picture[150:172, x : x + 5] = (40, 70, 110)
        picture[150:172, x + 29 : x + 34] = (40, 70, 110)
        return picture

    places = [40] * 30 + list(range(40, 160, 4)) + [160] * 150
    results = cut(map(with_chair, places))
    assert people_seen(results[40:60]) > 0
    assert people_seen(results[-15:]) == 0


def test_exposure_is_followed_without_relearning() -> None:
    gains = [1 + 0.25 * math.sin(step / 5) + 0.1 * (step > 30) for step in range(60)]
    results = cut(lit(picture, gain) for (picture, _), gain in zip(WAVING, gains, strict=True))
    assert worst_overlap(results, WAVING) > 0.8


def test_an_empty_room_under_changing_light_holds_nobody() -> None:
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    pool = np.exp(-((columns - 80) ** 2 + (rows - 100) ** 2) / 4000)[..., None]
    lights = (1 + 0.2 * math.sin(step / 9) - 0.5 * pool * (step // 40 % 2) for step in range(200))
    assert people_seen(cut(lit(ROOM, light) for light in lights)) == 0


def test_a_shadow_is_not_part_of_the_body() -> None:
    pictures = []
    for picture, body in WAVING:
        shade = cv2.GaussianBlur(np.roll(body, 25, axis=1).astype(np.float32), (0, 0), 3)
        pictures.append(lit(picture, 1 - 0.3 * (shade * (1 - body))[..., None]))
    assert worst_overlap(cut(pictures), WAVING) > 0.8


def test_heavy_noise_and_compression() -> None:
    def compressed(picture: Picture) -> Picture:
        data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 40])[1]
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))

    assert worst_overlap(cut((compressed(p) for p, _ in WAVING), noise=8), WAVING) > 0.7


def test_grey_night_video() -> None:
    def at_night(picture: Picture) -> Picture:
        return lit(np.repeat(picture[..., 1:2], 3, axis=2), 0.25)

    results = cut(map(at_night, [ROOM] * 15 + WALKING_IN + [STANDING] * 15), noise=3)
    assert overlap(results[-1].mask, BODY) > 0.7
    assert not results[-1].dark


def test_a_black_picture_is_called_dark() -> None:
    assert all(result.dark for result in cut([lit(ROOM, 0.03)] * 20))


def test_a_drifting_and_turning_camera_is_followed() -> None:
    frames = [
        tuple(moved(image, step / 4, step / 10, step / 30) for image in frame)
        for step, frame in enumerate(WAVING)
    ]
    assert worst_overlap(cut(picture for picture, _ in frames), frames) > 0.7


@pytest.mark.parametrize("cause", ["light", "bump"])
def test_a_change_of_the_whole_scene_is_relearnt_in_silence(cause: str) -> None:
    after = [
        (lit(picture, 0.5), body)
        if cause == "light"
        else (moved(picture, 14, 5), moved(body, 14, 5))
        for picture, body in WAVING
    ]
    results = cut([STANDING] * 30 + [picture for picture, _ in after])
    assert all(result.state == "relearning" and not result.mask.any() for result in results[30:43])
    assert worst_overlap(results, after[16:]) > 0.8


def test_a_scene_learnt_at_night_is_learnt_again_at_dawn() -> None:
    dawn = [lit(STANDING, 0.2 + step / 250) for step in range(200)]
    results = cut(dawn + [picture for picture, _ in WAVING], rate_hz=5)
    assert worst_overlap(results, WAVING) > 0.8


def test_arms_raised_close_to_the_camera_are_no_change_of_scene() -> None:
    close = cv2.resize(STANDING[30:90, 80:160], (WIDTH, HEIGHT))
    pictures = [close.copy() for _ in range(30)]
    for step, picture in enumerate(pictures[20:]):
        top = max(HEIGHT - 45 * step, 0)
        picture[top:, 10:55] = picture[top:, 200:245] = SHIRT
    assert all(result.state != "relearning" for result in cut(pictures))


def test_a_briefly_covered_camera_goes_back_to_the_scene_it_knew() -> None:
    results = cut([STANDING] * 30 + [lit(ROOM, 0.05)] * 4 + [STANDING])
    assert [result.state for result in results[-2:]] == ["relearning", "ready"]
    assert overlap(results[-1].mask, BODY) > 0.85


def test_a_camera_that_starts_black() -> None:
    results = cut([lit(ROOM, 0)] * 5 + [picture for picture, _ in WAVING])
    assert len(results) == 65
    assert worst_overlap(results, WAVING) > 0.85


def test_three_people_each_get_a_track() -> None:
    pictures = []
    for step in range(45):
        picture = ROOM
        for x in (45, 125, 205):
            picture, _ = draw_figure(picture, x, arm_degrees=160 + 15 * math.sin(step / 2 + x))
        pictures.append(picture)
    tracker = Tracker()
    for result in cut(pictures):
        people = tracker.update(result.mask, result.time_s)
        assert [person.track for person in people if not person.overlapped] == [1, 2, 3]


def test_the_segmenter_runs_only_now_and_then(monkeypatch: pytest.MonkeyPatch) -> None:
    views, belief = [], Segmenter.belief

    def counted(segmenter: Segmenter, picture: Channels, view: Window, turn: int) -> Plane:
        views.append(view)
        return belief(segmenter, picture, view, turn)

    monkeypatch.setattr(Segmenter, "belief", counted)
    cut([picture for picture, _ in WAVING[:25]] * 36)
    assert 0 < len(views) < 30


def test_each_in_a_stream_of_visitors_is_looked_at_soon(monkeypatch) -> None:
    shown, looked_at, belief = [], set(), Segmenter.belief

    def noted(segmenter: Segmenter, picture: Channels, view: Window, turn: int) -> Plane:
        looked_at.add(shown[-1])
        return belief(segmenter, picture, view, turn)

    def visits() -> Iterable[Picture]:
        for visitor in range(6):
            for step, picture in enumerate([ROOM] * 15 + WALKING_IN[::2] + [STANDING] * 180):
                shown.append(visitor if 15 <= step < 35 else None)
                yield picture

    monkeypatch.setattr(Segmenter, "belief", noted)
    cut(visits(), rate_hz=10)
    assert looked_at >= set(range(6))


def test_someone_whom_two_tiles_saw_outlasts_two_failed_looks(monkeypatch) -> None:
    failures = iter([True, True])

    def erratic(_: Segmenter, picture: Channels, view: Window, turn: int) -> Plane:
        is_tile = picture[0][view].shape == (HEIGHT, 144)
        return BODY[view] * np.float32(is_tile or not next(failures, False))

    monkeypatch.setattr(Segmenter, "belief", erratic)
    frames = [draw_figure(ROOM, 120, arm_degrees=15 + step % 2 * 8) for step in range(30)]
    assert worst_overlap(cut(picture for picture, _ in frames), frames[-5:]) > 0.7


@pytest.mark.parametrize("edge", [np.s_[40:120, 60:63], np.s_[:3, :30]])
def test_a_flickering_edge_draws_no_close_look(monkeypatch, edge) -> None:
    def credulous(_: Segmenter, picture: Channels, view: Window, turn: int) -> Plane:
        shape = picture[0][view].shape
        return np.full(shape, shape[0] < HEIGHT, np.float32)

    monkeypatch.setattr(Segmenter, "belief", credulous)
    flickering = ROOM.copy()
    flickering[edge] = 0
    assert max(result.mask.sum() for result in cut([ROOM] * 7 + [flickering] * 8)) < 300


def test_the_same_pictures_give_the_same_masks() -> None:
    first, second = (cut(picture for picture, _ in WAVING) for _ in range(2))
    assert all(np.array_equal(a.mask, b.mask) for a, b in zip(first, second, strict=True))


def test_cameras_on_threads_share_one_segmenter_and_do_not_disturb_each_other() -> None:
    def masks(x: int) -> bytes:
        return np.array([r.mask for r in cut([draw_figure(ROOM, x)[0]] * 30)]).tobytes()

    places = range(50, 210, 20)
    with ThreadPoolExecutor(len(places)) as pool:
        together = list(pool.map(masks, places))
        assert len(set(pool.map(lambda _: shared_segmenter(), places))) == 1
    assert together == list(map(masks, places))
    assert len(set(together)) == len(places)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_flush_releases_a_very_short_clip(count: int) -> None:
    results = cut([STANDING] * count)
    assert len(results) == count
    assert all(overlap(result.mask, BODY) > 0.7 for result in results)


@pytest.mark.parametrize("source", [(1, 1), (17, 31), (4000, 20), (20, 4000), (1080, 1920)])
def test_any_shape_of_source_and_a_change_of_shape(source: tuple[int, int]) -> None:
    size, subtractor = working_size(*source), Subtractor()
    pictures = [cv2.resize(picture, size) for picture, _ in WAVING[:30]] + [STANDING] * 20
    channels = enumerate(map(split_channels, pictures))
    results = [r for i, picture in channels for r in subtractor.update(picture, i / 15)]
    assert [result.mask.shape for result in results] == [p.shape[:2] for p in pictures]
    assert results[-1].state == "ready"


def test_the_shipped_segmenter_answers_as_the_makers_original_does() -> None:
    picture, view = split_channels(STANDING), (slice(0, HEIGHT), slice(40, 200))
    original = Segmenter(SHIPPED_WEIGHTS.with_suffix(".tflite")).belief(picture, view, 0)
    assert np.ptp(original) > 0.5
    np.testing.assert_allclose(Segmenter().belief(picture, view, 0), original, atol=1e-3)


@pytest.mark.parametrize(("suffix", "name"), [(".onnx", "MINE.ONNX"), (".tflite", "MINE.TFLITE")])
def test_a_segmenters_suffix_may_be_in_capitals(tmp_path: Path, suffix: str, name: str) -> None:
    copy = Path(shutil.copy(SHIPPED_WEIGHTS.with_suffix(suffix), tmp_path / name))
    assert Segmenter(copy).belief(split_channels(STANDING), np.s_[:, 40:200], 0).max() > 0.5


def test_working_size() -> None:
    assert working_size(640, 480) == (256, 192)
    assert working_size(160, 120) == (160, 120)
    assert working_size(1280, 480)[1] == working_size(1280, 720)[1]


def test_bad_input_is_named(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="does not exist"):
        Subtractor(segmenter=tmp_path / "absent.tflite")
    for name, content in product(("a.onnx", "a.tflite", "a"), (b"", b"no model, only some words")):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="person segmenter for 256x144"):
            Subtractor(segmenter=tmp_path / name)
    with pytest.raises(ValueError, match="uint8"):
        Subtractor().update(ROOM[..., 0], 0.0)


def test_warm_up_leaves_no_kernel_for_a_picture_to_wait_for() -> None:
    script = """
import sys
from numba.core.dispatcher import Dispatcher
from rooms import lit, moved
from test_subtractor import ROOM, STANDING, WALKING_IN, cut
from rtdetect.capture.subtractor import warm_up

def loaded():
    modules = [m for name, m in sys.modules.items() if name.startswith("rtdetect.capture")]
    kernels = [k for m in modules for k in vars(m).values() if isinstance(k, Dispatcher)]
    return {(k.__name__, str(signature)) for k in kernels for signature in k.signatures}

warm_up()
before = loaded()
cut([STANDING] * 20 + WALKING_IN + [lit(moved(ROOM, 2, 1), 0.8)] * 20)
assert before and loaded() == before, loaded() - before
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True)
