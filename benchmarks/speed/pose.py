"""MediaPipe Pose with its defaults, on every frame. This runs in MediaPipe's own Python.

    python pose.py FPS FRAMES VIDEO...

FPS is 0 for flat out. It prints the CPU seconds a frame of decoding, and of the rest, over all its
threads. Loading the models and each video's first frames are left out.
"""

import json
import sys
import time

import cv2
import mediapipe

SETTLING_FRAMES = 5


def main() -> None:
    fps, most_frames = float(sys.argv[1]), int(sys.argv[2])
    cv2.setNumThreads(1)
    decoding_s = total_s = 0.0
    frames = seen = 0
    for path in sys.argv[3:]:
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
                if number >= SETTLING_FRAMES:
                    frames, seen = frames + 1, seen + bool(found.pose_landmarks)
                    decoding_s += decoded_s - began_s
                    total_s += time.process_time() - began_s
    assert seen > frames / 10, f"MediaPipe saw somebody in only {seen} of {frames} frames"
    print(json.dumps([decoding_s / frames, (total_s - decoding_s) / frames]))


if __name__ == "__main__":
    main()
