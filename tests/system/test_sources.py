import signal
import threading
import time
from itertools import islice, pairwise
from urllib.parse import quote

import av
import cv2
import numpy as np
import pytest
from harness import FPS, assert_whole, free_port, refusal, wait_for, write_video

import rtdetect
from rtdetect.capture.camera import open_camera
from rtdetect.capture.decoding import open_file
from rtdetect.capture.frames import ArrayFrame, Frame
from rtdetect.capture.live import MAX_WAITING_FRAMES, LiveReader
from rtdetect.errors import InputError
from rtdetect.sources import parse_source, public_url


def read(path):
    return list(open_file(str(path)).frames)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_file_comes_out_upright(pictures, tmp_path, degrees):
    stored = np.ascontiguousarray(np.rot90(pictures[-1], -degrees // 90))
    (frame,) = read(write_video(tmp_path / "phone.mov", [stored], rotation=degrees))
    assert frame.size == (320, 240)
    assert cv2.absdiff(frame.colour(frame.size), pictures[-1]).mean() < 5


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("b_frames.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("late_start.ts", {}),
        ("no_timestamps.h264", {}),
        ("uncompressed.avi", {"codec": "rawvideo", "pixels": "bgr24"}),
        ("ten_bit.mkv", {"pixels": "yuv420p10le"}),
    ],
)
def test_every_frame_arrives_evenly_timed_from_zero(pictures, tmp_path, name, encoding):
    frames = read(write_video(tmp_path / name, pictures[60:90], **encoding))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / FPS, abs=0.002)
    assert cv2.absdiff(frames[-1].colour((320, 240)), pictures[89]).mean() < 5


def test_time_runs_on_where_two_recordings_were_joined(pictures, tmp_path):
    part = write_video(tmp_path / "part.ts", pictures[:60]).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    times = [frame.time_s for frame in read(tmp_path / "joined.ts")]
    assert all(earlier < later for earlier, later in pairwise(times))
    assert times[-1] == pytest.approx(4, abs=0.15)


def test_a_damaged_file_gives_its_frames_and_then_says_where(greeting, tmp_path):
    damaged = bytearray(greeting.read_bytes())
    with av.open(greeting) as container:
        position = next(islice(container.demux(), 150, None)).pos
    damaged[position : position + 8] = b"\xff" * 8
    (tmp_path / "damaged.mp4").write_bytes(damaged)
    frames = []
    with pytest.raises(InputError, match=r"damaged near [45]\.\d s"):
        frames.extend(open_file(str(tmp_path / "damaged.mp4")).frames)
    assert frames[-1].time_s > 10


def test_opencv_frames_are_stamped_and_their_end_is_a_lost_camera(pictures, tmp_path):
    # No camera can be counted on, so OpenCV opens a file through the same calls.
    frames = open_camera(str(write_video(tmp_path / "camera.avi", pictures[:3], codec="mpeg4")))
    first, _, last = islice(frames, 3)
    assert first.size == (320, 240) and first.time_s < last.time_s
    with pytest.raises(InputError, match="gives no pictures"):
        next(frames)


def test_a_slow_consumer_gets_fresh_frames_and_the_rest_are_counted():
    all_sent = threading.Event()

    def connect():
        yield from (ArrayFrame(np.zeros((8, 8, 3), np.uint8), n / FPS) for n in range(100))
        all_sent.set()
        while True:
            time.sleep(0.01)
            yield None

    reader, taken = LiveReader(connect, patient=False), 0
    for item in reader.frames(threading.Event()):
        all_sent.wait()
        if not isinstance(item, Frame):
            break
        taken += 1
    assert taken <= 1 + MAX_WAITING_FRAMES
    assert taken + reader.dropped == 100


@pytest.mark.parametrize(
    ("given", "kind", "name"),
    [
        (0, "device", "camera0"),
        ("/dev/video2", "device", "camera2"),
        ("rtsp://admin:p@ss/w#rd@door.local:554/live", "stream", "door.local"),
        ("browser", "browser", "browser"),
        ("clips/1.mp4", "file", "1"),
    ],
)
def test_sources_are_told_apart_and_named(given, kind, name):
    source = parse_source(given)
    assert (source.kind, source.name) == (kind, name)
    assert "p@ss" not in repr(source)


@pytest.mark.parametrize(
    "rest",
    ["me:se/cr@et@cam:554/a", "cam:554/a?password=secret", "cam:554/user=me_password=secret"],
)
def test_a_url_is_shown_without_its_password(rest):
    assert public_url(f"rtsp://{rest}") == "rtsp://cam:554"


def test_a_stream_that_cannot_be_opened_is_refused_without_its_password(plug_in):
    camera = plug_in(login="me:right")
    for host, cause in [(camera.host, "401"), (f"127.0.0.1:{free_port()}", "refused")]:
        message = refusal("live", f"http://me:hunter2@{host}/video", "--port", 0, "--no-open")
        assert cause in message and "hunter2" not in message
    # Unescaped, the / ends the address early, at a port of ours where nothing listens.
    message = refusal(
        "live", f"http://127.0.0.1:{free_port()}/hunter2@cam", "--port=0", "--no-open"
    )
    assert "%23" in message and "hunter2" not in message


def test_a_live_camera_is_followed_through_an_outage(start, plug_in):
    camera = plug_in(login="me:p@ss hunter2")
    url = f"http://me:{quote('p@ss hunter2')}@{camera.host}/video"
    live = start("live", url, "--name", "door", "--json", "--port", 0, "--no-open")
    live.reported(activity="wave_hand", source="door", live=True)
    camera.plugged_in = False
    live.said("door: offline. Cannot open")
    assert_whole(before := live.messages)
    camera.plugged_in = True
    live.wait_for(lambda: len(live.messages) > len(before))
    assert live.stop(signal.SIGTERM) == 0
    assert_whole(live.messages)
    assert live.messages[len(before)]["start"] > before[-1]["time"]
    assert "hunter2" not in live.errors


def test_detect_follows_a_live_camera_until_the_caller_stops(plug_in):
    threads = threading.active_count()
    camera = plug_in()
    events = rtdetect.detect(camera.url)
    assert next(event for event in events if event.activity == "wave_hand").live
    events.close()
    camera.close()
    wait_for(lambda: threading.active_count() <= threads)


def test_ctrl_c_completes_a_cameras_recording(start, plug_in, tmp_path):
    out = tmp_path / "masks.mkv"
    recorder = start("record", plug_in().url, out)
    recorder.wait_for((tmp_path / "masks.mkv.part").exists)
    assert recorder.stop() == 0
    assert f"Wrote {len(read(out))} masks" in recorder.errors
    assert not (tmp_path / "masks.mkv.part").exists()
    assert "could not be recorded again" in refusal("record", plug_in().url, out)
