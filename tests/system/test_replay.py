import csv
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import av
import numpy as np
import pytest
from harness import (
    COMMAND,
    FPS,
    GREETING,
    ROOT,
    assert_whole,
    ended,
    environment,
    essence,
    free_address,
    is_gone,
    parse,
    refusal,
    run,
    wait_for,
    write_video,
)

import rtdetect
from rtdetect.activities import ACTIVITIES, HANDED_MODELS

FIELDS = "id seq phase source track activity side start end time repetitions score box zones live"


def decoded(path, pixels):
    with av.open(f"file:{path}") as container:
        return [(frame.time, frame.to_ndarray(format=pixels)) for frame in container.decode()]


def test_a_replay_names_the_movements(expected):
    assert ended(expected) == GREETING
    assert_whole(expected)
    for message in expected:
        assert list(message) == [*FIELDS.split(), "wall_time"]
        assert (message["source"], message["live"]) == ("greeting", False)
        assert 0 <= message["start"] <= message["end"] <= message["time"]
        left, top, width, height = message["box"]
        assert left < 160 < left + width <= 320 and top < 120 < top + height <= 240


def test_the_demo_shows_the_activities():
    messages = parse(run("demo", "--fast", "--json").stdout)
    assert_whole(messages)
    assert len(set(ended(messages)) & set(ACTIVITIES)) >= 14


def test_events_are_the_same_in_process(greeting, expected):
    assert essence([event.to_dict() for event in rtdetect.detect(greeting)]) == essence(expected)


def test_events_are_the_same_when_paced(greeting, expected):
    assert essence(parse(run("replay", "--json", greeting).stdout)) == essence(expected)


def test_events_are_the_same_from_processes_started_apart(start, greeting, expected):
    silhouettes, events = free_address(), free_address()
    capture = start("capture", greeting, "--fast", "--worker", silhouettes)
    subscriber = start("subscribe", events, "--json")
    subscriber.said("Waiting")
    worker = start("worker", "--listen", silhouettes, "--publish", events)
    assert capture.finish() == 0
    subscriber.reported(seq=len(expected))
    assert essence(subscriber.messages) == essence(expected)
    assert worker.stop() == subscriber.stop() == 0


def test_subscribers_started_first_get_every_event(start, greeting, tmp_path):
    address = free_address()
    manual = (ROOT / "docs/protocol.md").read_text()
    script = re.search(r"```python\n(.*?)```", manual, re.S)[1]
    assert len(script.splitlines()) <= 10
    script = script.replace("tcp://127.0.0.1:5571", address).replace("while", "print()\nwhile")
    plain = start("-u", "-c", script, command=[sys.executable])
    ours = start("subscribe", "--json", RTDETECT_ADDRESS=address)
    ours.said("Waiting")
    wait_for((tmp_path / "process0.out").read_text)

    printed = []
    for _ in range(2):  # the second replay has a new journal, which counts from 1 again
        printed += parse(run("replay", "--fast", "--json", "--publish", address, greeting).stdout)
    ours.wait_for(lambda: len(ours.messages) >= len(printed))
    assert ours.messages == printed
    plain.wait_for(lambda: plain.output.count("lower_hand") == 2)
    assert [line.split()[1] for line in plain.output.strip().splitlines()] == GREETING * 2


def test_files_play_in_turn_as_fresh_sources(greeting, expected, tmp_path):
    (tmp_path / "other").mkdir()
    names = ["greeting.mp4", "other/greeting.mov", "greeting-2.mp4", "é: 100%d.mp4"]
    files = [shutil.copy(greeting, tmp_path / name) for name in names]
    messages = parse(run("replay", "--fast", "--json", *files).stdout)
    assert_whole(messages)
    sources = list(dict.fromkeys(message["source"] for message in messages))
    assert sources == ["greeting", "greeting-3", "greeting-2", "é: 100%d"]
    assert essence(messages, "source", "seq") == essence(expected, "source", "seq") * 4


def test_the_end_of_a_file_ends_the_movement_under_way(pictures, expected, tmp_path):
    wave = next(each for each in expected if each["phase"] == "update")
    clip = write_video(tmp_path / "cut.mp4", pictures[: round(wave["time"] * 30)])
    messages = parse(run("replay", "--fast", "--json", clip).stdout)
    assert_whole(messages)
    assert ended(messages) == GREETING[:2]


def test_a_loop_keeps_its_clock_running(start, greeting):
    replay = start("replay", "--fast", "--loop", "--json", greeting)
    replay.wait_for(lambda: ended(replay.messages).count("lower_hand") >= 2)
    assert replay.stop() == 0
    assert_whole(replay.messages)
    times = [message["time"] for message in replay.messages]
    assert times == sorted(times)


def test_ctrl_c_ends_open_events_and_leaves_no_process(start, greeting):
    replay = start("replay", "--json", greeting, greeting, greeting)
    replay.reported(activity="wave_hand")
    children = replay.popen.children()
    assert len(children) == 2
    assert replay.stop() == 130
    assert_whole(replay.messages)
    assert all(map(is_gone, children))


def test_children_do_not_outlive_a_killed_parent(start, greeting):
    replay = start("replay", "--fast", "--loop", "--json", greeting)
    replay.reported(phase="end")
    children = replay.popen.children()
    replay.stop(signal.SIGKILL)
    wait_for(lambda: all(map(is_gone, children)))


@pytest.mark.parametrize("name", ["capture", "worker"])
def test_a_child_that_dies_is_reported(start, greeting, name):
    replay = start("replay", "--fast", "--loop", "--json", greeting)
    replay.reported(phase="end")
    next(each for each in replay.popen.children() if name in each.cmdline()[-1]).kill()
    assert replay.finish() == 1
    assert f"The {name} process ended unexpectedly" in replay.errors


def test_the_usual_port_being_taken_is_no_obstacle(greeting):
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with suppress(OSError):  # then someone else is holding it
            holder.bind(("127.0.0.1", 5571))
            holder.listen()
        done = run("replay", "--fast", "--json", greeting, RTDETECT_ADDRESS="")
    assert ended(parse(done.stdout)) == GREETING
    assert re.search(r"5571 is taken, so events are published on tcp://127.0.0.1:\d+", done.stderr)


def test_bad_input_gets_one_clear_message(greeting, tmp_path):
    notes, empty = tmp_path / "notes.txt", tmp_path / "empty.mp4"
    notes.write_text("These are words, not pictures.\n" * 100)
    empty.touch()
    assert "There is no file missing.mp4" in refusal("replay", "missing.mp4")
    assert "is a folder" in refusal("replay", tmp_path)
    assert "holds no video" in refusal("replay", notes)
    assert "Cannot read" in refusal("replay", empty)
    assert "rtdetect live" in refusal("replay", "rtsp://127.0.0.1/door")
    assert "notes.txt" in refusal("replay", greeting, "--models", notes)
    assert "notes.txt" in refusal("replay", greeting, greeting, "--segmenter", notes)
    assert "holds no video" in refusal("capture", notes, "--worker", free_address())
    assert "Write it like" in refusal("replay", greeting, "--publish", "nonsense")
    assert "Cannot open camera 97" in refusal("live", "97", "--port", 0, "--no-open")


def test_one_bad_file_does_not_stop_the_others(greeting, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    done = run("replay", "--fast", "--json", "gone.mp4", tmp_path / "bad.mp4", greeting, status=2)
    assert ended(parse(done.stdout)) == GREETING
    assert "gone.mp4" in done.stderr and "bad.mp4" in done.stderr


def test_a_replay_gives_lines_a_table_and_a_summary(greeting, expected, tmp_path):
    clip, table = shutil.copy(greeting, tmp_path / '=1+1,"é".mp4'), tmp_path / "events.csv"
    table.touch()
    for _ in range(2):  # the second replaces the first
        done = run("replay", "--fast", clip, "--csv", table)
    assert [re.search(r"\w+_hand", line)[0] for line in done.stdout.splitlines()] == GREETING
    assert "3 events in 10.8 s" in done.stderr
    assert re.search(r"1 +wave_hand +\(\d repetitions\)", done.stderr)
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    ends = [(each["activity"], each["end"]) for each in expected if each["phase"] == "end"]
    assert [(row["activity"], float(row["end"])) for row in rows] == ends
    assert {row["source"] for row in rows} == {'\'=1+1,"é"'}


def test_a_terminal_gets_a_progress_bar_and_a_pipe_only_events(greeting):
    screen, terminal = os.openpty()
    command = [*COMMAND, "replay", "--fast", "--json", greeting]
    env = environment(TERM="xterm", COLUMNS="100")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=env) as process:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how a terminal ends, on Linux
            while chunk := os.read(screen, 4096):
                drawn += chunk
        assert ended(parse(process.stdout.read())) == GREETING
    os.close(screen)
    assert re.search(r"greeting \d+ s .*━.*\d+%", drawn.decode())


def test_an_annotated_video_has_every_frame_and_labels_the_movements(greeting, expected, tmp_path):
    run("replay", "--fast", greeting, "--output", tmp_path / "out.mp4")
    frames = decoded(tmp_path / "out.mp4", "bgr24")
    originals = [time_s for time_s, _ in decoded(greeting, "gray")]
    assert [time_s for time_s, _ in frames] == pytest.approx(originals, abs=0.002)

    def labelled(at_s):
        picture = next(picture for time_s, picture in frames if time_s >= at_s)
        return (np.abs(picture - np.array([92, 240, 198])).max(axis=2) < 25).sum() > 500

    assert not labelled(expected[0]["start"] - 0.5)
    assert all(labelled((each["start"] + each["end"]) / 2) for each in expected)


def test_an_annotated_video_keeps_its_pace_after_a_file_that_is_cut_off(tmp_path):
    whole, broken = tmp_path / "whole.mkv", tmp_path / "broken.mkv"
    write_video(whole, [np.zeros((48, 64, 3), np.uint8)] * 60, codec="ffv1")
    broken.write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    done = run("replay", "--fast", broken, whole, "--output", tmp_path / "out.mp4", status=2)
    assert "cut off" in done.stderr
    times_s = [time_s for time_s, _ in decoded(tmp_path / "out.mp4", "gray")]
    assert len(times_s) > 70
    assert np.diff(times_s).min() > 0.5 / FPS


def test_an_output_never_replaces_an_input_or_a_strangers_file(greeting, tmp_path):
    clip, other = (shutil.copy(greeting, tmp_path / name) for name in ("clip.mp4", "other.mkv"))
    (tmp_path / "link.mp4").symlink_to(clip)
    assert "also an input" in refusal("replay", clip, "--output", tmp_path / "link.mp4")
    assert "did not write it" in refusal("replay", other, "--output", clip)
    assert "did not write it" in refusal("record", clip, other)
    assert "not a table" in refusal("replay", clip, "--csv", other)
    assert "no folder" in refusal("replay", clip, "--csv", tmp_path / "gone/events.csv")
    assert ".mp4 or .webm" in refusal("replay", clip, "--output", tmp_path / "out.gif")
    assert clip.read_bytes() == other.read_bytes() == greeting.read_bytes()


@pytest.fixture(scope="module")
def recording(greeting, tmp_path_factory):
    path = tmp_path_factory.mktemp("masks") / "masks.mkv"
    for _ in range(2):  # its own recording may be replaced
        run("record", greeting, path)
    return path


def test_a_recording_has_one_lossless_mask_for_each_frame(recording, pictures):
    masks = np.array([mask for _, mask in decoded(recording, "gray")])
    assert len(masks) == len(pictures)
    assert set(np.unique(masks)) == {0, 255}
    assert not masks[0].any() and masks[-1].any()
    with av.open(recording) as container:
        assert container.streams.video[0].average_rate == FPS


@pytest.mark.parametrize(
    "convert",
    [
        lambda mask: mask,
        lambda mask: mask > 0,
        lambda mask: mask // 255,
        lambda mask: np.asfortranarray(mask / 255),
    ],
    ids=["0 and 255", "bool", "0 and 1", "strided floats"],
)
def test_a_detector_agrees_with_a_replay_of_the_same_masks(recording, convert):
    replayed = parse(run("replay", "--fast", "--json", "--silhouettes", recording).stdout)
    assert ended(replayed) == GREETING
    detector = rtdetect.Detector()
    for _ in range(2):  # a flush leaves it as good as new
        events = [
            event
            for time_s, mask in decoded(recording, "gray")
            for event in detector.update(convert(mask), time_s)
        ] + detector.flush()
        assert essence([event.to_dict() for event in events]) == essence(replayed)


def test_a_detector_names_what_is_wrong_with_its_arguments():
    detector = rtdetect.Detector()
    with pytest.raises(ValueError, match=r"\(48, 64, 3\)"):
        detector.update(np.zeros((48, 64, 3), np.uint8), 0)
    detector.update(np.zeros((48, 64), bool), 5)
    for time_s in (4, float("nan")):
        with pytest.raises(ValueError, match="time_s"):
            detector.update(np.zeros((48, 64), bool), time_s)


def test_models_lists_each_hmm():
    listed = json.loads(run("models", "--json").stdout)
    assert [(entry["activity"], entry["side"]) for entry in listed] == list(HANDED_MODELS)
    assert len(run("models").stdout.splitlines()) == 25


def test_help_shows_no_value_for_a_flag():
    assert re.search(r"--fast +Run flat out", run("replay", "--help").stdout)
    assert re.search(r"--version +Print", run("--help").stdout)


def test_help_and_subscribe_load_no_heavy_library():
    code = "import sys, rtdetect.cli.main; rtdetect.subscribe().close(); print(*sys.modules)"
    code = code.replace("subscribe()", f"subscribe({free_address()!r})")
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "numpy", "cv2", "av", "aiohttp", "pydantic", "dask"} & set(loaded)
