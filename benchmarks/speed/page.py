"""What viewers of the page cost `run`, with 1 camera and with 8.

Each viewer is a WebSocket that asks for what a tab does, and acknowledges each picture at once. The
browsers' own work is not counted. Each figure covers one round of the clip.
"""

import asyncio

import aiohttp
from inputs import Inputs
from processes import Running, await_cameras, free_address, free_port, names, service
from report import figure

from rtdetect.stream.subscriber import Subscription

SETTLE_S = 0.5
LEAST_PICTURES_PER_S = 15  # of the camera and its templates together


async def view(port: int, cameras: list[str], drawn: list[int], number: int) -> None:
    feeds = [["picture", cameras[0]], ["templates", cameras[0]]]
    feeds += [["thumbnail", name] for name in cameras if len(cameras) > 1]
    url = f"http://127.0.0.1:{port}/live"
    async with aiohttp.ClientSession() as session, session.ws_connect(url) as socket:
        await socket.send_json({"type": "watch", "feeds": feeds})
        async for message in socket:
            if message.type is aiohttp.WSMsgType.BINARY:
                drawn[number] += 1
                await socket.send_json({"type": "drawn"})


async def cores(running: Running, port: int, cameras: int, viewers: int, seconds: float) -> float:
    drawn = [0] * viewers
    tabs = [asyncio.create_task(view(port, names(cameras), drawn, n)) for n in range(viewers)]
    await asyncio.sleep(SETTLE_S)
    before_s = running.cpu_s()
    await asyncio.sleep(seconds)
    used = (running.cpu_s() - before_s) / seconds
    assert all(n > LEAST_PICTURES_PER_S * seconds for n in drawn), f"the viewers drew {drawn}"
    for tab in tabs:
        tab.cancel()
    return used


def measure(inputs: Inputs) -> None:
    video, seconds = inputs.camera(), inputs.webcam().seconds * inputs.length
    for cameras in (1, 8):
        address, port = free_address(), free_port()
        with service(inputs.scratch, video.path, cameras, address, port) as running:
            with Subscription(address, statuses=True) as subscription:
                await_cameras(running, subscription, cameras)
            for viewers in (1, 5, 0):
                used = asyncio.run(cores(running, port, cameras, viewers, seconds))
                figure(f"cameras: {cameras}, viewers: {viewers}", used * 100, "% of a core")
