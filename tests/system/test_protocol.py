"""The worker, spoken to with plain pyzmq and msgpack as docs/protocol.md describes."""

import msgpack
import numpy as np
import pytest
import zmq
from harness import PATIENCE_S, free_address
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rtdetect.silhouette import MAX_SIDE_PX, Silhouette
from rtdetect.stream import protocol
from rtdetect.stream.packing import pack, unpack
from rtdetect.stream.protocol import Status, Tick
from rtdetect.stream.subscriber import Subscription

PERSON = {
    "track": 1,
    "shape": [60, 16],
    "bits": b"\xff" * 120,
    "origin": [0, 0],
    "scale": 1.0,
    "box": [0, 0, 16, 60],
    "cut": [False] * 4,
}
STATUS = {"source": "door", "state": "online", "live": True, "sensitivity": 0.5}
REPORT = {"type": "report", "session": "s", "status": STATUS, "activities": None, "zones": {}}


def tick(seq, **changes):
    times = {"time": seq / 15, "known": seq / 15, "sent": 1000.0 + seq, "age": 0.0}
    names = {"type": "tick", "session": "s", "source": "door"}
    return {**names, "seq": seq, **times, "size": [64, 64], "people": [PERSON]} | changes


@settings(deadline=None, suppress_health_check=list(HealthCheck))
@given(arrays(bool, st.tuples(st.integers(1, MAX_SIDE_PX), st.integers(1, MAX_SIDE_PX))))
def test_a_silhouette_crosses_the_wire_at_a_bit_a_pixel(mask):
    sent = Silhouette(3, mask.view(np.uint8), (-5, 7), 0.3, (1, 2, 3, 4), (True, False) * 2)
    parts = protocol.pack_request(Tick("s", "door", 1, 0.5, 0.6, (640, 480), 0, 0, [pack(sent)]))
    (got,) = unpack(protocol.unpack_request(parts)).people
    assert len(parts[1]) < mask.size / 8 + 200
    assert np.array_equal(got.mask, mask)
    assert pack(got) == pack(sent)


class Peer:
    def __init__(self, socket, subscription, process):
        self.socket, self.subscription, self.process = socket, subscription, process

    def send(self, *messages):
        for message in messages:
            self.socket.send_multipart([b"v1", msgpack.packb(message)])

    def status(self):
        while not isinstance(message := self.subscription.receive(1), Status):
            assert self.process.popen.poll() is None, self.process.errors
        return message


@pytest.fixture
def peer(start):
    silhouettes, events = free_address(), free_address()
    process = start("worker", "--listen", silhouettes, "--publish", events)
    with (
        zmq.Context.instance().socket(zmq.DEALER) as socket,
        Subscription(events, statuses=True) as subscription,
    ):
        socket.linger, socket.rcvtimeo = 0, PATIENCE_S * 1000
        socket.connect(silhouettes)
        process.wait_for(lambda: subscription.receive(0.1) or subscription.head)
        subscription.catch_up()  # its answer shows that all our subscriptions have arrived
        process.wait_for(lambda: subscription.receive(0.1) or subscription.caught_up)
        yield Peer(socket, subscription, process)


def test_malformed_messages_are_skipped_and_the_next_is_served(peer):
    bad_people = [
        {"bits": b"\xff"},
        {"shape": [500, 8], "bits": b"\xff" * 500},
        {"shape": [0, 0], "bits": b""},
        {"scale": float("nan")},
        {"scale": 0.0},
        {"origin": [2**40, 0]},
    ]
    peer.send(REPORT, tick(5))
    peer.send(*(tick(6, people=[PERSON | change]) for change in bad_people))
    peer.send(tick(6, people=[PERSON] * 2), tick(6, time=float("inf")), tick(4), tick(6, known=0))
    peer.send({"type": "tune", "source": None, "sensitivity": 7}, {"type": "other"}, [1], None)
    peer.socket.send_multipart([b"v2", msgpack.packb(tick(6))])
    peer.socket.send(b"\xc1")
    peer.send(tick(6), {"type": "ping", "number": 9})
    assert msgpack.unpackb(peer.socket.recv_multipart()[1]) == {"type": "ping", "number": 9}
    assert "Skipped a message (16 so far)" in peer.process.errors


@pytest.mark.parametrize(("live", "dropped"), [(True, 3), (False, 2)])
def test_lost_ticks_are_counted_and_only_live_ones_go_stale(peer, live, dropped):
    report = REPORT | {"status": STATUS | {"live": live}}
    peer.send(report, tick(1), tick(4, sent=5000.0), tick(5, sent=4990.0), report)
    assert [peer.status().dropped for _ in range(2)] == [0, dropped]


def test_a_batch_is_served_tick_by_tick_past_a_bad_one(peer):
    ticks = [tick(1), tick(2, known=0), tick(3), tick(6)]
    too_many = [tick(seq) for seq in range(20, 21 + protocol.TICKS_PER_BATCH)]
    peer.send(REPORT, *({"type": "batch", "ticks": each} for each in (ticks, too_many)), REPORT)
    assert [peer.status().dropped for _ in range(2)] == [0, 3]


def test_a_capture_that_falls_silent_is_reported_offline(peer):
    peer.send(REPORT)
    assert [peer.status().state for _ in range(2)] == ["online", "offline"]


def test_an_oversized_message_is_counted_or_hung_up_on_and_the_next_is_served(peer):
    ping = {"type": "ping", "number": 1}
    peer.send(ping | {"padding": bytes(protocol.MAX_REQUEST_BYTES)}, ping)
    assert msgpack.unpackb(peer.socket.recv_multipart()[1]) == ping
    assert "over the limit" in peer.process.errors

    with peer.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups:
        peer.send(ping | {"padding": bytes(protocol.MAX_MESSAGE_BYTES)})
        peer.process.wait_for(lambda: hang_ups.poll(100))
        peer.socket.disable_monitor()
    # What was on its way when the line dropped is lost.
    peer.process.wait_for(lambda: peer.send(ping) or peer.socket.poll(100))
    assert msgpack.unpackb(peer.socket.recv_multipart()[1]) == ping
