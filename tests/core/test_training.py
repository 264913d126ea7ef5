import subprocess
import sys

import numpy as np
import pytest
from rendered import GREETING, SQUAT, events, masks_of, standing

from rtdetect.recognition.model_file import load_models
from rtdetect.training import arm_acts, body_acts
from rtdetect.training.demo import REST, demo_motion
from rtdetect.training.mocap import HELD_OUT, load_takes
from rtdetect.training.mocap_labels import label

DESCRIPTIONS = ("jumping jacks", "sit down", "deep squat", "hurdle step", "pick up box", "waving")
DESCRIPTIONS += ("clapping", "look around", "walk", "throw")


def labelled(motion, description):
    spans = sorted(label(motion.joints, description), key=lambda span: span.start_s)
    return [(span.activity, span.limb) for span in spans if "unsure" not in span.activity]


def test_labels_come_from_the_joints():
    puppet = standing()
    for limbs in ((1,), (0, 1)):
        arm_acts.raise_hands(puppet, GREETING, 0.8, limbs)
        arm_acts.lower_hands(puppet, REST, 0.8, limbs)
    for low, names in (
        (SQUAT, ("squat_down", "squat_up")),
        ({"pitch": 85}, ("bend_down", "get_up")),
    ):
        body_acts.change_posture(puppet, names[0], 1, low)
        body_acts.change_posture(puppet, names[1], 1, body_acts.UPRIGHT)
    motion = puppet.motion()
    assert labelled(motion, "exercise") == [(span.activity, span.limb) for span in motion.spans]


def test_jacks_are_one_bout_and_steps_are_no_foot_raises():
    jumping, walking = standing(), standing()
    body_acts.jacks(jumping, REST, count=5)
    body_acts.walk(walking, 4, speed=1, hertz=0.9, lift=20)
    (bout,) = [span for span in label(jumping.motion().joints, "jumping jacks") if span.turns_s]
    assert bout.cycles[-1] == 5
    assert labelled(walking.motion(), "hurdle step") == []


@pytest.fixture(scope="module")
def mocap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mocap")
    np.savez(folder / "take.npz", joints=demo_motion().joints.astype(np.float16))
    rows = [f"take.npz,someone,{description}," for description in DESCRIPTIONS]
    rows += [f"take.npz,{HELD_OUT[0]},walk,", "absent.npz,someone,walk,jump"]
    (folder / "index.csv").write_text("\n".join(["file,performer,description,qc", *rows]))
    return folder


def test_held_out_performers_and_glitches_are_not_trained_on(mocap):
    assert sum(map(len, load_takes(mocap).values())) == len(DESCRIPTIONS)
    assert list(load_takes(mocap, held_out=True)) == ["travel"]


def rebuild(mocap, output, *options):
    command = [sys.executable, "-m", "rtdetect.training", mocap, "--output", output, *options]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_rebuild_is_seeded_and_learns(mocap, tmp_path):
    for name in ("a", "b"):
        assert rebuild(mocap, tmp_path / name, "--episodes=400", "--epochs=12").returncode == 0
    first, second = load_models(tmp_path / "a"), load_models(tmp_path / "b")
    assert all(np.array_equal(second.weights[name], w) for name, w in first.weights.items())
    puppet = standing()
    body_acts.jacks(puppet, REST, count=5)
    assert "jumping_jack" in [event.activity for event in events(masks_of(puppet.motion()), first)]


def test_the_papers_emission_serves_through_the_same_interface(mocap, tmp_path):
    assert (
        rebuild(mocap, tmp_path / "m", "--episodes=400", "--emission=intersection").returncode == 0
    )
    models, puppet = load_models(tmp_path / "m"), standing()
    body_acts.jacks(puppet, REST, count=5)
    assert models.emission == "intersection"
    assert events(masks_of(puppet.motion()), models, sensitivity=1)


def test_a_folder_without_takes_is_named(tmp_path):
    result = rebuild(tmp_path, tmp_path / "m", "--episodes=100")
    assert result.returncode == 2
    assert "has no index.csv" in result.stderr
