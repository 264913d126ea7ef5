"""Many files and many cameras on one machine."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import joblib
import psutil
import pytest
from faults import child, frozen, serving
from harness import assert_whole, essence, free_port, is_gone, wait_for

from rtdetect.events import Event
from rtdetect.outputs.terminal import ProgressBar
from rtdetect.sources import parse_source
from rtdetect.stream import crew, pipeline, protocol, turns
from rtdetect.stream.jobs import CaptureJob, Playlist, WorkerJob
from rtdetect.stream.protocol import Relay, Status
from rtdetect.stream.relays import Relayed
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT

WORKER = WorkerJob(ANY_LOOPBACK_PORT, ANY_LOOPBACK_PORT)


def event(source, phase="start", activity="wave_hand"):
    times = 0.0, 1.0, 1.0
    return Event(source, 0, phase, source, 1, activity, None, *times, 1, 1, (0,) * 4, (), True, "")


def status(source, state, **fields):
    return Status(source=source, state=state, live=False, sensitivity=0.5, **fields)


class Audience(list):
    def publish(self, events):
        self.extend((each.source, each.phase) for each in events)

    def publish_status(self, status):
        self.append((status.source, status.state))


def links(folder, target, count):
    paths = [folder / f"clip{number}.mp4" for number in range(count)]
    for path in paths:
        path.symlink_to(target)
    return paths


def own_children(name):
    children = (each for each in psutil.Process().children() if not is_gone(each))
    return [each for each in children if f"rtdetect.stream.{name}" in each.cmdline()]


def test_files_that_play_at_once_are_published_in_turn(greeting, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(crew, "_cores", lambda: 2)
    monkeypatch.setattr(crew, "WORTH_A_PROCESS_S", 1e-6)
    paths = links(tmp_path, greeting, 5)
    paths[3].unlink()
    paths[3].write_bytes(b"no video")
    job = CaptureJob((Playlist(tuple(map(parse_source, paths))),), paced=False)
    heard, bar = [], ProgressBar(len(paths))
    with pipeline.Pipeline(job, WORKER) as running:
        messages = running.messages(threading.Event())
        heard.append(next(messages))
        (first,) = own_children("capture")
        with frozen(first):  # so that another process plays all the later files
            while (heard[-1].source, getattr(heard[-1], "frames", 0)) != ("clip4", 324):
                heard.append(next(messages))
        heard += messages
    assert running.status == 2

    events = [each.to_dict() for each in heard if type(each) is Event]
    assert_whole(events)
    assert essence(events, "source", "seq") == essence(expected, "source", "seq") * 4
    told = [each.source for each in heard if type(each) is Event or each.state == "ended"]
    assert told == sorted(told) and len(told) == len(events) + len(paths)
    progress = [bar(each) or bar.done for each in heard[:-1]]
    assert progress == pytest.approx(sorted(progress)) and 4.9 < progress[-1] < 5


def test_a_long_replay_uses_the_cores_and_ctrl_c_leaves_its_events_whole(start, greeting, tmp_path):
    replay = start("replay", "--fast", "--json", *links(tmp_path, greeting, 500))
    replay.wait_for(lambda: len(replay.popen.children()) > min(2, joblib.cpu_count()))
    children = replay.popen.children()
    replay.reported(source="clip4")
    assert replay.stop() == 130
    assert_whole(replay.messages)
    numbers = [int(message["source"].removeprefix("clip")) for message in replay.messages]
    assert numbers == sorted(numbers)
    assert all(map(is_gone, children))


def test_no_file_is_begun_while_too_much_waits_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "MAX_HELD_EVENTS", 1)
    dealer = turns.Turns(heard := Audience(), ("a", "b", "c"))
    assert [dealer.deal(), dealer.deal()] == [0, 1]
    dealer.publish([event("b"), event("b", "end")])
    assert dealer.deal() is None and not heard
    dealer.publish_status(status("a", "ended"))
    assert dealer.deal() == 2
    dealer.publish([event("c")])
    dealer.close()
    assert heard == [("a", "ended"), ("b", "start"), ("b", "end"), ("c", "start")]


def test_a_node_that_was_given_up_cannot_end_an_event_again():
    online = status("a", "online")
    source = Relayed(online, heard := Audience())
    source.take(Relay(online, [event("a")]))
    source.report(online.lost("Its node has gone silent."))
    source.take(Relay(online, [event("a", "update"), event("a", "end")]))
    assert heard == [("a", "start"), ("a", "end"), ("a", "offline")]


def test_cameras_are_spread_over_processes_that_restart_alone(start, config, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    names = [f"absent{number}" for number in range(crew.CAMERAS_PER_PROCESS)]
    # The first process gets every other camera, and none of its files can be read.
    url = f"rtsp://127.0.0.1:{free_port()}"
    text = "".join(
        f"cameras.bad{n}.source = 'bad.mp4'\ncameras.{n}.source = '{url}'\n" for n in names
    )
    with serving(start, config, text) as (service, witness):
        for name in names:
            witness.loses(name)
        wait_for(lambda: len(service.popen.children()) == 2)
        child(service, "capture").kill()
        witness.next(Status, names[-1], lambda status: status.state == "starting")
        assert service.stop(signal.SIGTERM) == 0
    assert service.errors.count("Cannot read") == len(names)


@pytest.mark.parametrize("fate", ["slow", "frozen", "killed"])
def test_cameras_wait_for_a_process_that_loads_but_not_for_ever(clip, tmp_path, monkeypatch, fate):
    monkeypatch.setattr(crew, "CAMERAS_PER_PROCESS", 1)
    monkeypatch.setattr(crew, "LOADING_PATIENCE_S", 1 if fate == "frozen" else 600)
    sources = [parse_source(str(path)) for path in links(tmp_path, clip, 2)]
    job = CaptureJob(tuple(Playlist((each,), loop=True) for each in sources), patient=True)
    resumed = threading.Event()

    def hinder():
        wait_for(lambda: len(own_children("capture")) == 2)
        (second,) = set(own_children("capture")) - {first}
        second.kill() if fate == "killed" else second.suspend()
        if fate == "slow":
            time.sleep(1)  # in which the first must not begin
            resumed.set()
            second.resume()

    with (
        pipeline.Pipeline(job, WORKER) as running,
        closing(running.messages(threading.Event(), stay=True)) as messages,
        ThreadPoolExecutor() as pool,
    ):
        (first,) = own_children("capture")
        hindering = pool.submit(hinder)
        next(each for each in messages if each.source == "clip0")
        assert resumed.is_set() == (fate == "slow")
        if fate != "frozen":
            next(each for each in messages if each.source == "clip1")
        hindering.result()


def test_files_that_are_held_up_show_it_and_only_a_loop_drops_frames(start, config, clip, greeting):
    text = (
        f"cameras.loop = {{ source = '{clip}', loop = true }}\ncameras.once.source = '{greeting}'"
    )
    with serving(start, config, text) as (service, witness):
        witness.sees("once")
        with frozen(child(service, "capture")):
            time.sleep(2)
        wait_for(lambda: witness.sees("loop").dropped > 30)
        wait_for(lambda: witness.statuses("once")[-1].state == "ended")
        once = witness.statuses("once")
        assert (once[-1].frames, once[-1].dropped) == (324, 0)
        delays_ms = [status.worst_delay_ms for status in once]
        assert max(delays_ms) > 1500 and delays_ms != sorted(delays_ms)


@pytest.mark.parametrize("name", ["worker", "capture"])
def test_a_service_restarts_a_process_that_hangs(plug_in, monkeypatch, caplog, name):
    monkeypatch.setattr(pipeline, f"{name.upper()}_HUNG_S", 3)
    job = CaptureJob((Playlist((parse_source(plug_in().url),)),), patient=True)
    with (
        pipeline.Pipeline(job, WORKER) as running,
        closing(running.messages(threading.Event(), stay=True)) as messages,
    ):
        statuses = (each for each in messages if type(each) is Status)
        next(each for each in statuses if each.seeing)
        (hung,) = own_children(name)
        hung.suspend()
        next(each for each in statuses if each.seeing and is_gone(hung))
    assert f"The {name} process has been silent for 3 s" in caplog.text


def test_a_slash_in_an_activitys_name_makes_no_topic_of_another():
    names = ["sit", "sit/stand", "sit%2Fstand"]
    topics = [protocol.event_topic(event("a", activity=name), "j") for name in names]
    assert topics == [b"v1/event/sit/j", b"v1/event/sit%2Fstand/j", b"v1/event/sit%252Fstand/j"]
