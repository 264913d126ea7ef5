import json
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from stick_figures import ACTIVITIES, performance, write_masks
from typer.testing import CliRunner

from rtdetect.activities import ACTIVITIES as SHIPPED
from rtdetect.cli.main import app
from rtdetect.errors import InputError
from rtdetect.recognition.model_file import SHIPPED_MODELS, load_models
from rtdetect.teaching import methods

RECURRENCE = ("--method", "recurrence")
PNG = b"\x89PNG"


def rtdetect(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def matrices(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "matrices.npz"
    rtdetect("train", folder, *RECURRENCE, "--combination", "{<ffw>, <sh, of>}", "-o", path)
    return path


def test_taught_activities_join_the_shipped_ones_and_are_found(folder, label_file):
    rtdetect("train", folder, "--mirror", "Kick", "-o", "mine.npz")
    hmms = json.loads(rtdetect("models", "--json", "--models", "mine.npz"))
    assert {hmm["activity"] for hmm in hmms} == {*SHIPPED, *ACTIVITIES}
    assert {hmm["side"] for hmm in hmms if hmm["activity"] == "kick"} == {"left", "right"}
    ranked = json.loads(
        rtdetect("classify", folder / "tilt/b_1.mkv", "--models", "mine.npz", "--json")
    )
    assert ranked["activity"] == "tilt"
    assert len(ranked["ranking"]) == len(SHIPPED) + 3
    scores = json.loads(rtdetect("evaluate", label_file, "--models", "mine.npz", "--json"))
    assert (scores["leave_out"], scores["labels"]) == ("nothing", 18)
    assert scores["f1"] >= 0.8


@pytest.mark.parametrize(
    "options",
    [RECURRENCE, (*RECURRENCE, "--preset", "paper", "--leave-out", "clip"), ("--preset", "paper")],
)
def test_a_folder_is_evaluated_by_leaving_out(folder, options):
    scores = json.loads(rtdetect("evaluate", folder, *options, "--json"))
    assert scores["total"] == 9
    assert scores["correct"] >= 8
    assert sum(row[n] for n, row in enumerate(scores["confusion"]["counts"])) == scores["correct"]


def test_the_person_left_out_is_really_left_out(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "own").mkdir()
    (copy / "kick/c_1.mkv").rename(copy / "own/c_1.mkv")
    for options in (RECURRENCE, ("--preset", "paper")):
        assert "c_1.mkv: own taken for" in rtdetect("evaluate", copy, *options, "--mistakes")


def test_new_activities_in_labelled_videos_are_learnt_from_the_other_people(label_file, tmp_path):
    text = rtdetect("evaluate", label_file, "--preset", "paper", "--plot", "matrix.png")
    assert text.endswith("leaving one person out.\n")
    assert (tmp_path / "matrix.png").read_bytes().startswith(PNG)


def test_recurrence_classifies_the_labelled_stretches(label_file, matrices):
    scores = json.loads(rtdetect("evaluate", label_file, "--models", matrices, "--json"))
    assert (scores["method"], scores["total"]) == ("recurrence", 18)
    assert scores["correct"] >= 15


def test_a_quiet_video_is_scored_with_the_shipped_models(tmp_path):
    write_masks(tmp_path / "still.mkv", performance("a", None)[0])
    (tmp_path / "quiet.csv").write_text("file,activity,start,end\nstill.mkv")
    text = rtdetect("evaluate", "quiet.csv", "--plot", "matrix.png")
    assert "false alarms: 0 in" in text


def test_classify_draws_matrices_and_carries_on_past_a_bad_clip(folder, matrices, tmp_path, caplog):
    (tmp_path / "broken.mp4").write_text("not a video")
    clips = ("broken.mp4", folder / "flap/a_1.mkv")
    text = rtdetect("classify", *clips, "--models", matrices, "--plot", "m.svg", status=2)
    assert text.splitlines()[1].split()[0] == "flap"
    assert "broken.mp4" in caplog.text
    assert "repeats every 0.5" in (tmp_path / "m.svg").read_text("utf-8")


def test_a_recurrence_model_cannot_stream(matrices):
    with pytest.raises(InputError, match="`classify` or `evaluate`"):
        load_models(matrices)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train clips --models old.npz -o old.npz", "also an input"),
        ("train clips -o clips/kick/a_1.mkv", "also an input"),
        ("train clips -o notes.txt", "is no model file"),
        ("train clips -o nowhere/new.npz", "no folder"),
        ("train clips", "my-activities.npz exists"),
        ("train clips/kick/a_1.mkv", "is a video"),
        ("train absent", "no folder or label file"),
        ("train clips --mirror kcik", "no activity 'kcik'"),
        ("train clips --points 4", "is for --preset paper"),
        ("train clips --classifier nn", "is for --method recurrence"),
        ("train clips --method recurrence --mirror kick", "is for --method hmm"),
        ("train clips --method recurrence --descriptors lbp", "no matrix descriptors"),
        ("train clips --base none --models old.npz", "Cannot build on"),
        ("train clips damaged --method recurrence -o old.npz", "as a video"),
        ("train alone --method recurrence -o old.npz", "at least two"),
        ("evaluate alone", "no person can be left out"),
        ("evaluate single --leave-out clip", "two examples of an activity"),
        ("evaluate clips --leave-out nothing --preset paper", "is for learning"),
        ("evaluate clips --models notes.txt", "not a usable model file"),
        ("evaluate clips --activity kick", "are for events"),
        ("classify clips/kick/a_1.mkv --method recurrence", "train --method recurrence"),
        ("classify --plot clips/kick/a_1.mkv clips/kick/b_1.mkv", "takes a picture"),
    ],
)
def test_bad_input_is_explained_and_changes_no_file(arguments, cause, folder, tmp_path):
    shutil.copytree(folder, "clips")
    shutil.copytree(folder / "kick", "alone/kick", ignore=shutil.ignore_patterns("b*", "c*"))
    shutil.copy("alone/kick/a_1.mkv", "alone/kick/a_2.mkv")
    shutil.copytree(folder, "single", ignore=shutil.ignore_patterns("b_*", "c_*", "*_[2-9]*"))
    (tmp_path / "damaged/kick").mkdir(parents=True)
    for name in ("notes.txt", "damaged/kick/a.mkv"):
        (tmp_path / name).write_text("keep me")
    for name in ("old.npz", "my-activities.npz"):
        shutil.copy(SHIPPED_MODELS, name)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    with pytest.raises(InputError, match=cause):
        rtdetect(*arguments.split())
    assert files() == before


def test_an_interrupt_keeps_the_old_model_even_if_a_library_swallows_it(
    folder, matrices, tmp_path, monkeypatch
):
    def learn(*_):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return methods.load(matrices)

    monkeypatch.setattr(methods, "learn", learn)
    shutil.copy(SHIPPED_MODELS, "old.npz")
    rtdetect("train", folder, "-o", "old.npz", status=130)
    assert (tmp_path / "old.npz").read_bytes() == SHIPPED_MODELS.read_bytes()


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rtdetect", "train", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"av", "cv2", "matplotlib", "numba", "numpy", "scipy", "sklearn"}
