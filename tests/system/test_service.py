import json
import signal
from http.client import HTTPConnection

from harness import (
    GREETING,
    assert_whole,
    ended,
    essence,
    free_address,
    free_port,
    is_listening,
    refusal,
)
from prometheus_client.parser import text_string_to_metric_families

LEFT, RIGHT = "[[0, 0], [0.3, 0], [0.3, 1], [0, 1]]", "[[0.3, 0], [1, 0], [1, 1], [0.3, 1]]"


def get(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers | {"Connection": "close"})
    return connection.getresponse()


def health(port):
    return json.load(get(port, "/healthz")) if is_listening(port) else {}


def metrics(port):
    families = text_string_to_metric_families(get(port, "/metrics").read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def streamed(response, count):
    lines = (line.decode().strip() for line in response)
    data = (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))
    with response:
        return [next(data) for _ in range(count)]


def test_each_camera_has_its_own_settings(start, config, greeting, expected):
    port, odd = free_port(), 'the "hall"\\'
    path = config(
        f"""
        [cameras.'{odd}']
        source = '{greeting}'
        zones = {{ door = {LEFT}, rug = {RIGHT} }}
        [cameras.waves]
        source = '{greeting}'
        activities = ["wave_hand"]
        sensitivity = 0.6
        [cameras.masked]
        source = '{greeting}'
        ignore = [{RIGHT}, {RIGHT}]
        [cameras.unplugged]
        source = "rtsp://me:hunter2@127.0.0.1:{free_port()}/live"
        """,
        port=port,
    )
    service = start("run", path, "--json")
    service.reported(source=odd, activity="lower_hand")
    service.wait_for(lambda: health(port) == {"status": "degraded", "cameras": 1, "online": 0})
    counted = metrics(port)
    assert service.stop(signal.SIGTERM) == 0

    def of(source):
        return [message for message in service.messages if message["source"] == source]

    assert_whole(service.messages)
    assert essence(of(odd), "source", "seq", "zones") == essence(expected, "source", "seq", "zones")
    assert all(message["zones"] == ["rug"] for message in of(odd))
    assert ended(of("waves")) == ["wave_hand"]
    assert not set(ended(of("masked"))) & set(GREETING)
    assert counted["rtdetect_events_total", odd, "wave_hand"] == 1
    assert counted["rtdetect_frames_total", "waves"] == 324
    assert counted["rtdetect_camera_up", "unplugged"] == 0
    assert "unplugged: offline" in service.errors and "hunter2" not in service.errors


def test_the_journal_outlives_a_crash_and_is_served_in_every_way(start, config, greeting):
    port, address = free_port(), free_address()
    path = config(
        f"cameras.door = {{ source = '{greeting}', loop = true }}", port=port, address=address
    )
    follower = start("subscribe", address, "--json")
    follower.said("Waiting")
    first = start("run", path, "--json")
    first.reported(activity="wave_hand")
    assert "Address already in use" in refusal("run", path)
    first.kill()

    second = start("run", path, "--json")
    last = second.reported(activity="lower_hand", phase="end")
    latecomer = start("subscribe", address, "--json", "--since", 2)
    for subscriber in (follower, latecomer):
        subscriber.reported(seq=last["seq"])
    history = follower.messages[: last["seq"]]
    assert_whole(history)
    assert history[: len(first.messages)] == first.messages and history[-1] == last
    assert latecomer.messages[: len(history) - 2] == history[2:]

    response = get(port, "/events?since=0")
    assert response.headers["Content-Type"] == "text/event-stream"
    assert streamed(response, len(history)) == history
    assert streamed(get(port, "/events?since=0", **{"Last-Event-ID": "2"}), 1) == history[2:3]
    assert streamed(get(port, "/events"), 1)[0]["seq"] > last["seq"]
    assert get(port, "/events?since=yesterday").status == 400
    assert health(port) == {"status": "ok", "cameras": 1, "online": 1}


def test_other_web_sites_are_turned_away(start):
    port = free_port()
    start("live", "browser", "--port", port, "--no-open").said("The page is at")
    for path in ("/", "/live", "/camera", "/events", "/metrics"):
        assert get(port, path, Origin="http://example.test").status == 403
        assert get(port, path, Origin=f"http://127.0.0.1:{port + 1}").status == 403
        assert get(port, path, Host=f"rebound.test:{port}").status == 403
        assert get(port, path, Origin=f"http://127.0.0.1:{port}").status != 403


def test_a_token_guards_all_but_the_health_check(start):
    port = free_port()
    live = start("live", "browser", "--port", port, "--no-open", RTDETECT_TOKEN="open-sesame")
    live.said("The page is at")
    assert "open-sesame" not in live.errors
    for path in ("/", "/?token=wrong", "/live", "/camera", "/events", "/metrics", "/static/app.js"):
        assert get(port, path).status == 401
    assert get(port, "/healthz").status != 401
    assert get(port, "/metrics", Authorization="Bearer open-sesame").status == 200
    cookie = get(port, "/?token=open-sesame").headers["Set-Cookie"].partition(";")[0]
    assert get(port, "/", Cookie=cookie, Host="camera-box").status == 200


def test_off_loopback_a_token_is_made_up(start):
    port = free_port()
    live = start("live", "browser", "--host", "0.0.0.0", "--port", port, "--no-open")
    live.said("?token=")
    token = live.errors.partition("?token=")[2].split()[0]
    assert (get(port, "/metrics").status, get(port, f"/metrics?token={token}").status) == (401, 200)
