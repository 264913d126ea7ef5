import os
import re
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import cv2
import numpy as np
import pytest
import zmq
from harness import PATIENCE_S, free_port, program, run, wait_for
from playwright.sync_api import expect, sync_playwright

from rtdetect.stream.feed import Feed, feed_topic

expect.set_options(timeout=PATIENCE_S * 1000)
ADVICE = "async (state) => (await import('./static/advice.js')).advice(state)"
PAINTED = """id => {
  const canvas = document.getElementById(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((value, index) => index % 4 < 3 && value > 100);
}"""
# The demo's room has a blue window on the right, and none on the left.
WINDOW_SIDE = """() => {
  const canvas = document.getElementById("picture");
  const isBlue = (x) => {
    const pen = canvas.getContext("2d");
    const [red, , blue] = pen.getImageData(x * canvas.width, 0.35 * canvas.height, 1, 1).data;
    return blue > red + 30;
  };
  return isBlue(0.87) ? "right" : isBlue(0.13) ? "left" : null;
}"""


@pytest.fixture(scope="module")
def browser(jpegs, tmp_path_factory):
    """Chromium, whose camera shows the greeting."""
    video = tmp_path_factory.mktemp("camera") / "greeting.mjpeg"
    video.write_bytes(b"".join(jpegs))
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    path = os.environ.get("CHROMIUM") or program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def visit(browser):
    """Open a process's page. It must raise no script error and ask nothing of anyone else."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(PATIENCE_S * 1000)

    def opener(process):
        url = process.wait_for(lambda: re.search(r"The page is at (\S+)", process.errors))[1]
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda line: re.search(r"\wError|Policy", line.text) and faults.append(line)
        )
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.goto(url)
        return page

    yield opener
    context.close()
    assert not faults


def test_other_servers_cookies_neither_break_the_page_nor_reach_the_log(start):
    live = start("live", "browser", "--port", 0, "--no-open")
    url = live.wait_for(lambda: re.search(r"The page is at (\S+)", live.errors))[1]
    assert urlopen(Request(url, headers={"Cookie": "other=" + "hunter2" * 2000})).status == 200
    with pytest.raises(HTTPError, match="400"):
        urlopen(Request(url, headers={"Cookie": "other=" + "hunter2" * 10_000}))
    assert live.stop() == 0 and "hunter2" not in live.errors


def test_from_the_browsers_camera_to_an_event_on_the_page(start, visit):
    live = start("live", "browser", "--json", "--port", 0, "--no-open")
    page = visit(live)
    for canvas in ("picture", "silhouette", "mhi", "mei"):
        wait_for(lambda canvas=canvas: page.evaluate(PAINTED, canvas))
    expect(page.get_by_role("meter")).to_have_count(24)
    expect(page.locator("#events")).to_contain_text("Wave hand, right")
    expect(page.locator("#counters")).to_contain_text(re.compile(r"\d+Wave hand"))
    expect(page.locator("#strip div").first).to_be_attached()
    expect(page.locator(".meter.high").first).to_be_attached()
    expect(page.locator("#fps")).to_have_text(re.compile(r"[1-9]\d* fps"))
    expect(page.locator("#delay")).to_have_text(re.compile(r"[\d.]+ ms"))
    expect(page.locator("#dropped")).to_have_text(re.compile(r"\d+"))

    assert page.evaluate(WINDOW_SIDE) == "right"
    page.get_by_role("switch", name="Mirror").press("Space")
    wait_for(lambda: page.evaluate(WINDOW_SIDE) == "left")
    seen = len(live.messages)
    wave = {"activity": "wave_hand", "phase": "start"}.items()
    later = wait_for(lambda: [each for each in live.messages[seen:] if wave <= each.items()])
    assert (later[0]["side"], later[0]["live"], later[0]["source"]) == ("right", True, "browser")

    page.close()
    live.said("browser: offline")
    assert live.stop() == 0


def test_the_slider_reaches_the_worker_and_a_tab_reconnects(start, visit, greeting):
    arguments = ("replay", greeting, "--loop", "--view", "--port", free_port(), "--no-open")
    replay = start(*arguments)
    page, other = visit(replay), visit(replay)
    expect(page.locator("#state")).to_contain_text("online")
    page.get_by_role("slider", name="Sensitivity").press("ArrowRight")
    expect(other.locator("#sensitivity-value")).to_have_text("55%")
    other.close()

    replay.kill()
    expect(page.locator("#advice")).to_contain_text("Not connected")
    start(*arguments)
    expect(page.locator("#state")).to_contain_text("online")
    expect(page.locator("#sensitivity-value")).to_have_text("50%")


def test_the_page_shows_every_camera_and_says_what_is_wrong(
    start, visit, config, plug_in, pictures
):
    def camera(shown):
        return plug_in([cv2.imencode(".jpg", picture)[1].tobytes() for picture in shown])

    markup = "<img src=x onerror=alert(1)>"
    cameras = {
        markup: camera(pictures[:1]),
        "cellar": camera([pictures[0] // 20]),
        "desk": camera(np.ascontiguousarray(picture[:160]) for picture in pictures),
    }
    lines = [f"'{name}'.source = '{each.url}'" for name, each in cameras.items()]
    page = visit(start("run", config("\n".join(["[cameras]", *lines]))))
    page.set_viewport_size({"width": 360, "height": 740})
    for name, words in [("cellar", "Too dark"), ("desk", "Step back"), (markup, "Nobody in view")]:
        page.get_by_role("button", name=name).press("Enter")
        expect(page.locator("#source")).to_have_text(name)
        expect(page.locator("#advice")).to_contain_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#cameras img")).to_have_count(0)
    expect(page.locator("#cameras canvas[width='240']")).to_have_count(3)
    cameras[markup].plugged_in = False
    expect(page.locator("#advice")).to_contain_text("Camera lost")
    for state in ("learning", "relearning"):  # too brief to be caught on a busy machine
        told = page.evaluate(ADVICE, {"connected": True, "status": {"state": state}})
        assert told["title"].startswith("Learning the background")
    remote = {"connected": True, "status": {"state": "online", "people": 1}, "remote": True}
    assert page.evaluate(ADVICE, remote)["title"] == "No picture from the cluster"


def test_a_replays_page_keeps_its_history_when_it_ends(start, visit, greeting):
    replay = start("replay", greeting, greeting, "--view", "--json", "--port", 0, "--no-open")
    replay.reported(activity="raise_hand", phase="end")
    page = visit(replay)
    assert replay.finish() == 0
    expect(page.locator("#advice")).to_contain_text("Finished")
    expect(page.locator("#source")).to_have_text("greeting-2")
    expect(page.locator("#events li")).to_have_count(6)


def test_a_tab_that_draws_nothing_is_sent_little_and_holds_nothing_up(start, visit, greeting):
    replay = start("replay", greeting, "--loop", "--view", "--json", "--port", 0, "--no-open")
    page = visit(replay)
    page.evaluate("""() => {
      const socket = new WebSocket(location.href.replace("http", "ws") + "live");
      window.pictures = 0;
      socket.onopen = () => socket.send('{"type": "watch", "feeds": [["picture", "greeting"]]}');
      socket.onmessage = ({ data }) => (window.pictures += typeof data !== "string");
    }""")
    wait_for(lambda: page.evaluate("window.pictures") >= 4)
    seen = len(replay.messages)
    replay.wait_for(lambda: len(replay.messages) > seen + 2)
    assert page.evaluate("window.pictures") == 4


def test_a_tab_hears_only_the_state_of_cameras_that_it_does_not_show(start, visit, config, clip):
    cameras = (f"cameras.{name} = {{source = '{clip}', loop = true}}" for name in "ab")
    page = visit(start("run", config("\n".join(cameras))))
    page.evaluate("""() => {
      const socket = new WebSocket(location.href.replace("http", "ws") + "live");
      window.states = { a: [], b: [] };
      socket.onopen = () => socket.send('{"type": "watch", "feeds": [["picture", "a"]]}');
      socket.onmessage = ({ data }) => {
        const status = typeof data === "string" && JSON.parse(data).status;
        if (status) window.states[status.source].push(status.state);
      };
    }""")
    wait_for(lambda: page.evaluate("window.states.a").count("online") >= 5)
    other = wait_for(lambda: page.evaluate("window.states.b"))
    assert other.count("online") <= 2


def test_a_feed_is_wanted_only_while_it_is_subscribed_to():
    with zmq.Context.instance().socket(zmq.SUB) as server:
        feed = Feed(f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}")

        def wants(source):
            server.poll(0)  # a bound socket takes on new peers only when it is used
            return feed.wants("picture", source)

        server.subscribe(feed_topic("picture", "door"))
        wait_for(lambda: wants("door"))
        assert not wants("door2") and not feed.wants("thumbnail", "door")
        server.unsubscribe(feed_topic("picture", "door"))
        wait_for(lambda: not wants("door"))
        feed.close()


def test_live_opens_the_users_browser_and_keeps_it_off_standard_output(start, tmp_path):
    opened, script = tmp_path / "opened", tmp_path / "browser.py"
    script.write_text(
        f"import sys; print('noise', flush=True); open({str(opened)!r}, 'w').write(sys.argv[1])"
    )
    port = free_port()
    live = start("live", "browser", "--port", port, BROWSER=f"'{sys.executable}' '{script}' %s")
    live.wait_for(lambda: opened.exists() and opened.read_text() == f"http://127.0.0.1:{port}/")
    assert not live.output


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_an_annotated_video_plays_in_the_browser(browser, greeting, tmp_path, name):
    run("replay", "--fast", greeting, "--output", tmp_path / name)
    with browser.new_page() as page:
        page.goto((tmp_path / name).as_uri())
        video = page.locator("video")
        video.evaluate("video => video.play()")
        wait_for(lambda: video.evaluate("video => video.currentTime > 0.2"))
        assert video.evaluate("video => video.videoWidth") == 480
        assert video.evaluate("video => video.duration") == pytest.approx(10.8, abs=0.1)
