from rtdetect.clip import Clip, Label
from rtdetect.detection import Detection
from rtdetect.teaching.confusion import Confusion
from rtdetect.teaching.events import Found, Tally
from rtdetect.teaching.pictures import draw_confusion


def found(activity, start, end, announced_s=0.0, *, is_bout=False):
    event = Detection(1, "end", 1, activity, None, start, end, end, 1, 1.0, (0, 0, 1, 1))
    return Found(event, announced_s, is_bout)


def tally_of(labels, events, only=()):
    tally = Tally()
    tally.add(Clip("hall", "a", (1, 1), labels=tuple(labels), times_s=(0, 1800)), events, only)
    return tally


def test_hits_misses_repeats_and_confusions():
    labels = [
        Label("kick", 1, 2),
        Label("kick", 5, 6),
        Label("flap", 10, 20),
        Label("tilt", 30, 31),
    ]
    events = [
        found("kick", 1, 2, 2.25),
        found("kick", 1.9, 2.5),  # the same kick again
        found("tilt", 5, 6),
        found("flap", 10, 20, 11.75, is_bout=True),
    ]
    tally = tally_of(labels, events)
    scores = tally.scores()
    assert (scores["recall"], scores["precision"], scores["f1"]) == (0.5, 0.5, 0.5)
    assert (scores["median_delay_s"], scores["false_alarms_per_hour"]) == (0.5, 4)
    assert tally.scores("flap")["f1"] == 1
    assert tally.confusion.to_dict() == {
        "truths": ["flap", "kick", "tilt", None],
        "answers": ["flap", "kick", "tilt", None],
        "counts": [[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1], [0, 1, 0, 0]],
    }
    assert "hall: missed tilt at 30.0 s" in tally.mistakes
    assert tally_of(labels, events, only={"flap"}).scores()["f1"] == 1


def test_an_endless_event_hits_nothing():
    assert tally_of([Label("kick", 5, 6)], [found("kick", 0, 60)]).scores()["f1"] == 0


def test_a_doubtful_label_is_never_missed_and_excuses_one_event():
    doubtful = [Label("kick", 1, 2, required=False), Label("kick", 5, 6, required=False)]
    scores = tally_of(doubtful, [found("kick", 1, 1.4), found("kick", 1.5, 2)]).scores()
    assert (scores["labels"], scores["false_alarms"], scores["recall"]) == (0, 1, None)


def test_the_matrix_as_text_lines_up_wide_letters_and_defuses_escapes():
    confusion = Confusion([("蹴る", "蹴る"), ("蹴る", "a"), ("b\x1b[2J", "蹴る")])
    assert str(confusion).splitlines() == [
        "truth \\ answer  1  2  3",
        "1 b?[2J         .  1  .",
        "2 蹴る          .  1  1",
        "3 a",
    ]


def test_names_in_a_picture_stay_text(tmp_path):
    name = r"$\undefined{ <b>$"
    draw_confusion(Confusion([(name, name), ("蹴る", None)]), "title", tmp_path / "matrix.svg")
    drawn = (tmp_path / "matrix.svg").read_text("utf-8")
    assert r"$\undefined{ &lt;b&gt;$" in drawn
    assert "蹴る" in drawn
