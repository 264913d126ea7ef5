"""Limits on the pictures that a browser sends."""

import asyncio
import struct
from contextlib import suppress

import aiohttp
import cv2
import numpy as np
from aiohttp import WSCloseCode
from harness import PATIENCE_S, free_port

from rtdetect.outputs.page.uploads import MAX_UPLOAD_BYTES, turn_s


def picture(width, height, kind=".jpg", *flags):
    return cv2.imencode(kind, np.zeros((height, width, 3), np.uint8), flags)[1].tobytes()


def test_a_pictures_size_sets_how_soon_the_next_is_taken():
    assert turn_s(picture(640, 480)) <= 1 / 60
    assert turn_s(picture(1080, 1920, ".jpg", cv2.IMWRITE_JPEG_PROGRESSIVE, 1)) == 1 / 30
    assert turn_s(picture(1921, 16)) is None and turn_s(picture(64, 15)) is None
    assert all(turn_s(picture(64, 48)[:cut]) is None for cut in range(100))


def test_bad_uploads_are_refused_and_good_ones_served_afterwards(start, jpegs):
    port = free_port()
    live = start("live", "browser", "--port", port, "--no-open")
    live.said("The page is at")
    enormous = picture(64, 48).replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 30000, 30000))

    async def upload():
        async with asyncio.timeout(PATIENCE_S), aiohttp.ClientSession() as session:
            url = f"http://127.0.0.1:{port}/camera"
            for bad in (enormous, picture(64, 48, ".png"), b""):
                async with session.ws_connect(url) as socket:
                    await socket.send_bytes(bad)
                    goodbye = await socket.receive()
                    assert goodbye.data == WSCloseCode.UNSUPPORTED_DATA and "JPEG" in goodbye.extra
            async with session.ws_connect(url) as socket:
                with suppress(ConnectionError):  # it may hang up before the last byte
                    await socket.send_bytes(jpegs[0].ljust(MAX_UPLOAD_BYTES + 1))
                await socket.receive()
                assert socket.closed
            while "browser: online" not in live.errors:
                async with session.ws_connect(url) as socket:
                    for jpeg in [jpegs[0][:300], *jpegs[:30]]:
                        with suppress(ConnectionError):  # the last sender may not have left yet
                            await socket.send_bytes(jpeg)
                        await asyncio.sleep(1 / 30)

    asyncio.run(upload())
    assert live.stop() == 0
