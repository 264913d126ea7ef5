"""MediaPipe Pose with its defaults, on every frame. This runs in MediaPipe's own Python.

    python pose.py FPS FRAMES_PER_VIDEO VIDEO...

FPS is 0 for flat out. Each line of input asks for that many more frames. The answer is the CPU
seconds a frame so far, over all its threads, of decoding and of the rest; and the share of frames
with a person. Loading the models and each video's first frames are left out.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice

import cv2
import mediapipe
import numpy as np

SETTLING_FRAMES = 5


def costs(fps: float, most_frames: int, paths: list[str]) -> Iterator[tuple[float, float, bool]]:
    for path in cycle(paths):
        video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        with mediapipe.solutions.pose.Pose() as pose:
            due_s = time.monotonic()
            for number in range(most_frames):
                began_s = time.process_time()
                if fps:
                    due_s = max(due_s + 1 / fps, time.monotonic())
                    time.sleep(max(0.0, due_s - time.monotonic()))
                if not video.grab():
                    break
                decoded_s = time.process_time()
                found = pose.process(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB))
                rest_s = time.process_time() - decoded_s
                if number >= SETTLING_FRAMES:
                    yield decoded_s - began_s, rest_s, bool(found.pose_landmarks)


def main() -> None:
    cv2.setNumThreads(1)
    frames, so_far = costs(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]), []
    for line in sys.stdin:
        so_far += islice(frames, int(line))
        print(json.dumps(np.mean(so_far, axis=0).tolist()), flush=True)


if __name__ == "__main__":
    main()
