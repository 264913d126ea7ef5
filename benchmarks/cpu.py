"""CPU time per frame of the whole pipeline, beside MediaPipe Pose, in one run.

    python3 -m venv .venv-pose && .venv-pose/bin/pip install mediapipe==0.10.14
    python benchmarks/cpu.py CLIP --mediapipe .venv-pose/bin/python

CLIP is played to and fro for a minute, and encoded with x264's defaults. Each figure is user plus
system time over all processes, decoding included. "Steady" leaves out start-up, which is measured
by running the same command on the video's first second.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av

FPS = 30
LENGTH_S = 60
RTDETECT = [sys.executable, "-m", "rtdetect"]
REPLAY = [*RTDETECT, "replay", "--json", "--publish", "tcp://127.0.0.1:*"]

DECODE = """
import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].thread_count = 1
for frame in container.decode(video=0):
    pass
"""
DETECT = """
import cv2, rtdetect, sys
cv2.setNumThreads(1)
list(rtdetect.detect(sys.argv[1]))
"""
POSE = """
import cv2, mediapipe, sys
cv2.setNumThreads(1)
video = cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
found = 0
with mediapipe.solutions.pose.Pose() as pose:
    while (picture := video.read()[1]) is not None:
        found += bool(pose.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks)
assert found, "MediaPipe saw nobody"
"""


def write_to_and_fro(clip: Path, path: Path, frames: int) -> None:
    with av.open(clip) as source:
        pictures = [frame.to_ndarray(format="bgr24") for frame in source.decode(video=0)]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS)
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in islice(cycle(pictures + pictures[-2:0:-1]), frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode(None))


def cpu_s(command: list[str | Path], video: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    words = [video if word == "VIDEO" else word for word in command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return spent() - before


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clip", type=Path)
    parser.add_argument("--mediapipe", required=True, help="a Python that has mediapipe")
    parser.add_argument("--all", action="store_true", help="time the other interfaces too")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        minute, second = folder / "minute.mp4", folder / "second.mp4"
        write_to_and_fro(options.clip, minute, LENGTH_S * FPS)
        write_to_and_fro(options.clip, second, FPS)
        commands = {
            "MediaPipe Pose": [options.mediapipe, "-c", POSE, "VIDEO"],
            "replay --fast": [*REPLAY, "--fast", "VIDEO"],
            "decoding alone": [sys.executable, "-c", DECODE, "VIDEO"],
        }
        if options.all:
            commands |= {
                "replay, paced": [*REPLAY, "VIDEO"],
                "rtdetect.detect": [sys.executable, "-c", DETECT, "VIDEO"],
                "record": [*RTDETECT, "record", "VIDEO", folder / "masks.mkv"],
                "replay --output": [*REPLAY, "--fast", "VIDEO", "--output", folder / "out.mp4"],
            }
        print(f"{'':16} {'first 1 s':>10} {'ms a frame, in all':>22} {'ms a frame, steady':>22}")
        peer = None
        for label, command in commands.items():
            cpu_s(command, second)  # fills the caches
            short_s, long_s = cpu_s(command, second), cpu_s(command, minute)
            costs = long_s / (LENGTH_S * FPS), (long_s - short_s) / ((LENGTH_S - 1) * FPS)
            peer = peer or costs
            cells = [
                f"{cost * 1000:.2f} (1/{theirs / cost:.1f})"
                for cost, theirs in zip(costs, peer, strict=True)
            ]
            print(f"{label:16} {short_s:8.2f} s {cells[0]:>22} {cells[1]:>22}", flush=True)


if __name__ == "__main__":
    main()
