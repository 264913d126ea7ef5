import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from readers import FLUSH, PERSON, REPORT, STATUS, TUNE, Worker, tick, tiny_model, write_model

from rtdetect.silhouette import MAX_PEOPLE, MAX_SIDE_PX
from rtdetect.stream import protocol
from rtdetect.stream.sessions import MAX_SESSIONS, MAX_TRACKS

seeded = settings(
    deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture(scope="module")
def kicks(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "kicks.npz", *tiny_model("network"))


def crowd(first, count):
    return [PERSON | {"track": track} for track in range(first, first + count)]


BAD = {
    "not msgpack": b"\xc1",
    "cut short": protocol.encode(tick(31))[:-9],
    "endlessly nested": b"\x82\xa4type\xa4ping\xa1x" + b"\x91" * 200_000,
    "bad UTF-8": protocol.encode(REPORT).replace(b"door", b"do\xff\xfe"),
    "oversized": tick(31, padding=bytes(protocol.MAX_REQUEST_BYTES)),
    "repeated": tick(30),
    "from the past": tick(31, time=1.9),
    "too many people": tick(31, people=crowd(0, MAX_PEOPLE + 1)),
    "too tall": tick(31, people=[PERSON | {"shape": [MAX_SIDE_PX + 1, 8], "bits": bytes(121)}]),
    "no picture": tick(31, size=[0, 0]),
    "too many zones": REPORT | {"zones": {str(n): [] for n in range(protocol.MAX_ZONES + 1)}},
    "a long zone name": REPORT | {"zones": {"z" * 1000: []}},
    "a long detail": REPORT | {"status": STATUS | {"detail": "x" * 100_000}},
    "NaN zone": REPORT | {"zones": {"mat": [[math.nan, 0.0]]}},
    "NaN sensitivity": TUNE | {"sensitivity": math.nan},
    "NaN scale": tick(31, people=[PERSON | {"scale": math.nan}]),
} | {f"NaN {name}": tick(31, **{name: math.nan}) for name in ("time", "known", "sent", "age")}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_message_is_counted_and_changes_nothing(kicks, caplog, name):
    def kicks_seen(*between):
        worker = Worker(kicks)
        worker.send(REPORT, *map(tick, range(1, 31)), *between, *map(tick, range(31, 120)))
        worker.finish()
        return [(event.phase, event.start, event.end, event.zones) for event in worker.events]

    assert kicks_seen() == kicks_seen(BAD[name]) != []
    assert "Skipped 1 messages in all" in caplog.text


def test_the_largest_values_still_give_a_status_that_subscribers_accept(kicks):
    worker = Worker(kicks)
    largest = tick(2, age=protocol.MAX_SECONDS) | {"seq": protocol.MAX_COUNT}
    worker.send(REPORT, tick(1), largest, REPORT | {"status": STATUS | {"dropped": 9}})
    assert [status.dropped for status in worker.statuses] == [0, protocol.MAX_COUNT]


def test_sources_beyond_the_limit_wait_for_a_free_place(kicks, caplog):
    worker = Worker(kicks)
    worker.send(*(REPORT | {"session": str(n)} for n in range(MAX_SESSIONS)), REPORT)
    assert len(worker.statuses) == MAX_SESSIONS
    assert f"at most {MAX_SESSIONS} sources" in caplog.text
    worker.send(REPORT | {"session": "0", "status": STATUS | {"state": "ended"}}, REPORT)
    assert [status.state for status in worker.statuses[MAX_SESSIONS:]] == ["ended", "online"]


def test_a_new_capture_ends_its_cameras_open_event_and_keeps_the_sliders_value(kicks):
    worker = Worker(kicks)
    worker.send(REPORT, TUNE | {"source": "door"}, *map(tick, range(1, 31)))
    assert "end" not in [event.phase for event in worker.events]
    worker.send(REPORT | {"session": "restarted"})
    assert [event.phase for event in worker.events] == ["start", "end"]
    assert [status.sensitivity for status in worker.statuses] == [0.5, TUNE["sensitivity"]]


@pytest.mark.parametrize("clock_runs", [True, False])
def test_tracks_cannot_pile_up(kicks, caplog, clock_runs):
    worker = Worker(kicks)
    worker.send(REPORT)
    for seq in range(1, 30):
        people = crowd(seq * MAX_PEOPLE, MAX_PEOPLE)
        worker.send(tick(seq, people=people, time=seq / 15 if clock_runs else 0.0))
    assert (f"at most {MAX_TRACKS} tracks" in caplog.text) != clock_runs


@st.composite
def people(draw):
    sides = st.sampled_from([1, 2, 7, 60, MAX_SIDE_PX])
    rows, columns = draw(sides), draw(sides)
    pixels = st.integers(-(2**16), 2**16)
    return PERSON | {
        "track": draw(st.integers(1, 2)),
        "shape": [rows, columns],
        "bits": draw(st.binary(min_size=1, max_size=1)) * math.ceil(rows * columns / 8),
        "origin": [draw(pixels), draw(pixels)],
        "scale": draw(st.floats(1e-4, 1e3)),
        "box": [draw(pixels) for _ in range(4)],
    }


@seeded
@given(st.lists(people(), max_size=MAX_PEOPLE), st.floats(0, 1e10), st.integers(0, 2**53))
def test_a_tick_decodes_to_what_was_encoded(crowd, time_s, seq):
    body = protocol.encode(tick(1, people=crowd, time=time_s) | {"seq": seq})
    assert protocol.pack_request(protocol.unpack_request([b"v1", body])) == [b"v1", body]


@seeded
@given(st.sampled_from([REPORT, tick(9), TUNE, FLUSH]), st.integers(0), st.binary(max_size=9))
def test_damage_anywhere_leaves_the_next_message_served(kicks, message, place, damage):
    body = protocol.encode(message)
    place %= len(body)
    worker = Worker(kicks)
    worker.send(REPORT, *map(tick, range(1, 9)), body[:place] + damage + body[place + 1 :])
    worker.send(REPORT | {"session": "next", "status": STATUS | {"source": "next"}})
    assert worker.statuses[-1].source == "next"
    worker.finish()


STATES = ("online", "relearning", "offline", "ended")
OTHERS = [FLUSH, TUNE, *(REPORT | {"status": STATUS | {"state": state}} for state in STATES)]
RUNS = st.tuples(st.lists(people(), max_size=2), st.integers(1, 12), st.integers(-20, 20))


@seeded
@given(st.lists(st.one_of(st.sampled_from(OTHERS), RUNS), max_size=10))
def test_whatever_arrives_every_event_is_whole(kicks, steps):
    worker, seq, clock = Worker(kicks), 8, 8
    worker.send(REPORT, *map(tick, range(1, 9)))
    for step in steps:
        if isinstance(step, dict):
            worker.send(step)
            continue
        in_view, ticks, jump = step
        clock += jump
        for _ in range(ticks):
            seq, clock = seq + 1, clock + 1
            worker.send(tick(seq, people=in_view, time=clock / 15, known=clock / 15))
    worker.finish()
    assert worker.events
