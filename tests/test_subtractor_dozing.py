"""An empty room is only glanced at, and yet an arrival is cut from its first picture."""

import numpy as np
import pytest
from rooms import HEIGHT, WIDTH, draw_figure, draw_room, lit, overlap

from rtdetect.capture.dozing import DozingSubtractor
from rtdetect.capture.frames import ArrayFrame, Picture
from rtdetect.capture.subtractor import Foreground, Subtractor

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
    assert sum(index >= 40 for index in results) in (15, 16)
    assert not any(result.mask.any() for result in results.values())


@pytest.mark.parametrize("wait", range(40, 44))
@pytest.mark.parametrize("stay", [1, 12])
def test_no_picture_of_an_arrival_is_lost(wait: int, stay: int) -> None:
    frames = [draw_figure(ROOM, x) for x in range(0, 3 * stay, 3)]
    results = cut([ROOM] * wait + [picture for picture, _ in frames])
    for index, (_, body) in enumerate(frames, wait):
        assert overlap(results[index].mask, body) > 0.85
        assert 0 <= results[index].known_s - results[index].time_s < 0.25


def test_a_light_switched_in_an_empty_room_is_relearnt() -> None:
    states = [result.state for result in cut([ROOM] * 41 + [lit(ROOM, 0.5)] * 30).values()]
    assert "relearning" in states
    assert states[-1] == "ready"
