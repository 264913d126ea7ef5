"""Processes that start out of turn, die, freeze or are told to stop."""

import os
import re
import signal
import socket
import threading
from contextlib import ExitStack, closing, suppress

import pytest
from faults import allowance, child, frozen, serving, within
from harness import (
    PATIENCE_S,
    assert_whole,
    ended,
    essence,
    free_address,
    free_port,
    is_gone,
    is_listening,
    program,
    wait_for,
)

from rtdetect.outputs import outlet
from rtdetect.sources import parse_source
from rtdetect.stream.jobs import JournalSettings
from rtdetect.stream.journal import Journal
from rtdetect.stream.protocol import Status
from rtdetect.stream.uplink import Session, Uplink

MEGABYTE = 1 << 20


def journalled(folder):
    with closing(Journal(JournalSettings(folder / "service-events.sqlite"))) as journal:
        return essence([event.to_dict() for event in journal.after(0, 10_000)])


@pytest.mark.parametrize(
    "order", [("capture", "subscribe", "worker"), ("worker", "subscribe", "capture")]
)
def test_the_parts_start_in_any_order(start, greeting, expected, order):
    listen, publish = free_address(), free_address()
    commands = {
        "capture": (["--worker", listen, "--fast", greeting], "Sending"),
        "worker": (["--listen", listen, "--publish", publish], "Listening"),
        "subscribe": ([publish, "--json", "--since=0"], publish),
    }
    parts = {}
    for name in order:
        arguments, greets = commands[name]
        parts[name] = start(name, *arguments)
        parts[name].said(greets)
    parts["subscribe"].reported(seq=len(expected))
    assert essence(parts["subscribe"].messages) == essence(expected)
    assert parts["capture"].finish() == 0
    for name in ("subscribe", "worker"):
        with within(2):
            assert parts[name].stop(signal.SIGTERM) == 0


def test_each_process_is_killed_mid_event_and_nothing_is_lost_or_doubled(
    start, config, plug_in, hurried_jpegs, tmp_path
):
    camera = f"cameras.door.source = '{plug_in(hurried_jpegs).url}'"
    with serving(start, config, camera) as (service, witness):
        subscriber = start("subscribe", witness.address, "--json", "--since=0")
        waves = []
        for name in ("worker", "capture"):
            waves.append(witness.sees_a_wave_begin("door"))
            child(service, name).kill()
            service.reported(id=waves[-1].id, phase="end")
            service.said(f"The {name} process ended unexpectedly, with status -9. Restarting")

        subscriber.reported(id=waves[0].id)
        subscriber.kill()
        successor = start(
            "subscribe", witness.address, "--json", "--since", subscriber.messages[-1]["seq"]
        )
        waves.append(witness.sees_a_wave_begin("door"))
        successor.reported(id=waves[-1].id)
        children = service.popen.children()
        with within(2):
            assert service.stop(signal.SIGTERM) == 0
        successor.reported(seq=service.messages[-1]["seq"])
    assert len(children) == 2 and all(map(is_gone, children))
    assert_whole(service.messages)
    assert waves[0].time < waves[1].start and waves[1].time < waves[2].start
    assert subscriber.messages + successor.messages == service.messages
    assert journalled(tmp_path) == essence(service.messages)


def test_a_restarted_capture_does_not_play_a_file_twice(start, config, clip):
    # The absent camera keeps the capture process there, however late the blow falls.
    cameras = f"[cameras]\nclip.source = '{clip}'\nabsent.source = 'rtsp://127.0.0.1:{free_port()}'"
    with serving(start, config, cameras) as (service, witness):
        wave = service.reported(activity="wave_hand")
        seen = len(witness.statuses("clip"))
        child(service, "capture").kill()
        wait_for(lambda: any(each.state == "ended" for each in witness.statuses("clip")[seen:]))
        service.reported(activity="wave_hand", phase="end")
        assert service.stop() == 0
    assert_whole(service.messages)
    earlier = [message for message in service.messages if message["start"] < wave["start"]]
    assert ended(earlier) == ["raise_hand"]
    assert "clip: offline. The worker" not in service.errors


def test_restarts_back_off_and_outlast_a_taken_port_and_children_die_with_the_parent(
    start, config, plug_in
):
    with serving(start, config, f"cameras.door.source = '{plug_in().url}'") as (service, witness):
        witness.sees("door")
        with frozen(service.popen):
            (worker := child(service, "worker")).kill()
            wait_for(lambda: is_gone(worker))

            def squat():
                with suppress(OSError):
                    return socket.create_server(("127.0.0.1", int(witness.address.split(":")[2])))

            squatter = wait_for(squat)
        with squatter:
            service.said("Restarting it in 2 s")
        witness.sees("door")
        assert re.findall(r"Restarting it in (\S+) s", service.errors)[:3] == ["0.5", "1", "2"]

        children = service.popen.children()
        with within(2):
            service.stop(signal.SIGKILL)
            wait_for(lambda: all(map(is_gone, children)))
        assert len(children) == 2


@pytest.mark.parametrize(
    ("command", "number"),
    [("run", signal.SIGINT), ("worker", signal.SIGTERM), ("capture", signal.SIGINT)],
)
def test_a_signal_is_obeyed_while_compiling_or_opening_a_mute_camera(
    start, config, tmp_path, command, number
):
    with socket.create_server(("127.0.0.1", 0)) as mute, ExitStack() as stack:
        url = f"rtsp://127.0.0.1:{mute.getsockname()[1]}/door"
        arguments = {
            "run": [config(f"cameras.door.source = '{url}'")],
            "worker": ["--listen", free_address()],
            "capture": [url, "--worker", free_address()],
        }
        cache = tmp_path / "cold"
        process = start(command, *arguments[command], NUMBA_CACHE_DIR=str(cache))
        if command == "capture":
            mute.settimeout(PATIENCE_S)
            stack.enter_context(mute.accept()[0])
        else:
            process.wait_for(cache.exists)
        children = process.popen.children()
        with within(2):
            assert process.stop(number) == (-number if command == "capture" else 0)
        assert all(map(is_gone, children))


def test_a_frozen_subscriber_tab_and_broker_slow_nobody_and_grow_no_memory(
    start, config, plug_in, hurried_jpegs, tmp_path
):
    port, broker_port = free_port(), free_port()
    settings = tmp_path / "mosquitto.conf"
    settings.write_text(f"listener {broker_port} 127.0.0.1\nallow_anonymous true\n")
    broker = start("-c", settings, command=[program("mosquitto")])
    broker.wait_for(lambda: is_listening(broker_port))
    text = f"cameras.door.source = '{plug_in(hurried_jpegs).url}'\n"
    text += f"mqtt = {{ host = '127.0.0.1', port = {broker_port} }}"
    with serving(start, config, text, port=port) as (service, witness), ExitStack() as stack:
        subscriber = start("subscribe", witness.address, "--json", "--since=0")
        subscriber.said("Following")
        service.said("MQTT: connected")
        tab = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        tab.sendall(
            f"GET /live HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nOrigin: http://127.0.0.1:{port}\r\n"
            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        assert b" 101 " in tab.recv(64)  # and it never reads again
        stack.enter_context(frozen(broker.popen))

        worker = child(service, "worker")
        ports = [each.laddr.port for each in worker.net_connections() if not each.raddr]
        (inbox,) = [each for each in ports if not witness.address.endswith(f":{each}")]
        uplink = stack.enter_context(closing(Uplink(str(inbox), threading.Event())))

        def resident_after_a_flood():
            for _ in range(80):
                for _ in range(100):
                    Session(uplink, parse_source("door.mp4")).end("x" * 4000)
                uplink.wait_until_served()
            return [each.memory_info().rss for each in (service.popen, worker)]

        with frozen(subscriber.popen):
            before = resident_after_a_flood()
            after = resident_after_a_flood()
            assert sum(status.state == "ended" for status in witness.statuses("door")) > 4000
            assert sum(after) - sum(before) < 16 * MEGABYTE  # of the 32 sent to each
            witness.next(
                Status, "door", lambda status: status.seeing and status.delay_ms < allowance(250)
            )
            wave = witness.sees_a_wave_begin("door")
            with within(1):
                service.reported(id=wave.id)
        subscriber.reported(id=wave.id)
        with within(3):  # the frozen tab and broker each get a moment first
            assert service.stop(signal.SIGTERM) == 0
    assert subscriber.messages == service.messages[: len(subscriber.messages)]


def test_a_frozen_reader_of_standard_output_costs_lines_and_not_time(monkeypatch, caplog):
    monkeypatch.setattr(outlet, "MAX_WAITING_LINES", 10)
    reading, writing = os.pipe()
    stop = threading.Event()
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr("sys.stdout", pipe)
        with within(2), closing(outlet.Outlet(stop)) as printer:
            for _ in range(1000):
                printer.write("x" * 10_000)
        assert "messages not printed" in caplog.text and not stop.is_set()
        os.close(reading)
        wait_for(stop.is_set)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_video_is_written_without_its_outlines(start, greeting, tmp_path, number):
    replay = start("replay", "--fast", *[greeting] * 5, "--output", tmp_path / "out.mp4")
    child(replay, "outlining").send_signal(number)
    assert replay.finish() == 1
    assert "the annotated video was not written" in replay.errors
    assert not list(tmp_path.glob("out.mp4*"))
