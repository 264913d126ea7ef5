from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rendered import (
    GREETING,
    LAPTOP,
    ROOM,
    cut,
    detections,
    events,
    masks_of,
    mirrored,
    named,
    standing,
)

from rtdetect.activities import ACTIVITIES, FACING_ACTIVITIES, LOWERING_ACTIVITIES
from rtdetect.recognition.footing import Footing
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.recognition.spotter import Spotter
from rtdetect.training import arm_acts, body_acts
from rtdetect.training.demo import REST, demo_motion

GREETS = [("raise_hand", "right"), ("wave_hand", "right"), ("lower_hand", "right")]


def greeting(cycles=4):
    puppet = standing()
    arm_acts.raise_hands(puppet, GREETING, 0.7, (0,))
    arm_acts.wave(puppet, (0,), cycles=cycles, hertz=2, arm=6, forearm=28)
    arm_acts.lower_hands(puppet, REST, 0.7, (0,))
    puppet.wait(1.2)
    return puppet.motion()


def test_each_movement_gives_one_event_and_its_mirror_image_the_other_side():
    motion = demo_motion().cut(4.5, 60)
    camera = replace(ROOM, centre=(ROOM.centre[0] - 2.45 * ROOM.pixels_per_m, ROOM.centre[1]))
    masks = list(masks_of(motion, camera))
    found = events(masks)
    assert [event.activity for event in found] == [span.activity for span in motion.spans]
    assert {event.activity for event in found} == set(ACTIVITIES)
    assert {event.side for event in found if event.activity in FACING_ACTIVITIES} == {"right"}
    for event, span in zip(found, motion.spans, strict=True):
        assert (event.start, event.end) == pytest.approx((span.start_s, span.end_s), abs=0.6)
    other = {"left": "right", "right": "left", None: None}
    assert named(events(mirrored(masks))) == [(name, other[side]) for name, side in named(found)]


@pytest.mark.parametrize("fps", [10, 15, 30, 60])
def test_a_bout_is_one_event_with_its_count_at_any_frame_rate(fps):
    found = detections(cut(masks_of(greeting(cycles=9), fps=fps)))
    assert named(event for event in found if event.phase == "end") == GREETS
    counts = [event.repetitions for event in found if event.activity == "wave_hand"]
    assert counts[-1] == pytest.approx(9, abs=1)
    assert counts == [*range(1, counts[-1] + 1), counts[-1]]


def test_someone_facing_the_camera_sits_on_no_side():
    puppet = standing(seed=2)
    body_acts.sit(puppet)
    puppet.wait(2)
    body_acts.stand(puppet, REST)
    puppet.wait(1)
    assert named(events(masks_of(puppet.motion()))) == [("sit_down", None), ("stand_up", None)]


def test_at_a_laptop_hands_work_and_leaning_is_nothing():
    assert named(events(masks_of(greeting(), LAPTOP))) == GREETS
    puppet = standing()
    for _ in range(8):
        body_acts.sway(puppet, REST)
    assert events(masks_of(puppet.motion(), LAPTOP)) == []


@pytest.mark.parametrize(
    ("size", "planted"),
    [((240, 200), True), ((240, 180), True), ((240, 125), False), ((124, 200), False)],
)
def test_the_pictures_edge_may_touch_the_feet_but_not_cut_the_thighs_or_trunk(size, planted):
    footing = Footing()
    for frame in cut(masks_of(standing().motion(), replace(ROOM, size=size))):
        doubted = footing.update(frame.people[0], frame.time_s)
    assert any(frame.people[0].cut) == (size != ROOM.size)
    assert ("sit_down" in doubted) == ("stand_up" in doubted) == (not planted)


def test_someone_may_walk_up_to_a_chair_sit_and_walk_off_as_they_stand():
    puppet = standing(turn=90)
    body_acts.walk(puppet, 1.3, speed=1, hertz=0.9, lift=18)
    body_acts.sit(puppet)
    puppet.wait(1.5)
    body_acts.stand(puppet, REST)
    body_acts.walk(puppet, 1.3, speed=1, hertz=0.9, lift=18)
    masks = list(masks_of(puppet.motion(), replace(ROOM, size=(340, 200))))
    assert named(events(masks)) == [("sit_down", "right"), ("stand_up", "right")]
    footing = Footing()
    doubts = [footing.update(frame.people[0], frame.time_s) for frame in cut(masks)]
    assert set(doubts) == {(), LOWERING_ACTIVITIES}


def test_a_doubtful_squat_needs_a_footing():
    models = load_models()
    squat = [hmm.activity for hmm in models.hmms].index("squat_down")
    for planted in (True, False):
        spotter, reports = Spotter(models.hmms, [0.65] * len(models.hmms)), []
        for frame, state in enumerate(np.repeat(range(4), 3)):
            probabilities = np.zeros(models.outputs, np.float32)
            probabilities[[0, 1 + 4 * squat + state]] = 0.15, 0.85
            reports += spotter.update(
                probabilities, frame / 15, doubted=() if planted else LOWERING_ACTIVITIES
            )
        assert bool(reports + spotter.flush()) == planted


def test_walking_in_and_out_is_nothing():
    puppet = standing(turn=90)
    body_acts.walk(puppet, 5, speed=1.2, hertz=0.9, lift=18)
    assert events(masks_of(puppet.motion(), replace(ROOM, centre=(-40, 115)))) == []


def test_the_end_of_the_source_settles_the_movement_under_way():
    assert named(events(masks_of(greeting().cut(0, 1.4)))) == GREETS[:1]


def test_a_gap_in_frames_is_not_a_movement():
    frames = [frame for frame in cut(masks_of(greeting())) if not 0.6 < frame.time_s < 1.5]
    assert named(event for event in detections(frames) if event.phase == "end") == GREETS[1:]


def test_two_people_get_their_own_events():
    one = list(masks_of(greeting()))
    both = [
        (np.hstack([a, b]), time_s) for (a, time_s), (b, _) in zip(one, mirrored(one), strict=True)
    ]
    found = events(both)
    assert named(event for event in found if event.box[0] < ROOM.size[0]) == GREETS
    assert [event.side for event in found if event.box[0] > ROOM.size[0]] == ["left"] * 3


def test_sensitivity_decides_the_doubtful_movements():
    puppet = standing()
    for degrees in range(40, 100, 3):
        arm_acts.raise_hands(puppet, GREETING | {"arm": degrees, "forearm": degrees}, 0.6, (0,))
        arm_acts.lower_hands(puppet, REST, 0.6, (0,))
        puppet.wait(0.4)
    frames = cut(masks_of(puppet.motion()))
    strict, usual, eager = (len(detections(frames, sensitivity=level)) for level in (0, 0.5, 1))
    assert 0 < strict <= usual <= eager
    assert strict < eager
    with pytest.raises(ValueError, match=r"from 0 to 1, not 1\.5"):
        Recogniser(load_models(), sensitivity=1.5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-4, 23), st.integers(1, 4), st.floats(0.3, 1)), max_size=12))
def test_whatever_the_evidence_an_event_starts_once_ends_once_and_keeps_its_name(stretches):
    models, reports, time_s = load_models(), [], 0.0
    spotter = Spotter(models.hmms, [0.6] * len(models.hmms))
    for hmm, dwell, certainty in stretches:
        for state in np.repeat([0, 1, 2, 3] * (1 + (hmm >= 0 and models.hmms[hmm].cyclic)), dwell):
            probabilities = np.full(models.outputs, (1 - certainty) / models.outputs, np.float32)
            probabilities[max(0, 1 + 4 * hmm + state)] += certainty
            time_s += 1 / 15
            reports += spotter.update(probabilities, time_s)
    opened = None
    for phase, seen in reports + spotter.flush():
        assert (phase == "start") == (opened is None)
        opened = opened or seen
        assert (seen.activity, seen.side, seen.start) == (
            opened.activity,
            opened.side,
            opened.start,
        )
        assert 0 <= seen.start <= seen.end <= time_s
        assert 0.6 <= seen.score <= 1
        opened = None if phase == "end" else opened
    assert opened is None
