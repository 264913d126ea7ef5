from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from stick_figures import ACTIVITIES, clip_of

from rtdetect.archive import read_archive, replacing, write_archive
from rtdetect.errors import InputError
from rtdetect.recurrence.classifiers import class_scores, late_fusion, standardised_gram
from rtdetect.recurrence.fold import Fold
from rtdetect.recurrence.learning import leave_out, rank, train
from rtdetect.recurrence.model_file import load_model, save_model
from rtdetect.recurrence.recipe import COMBINATIONS, PARTS, Recipe, notation, parse_combination
from rtdetect.teaching.folds import folds_of


@pytest.fixture(scope="module")
def model(clips):
    return train([clip for clip in clips if clip.person != "c"], Recipe())


def test_the_notation_reads_what_it_writes():
    for number, combination in COMBINATIONS.items():
        assert parse_combination(notation(combination)) == parse_combination(str(number))
    assert parse_combination("⟨SH⟩, <pfw,ffw>") == (("sh",), ("pfw", "ffw"))


@pytest.mark.parametrize("text", ["", "6", "{}", "{<sh>", "{<sh>, of}", "<legs>", "<<sh>>"])
def test_bad_notation_is_refused(text):
    with pytest.raises(InputError, match="not a combination"):
        parse_combination(text)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    ("recipe", "oracle"),
    [(Recipe(classifier="nn"), KNeighborsClassifier(1)), (Recipe(penalty=1), SVC(kernel="linear"))],
)
def test_classifiers_agree_with_plain_ones(recipe, oracle, count):
    rng = np.random.default_rng(0)
    classes = np.arange(80) % count
    vectors = (rng.normal(size=(80, 6)) + 2.5 * np.eye(6)[classes]) * [1, 10, 100, 1, 1, 50]
    known, new = np.arange(40), np.arange(40, 80)
    scaled = StandardScaler().fit(vectors[known]).transform(vectors)
    scores = class_scores(standardised_gram(vectors, known), classes, known, new, recipe)
    expected = oracle.fit(scaled[known], classes[known]).predict(scaled[new])
    assert np.mean(scores.argmax(axis=1) == expected) >= 0.97


def test_late_fusion_follows_the_highest_score_and_not_the_sum():
    assert late_fusion([np.array([[0.9, 0.8]]), np.array([[0.0, 0.7]])]).argmax() == 0


def test_the_choice_finds_the_useful_part_from_the_training_rows_alone():
    classes, people = np.arange(60) % 3, [str(row // 6) for row in range(60)]
    training = np.arange(24)

    class Table:
        """Flow tells the training rows apart. Shape tells only the others, who outnumber them."""

        def early_fusion(self, group, descriptors):
            rng = np.random.default_rng(0)
            vectors = rng.normal(size=(60, 3))
            rows = {("of",): training, ("sh", "of"): np.arange(24, 60)}.get(group, [])
            vectors[rows] = np.eye(3)[classes[rows]] + rng.normal(0, 0.01, (len(rows), 3))
            return vectors

    chosen = Fold(Table(), classes, people, training).choose(Recipe())
    assert ("of",) in chosen.combination


def test_leaving_out_classifies_new_people_and_never_reads_their_labels(clips):
    folds = folds_of(clips, "person")
    (verdicts,) = leave_out(clips, folds, [Recipe()])
    assert [verdict.activity for verdict in verdicts] == [clip.activity for clip in clips]
    renamed = [replace(c, activity="own") if c.person == "c" else c for c in clips]
    (again,) = leave_out(renamed, folds, [Recipe()])
    assert [again[row] for row in folds[2]] == [verdicts[row] for row in folds[2]]


def test_every_part_can_be_used_and_one_clip_of_each_is_enough(clips):
    few = [clip for clip in clips if clip.person == "a"]
    model = train(few, Recipe(tuple((part,) for part in PARTS), classifier="nn"))
    assert rank(model, few[1])[0][0] == few[1].activity


def test_a_saved_model_ranks_a_new_person_at_another_rate(model, tmp_path):
    save_model(model, tmp_path / "model")
    for activity in ACTIVITIES:
        clip = clip_of("c", activity, rate_hz=30, idle_s=2)
        ranking = rank(load_model(tmp_path / "model"), clip)
        assert ranking == rank(model, clip)
        assert ranking[0][0] == activity


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "version 99"),
        ({"examples": ["kick"]}, "not a usable model file"),
        ({"descriptors": "pad"}, "not a usable model file"),
        ({"classifier": "forest"}, "not a usable model file"),
    ],
)
def test_a_model_file_that_does_not_fit_is_refused(model, tmp_path, change, cause):
    path = tmp_path / "model.npz"
    save_model(model, path)
    with read_archive(path) as (header, arrays):
        write_archive(path, header | change, arrays)
    with pytest.raises(InputError, match=cause):
        load_model(path)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.npz"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]
