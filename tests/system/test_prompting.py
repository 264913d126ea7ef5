import pytest
from harness import refusal, run, write_video

from rtdetect.teaching.clips import load_folder


def test_each_repetition_becomes_a_clip_that_train_reads(pictures, tmp_path_factory):
    greeting = write_video(tmp_path_factory.mktemp("in") / "a.mp4", pictures + pictures[:-45:-1])
    folder = tmp_path_factory.mktemp("clips")
    options = ("--teach", "say hello", "--repetitions", "2", "--seconds", "1")
    prompts = run("record", greeting, folder, *options).stderr
    assert prompts.count("Go!") == 2
    assert prompts.index("3...") < prompts.index("1...") < prompts.index("Go!")
    first = (folder / "say hello/me_1.mkv").read_bytes()

    run("record", greeting, folder, *options)
    clips = load_folder(folder)
    assert [(clip.activity, clip.person) for clip in clips] == [("say hello", "me")] * 4
    assert [clip.seconds for clip in clips] == pytest.approx([1.5] * 4, abs=0.1)
    assert all(mask.any() for mask, _ in clips[0].masks())
    assert (folder / "say hello/me_1.mkv").read_bytes() == first


def test_an_empty_room_is_asked_for_again_and_never_saved(pictures, tmp_path):
    empty = write_video(tmp_path / "empty.mp4", pictures[:1] * 220)
    result = run("record", empty, tmp_path / "clips", "--teach", "x", "--seconds", "1", status=2)
    assert "Nobody was seen" in result.stderr
    assert result.stderr.count("Repetition 1 of 5") == 2
    assert not (tmp_path / "clips").exists()


@pytest.mark.parametrize("names", [("--teach", "../up"), ("--teach", "x", "--person", "a_b")])
def test_a_name_that_cannot_be_a_file_is_refused(greeting, tmp_path, names):
    assert "Use letters" in refusal("record", greeting, tmp_path, *names)
