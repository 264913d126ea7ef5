"""The same footage in many forms, and files that are cut off or too large."""

import os
import shutil
import subprocess
import threading
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from harness import FPS, GREETING, assert_whole, ended, parse, program, refusal, run, write_video

from rtdetect.capture.decoding import MAX_FRAME_SIDE_PX, open_file
from rtdetect.capture.scene import AHEAD_FRAMES, follow
from rtdetect.errors import InputError
from rtdetect.sources import parse_source

H264 = "-c:v libx264 -preset ultrafast -crf 18"
FORMS = {
    "sideways.mov": None,
    "variable_rate.mkv": f"-vf select='not(mod(n,2))+lt(mod(n,40),17)' -fps_mode vfr {H264}",
    "60fps.mp4": f"-r 60 {H264}",
    "4k.mp4": f"-vf fps=15,scale=2880:2160:flags=neighbor,pad=3840:2160:480 {H264}",
    "hevc10.mp4": "-c:v libx265 -preset ultrafast -crf 18 -pix_fmt yuv420p10le",
    "odd_size.mkv": f"-vf format=yuv444p,scale=427:321 {H264}",
    "audio.mp4": "-f lavfi -i sine=d=13 -map 1:a -map 0:v -c:v copy",
    "no_timestamps.h264": "-c copy",
    "transport.ts": "-c copy",
    "old.avi": "-c:v mpeg4 -q:v 2 -bf 2",
    "rare_colours.mp4": f"-colorspace bt2020c {H264}",
    "latin1_title.mp4": "-c copy -metadata title=caf\udce9",
    "café 10:30 50%d.mkv": "-c copy",
    "images.v2/é %d.png": "",
}


def convert(original, options, path):
    command = [program("ffmpeg"), "-v", "error", "-i", original, *options.split(), f"file:{path}"]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return path


def read(path):
    return list(open_file(str(path)).frames)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])
    return path


def packet_at(path, number):
    with av.open(path) as container:
        packet = next(islice(container.demux(video=0), number, None))
    return packet.pos, packet.size


@pytest.fixture(scope="module")
def replayed(greeting, pictures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    (folder / "images.v2").mkdir()
    (folder / "images.v2/fps.txt").write_text(f"{FPS}\n")
    sideways = [np.ascontiguousarray(np.rot90(picture, -1)) for picture in pictures]
    write_video(folder / "sideways.mov", sideways, rotation=90)
    for name, options in FORMS.items():
        if options is not None:
            convert(greeting, options, folder / name)
    inputs = [folder / name.partition("/")[0] for name in FORMS]
    return parse(run("replay", "--fast", "--json", *inputs).stdout)


@pytest.mark.parametrize("form", FORMS)
def test_the_same_footage_gives_the_same_events(replayed, expected, form):
    source = form.partition("/")[0] if "/" in form else form.rpartition(".")[0]
    found = [each for each in replayed if each["source"] == source and each["phase"] == "end"]
    wanted = [each for each in expected if each["phase"] == "end"]
    assert ended(found) == ended(wanted) == GREETING
    for got, want in zip(found, wanted, strict=True):
        assert got["side"] == want["side"]
        assert (got["start"], got["end"]) == pytest.approx((want["start"], want["end"]), abs=0.3)


@pytest.mark.parametrize("share", [0, 0.5], ids=["between packets", "within a packet"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clip.mp4", "-c copy -movflags faststart"),
        ("fragments.mp4", "-c copy -movflags frag_keyframe+empty_moov"),
        ("clip.mkv", "-c copy"),
        ("clip.avi", "-c:v mpeg4"),
    ],
)
def test_a_truncated_file_gives_its_frames_and_says_where(greeting, tmp_path, name, options, share):
    path = convert(greeting, options, tmp_path / name)
    position, size = packet_at(path, 5 * FPS)
    frames = []
    with pytest.raises(InputError, match=r"is cut off at (4\.9|5\.[01]) s"):
        frames.extend(open_file(str(cut(path, position + int(size * share)))).frames)
    assert len(frames) in (5 * FPS, 5 * FPS + 1)


def test_a_transport_stream_is_cut_off_if_it_ends_within_a_packet(greeting, tmp_path):
    path = convert(greeting, "-c copy", tmp_path / "clip.ts")
    with pytest.raises(InputError, match=r"is cut off at (4\.9|5\.[01]) s"):
        read(cut(path, packet_at(path, 5 * FPS)[0] + 2))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("unknown_size.mkv", "-c copy -live 1"),
        ("unknown_size.avi", "-c:v mpeg4 -seekable 0"),
        ("longer_audio.mkv", "-f lavfi -i sine=d=13 -c:v copy -c:a pcm_u8"),
        ("trimmed.mp4", "-ss 2 -t 3 -c copy -copyinkf -output_ts_offset -1"),
        ("camcorder.m2ts", "-c copy"),
        ("no_first_keyframe.mkv", "-ss 2.1 -c copy -copyinkf"),
        ("transparent.webm", "-t 2 -pix_fmt yuva420p -deadline realtime -reserve_index_space 999"),
    ],
)
def test_a_whole_file_is_not_taken_for_a_truncated_one(greeting, tmp_path, name, options):
    original = convert(greeting, "-g 10 " + H264, tmp_path / "original.mp4")
    assert len(read(convert(original, options, tmp_path / name))) > FPS


@pytest.mark.parametrize("filling", [b"\x00", b"\xff", b"\x5a\x13\xc7"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clip.mkv", "-c copy"),
        ("late_start.mkv", "-c copy -output_ts_offset 100"),
        ("unknown_size.mkv", "-c copy -live 1"),
        ("masks.mkv", "-t 7 -c:v ffv1"),
        ("clip.webm", "-t 7 -deadline realtime -cpu-used 8"),
    ],
)
def test_frames_that_matroska_skips_are_reported(greeting, tmp_path, name, options, filling):
    path = convert(greeting, options, tmp_path / name)
    whole = len(read(path))
    with path.open("r+b") as file:
        file.seek(packet_at(path, 5 * FPS)[0] - 4)  # over the block's id and size
        file.write(filling * 4)
    frames = []
    with pytest.raises(InputError, match=r"is damaged near (4\.[89]|5\.[01]) s"):
        frames.extend(open_file(str(path)).frames)
    assert 5 * FPS <= len(frames) < whole


@pytest.mark.parametrize("more_bytes", [-3, -2, 0, 50])
def test_a_recording_that_was_never_closed_just_ends(greeting, tmp_path, more_bytes):
    path = convert(greeting, "-c copy -live 1", tmp_path / "clip.mkv")
    cut(path, packet_at(path, 5 * FPS)[0] + more_bytes)
    assert len(read(path)) == pytest.approx(5 * FPS, abs=1)


def test_damage_that_the_decoder_conceals_is_reported(greeting, tmp_path):
    path = convert(greeting, "-c:v mpeg4 -q:v 2 -g 1", tmp_path / "clip.avi")
    position, size = packet_at(path, 5 * FPS)
    with path.open("r+b") as file:
        file.seek(position + size // 2)
        file.write(bytes(size // 4))
    with pytest.raises(InputError, match=r"is damaged near (4\.9|5\.[01]) s"):
        read(path)


def test_a_picture_may_be_repeated_by_an_empty_packet(greeting, tmp_path):
    options = "-t 2 -vf tpad=start_duration=1:start_mode=clone -c:v libtheora -q:v 5"
    path = convert(greeting, options, tmp_path / "clip.ogv")
    assert any(not packet_at(path, number)[1] for number in range(FPS))
    assert read(path)[-1].time_s > 1.5


def test_a_rotation_of_zeros_is_none(greeting, tmp_path):
    data = bytearray(convert(greeting, "-t 1 -c copy", tmp_path / "clip.mp4").read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 36] = bytes(36)
    (tmp_path / "clip.mp4").write_bytes(data)
    assert read(tmp_path / "clip.mp4")[0].size == read(greeting)[0].size


def test_cover_art_and_unknown_codecs_are_named(greeting, tmp_path):
    options = "-f lavfi -i sine=d=1 -map 1 -map 0:v -frames:v 1 -c:v png"
    with pytest.raises(InputError, match="holds no video"):
        read(convert(greeting, options, tmp_path / "song.mp3"))
    path = convert(greeting, "-t 1 -c copy", tmp_path / "clip.mkv")
    path.write_bytes(path.read_bytes().replace(b"ISO/AVC", b"ISO/XYZ"))
    with pytest.raises(InputError, match="a codec that FFmpeg cannot decode"):
        read(path)


def test_a_named_pipe_plays_once_and_is_refused_where_it_would_hang(greeting, tmp_path):
    whole = convert(greeting, "-c copy", tmp_path / "whole.mkv").read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "mkfifo" in refusal("replay", "/dev/stdin")
    assert "reads it twice" in refusal("replay", pipe, "--output", tmp_path / "out.mp4")
    assert "reads it twice" in refusal("classify", pipe)
    threading.Thread(target=pipe.write_bytes, args=(whole,), daemon=True).start()
    assert ended(parse(run("replay", "--fast", "--json", pipe).stdout)) == GREETING


def test_a_truncated_file_gives_its_events_and_the_next_file_plays(greeting, expected, tmp_path):
    path = convert(greeting, "-c copy", tmp_path / "half.mkv")
    waving_s = next(each["time"] for each in expected if each["phase"] == "update")
    cut(path, packet_at(path, round(waving_s * FPS))[0])
    done = run("replay", "--fast", "--json", path, greeting, status=2)
    assert_whole(parse(done.stdout))
    assert ended(parse(done.stdout)) == GREETING[:2] + GREETING
    assert "half.mkv is cut off at" in done.stderr


@pytest.fixture
def folder(tmp_path):
    """Twelve images, each as bright as ten times its number."""
    for number in range(12):
        cv2.imwrite(tmp_path / f"cam2_{number}.png", np.full((9, 15), 10 * number, np.uint8))
    return tmp_path


def test_images_play_in_the_order_of_their_numbers(folder, caplog):
    for stray in ("._cam2_1.png", "cover.png", "notes1.txt"):
        (folder / stray).touch()
    frames = read(folder)
    assert [frame.grey()[0, 0] for frame in frames] == list(range(0, 120, 10))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(12) / 25)
    read(folder)
    assert caplog.text.count("Assuming 25 images a second") == 1


@pytest.mark.parametrize("suffix", ["JPG", "bmp", "tif", "webp", "ppm"])
def test_images_may_be_of_any_common_kind(pictures, tmp_path, suffix):
    cv2.imwrite(tmp_path / f"1.{suffix}", pictures[-1])
    (frame,) = read(tmp_path)
    assert cv2.absdiff(frame.colour(frame.size), pictures[-1]).mean() < 5


def test_a_bad_image_is_left_out_and_then_named(folder):
    cut(folder / "cam2_5.png", 40)
    cut(folder / "cam2_7.png", 0)
    frames = []
    with pytest.raises(InputError, match=r"cam2_5\.png, at 0\.2 s\. 10 of 12 images"):
        frames.extend(open_file(str(folder)).frames)
    assert frames[-1].time_s == pytest.approx(11 / 25)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("fps.txt", "fast", "must hold one number"),
        ("fps.txt", "0", "must hold one number"),
        ("fps.txt", "nan", "must hold one number"),
        ("mask_1.png", "", "several series"),
    ],
)
def test_an_unclear_folder_is_refused(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read(folder)


def test_pictures_beyond_the_limit_are_refused(tmp_path):
    wide = np.zeros((16, MAX_FRAME_SIDE_PX + 2, 3), np.uint8)
    with pytest.raises(InputError, match=r"wide\.mkv is 8194x16, and the limit is 8192"):
        open_file(str(write_video(tmp_path / "wide.mkv", [wide])))
    cv2.imwrite(tmp_path / "1.png", wide)
    with pytest.raises(InputError, match="the limit is 8192"):
        read(tmp_path)


def test_pictures_of_extreme_shapes_play(tmp_path):
    random = np.random.default_rng(0)
    for rows, columns in [(1, 1), (2, MAX_FRAME_SIDE_PX), (MAX_FRAME_SIDE_PX, 2)]:
        picture = random.integers(0, 255, (rows, columns, 3), np.uint8)
        write_video(tmp_path / f"{rows}.mkv", [picture] * 40, codec="ffv1", pixels="yuv444p")
    run("replay", "--fast", *tmp_path.iterdir())


def test_an_output_replaces_neither_an_image_nor_an_unfinished_download(greeting, folder):
    download = shutil.copy(greeting, folder / "clip.mp4.part")
    assert "also an input" in refusal("replay", download, "--output", folder / "clip.mp4")
    assert "also an input" in refusal("classify", folder, "--plot", folder / "cam2_3.png")


def test_reading_ahead_changes_nothing_even_in_a_file_that_breaks_off(pictures, tmp_path):
    played = [*pictures[:1] * 60, *pictures[:150]]  # a rest, in which frames wait whole
    whole = write_video(tmp_path / "whole.mkv", played).read_bytes()
    (half := tmp_path / "half.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    source, steps = parse_source(str(half)), {False: [], True: []}
    for flat_out, seen in steps.items():
        with pytest.raises(InputError, match="is cut off"):
            for step in follow(source, open_file(str(half)).frames, flat_out=flat_out):
                masks = [cut.foreground.mask.tobytes() for cut in step.cuts]
                seen.append((step.frame and step.frame.time_s, masks))
    assert steps[True] == steps[False]
    assert len(steps[True]) > 60 + AHEAD_FRAMES
    assert any(any(mask) for _, masks in steps[True] for mask in masks)
