import pytest

from rtdetect.clip import Label
from rtdetect.errors import InputError
from rtdetect.teaching.clips import find_examples

HEADER = "file,activity,start,end,person,side\n"
CLEAN = HEADER + "day 1.mp4,café,1.5,65.25,Zoë,left\nday 1.mp4,wave_hand,70,72,Zoë,\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "day 1.mp4").touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return find_examples([tmp_path / "labels.csv"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1.5", "1,5").replace("65.25", "65,250"),
        "My labels,,,,,\n\n" + CLEAN.replace("\n", ",,\n,,,,,\n"),
        CLEAN.replace(HEADER, "File name,ACTIVITY,Start time (s),End [m:ss],Person,Side\n"),
        CLEAN.replace("65.25", "1:05.25").replace("70,72", "00:01:10,72 s"),
        CLEAN.replace("1.5", '"1,5"').replace("left", "L").replace("Zoë,\n", "ZOË,n/a\n"),
        CLEAN.replace("wave_hand", "Wave hand").replace("é", "e\u0301"),
        CLEAN.replace("day 1.mp4,w", ".\\day 1.mp4,w").replace("72,Zoë,", "72"),
        CLEAN + "# checked twice\n" + HEADER,
    ],
)
def test_every_way_of_saving_gives_the_same_labels(read, text):
    (example,) = read(text)
    assert example.person == "Zoë"
    assert example.labels == (Label("café", 1.5, 65.25, "left"), Label("wave_hand", 70, 72))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("day 1.mp4,kick,soon,3", "'soon' is not a time"),
        ("day 1.mp4,kick,nan,3", "start is missing"),
        ("day 1.mp4,kick,-1,3", "'-1' is not a time"),
        ("day 1.mp4,kick,1:75,200", "'1:75' is not a time"),
        ("day 1.mp4,kick,4,3", "not after its start"),
        ("day 1.mp4,,1,3", "activity is missing"),
        (",kick,1,3", "names no file"),
        ("day 2.mp4,kick,1,3", "no video 'day 2.mp4'"),
        ("day 1.mp4,kick,1,3,Zoë,up", "'up' is not a side"),
        ("day 1.mp4,kick,1,5,3,5,Zoë,left", "more cells than the header"),
        ('day 1.mp4,kick,1,"1,234"', "could be 1234 seconds"),
        ("day 1.mp4,wave_hand,70,72", "repeats line 3"),
        ("day 1.mp4,kick,1,3,someone else", "a video of their own"),
        ('day 1.mp4,kick,1,3,"Zoë\nday 1.mp4,kick,4,5,Zoë', "a quote"),
    ],
)
def test_a_bad_row_is_named_by_line(read, row, cause):
    with pytest.raises(InputError, match=f"line 5: .*{cause}"):
        read(f"{CLEAN}\n{row}\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "lacks file, activity"), ("file,activity,start\n", "lacks end"), (HEADER, "no rows")],
)
def test_a_file_without_labels_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("time", ["1,200.5", "1.200,5", "1\xa0200,5", "20:00.5", "0:20:00,5"])
def test_long_times(read, time):
    (example,) = read(f'{HEADER}day 1.mp4,kick,1,"{time}"')
    assert example.labels[0].end_s == 1200.5


def test_required_may_be_written_as_pandas_does(read):
    rows = "day 1.mp4,kick,1,2,0.0\nday 1.mp4,kick,3,4,1.0"
    (example,) = read(f"file,activity,start,end,required\n{rows}")
    assert [label.required for label in example.labels] == [False, True]


def test_another_encoding_is_refused_and_not_guessed(read):
    with pytest.raises(InputError, match=r"line 2: .*'CSV UTF-8'"):
        read(CLEAN, "cp1252")


def test_a_row_with_only_a_file_lists_a_quiet_video(read):
    (example,) = read(HEADER + "day 1.mp4,,,\n")
    assert (example.person, example.activity, example.labels) == ("day 1", None, ())
