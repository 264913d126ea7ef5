"""The tracker on drawn masks."""

import cv2
import numpy as np
import pytest

from rtdetect.capture.tracker import Person, Tracker
from rtdetect.silhouette import MAX_PEOPLE, Box, Mask


def draw(*boxes: Box) -> Mask:
    mask = np.zeros((120, 400), np.uint8)
    for x, y, width, height in boxes:
        mask[y : y + height, x : x + width] = 1
    return mask


def body(x: int) -> Box:
    return x, 30, 20, 70


def follow(masks: list[Mask]) -> list[list[Person]]:
    tracker = Tracker()
    return [tracker.update(mask, index / 15) for index, mask in enumerate(masks)]


def places(people: list[Person]) -> dict[int, int]:
    return {person.track: person.box[0] for person in people}


@pytest.mark.parametrize("scale", [0.5, 1, 4])
def test_a_body_in_pieces_is_one_person_from_the_first_frame(scale: float) -> None:
    head, torso, legs, hand = (
        (104, 14, 12, 12),
        (100, 30, 20, 34),
        (100, 68, 20, 40),
        (130, 34, 6, 6),
    )
    mask = cv2.resize(draw(head, torso, legs, hand), None, fx=scale, fy=scale)
    [[person]] = follow([mask])
    x, y, width, height = person.box
    assert person.box == cv2.boundingRect(mask)
    assert np.array_equal(person.mask, mask[y : y + height, x : x + width])
    assert (person.track, person.overlapped) == (1, False)


def test_specks_slivers_and_floor_shadows_are_left_out() -> None:
    speck, curtain, shadow = (124, 40, 2, 2), (300, 10, 3, 80), (95, 107, 30, 6)
    [[person]] = follow([draw(body(100), speck, curtain, shadow)])
    assert person.box == body(100)


def test_a_mask_holds_only_its_own_person() -> None:
    arm_over_the_other = (120, 30, 45, 4)
    alone = [draw(body(100), (150, 50, 20, 50))] * 10
    first, second = follow([*alone, draw(body(100), arm_over_the_other, (150, 50, 20, 50))])[-1]
    assert (first.mask.sum(), second.mask.sum()) == (20 * 70 + 45 * 4, 20 * 50)


def test_a_track_survives_a_jump_and_a_short_gap() -> None:
    frames = follow([draw(body(100))] * 5 + [draw(body(140))] + [draw()] * 8 + [draw(body(150))])
    assert {person.track for people in frames for person in people} == {1}


def test_a_number_is_never_reused() -> None:
    assert places(follow([draw(body(100))] + [draw()] * 20 + [draw(body(100))])[-1]) == {2: 100}


def test_eight_people_keep_their_numbers_and_a_ninth_is_left_out() -> None:
    crowd = [
        draw(*(body(40 * n + step) for n in range(8)), (370, 60, 14, 40)) for step in range(15)
    ]
    frames = follow(crowd)
    assert len(frames[0]) == MAX_PEOPLE
    assert places(frames[-1]) == {track: x + 14 for track, x in places(frames[0]).items()}


def test_two_who_cross_are_overlapped_and_come_out_as_themselves() -> None:
    frames = follow([draw(body(100 + 3 * step), body(260 - 3 * step)) for step in range(54)])
    assert [person.overlapped for person in frames[27]] == [True, True]
    assert not any(person.overlapped for person in frames[20] + frames[33])
    assert (places(frames[0]), places(frames[-1])) == ({1: 100, 2: 260}, {1: 259, 2: 101})


def test_two_who_stand_touching_stay_overlapped() -> None:
    frames = follow([draw(body(100), body(max(160 - 2 * step, 118))) for step in range(150)])
    assert [person.overlapped for person in frames[-1]] == [True, True]


def test_two_who_come_in_together_are_told_apart_when_they_part() -> None:
    frames = follow([draw(body(100), body(120 + max(step - 15, 0))) for step in range(28)])
    assert (len(frames[0]), len(frames[-1])) == (1, 2)


def test_someone_who_vanishes_behind_another_does_not_silence_them_for_ever() -> None:
    frames = follow([draw(body(100), body(max(160 - 3 * step, 100))) for step in range(70)])
    assert [person.overlapped for person in frames[-1]] == [False]


def test_a_body_that_cracks_down_the_middle_stays_one() -> None:
    frames = follow([draw(body(100))] * 10 + [draw((100, 30, 9, 70), (111, 30, 9, 70))])
    assert [person.box for person in frames[-1]] == [body(100)]


def test_strided_and_read_only_masks() -> None:
    mask = draw(body(100))[:, ::-1]
    mask.flags.writeable = False
    assert places(Tracker().update(mask, 0.0)) == {1: 280}
