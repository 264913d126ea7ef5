"""Reads a local camera with OpenCV."""

import time
from collections.abc import Generator

import cv2

from rtdetect.capture.frames import ArrayFrame, Frame
from rtdetect.errors import InputError

# Larger pictures cost more and are shrunk anyway.
WANTED_SIZE = (640, 480)


def open_camera(device: str) -> Generator[Frame, None, None]:
    camera = cv2.VideoCapture(int(device)) if device.isdigit() else cv2.VideoCapture(device)
    if not camera.isOpened():
        raise InputError(
            f"Cannot open camera {device}. Check that it is plugged in, that no other program is "
            "using it and that this terminal may use it; or try `rtdetect live browser`."
        )
    camera.set(cv2.CAP_PROP_FRAME_WIDTH, WANTED_SIZE[0])
    camera.set(cv2.CAP_PROP_FRAME_HEIGHT, WANTED_SIZE[1])
    return _frames(camera, device)


def _frames(camera: cv2.VideoCapture, device: str) -> Generator[Frame, None, None]:
    try:
        while True:
            delivered, picture = camera.read()
            if not delivered:
                raise InputError(f"Camera {device} gives no pictures. Is another program using it?")
            yield ArrayFrame(picture, time.monotonic())
    finally:
        camera.release()
