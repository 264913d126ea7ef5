import numpy as np
import pytest
from rendered import FORWARD, GREETING, ROOM, SQUAT, cut, masks_of, standing

from rtdetect.capture.normaliser import Normaliser
from rtdetect.capture.ticks import Ticker
from rtdetect.silhouette import MAX_SIDE_PX, MODEL_RATE_HZ
from rtdetect.training import arm_acts, body_acts


def scales(masks):
    return np.array([frame.people[0].scale for frame in cut(masks)])


@pytest.mark.parametrize("fps", [5, 10, 15, 19, 25, 29.97, 60])
def test_any_frame_rate_gives_the_models_rate(fps):
    ticker, again = Ticker(), Ticker()
    ticks = {time_s: ticker.advance(time_s) for time_s in np.arange(0, 20, 1 / fps)}
    assert sum(ticks.values()) == pytest.approx(20 * MODEL_RATE_HZ, abs=2)
    assert all(again.advance(time_s) == count for time_s, count in ticks.items() if count)


def test_a_pause_is_not_filled():
    ticker = Ticker()
    assert [ticker.advance(time_s) for time_s in (0, 3)] == [1, 1]


@pytest.mark.parametrize("turn", [0, 90])
def test_the_size_holds_while_someone_reaches_squats_and_sits(turn):
    puppet = standing(turn=turn)
    arm_acts.raise_hands(puppet, GREETING | {"arm": 170, "forearm": 175}, 1, (0,))
    arm_acts.lower_hands(puppet, FORWARD, 1, (0,))
    for posture in (SQUAT, body_acts.UPRIGHT):
        body_acts.change_posture(puppet, "", 1, posture)
        puppet.wait(1)
    body_acts.sit(puppet)
    puppet.wait(10)
    found = scales(masks_of(puppet.motion()))
    assert (np.diff(found) <= 0).all()  # the body is never taken to have shrunk

    assert found.max() / found.min() < 1.1


@pytest.mark.parametrize("turn", [0, 90])
def test_someone_first_seen_seated_gets_nearly_their_standing_size(turn):
    puppet = standing(turn=turn)
    body_acts.sit(puppet)
    puppet.wait(2)
    masks = list(masks_of(puppet.motion()))
    facing_the_camera = scales(masks_of(standing().motion()))[-1]
    assert scales(masks[-25:])[-1] == pytest.approx(facing_the_camera, rel=0.12)


def test_the_size_follows_someone_who_walks_away():
    puppet = standing(turn=180)
    body_acts.walk(puppet, 4, speed=1, hertz=0.9, lift=18)
    puppet.wait(1.5)
    frames = cut(masks_of(puppet.motion()))
    first, last = frames[0].people[0], frames[-1].people[0]
    assert last.box[3] < 0.6 * first.box[3]
    assert last.mask.shape[0] == pytest.approx(first.mask.shape[0], rel=0.2)


def test_a_still_body_gives_the_same_pixels_when_its_box_changes():
    mask = next(masks_of(standing().motion()))[0]
    reaching = mask.copy()
    reaching[ROOM.size[1] // 2, 83:120] = 1
    before, after = (frame.people[0] for frame in cut([(mask, 0), (reaching, 1 / 15)]))
    assert after.origin[0] < before.origin[0]
    assert np.array_equal(after.mask[-20:, -before.mask.shape[1] :], before.mask[-20:])


def test_a_long_thin_shape_is_cropped_to_the_limit():
    size, pole = (200, 1000), np.ones((960, 20), np.uint8)
    scaled = Normaliser(1).update(pole, (90, 20, 20, 960), 0, mask_size=size, source_size=size)
    assert scaled.mask.shape[0] == MAX_SIDE_PX
