from dataclasses import replace

import numpy as np
import pytest
from rendered import GREETING, clip_of, events, masks_of, mirrored, named, standing

from rtdetect.clip import Label
from rtdetect.errors import InputError
from rtdetect.learning.examples import Variation, active_span, follow, silhouettes
from rtdetect.learning.teach import Lesson, leave_one_person_out, rank, teach
from rtdetect.recognition.model_file import load_models, save_models
from rtdetect.training import arm_acts, body_acts
from rtdetect.training.body import random_build
from rtdetect.training.demo import REST

STRANGER = 9


def lean(puppet, seconds):
    """To the picture's right, and back."""
    puppet.add("lean", 42 * puppet.window(1.6 * seconds, fade_s=0.8 * seconds))
    puppet.wait(1.6 * seconds)


def rock(puppet, seconds):
    beat = 2 * np.pi * (puppet.times_s - puppet.now_s) / seconds
    puppet.add("shift", 0.2 * np.sin(beat) * puppet.window(5 * seconds))
    puppet.add("lean", -22 * np.sin(beat) * puppet.window(5 * seconds))
    puppet.wait(5 * seconds)


def salute(puppet, seconds):
    arm_acts.raise_hands(puppet, GREETING, seconds, (0,))
    puppet.wait(0.5)
    arm_acts.lower_hands(puppet, REST, seconds, (0,))


def performed(person, *acts, idle_s=1.2):
    puppet, rng = standing(person), np.random.default_rng(person)
    for act in acts:
        act(puppet, rng.uniform(0.8, 1.1))
        puppet.wait(idle_s)
    return list(masks_of(puppet.motion(), build=random_build(rng)))


def clips_of(*acts, people=range(4)):
    return [
        clip_of(performed(person, act), act.__name__, str(person))
        for act in acts
        for person in people
    ]


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "added.npz"
    save_models(teach(clips_of(lean, rock), Lesson(mirror=frozenset({"lean"}))), path)
    return load_models(path)


def test_idle_ends_are_trimmed():
    clip = clip_of(performed(0, lambda puppet, _: lean(puppet, 1), idle_s=3))
    span_s = active_span(*silhouettes(follow(clip), clip.size, Variation()))
    assert span_s == pytest.approx((0.7, 2.3), abs=0.25)


def test_added_activities_work_for_a_stranger_beside_the_shipped_ones(added):
    found = events(performed(STRANGER, lean, salute, rock), added)
    assert named(found) == [
        ("lean", "right"),
        ("raise_hand", "right"),
        ("lower_hand", "right"),
        ("rock", None),
    ]
    assert found[-1].repetitions == pytest.approx(5, abs=1)
    assert named(events(mirrored(performed(STRANGER, lean)), added)) == [("lean", "left")]
    assert rank(added, clip_of(performed(STRANGER, rock)))[0][0] == "rock"


def test_teaching_again_never_forgets_silently(added):
    with pytest.raises(InputError, match="would forget `lean`"):
        teach(clips_of(rock, people=[0]), Lesson(), models=added)


@pytest.mark.parametrize(
    "lesson", [Lesson(base="none"), Lesson(preset="paper")], ids=["network", "paper"]
)
def test_models_from_nothing_find_only_what_they_were_shown(lesson):
    long_videos = []
    for person in range(4):
        masks = performed(person, *[lambda puppet, _: lean(puppet, 1)] * 5, idle_s=1.4)
        labels = [Label("lean_right", 0.7 + 3 * n, 2.3 + 3 * n) for n in range(5)]
        long_videos.append(clip_of(masks, person=str(person), labels=labels))
    models = teach(long_videos, lesson)
    assert [hmm.name for hmm in models.hmms] == ["lean_right"]
    assert named(events(performed(STRANGER, lean), models)) == [("lean_right", None)]
    if lesson.preset == "default":  # the paper's models have no notion of a mirror image
        assert events(mirrored(performed(STRANGER, lean)), models) == []
        assert (
            events(performed(STRANGER, salute, lambda puppet, _: body_acts.sit(puppet)), models)
            == []
        )


def test_adapting_teaches_a_rooms_own_form_of_a_shipped_activity():
    def bow_sideways(puppet, seconds):
        puppet.move(seconds, {"lean": 40})
        puppet.wait(seconds)

    stranger = performed(STRANGER, bow_sideways)
    clips = [replace(clip, activity="raise_foot") for clip in clips_of(bow_sideways)]
    adapted = teach(clips, Lesson(base="adapt"))
    assert len(adapted.hmms) == 24
    assert "raise_foot" not in [event.activity for event in events(stranger)]
    assert [event.activity for event in events(stranger, adapted)] == ["raise_foot"]


@pytest.mark.parametrize(
    "lesson", [Lesson(), Lesson(preset="paper", points=5, radius=1.5)], ids=["network", "paper"]
)
def test_leaving_one_person_out_uses_nothing_of_theirs(lesson):
    clips = clips_of(lean, rock, people=range(3)) + clips_of(salute, people=[0])
    predicted = leave_one_person_out(clips, lesson)
    assert predicted[:-1] == [clip.activity for clip in clips[:-1]]
    assert predicted[-1] != "salute"


@pytest.mark.parametrize(
    ("lesson", "message"),
    [
        (Lesson(base="adapt"), "`lean` is not among the activities to adapt"),
        (Lesson(mirror=frozenset({"laen"})), "No clip shows `laen`"),
        (Lesson(preset="paper", points=30), "points must be from 2 to 12"),
    ],
)
def test_a_mistaken_lesson_is_named(lesson, message):
    with pytest.raises(InputError, match=message):
        teach(clips_of(lean, people=[0]), lesson)


def test_a_clip_of_nobody_is_named():
    empty = clip_of([(np.zeros((90, 120), np.uint8), n / 25) for n in range(30)], "lean", "ann")
    with pytest.raises(InputError, match=r"Nobody can be seen .* ann lean"):
        teach([empty], Lesson())
