"""The journal, and subscribers that come late, fall behind or lose their worker."""

import asyncio
import csv
import json
import sqlite3
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
import zmq
from harness import free_address, refusal, wait_for

import rtdetect
from rtdetect.errors import InputError
from rtdetect.events import Event, wall_time
from rtdetect.stream.jobs import JournalSettings
from rtdetect.stream.journal import Journal
from rtdetect.stream.protocol import Status
from rtdetect.stream.publisher import Publisher, publishing_socket
from rtdetect.stream.sockets import bind
from rtdetect.stream.subscriber import Subscription

WAVE = Event(
    "a-1", 0, "end", "door", 1, "wave_hand", "left", 1, 2, 2.2, 3, 0.9, (1, 2, 3, 4), (), True, ""
)


def wave(number=1, **changes):
    return replace(WAVE, **{"id": f"a-{number}", "wall_time": wall_time()} | changes)


def waves(count):
    return [wave(number) for number in range(count)]


@contextmanager
def publishing(address, path=None, **limits):
    socket = publishing_socket()
    socket.linger = 0

    def bound():  # a closed socket's port takes a moment to come free
        try:
            return bind(socket, address)
        except InputError:
            return None

    wait_for(bound)
    with closing(Publisher(socket, Journal(JournalSettings(path, **limits)))) as publisher:
        yield publisher


def serve_until(publisher, condition):
    def turn():
        publisher.answer()
        publisher.beat()
        return condition()

    wait_for(turn)


def receive(publisher, subscription, count):
    """Return the `seq` of that many messages, and of any that follow at once."""
    seqs = []

    def enough():
        while event := subscription.receive(0):
            seqs.append(event.seq)
        return len(seqs) >= count and subscription.caught_up

    serve_until(publisher, enough)
    return seqs


def test_seq_survives_a_restart_and_pruning(tmp_path):
    settings = JournalSettings(tmp_path / "new/journal.sqlite", keep_days=1, max_messages=3)
    old = wall_time(datetime.now(UTC) - timedelta(days=2))
    with closing(Journal(settings)) as journal:
        journal.append([wave(wall_time=old)])
        journal.prune()
        assert journal.after(0, 10) == []
    with closing(Journal(settings)) as journal:
        stored = journal.append([wave(source="'); DROP TABLE events; --")] * 5)
        journal.prune()
        assert [event.seq for event in stored] == [2, 3, 4, 5, 6]
        assert journal.after(0, 10) == stored[2:]


def test_a_journal_keeps_to_the_limits_that_it_was_last_given(tmp_path):
    path, old = tmp_path / "journal.sqlite", wall_time(datetime.now(UTC) - timedelta(days=100))
    with closing(Journal(JournalSettings(path, keep_days=365, max_messages=3))) as journal:
        journal.append([wave(wall_time=old)] * 4)
    with publishing(free_address(), path), closing(Journal(JournalSettings(path))) as journal:
        assert [event.seq for event in journal.after(0, 9)] == [2, 3, 4]
    with closing(Journal(JournalSettings(path, keep_days=30))) as journal:
        journal.prune()
        assert journal.after(0, 9) == []


def test_pruning_goes_a_little_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("rtdetect.stream.journal.PRUNED_AT_ONCE", 4)
    with closing(Journal(JournalSettings(tmp_path / "journal.sqlite", max_messages=3))) as journal:
        journal.append(waves(10) + [wave(wall_time="2001")] * 10 + waves(2))
        assert journal.prune() and len(journal.after(0, 99)) == 18
        while journal.prune():
            pass
        assert [event.seq for event in journal.after(0, 99)] == [21, 22]


@pytest.mark.parametrize(("file", "kept"), [("journal.sqlite", 10), (None, 3)])
def test_only_a_journal_in_memory_has_the_lower_limit(tmp_path, monkeypatch, file, kept):
    monkeypatch.setattr("rtdetect.stream.journal.MAX_MESSAGES_IN_MEMORY", 3)
    with closing(Journal(JournalSettings(file and tmp_path / file))) as journal:
        journal.append(waves(10))
        journal.prune()
        assert len(journal.after(0, 99)) == kept


@pytest.mark.parametrize("source", ["door", 'a "b",\n:c', "entr\xe9e"])
def test_json_is_the_same_as_the_standard_librarys(source):
    event = wave(source=source, zones=("mat", "hall"))
    assert event.to_json() == json.dumps(event.to_dict())


def test_a_batch_is_journalled_at_its_end_and_published_in_order(tmp_path):
    address, path = free_address(), tmp_path / "journal.sqlite"
    status = Status(source="door", state="ended", live=True, sensitivity=0.5)
    with (
        publishing(address, path) as publisher,
        Subscription(address, statuses=True) as subscription,
        closing(Journal(JournalSettings(path))) as on_disk,
    ):
        receive(publisher, subscription, 0)
        publisher.hold()
        publisher.publish(waves(2))
        publisher.publish_status(status)
        publisher.publish([wave(2)])
        assert on_disk.last == 0
        publisher.release()
        first, second, third = on_disk.after(0, 9)
        received = [wait_for(lambda: subscription.receive(0)) for _ in range(4)]
    assert received == [first, second, status, third]


def test_an_event_left_open_by_a_crash_is_ended_once(tmp_path):
    settings = JournalSettings(tmp_path / "journal.sqlite")
    with closing(Journal(settings)) as journal:
        journal.append([wave(1, phase="start"), wave(1), wave(2, phase="start")])
        journal.append([wave(2, phase="update", repetitions=7)])
    with closing(Journal(settings)) as journal:
        (last,) = journal.end_unfinished()
        assert (last.id, last.phase, last.repetitions, last.seq) == ("a-2", "end", 7, 5)
        assert journal.end_unfinished() == []


def test_a_file_that_is_no_journal_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as other:
        other.execute("CREATE TABLE recipes (name)")
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 20)
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(InputError, match=r"journal\.path"):
            Journal(JournalSettings(path))
        assert path.read_bytes() == before


@pytest.mark.parametrize(("since", "first"), [(None, 1201), (0, 1), (700, 701), (-10, 1191)])
def test_a_late_subscriber_begins_where_it_asks(since, first):
    address = free_address()
    with publishing(address) as publisher:
        publisher.publish(waves(1200))
        publisher._opened_s -= 60  # one that came just as the worker started would get everything
        with rtdetect.subscribe(address, since=since) as subscription:
            seqs = receive(publisher, subscription, 1201 - first)
            publisher.publish(waves(5))
            assert seqs + receive(publisher, subscription, 5) == list(range(first, 1206))


def test_a_subscriber_that_falls_behind_has_no_gap_or_duplicate(monkeypatch):
    monkeypatch.setattr("rtdetect.stream.subscriber.MAX_QUEUED_MESSAGES", 10)
    address, count = free_address(), 4000
    with publishing(address) as publisher, rtdetect.subscribe(address) as subscription:
        with zmq.Context.instance().socket(zmq.SUB) as plain:
            plain.rcvhwm = 10
            plain.subscribe(b"v1/")
            plain.connect(address)
            receive(publisher, subscription, 0)
            serve_until(publisher, lambda: plain.poll(0))
            publisher.publish([wave(source="x" * 8000)] * count)
            kept = 0
            while plain.poll(200):
                kept += plain.recv_multipart()[0].startswith(b"v1/event/")
        assert kept < count, "the sockets did not overflow, so nothing was put to the test"
        assert receive(publisher, subscription, count) == list(range(1, count + 1))


@pytest.mark.parametrize(("file", "after"), [("journal.sqlite", [4, 5]), (None, [1, 2])])
def test_a_subscriber_follows_a_worker_through_a_restart(tmp_path, file, after):
    address, path = free_address(), file and tmp_path / file
    with rtdetect.subscribe(address) as subscription:
        for count, seqs in [(3, [1, 2, 3]), (2, after)]:
            with publishing(address, path) as publisher:
                publisher.publish(waves(count))  # before the subscriber can have connected
                assert receive(publisher, subscription, count) == seqs


def test_a_subscriber_is_told_what_has_left_the_journal(tmp_path, caplog):
    address, path = free_address(), tmp_path / "journal.sqlite"
    with closing(Journal(JournalSettings(path))) as journal:
        journal.append(waves(10))
    with (
        publishing(address, path, max_messages=2) as publisher,
        rtdetect.subscribe(address, since=3) as subscription,
    ):
        assert receive(publisher, subscription, 2) == [9, 10]
    assert "Messages 4 to 8 have left the journal" in caplog.text


@pytest.fixture
def worker(start, tmp_path):
    """Start a real worker on a journal that holds these events, and return its address."""

    def with_events(events):
        address, path = free_address(), tmp_path / "journal.sqlite"
        with closing(Journal(JournalSettings(path))) as journal:
            journal.append(events)
        start("worker", "--listen", "tcp://127.0.0.1:*", "--publish", address, "--journal", path)
        return address

    return with_events


def test_subscribe_works_plain_and_async(worker):
    events = waves(3)
    address = worker(events)
    stored = [replace(event, seq=seq) for seq, event in enumerate(events, 1)]
    with rtdetect.subscribe(address, since=0) as subscription:
        assert list(islice(subscription, 3)) == stored

    async def last():
        with rtdetect.subscribe(address, since=0) as subscription:
            async for event in subscription:
                if event.seq == 3:
                    break
        return event

    assert asyncio.run(last()) == stored[-1]


def test_the_command_writes_a_long_backlog_whole(start, worker, tmp_path):
    count, table = 1700, tmp_path / "events.csv"
    subscriber = start("subscribe", worker(waves(count)), "--json", "--since=0", "--csv", table)
    subscriber.reported(seq=count)
    assert subscriber.stop() == 0
    with table.open(encoding="utf-8-sig", newline="") as file:
        tabled = [row["id"] for row in csv.DictReader(file)]
    printed = [message["id"] for message in subscriber.messages]
    assert printed == tabled == [event.id for event in waves(count)]


def test_the_command_filters_events(start, worker):
    wanted = {"source": "door", "zones": ("mat", "hall")}
    changes = [{"activity": "sit_down"}, {"side": None}, {"source": "door2"}, {"zones": ("m",)}]
    others = [wave(**wanted | change) for change in changes]
    address = worker([*others, wave(**wanted, phase="start"), wave(**wanted)])
    filters = "--activity wave_hand --activity get_up --side left --source door --zone mat"
    subscriber = start("subscribe", address, "--json", "--since=0", *filters.split(), "--phase=end")
    subscriber.reported(seq=6)
    assert len(subscriber.messages) == 1


@pytest.mark.parametrize(
    ("options", "ran_for"),
    [
        ([], ["a-2", "a-3"]),
        (["--exec-replays"], ["a-1", "a-2", "a-3"]),
        (["--cooldown=9999"], ["a-2"]),
    ],
)
def test_exec_runs_once_for_each_live_event_with_no_shell(
    start, worker, tmp_path, options, ran_for
):
    name = f"$(touch {tmp_path}/injected); `x` é"
    events = [
        wave(number, phase=phase, live=number > 1, source=name)
        for number in (1, 2, 3)
        for phase in ("start", "update", "end")
    ]
    out = tmp_path / "my runs"
    out.mkdir()
    (tmp_path / "note.py").write_text(
        "import json, os, sys, tempfile\n"
        "seen = dict(os.environ, word=sys.argv[2])\n"
        "os.write(tempfile.mkstemp(dir=sys.argv[1])[0], json.dumps(seen).encode())\n"
        "print('noted'); sys.exit(3)"
    )
    command = f"'{sys.executable}' '{tmp_path}/note.py' '{out}' $RTDETECT_SOURCE"
    subscriber = start(
        "subscribe", worker(events), "--since=0", "--json", "--exec", command, *options
    )
    subscriber.reported(seq=9)
    subscriber.wait_for(lambda: subscriber.errors.count("ended with status 3") >= len(ran_for))
    subscriber.wait_for(lambda: not subscriber.popen.children())
    runs = [json.loads(path.read_text()) for path in out.iterdir()]
    assert sorted(each["RTDETECT_ID"] for each in runs) == ran_for
    fields = [runs[0][f"RTDETECT_{field}"] for field in ("SOURCE", "PHASE", "ACTIVITY", "BOX")]
    assert fields == [name, "start", "wave_hand", "1,2,3,4"]
    assert runs[0]["word"] == "$RTDETECT_SOURCE"
    assert not (tmp_path / "injected").exists()


def test_exec_refuses_a_program_that_is_not_there():
    assert "no program 'lihgts'" in refusal("subscribe", free_address(), "--exec", "lihgts on")
