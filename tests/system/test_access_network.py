"""Who may connect, between two hosts that are network namespaces of the test's own."""

import os
import re
import shutil
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
from harness import (
    COMMAND,
    PATIENCE_S,
    essence,
    free_address,
    free_port,
    program,
    refusal,
    run,
)

from rtdetect.errors import InputError
from rtdetect.stream.keys import admit
from rtdetect.stream.protocol import Ping, pack_request
from rtdetect.stream.sockets import resolve

SERVER, CLIENT = "192.0.2.1", "192.0.2.2"
# Someone else's program. It prints how each handshake ends.
HANDSHAKES = """
import sys, zmq, zmq.auth
from zmq.utils.monitor import recv_monitor_message

for kind, port in [(zmq.DEALER, 5570), (zmq.SUB, 5571)]:
    socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    for keys in sys.argv[2:]:
        pair = zmq.auth.load_certificate(f"{keys}/own.key_secret")
        socket.curve_publickey, socket.curve_secretkey = pair
        socket.curve_serverkey, _ = zmq.auth.load_certificate(f"{keys}/worker.key")
    monitor = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    socket.connect(f"tcp://{sys.argv[1]}:{port}")
    print(zmq.Event(recv_monitor_message(monitor)["event"]).name)
    socket.disable_monitor()
    monitor.close()
    socket.close()
"""
ADMITTED, TURNED_AWAY = ["HANDSHAKE_SUCCEEDED"] * 2, ["DISCONNECTED"] * 2
STATUSES = """
import http.client, sys

for path in sys.argv[2:]:
    connection = http.client.HTTPConnection(sys.argv[1], 8571)
    connection.request("GET", path, headers={"Host": "localhost:8571"})
    print(connection.getresponse().status)
"""


class Host:
    """A namespace without a name, which lasts only as long as its processes."""

    def __init__(self, stack):
        holder = [program("unshare"), "--net", "sh", "-c", "echo made; exec cat"]
        process = subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not stack.enter_context(process).stdout.readline():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("namespaces need root")
        self.pid = process.pid
        self._enter = [program("nsenter"), f"--net=/proc/{self.pid}/ns/net"]
        self.rtdetect = [*self._enter, *COMMAND]
        self.ip("link set lo up")

    def words(self, *command):
        """Run a command there, and return what it prints."""
        whole = [*self._enter, *map(str, command)]
        return subprocess.check_output(whole, text=True, timeout=PATIENCE_S).split()

    def ip(self, arguments):
        self.words(program("ip"), *arguments.split())

    def python(self, script, *arguments):
        return self.words(sys.executable, "-c", script, *arguments)


@pytest.fixture
def hosts():
    with ExitStack() as stack:
        server, client = Host(stack), Host(stack)
        server.ip(f"link add wire type veth peer name wire netns {client.pid}")
        for host, address in [(server, SERVER), (client, CLIENT)]:
            host.ip(f"address add {address}/24 dev wire")
            host.ip("link set wire up")
        yield server, client


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    """Where the worker's machine keeps its keys. There are none yet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RTDETECT_KEYS", str(tmp_path / "keys"))
    return tmp_path / "keys"


def test_by_default_everything_listens_on_loopback(hosts, start, tmp_path):
    server, client = hosts
    path = tmp_path / "service.toml"
    path.write_text("cameras.door.source = 'browser'")
    start("worker", command=client.rtdetect, RTDETECT_ADDRESS="").said("Listening")
    start("run", path, command=server.rtdetect).said("The page is at")
    for host, ports in [(server, {"8571", "5571"}), (client, {"5570", "5571"})]:
        listening = host.words(program("ss"), "--no-header", "-ltn")[3::5]
        addresses, found = zip(*(each.rsplit(":", 1) for each in listening), strict=True)
        assert set(addresses) == {"127.0.0.1"} and ports <= set(found)


def test_only_allowed_keys_cross_the_network(hosts, start, keys, tmp_path, greeting, expected):
    server, client = hosts
    assert "this machine, laptop, porch." in run("keys", "porch", "laptop").stdout
    everywhere = ("--listen", "0.0.0.0:5570", "--publish", "tcp://*:5571")
    worker = start("worker", *everywhere, command=server.rtdetect)
    worker.said("publishing on curve://0.0.0.0:5571")

    def on_client(name, *arguments):
        return start(*arguments, command=client.rtdetect, RTDETECT_KEYS=f"{name}-keys")

    subscribers = [
        on_client("laptop", "subscribe", f"tcp://{SERVER}:5571", "--json", "--since", 0),
        start(
            "subscribe", "curve://127.0.0.1:5571", "--json", "--since=0", command=server.rtdetect
        ),
    ]
    capture = on_client("porch", "capture", greeting, "--fast", "--worker", f"{SERVER}:5570")
    assert capture.finish() == 0
    for subscriber in subscribers:
        subscriber.reported(seq=expected[-1]["seq"])
        assert essence(subscriber.messages) == essence(expected)

    assert client.python(HANDSHAKES, SERVER) == TURNED_AWAY
    assert client.python(HANDSHAKES, SERVER, "porch-keys") == ADMITTED
    (keys / "allowed/porch.key").unlink()
    assert client.python(HANDSHAKES, SERVER, "porch-keys") == TURNED_AWAY
    worker.said(f"Refused {CLIENT}")
    (keys / "allowed/damaged.key").write_text("public-key = oops")
    admit(["garage"], tmp_path)
    assert client.python(HANDSHAKES, SERVER, "garage-keys") == ADMITTED
    # It is in the list, but expects another worker.
    shutil.copyfile("porch-keys/own.key", "garage-keys/worker.key")
    assert client.python(HANDSHAKES, SERVER, "garage-keys") == TURNED_AWAY
    assert worker.stop() == 0


def test_a_service_on_the_network_needs_its_token_and_keys(hosts, start, tmp_path, greeting):
    server, client = hosts
    admit(["laptop"], tmp_path)
    path = tmp_path / "service.toml"
    path.write_text(
        f"page.host = '0.0.0.0'\nevents.address = 'tcp://0.0.0.0:5571'\n"
        f"cameras.door = {{ source = '{greeting}', loop = true }}"
    )
    service = start("run", path, "--json", command=server.rtdetect)
    arguments = ("subscribe", f"{SERVER}:5571", "--json", "--since", 0)
    subscriber = start(*arguments, command=client.rtdetect, RTDETECT_KEYS="laptop-keys")
    token = service.wait_for(lambda: re.search(r"token=(\S+)\n", service.errors))[1]
    guarded = ["/", "/live", "/camera", "/events", "/metrics", "/metrics?token=wrong"]
    assert client.python(STATUSES, SERVER, *guarded) == ["401"] * len(guarded)
    assert client.python(STATUSES, SERVER, f"/metrics?token={token}") == ["200"]
    assert subscriber.reported(seq=1) == service.reported(seq=1)
    assert service.stop() == 0


def test_without_keys_nothing_runs_off_loopback(hosts, start, config, greeting):
    server, _ = hosts
    address = f"tcp://{SERVER}:5571"
    commands = [
        ("worker", "--listen", address),
        ("replay", greeting, "--publish", address),
        ("run", "--check", config("cameras.door.source = 'browser'", address=address)),
        ("capture", greeting, "--worker", address),
        ("subscribe", address),
    ]
    for process in [start(*each, command=server.rtdetect) for each in commands]:
        assert process.finish() == 2
        assert "rtdetect keys NAME" in process.errors


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "eth0", "127.0.0.1.test", "127.0.0.1;a"])
def test_whatever_may_not_be_loopback_needs_keys(host):
    with pytest.raises(InputError, match="needs keys"):
        resolve(f"tcp://{host}:5571", serving=True)


@pytest.mark.parametrize("address", ["5571", "localhost:5571", "tcp://[::1]:5571", "ipc://events"])
def test_loopback_needs_none(address):
    assert resolve(address, serving=True)[1] is None


def test_keys_are_private_and_never_replaced(keys, tmp_path, monkeypatch):
    (porch,) = admit(["porch"], tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.key*")}
    for secret in (keys / "own.key_secret", porch / "own.key_secret"):
        assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert "exists" in refusal("keys", "laptop", "porch")
    with pytest.raises(InputError, match="no good as a name"):
        admit(["../porch"], tmp_path)
    monkeypatch.setenv("RTDETECT_KEYS", str(porch))
    with pytest.raises(InputError, match="for connecting to another machine"):
        admit(["laptop"], tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.key*")} == before


@pytest.mark.parametrize("text", ["", "public-key", "public-key = ~~~~~", "public-key = #####"])
def test_a_damaged_key_is_refused(keys, tmp_path, text):
    admit([], tmp_path)
    (keys / "own.key_secret").write_text(text)
    with pytest.raises(InputError, match="no usable keys"):
        resolve("curve://127.0.0.1:5571", serving=True)


def test_the_worker_hangs_up_on_a_peer_with_no_greeting_as_a_browser_would_be(start):
    port = free_port()
    start("worker", "--listen", port, "--publish", free_address()).said("Listening")
    version, ping = pack_request(Ping(7))
    frames = [(b"", 0), (version, 1), (ping, 0)]  # ZMTP 1.0: an identity, then the message
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as peer:
        peer.sendall(b"".join(bytes([len(body) + 1, more]) + body for body, more in frames))
        answer = b""
        with suppress(ConnectionResetError):
            while ping not in answer and (more := peer.recv(4096)):
                answer += more
    assert ping not in answer
