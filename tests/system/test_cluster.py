"""A real Dask scheduler and real nodes. Every address is 127.0.0.1, or Dask looks for a route."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from urllib.request import urlopen

import pytest
import zmq
from distributed import Client
from faults import Witness, child
from harness import (
    GREETING,
    Process,
    assert_whole,
    ended,
    environment,
    essence,
    free_address,
    free_port,
    is_listening,
    parse,
    refusal,
    run,
    wait_for,
)

from rtdetect.capture.subtraction.segmenter import SHIPPED_WEIGHTS
from rtdetect.cluster.balance import moves
from rtdetect.recognition.model_file import load_models, save_models
from rtdetect.stream.protocol import Status, Tune, pack_request

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address"]


class Cluster:
    """Its processes have a working folder of their own, as those of other machines would."""

    def __init__(self, folder, stack):
        self.folder, self.nodes, self.processes = folder, {}, []
        self._stack, self._numbers = stack, count()
        self._port, self.http_port = free_port(), free_port()
        self.address = f"tcp://127.0.0.1:{self._port}"
        self.boot()

    def boot(self):
        listening = ["--port", self._port, *LOOPBACK, f"127.0.0.1:{self.http_port}"]
        self.scheduler = self._start("scheduler", *listening)
        self.scheduler.wait_for(lambda: is_listening(self._port))
        self.client = self._stack.enter_context(Client(self.address, set_as_default=False))

    def add_node(self, **env):
        port = free_port()
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", self.folder]
        listening = ["--worker-port", port, *LOOPBACK, "127.0.0.1:0"]
        address = f"tcp://127.0.0.1:{port}"
        self.nodes[address] = self._start("worker", self.address, *options, *listening, **env)
        return address

    def with_two_nodes(self):
        while len(self.nodes) < 2:
            self.add_node()
        wait_for(lambda: self.client.nthreads().keys() == self.nodes.keys())
        return self

    def kill(self, address):
        self.nodes.pop(address).kill()

    def running(self):
        return {address: len(keys) for address, keys in self.client.processing().items()}

    def is_idle(self):
        """Whether no task has a thread any more, which a cancelled one may."""
        return not any(self.client.run(lambda dask_worker: bool(dask_worker.active_keys)).values())

    def _start(self, *arguments, **env):
        stem = self.folder / f"dask{next(self._numbers)}"
        env = environment(DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="1", **env)
        self.processes.append(process := Process([*DASK, *arguments], stem, env, self.folder))
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(shared_cluster):
    return shared_cluster.with_two_nodes()


def test_an_archive_gives_the_events_of_one_machine_though_a_node_dies(
    cluster, start, greeting, expected, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names = [f"clip{number}" for number in range(6)]
    files = [shutil.copy(greeting, f"{name}.mp4") for name in names]
    (tmp_path / "bad.mp4").write_bytes(b"no video")
    address = free_address()
    with closing(Witness(address)) as witness:
        options = ["--json", "--cluster", cluster.address, "--publish", address]
        replay = start("replay", "bad.mp4", *files, *options)
        replay.wait_for(lambda: witness.statuses("clip2"))
        cluster.kill(replay.wait_for(lambda: [a for a, n in cluster.running().items() if n])[0])
        assert replay.finish() == 2
    assert_whole(replay.messages)
    assert [message["source"] for message in replay.messages] == [
        name for name in names for _ in expected
    ]
    assert essence(replay.messages, "source", "seq") == essence(expected, "source", "seq") * 6
    assert (
        f": Cannot read {tmp_path / 'bad.mp4'}" in replay.errors and "On the node" in replay.errors
    )
    assert "18 events in 64.6 s" in replay.errors


def test_the_users_models_and_segmenter_reach_the_nodes(cluster, greeting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = load_models()
    hmms = tuple(replace(hmm, activity=f"my/{hmm.activity}") for hmm in models.hmms)
    save_models(replace(models, hmms=hmms), tmp_path / "mine.npz")
    shutil.copy(SHIPPED_WEIGHTS, "mine.onnx")
    options = ["--models", "mine.npz", "--segmenter", "mine.onnx", "--cluster", cluster.address]
    found = ended(parse(run("replay", "--json", greeting, *options).stdout))
    assert found == [f"my/{activity}" for activity in GREETING]
    assert list(cluster.folder.rglob("rtdetect-*.onnx"))


def test_cameras_outlive_their_nodes_and_stop_with_the_client(
    cluster, start, config, plug_in, hurried_jpegs, clip
):
    names, port, address = ["door", "hall", "yard", "film"], free_port(), free_address()
    url = plug_in(hurried_jpegs, "me:hunter2").url.replace("//", "//me:hunter2@")
    text = "".join(f"cameras.{name}.source = '{url}'\n" for name in names[:3])
    text += f"cameras.film = {{ source = '{clip}', loop = true }}\ncameras.tab.source = 'browser'"
    path = config(text, port=port, address=address)
    service = start("run", path, "--json", "--cluster", cluster.address)

    def wait_until_spread(*counts):
        service.wait_for(lambda: sorted(cluster.running().values()) == sorted(counts))
        for name in names:
            witness.sees(name)

    with closing(Witness(address)) as witness:
        wait_until_spread(2, 2)
        assert "Keep the page open" in witness.loses("tab").detail  # so it is served here
        worker = child(service, "worker")
        ports = [each.laddr.port for each in worker.net_connections() if not each.raddr]
        (inbox,) = [each for each in ports if not address.endswith(f":{each}")]
        with zmq.Context.instance().socket(zmq.DEALER) as slider:
            slider.connect(f"tcp://127.0.0.1:{inbox}")
            slider.send_multipart(pack_request(Tune("door", 0.6)))
            witness.next(Status, "door", lambda status: status.sensitivity == 0.6)

        cluster.kill(next(iter(cluster.nodes)))
        wait_until_spread(4)
        assert service.errors.count("offline. Its node has gone") == 2

        # Dask gives up on the two tasks that have now lost two nodes.
        wave = witness.sees_a_wave_begin("door")
        cluster.kill(next(iter(cluster.nodes)))
        service.reported(id=wave.id, phase="end")
        cluster.with_two_nodes()
        wait_until_spread(2, 2)
        later = witness.sees_a_wave_begin("door")
        assert later.start > wave.time and witness.sees("door").sensitivity == 0.6
        for name in names:
            times = [status.time for status in witness.statuses(name)]
            assert times == sorted(times)

        with urlopen(f"http://127.0.0.1:{port}/metrics") as page:
            assert b'rtdetect_events_total{activity="wave_hand",source="door"}' in page.read()
        held = cluster.client.run_on_scheduler(
            lambda dask_scheduler: str(dask_scheduler._to_dict())
        )
        assert "rtdetect-camera" in held and "hunter2" not in held
        for each in (*service.popen.children(), *(node.popen for node in cluster.nodes.values())):
            assert {link.laddr.ip for link in each.net_connections()} == {"127.0.0.1"}

        child(service, "client", package="cluster").kill()
        service.said("The cluster process ended unexpectedly")
        witness.next(Status, "door", lambda status: status.state == "starting")
        wait_until_spread(2, 2)
        assert witness.sees("door").time > later.time
        assert service.stop(signal.SIGTERM) == 0
    wait_for(cluster.is_idle)
    assert_whole(service.messages)
    assert not any("hunter2" in each.errors for each in (service, *cluster.processes))


def test_a_node_with_another_version_is_named(cluster, greeting, tmp_path):
    (tmp_path / "rtdetect-0.0.1.dist-info").mkdir()
    (tmp_path / "rtdetect-0.0.1.dist-info/METADATA").write_text("Name: rtdetect\nVersion: 0.0.1\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    old = cluster.add_node(PYTHONPATH=path)
    wait_for(lambda: old in cluster.client.nthreads())
    message = refusal("replay", greeting, "--cluster", cluster.address)
    cluster.kill(old)
    assert f"The node {old} has rtdetect 0.0.1" in message


def test_a_cluster_that_cannot_be_used_gets_one_clear_message(start, config, greeting):
    absent = free_address()
    path = config(f"cameras.door.source = '{greeting}'")
    assert f"Cannot reach a Dask scheduler at {absent}" in refusal("run", path, "--cluster", absent)
    assert "like tls://" in refusal("replay", greeting, "--cluster", "")
    assert "Leave out --loop" in refusal("replay", greeting, "--loop", "--cluster", absent)
    hidden = (
        "import sys; sys.modules['distributed'] = None; import rtdetect.__main__ as m; m.main()"
    )
    bare = start("-c", hidden, "run", path, "--cluster", absent, command=[sys.executable])
    assert bare.finish() == 2 and ".[cluster]" in bare.errors


@pytest.mark.parametrize(
    ("threads", "cameras", "moved"),
    [
        ({"a": 1, "b": 1}, {"a": 3, "b": 2}, []),
        ({"a": 1, "b": 1, "c": 1}, {"a": 2, "b": 2}, [("a", "c")]),
        ({"a": 1, "b": 3}, {"a": 4}, [("a", "b")] * 3),
        ({}, {"a": 4}, []),
    ],
)
def test_no_more_cameras_move_than_must(threads, cameras, moved):
    assert list(moves(threads, cameras)) == moved
