"""The worker process: takes silhouettes from any number of captures, and publishes events."""

import logging
import threading
import time
from collections.abc import Callable
from itertools import islice

import zmq

from rtdetect.stream import protocol
from rtdetect.stream.child import reply, serve_parent
from rtdetect.stream.jobs import Bound, WorkerJob
from rtdetect.stream.journal import Journal
from rtdetect.stream.publisher import Publisher, publishing_socket
from rtdetect.stream.sockets import (
    ANY_LOOPBACK_PORT,
    AddressTaken,
    Socket,
    bind,
    open_socket,
    send_parts,
    waiting,
)
from rtdetect.stream.startup import loading_kernels

WAKE_MS = 100
BEAT_EVERY_S = 1.0
REQUESTS_PER_TURN = 256  # then subscribers and the stop get a look-in

log = logging.getLogger("rtdetect.worker")


def run(job: WorkerJob, stop: threading.Event, announce: Callable[[Bound], None] = reply) -> int:
    """Serve until `stop` is set, then end the open events."""
    inbox = open_socket(zmq.ROUTER, maxmsgsize=protocol.MAX_MESSAGE_BYTES)
    outbox = publishing_socket()
    listening, publishing = bind(inbox, job.listen), _bind_events(outbox, job.publish)
    publisher = Publisher(outbox, Journal(job.journal))
    announce(Bound(listening, publishing, publisher.opened))

    # Only now: subscribers that were waiting connect while numba loads, and so miss nothing.
    with loading_kernels(stop):
        from rtdetect.stream.sessions import Sessions

        sessions = Sessions(job, publisher)
    poller = zmq.Poller()
    poller.register(inbox, zmq.POLLIN)
    poller.register(outbox, zmq.POLLIN)
    beaten_s = time.monotonic()
    try:
        while not stop.is_set():
            ready = dict(poller.poll(WAKE_MS))
            if outbox in ready:
                publisher.answer()
            publisher.hold()
            requests = islice(waiting(inbox), REQUESTS_PER_TURN)
            answers = [(sender, sessions.serve(parts)) for sender, *parts in requests]
            publisher.release()
            for sender, answer in answers:  # only now, since a ping says that all before it is out
                if answer:
                    send_parts(inbox, [sender, *protocol.pack_request(answer)])
            if time.monotonic() - beaten_s >= BEAT_EVERY_S:
                beaten_s = time.monotonic()
                publisher.beat()
                sessions.expire()
    finally:
        sessions.close()
        publisher.close()
        inbox.close()
        outbox.context.term()  # waits, within the linger time, for the last events to leave
    return 0


def _bind_events(socket: Socket, address: str | None) -> str:
    try:
        return bind(socket, address or protocol.EVENTS_ADDRESS)
    except AddressTaken:
        if address:
            raise
    other = bind(socket, ANY_LOOPBACK_PORT)
    log.warning("%s is taken, so events are published on %s.", protocol.EVENTS_ADDRESS, other)
    return other


if __name__ == "__main__":
    serve_parent(run)
