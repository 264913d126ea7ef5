"""A room at rest is only glanced at, and yet a movement is cut from its first picture."""

import numpy as np
import pytest
from rooms import HEIGHT, WIDTH, draw_figure, draw_room, lit, overlap

from rtdetect.capture.dozing import DozingSubtractor, has_moved
from rtdetect.capture.frames import ArrayFrame, Picture
from rtdetect.capture.pieces import find_pieces
from rtdetect.capture.scene import follow
from rtdetect.capture.subtractor import Foreground, Subtractor
from rtdetect.sources import Source

ROOM = draw_room()


def cut(pictures: list[Picture]) -> dict[int, Foreground]:
    """By the pictures' numbers, which must come in order."""
    subtractor = DozingSubtractor(Subtractor(), (WIDTH, HEIGHT))
    frames = (ArrayFrame(picture, index / 15) for index, picture in enumerate(pictures))
    results = [result for frame in frames for result in subtractor.update(frame)]
    results += subtractor.flush()
    assert (np.diff([result.time_s for result in results]) > 0).all()
    return {round(result.time_s * 15): result for result in results}


def test_most_pictures_of_an_empty_room_are_passed_over() -> None:
    results = cut([ROOM] * 100)
    assert sum(index >= 40 for index in results) in (20, 21)
    assert not any(result.mask.any() for result in results.values())


@pytest.mark.parametrize("wait", range(40, 44))
@pytest.mark.parametrize("stay", [1, 12])
def test_no_picture_of_an_arrival_is_lost(wait: int, stay: int) -> None:
    frames = [draw_figure(ROOM, x) for x in range(0, 3 * stay, 3)]
    results = cut([ROOM] * wait + [picture for picture, _ in frames])
    for index, (_, body) in enumerate(frames, wait):
        assert overlap(results[index].mask, body) > 0.85
        assert 0 <= results[index].known_s - results[index].time_s < 0.25


@pytest.mark.parametrize("wait", range(40, 43))
def test_someone_at_rest_is_passed_over_until_an_arm_moves(wait: int) -> None:
    frames = [draw_figure(ROOM, 120, arm_degrees=20 + 10 * step) for step in range(12)]
    results = cut([frames[0][0]] * wait + [picture for picture, _ in frames[1:]])
    assert sum(30 <= index < 39 for index in results) == 3
    for index, (_, body) in enumerate(frames[1:], wait):
        assert overlap(results[index].mask, body) > 0.8


@pytest.mark.parametrize("fps", [4, 5, 5.5, 6, 7.5, 10, 12, 15, 25, 29.97])
def test_someone_at_rest_has_a_silhouette_at_every_tick(fps: float) -> None:
    standing = draw_figure(ROOM, 120)[0]
    frames = (ArrayFrame(standing, number / fps) for number in range(round(6 * fps)))
    steps = follow(Source(name="room", kind="file", location=""), frames)
    ticks = [frame for step in steps for cut in step.cuts for frame in cut.frames]
    last_s = (round(6 * fps) - 1) / fps
    assert len(ticks) == pytest.approx(last_s * 15 + 1, abs=1)
    assert (np.diff([tick.time_s for tick in ticks]) > 0).all()
    assert all(len(tick.people) == 1 for tick in ticks)


def test_a_small_far_arm_is_a_movement_beside_a_large_body_whose_outline_flickers() -> None:
    before = np.zeros((HEIGHT, WIDTH), np.uint8)
    before[20:190, 10:110] = before[60:100, 200:208] = 1
    after = np.roll(before, 1, axis=1)
    assert not has_moved(find_pieces(before), find_pieces(after))
    after[66:68, 209:222] = 1
    assert has_moved(find_pieces(before), find_pieces(after))
    assert has_moved(find_pieces(after), find_pieces(before))


def test_a_light_switched_in_an_empty_room_is_relearnt() -> None:
    states = [result.state for result in cut([ROOM] * 41 + [lit(ROOM, 0.5)] * 30).values()]
    assert "relearning" in states
    assert states[-1] == "ready"
