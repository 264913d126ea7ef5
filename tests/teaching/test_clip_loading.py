import shutil

import numpy as np
import pytest
from stick_figures import SIZE, figure, performance, write_masks

from rtdetect.capture.encoding import FOR_BROWSERS, VideoWriter
from rtdetect.clip import Clip
from rtdetect.errors import InputError
from rtdetect.teaching.clips import find_examples, load_folder, load_labelled
from rtdetect.teaching.videos import read_clip


def overlap(one, other):
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def write_lossy(path, pictures):
    with VideoWriter(path, FOR_BROWSERS) as writer:
        for number, picture in enumerate(pictures):
            writer.write(picture, number / 25)
    return path


def test_a_clip_gives_back_its_masks_again_and_again():
    masks = np.random.default_rng(0).integers(2, size=(3, 7, 13), dtype=np.uint8)
    clip = Clip.from_masks("x", "a", zip(masks, (0.0, 0.1, 0.3), strict=True))
    assert clip.size == (13, 7)
    for _ in range(2):
        assert np.array_equal([mask for mask, _ in clip.masks()], masks)
    assert [time_s for _, time_s in clip.excerpt(0.05, 0.3, "kick").masks()] == [0.1, 0.3]


def test_a_folder_names_activities_and_people_and_may_hold_litter(folder, clips, tmp_path, caplog):
    root = shutil.copytree(folder, tmp_path / "copy")
    (root / "kick/a_1.mkv").rename(root / "kick/A_second_try.MKV")
    for litter in (".DS_Store", "kick/._b_1.mkv", "kick/Thumbs.db", "kick/notes.txt"):
        (root / litter).write_text("x")
    loaded = load_folder(root)
    assert [(c.activity, c.person) for c in loaded] == [(c.activity, c.person) for c in clips]
    assert [c.packed for c in loaded] == [c.packed for c in clips]
    assert "notes.txt" in caplog.text
    assert "Thumbs" not in caplog.text


def test_one_activitys_folder_is_not_mistaken_for_the_set(folder):
    with pytest.raises(InputError, match="holds the activities' folders"):
        load_folder(folder / "kick")


def test_a_video_given_twice_could_test_itself_and_is_refused(folder):
    with pytest.raises(InputError, match="given twice"):
        find_examples([folder, folder / "kick/.."])


def test_compressed_masks_are_still_masks(tmp_path):
    still = figure(80)  # which a subtractor would take for background
    clip = read_clip(write_lossy(tmp_path / "a.mp4", [still * 255] * 10))
    assert all(overlap(mask, still) > 0.98 for mask, _ in clip.masks())


def test_colour_is_subtracted_even_after_a_black_first_frame(tmp_path):
    room = np.random.default_rng(0).integers(150, 200, (*SIZE[::-1], 3), dtype=np.uint8)
    walk = [figure(80, x=x) for x in range(-140, 100, 3)]
    pictures = [np.where(mask[..., None], np.uint8([120, 30, 30]), room) for mask in walk]
    clip = read_clip(write_lossy(tmp_path / "a.mp4", [0 * room, *pictures]))
    *_, (last, time_s) = clip.masks()
    assert time_s == pytest.approx(len(walk) / 25)
    assert overlap(last, walk[-1]) > 0.7


def test_a_time_that_a_spreadsheet_turned_into_hours_is_caught(tmp_path):
    write_masks(tmp_path / "a.mkv", performance("a", "kick")[0])
    (tmp_path / "labels.csv").write_text("file,activity,start,end\na.mkv,kick,00:01:00,00:02:00")
    with pytest.raises(InputError, match=r"line 2: 60 to 120 s runs past the end of a\.mkv"):
        load_labelled(tmp_path / "labels.csv")
