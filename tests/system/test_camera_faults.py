"""Cameras that are absent, freeze, drop, buffer or change, and more frames than can be handled."""

import time
from contextlib import closing, suppress
from itertools import islice

import av
import cv2
import pytest
from faults import RtspCamera, allowance, child, frozen, serving, within, write_like_a_camera
from harness import FPS, assert_whole, ended, parse, run, wait_for, write_video

from rtdetect.capture.decoding import open_stream
from rtdetect.capture.live import SILENT_S
from rtdetect.errors import InputError
from rtdetect.events import Event
from rtdetect.stream.protocol import Status


@pytest.fixture
def camera(start, tmp_path):
    return RtspCamera(start, tmp_path)


def test_a_camera_is_reported_and_resumed_while_another_never_notices(
    start, config, camera, clip, hurried, plug_in, tmp_path
):
    doubled = [cv2.resize(picture, None, fx=2, fy=2) for picture in hurried]
    larger = write_like_a_camera(tmp_path / "larger.mp4", doubled)
    cameras = f"[cameras]\ndoor.source = '{camera.url}'\nsteady.source = '{plug_in().url}'"
    with serving(start, config, cameras) as (service, witness):
        witness.sees("steady")
        calm_from = len(witness.statuses("steady"))
        with within(5):  # it is absent at the start
            witness.loses("door")
        camera.boot()
        with within(5):
            camera.show(clip)
            witness.sees("door")

        wave = witness.sees_a_wave_begin("door")
        with frozen(camera.server.popen), within(5):  # it goes silent
            witness.loses("door")
            assert [e for e in witness.events() if (e["id"], e["phase"]) == (wave.id, "end")]
        with within(5):
            witness.sees("door")

        with within(5):  # it drops
            camera.server.kill()
            witness.loses("door")
        camera.feeder.kill()
        camera.boot()
        with within(5):  # it comes back at another size
            camera.show(larger)
            witness.sees("door")
        _, later = witness.next(Event, "door", lambda event: event.box[3] > len(hurried[0]))
        assert later.start > wave.time

        steady = witness.statuses("steady")[calm_from:]
        if allowance(SILENT_S) < 2 * SILENT_S:  # a starved machine does lose cameras
            assert all(status.seeing for status in steady)
        assert steady[-1].frames > steady[0].frames
        assert service.stop() == 0
    assert_whole(service.messages)
    assert "Restarting" not in service.errors


def test_what_a_camera_buffered_leaves_no_delay(start, config, camera, clip):
    camera.boot()
    with serving(start, config, f"cameras.door.source = '{camera.url}'") as (_, witness):
        witness.loses("door")
        camera.show(clip)

        def lag_s():
            heard_s, status = witness.next(Status, "door", lambda status: status.seeing)
            return heard_s - status.time

        usual_s = min(lag_s(), lag_s())
        with frozen(camera.server.popen):
            time.sleep(1.5)  # too short for an outage, after which it would start afresh
        with within(3):
            wait_for(lambda: lag_s() < usual_s + allowance(0.4))


def test_a_decoder_that_is_too_slow_skips_ahead_and_counts_it(camera, clip):
    def opened():
        with suppress(InputError):
            return open_stream(camera.url)

    camera.boot()
    camera.show(clip)
    lags_s, skipped = [], 0
    with closing(wait_for(opened)) as frames:
        for frame in islice(frames, 16):
            lags_s.append(time.monotonic() - frame.time_s)
            skipped += frame.skipped
            time.sleep(0.25)
    assert max(lags_s) - lags_s[0] < allowance(1.5)  # it would reach 3.2 s
    assert skipped


@pytest.mark.parametrize("name", ["capture", "worker"])
def test_overload_drops_old_frames_of_every_camera_alike(start, config, plug_in, name):
    names = ["a", "b", "c"]
    cameras = "".join(f"cameras.{each}.source = '{plug_in().url}'\n" for each in names)
    with serving(start, config, cameras) as (service, witness):
        for each in names:
            witness.next(Status, each, lambda status: status.state == "online")
        before = {each: witness.statuses(each)[-1].dropped for each in names}

        def starve():
            with frozen(child(service, name)):
                time.sleep(1.5)
            lost = [witness.sees(each).dropped - before[each] for each in names]
            return min(lost) >= 10 and max(lost) <= 2 * min(lost)

        wait_for(starve, lambda: [witness.statuses(each)[-1] for each in names])
        for each in names:
            witness.next(Status, each, lambda status: status.delay_ms < allowance(250))


def test_a_gap_in_frames_is_no_event(pictures, expected, tmp_path):
    """The hand is down before the gap and up after it, but nobody saw it rise."""
    rise = next(m for m in expected if (m["activity"], m["phase"]) == ("raise_hand", "end"))
    options = {"preset": "veryfast", "g": "1"}  # so that any packet can be left out
    whole = write_video(tmp_path / "whole.mkv", pictures, options=options)
    with av.open(whole) as source, av.open(tmp_path / "gap.mkv", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(islice(source.demux(), len(pictures))):
            if not rise["start"] - 0.1 < number / FPS < rise["end"] + 0.1:
                packet.stream = stream
                target.mux(packet)
    found = ended(parse(run("replay", "--fast", "--json", tmp_path / "gap.mkv").stdout))
    assert found == ["wave_hand", "lower_hand"]
