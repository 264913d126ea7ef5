"""Passwords may hold any character, and are never shown. MQTT over TLS."""

import asyncio
import base64
import getpass
import json
import socketserver
import string
import subprocess
import threading
from urllib.parse import unquote, urlsplit

import aiohttp
import pytest
from harness import PATIENCE_S, free_port, is_listening, program, refusal, run
from hypothesis import given, settings
from hypothesis import strategies as st
from test_service import get

from rtdetect.config.loading import load_service
from rtdetect.errors import InputError
from rtdetect.sources import check_exists, parse_source, public_url

MARK = "hunter2"
AWKWARD = f"{MARK}{string.punctuation} ö{MARK}"


@settings(deadline=None, database=None, derandomize=True)
@given(st.text(string.punctuation + " \n\0aö1", max_size=6), st.text("@/?#:=a1", max_size=4))
def test_no_part_of_a_password_is_shown_wherever_it_is(before, after):
    password = f"{before}{MARK}{after}"
    for url in (f"rtsp://me:{password}@cam:554/live", f"http://cam/video?pwd={password}"):
        source = parse_source(url)
        assert MARK not in f"{source!r} {public_url(url)} {public_url(source.location)}"


@pytest.mark.parametrize("password", ["a/b", "1234#x", "p@ss/w#rd", "a?b=c", "50% off", "a://b"])
def test_a_typed_password_is_escaped(password):
    parts = urlsplit(parse_source(f"rtsp://me:{password}@cam:554/live?a=1").location)
    assert (unquote(parts.password), parts.hostname, parts.query) == (password, "cam", "a=1")


@pytest.mark.parametrize(
    "url", ["rtsp://me:pw@cam/stream@2", "http://cam:80/a?user=me@home.test", "rtsp://me:a%2Fb@cam"]
)
def test_a_url_that_is_right_as_it_stands_is_not_changed(url):
    assert parse_source(url).location == url


@pytest.mark.parametrize(
    "typed", ["me:/hunter2@cam", "rtsp:/me:hunter2@cam", "cam/video?pwd=hunter2", "cam?a=b@hunter2"]
)
def test_a_mistyped_url_is_refused_without_its_password(typed):
    with pytest.raises(InputError, match="begins with rtsp://") as refused:
        check_exists(parse_source(typed))
    assert MARK not in str(refused.value)


def test_a_password_that_the_shell_split_is_not_repeated():
    errors = run("live", "rtsp://127.0.0.1:1", f"{MARK}@cam", status=2).stderr
    assert "Too many arguments" in errors and MARK not in errors


@pytest.fixture
def rude_camera():
    """Speaks RTSP just far enough to take a login, then refuses it and repeats it in the reason."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            fields = {}
            for line in self.rfile:
                name, _, value = line.decode().strip().partition(": ")
                fields[name] = value
                if name:
                    continue
                status = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"'
                if "Authorization" in fields:
                    server.login = base64.b64decode(fields["Authorization"].split()[1]).decode()
                    status = f"403 {server.login}"
                self.wfile.write(f"RTSP/1.0 {status}\r\nCSeq: {fields['CSeq']}\r\n\r\n".encode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.login = True, None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_password_reaches_its_camera_and_nothing_else(
    start, config, plug_in, rude_camera, tmp_path
):
    good, garbled = plug_in(login=f"me:{AWKWARD}"), plug_in([b"\xff\xd8 not a picture"])
    cameras = {
        "good": f"http://me:${{SECRET}}@{good.host}/video",
        "typed": "${TYPED}",
        "rude": f"rtsp://me:${{SECRET}}@127.0.0.1:{rude_camera.server_address[1]}/live",
        "garbled": f"{garbled.url}?user=me&pwd=a@{MARK}",
        "absent": f"rtsp://127.0.0.1:{free_port()}/user=me_password={MARK}",
    }
    port = free_port()
    lines = [f"cameras.{name}.source = '{url}'" for name, url in cameras.items()]
    service = start(
        *("run", config("\n".join(lines), port=port), "--json"),
        SECRET=AWKWARD,
        TYPED=f"http://me:{AWKWARD}@{good.host}/video",
    )
    for name in ("rude", "garbled", "absent"):
        service.said(f"{name}: offline")
    service.said("typed: online")
    service.said("good: online")
    service.wait_for(lambda: rude_camera.login == f"me:{AWKWARD}" and service.messages)
    shown = [get(port, path).read() for path in ("/metrics", "/healthz")]
    shown += [" ".join(child.cmdline()).encode() for child in service.popen.children()]
    shown.append(told_to_a_tab(port, set(cameras)).encode())
    good.plugged_in = False
    service.said("good: offline")
    assert service.stop() == 0
    shown += [path.read_bytes() for path in tmp_path.glob("service-events.sqlite*")]
    assert MARK.encode() not in b"".join(shown)
    assert MARK not in service.output + service.errors


def told_to_a_tab(port, cameras):
    async def listen():
        told, unheard = "", set(cameras)
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"http://127.0.0.1:{port}/live") as socket,
        ):
            while unheard:
                text = await socket.receive_str(timeout=PATIENCE_S)
                unheard.discard(json.loads(text).get("status", {}).get("source"))
                told += text
        return told

    return asyncio.run(listen())


def test_a_short_token_is_refused_and_a_service_reads_one_too(config, monkeypatch):
    assert "too short" in refusal("live", "browser", "--port=0", "--no-open", RTDETECT_TOKEN="abc")
    monkeypatch.setenv("RTDETECT_TOKEN", "open-sesame")
    assert load_service(config("cameras.door.source = 0")).page.token == "open-sesame"


@pytest.fixture
def tls_broker(start, tmp_path):
    """Mosquitto, certified as 127.0.0.1. It wants a certificate and a login."""
    for name in ("broker", "client"):
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 "
            f"-keyout {name}.key -out {name}.pem"
        )
        subprocess.run([program("openssl"), *request.split()], cwd=tmp_path, check=True)
    login = [program("mosquitto_passwd"), "-c", "-b", tmp_path / "passwords", "me", AWKWARD]
    subprocess.run(login, check=True)
    port = free_port()
    (tmp_path / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\npassword_file {tmp_path}/passwords\nlog_type all\n"
        f"listener {port} 127.0.0.1\ncafile {tmp_path}/client.pem\nrequire_certificate true\n"
        f"certfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key\n"
    )
    broker = start("-c", tmp_path / "mosquitto.conf", command=[program("mosquitto")])
    broker.wait_for(lambda: is_listening(port))
    broker.table = (
        f"[mqtt]\nport = {port}\ntls = true\nusername = 'me'\npassword = '${{SECRET}}'\n"
        "cert_file = 'client.pem'\nkey_file = 'client.key'\n"
    )
    return broker


def test_events_reach_a_broker_over_tls(start, config, tls_broker, greeting):
    table = f"{tls_broker.table}host = '127.0.0.1'\nca_file = 'broker.pem'"
    service = start("run", config(f"cameras.door.source = '{greeting}'\n{table}"), SECRET=AWKWARD)
    tls_broker.said("'rtdetect/door/event'")
    assert service.stop() == 0
    assert MARK not in service.errors


@pytest.mark.parametrize(
    "more",
    ["host = '127.0.0.1'", "host = 'localhost'\nca_file = 'broker.pem'"],
    ids=["unknown signer", "another name"],
)
def test_a_broker_that_is_not_trusted_gets_no_login(start, config, tls_broker, more):
    path = config(f"cameras.door.source = 'browser'\n{tls_broker.table}{more}")
    start("run", path, SECRET=AWKWARD).said("its certificate is not trusted")
    assert "New client connected" not in tls_broker.errors


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ca_file = 'service.toml'", "Add mqtt.tls = true"),
        ("tls = true\nca_file = 'gone.pem'", "mqtt.ca_file: cannot read"),
        ("tls = true\ncert_file = 'service.toml'", "mqtt.cert_file: cannot use"),
        ("tls = true\nkey_file = 'service.toml'", "Add mqtt.cert_file"),
    ],
)
def test_a_mistake_about_tls_is_found_before_starting(config, text, words):
    with pytest.raises(InputError, match=words):
        load_service(config(f"cameras.door.source = 0\n[mqtt]\nhost = 'broker'\n{text}"))
