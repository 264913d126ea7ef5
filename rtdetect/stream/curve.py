"""Encrypts a socket with CURVE, and admits only the allowed keys to one that is bound."""

import logging
import threading
from functools import lru_cache

import zmq

from rtdetect.stream.keys import Keys

ZAP_ADDRESS = "inproc://zeromq.zap.01"  # where libzmq asks whether to admit a peer: RFC 27

log = logging.getLogger(__name__)


def secure_server(socket: zmq.Socket[bytes], keys: Keys) -> None:
    _start_gate(socket.context, keys)  # first, since CURVE without one admits any key
    socket.curve_secretkey = keys.secret
    socket.curve_server = True


def secure_client(socket: zmq.Socket[bytes], keys: Keys) -> None:
    socket.curve_publickey, socket.curve_secretkey = keys.public, keys.secret
    socket.curve_serverkey = keys.worker


def _start_gate(context: zmq.Context[zmq.Socket[bytes]], keys: Keys) -> None:
    # Not pyzmq's authenticator, which must stop before the context: a moment without a guard.
    gate = context.socket(zmq.REP)
    gate.linger = 0
    try:
        gate.bind(ZAP_ADDRESS)
    except zmq.ZMQError as error:
        gate.close()
        if error.errno != zmq.EADDRINUSE:  # one gate serves all the sockets of a context
            raise
    else:
        threading.Thread(target=_keep_gate, args=(gate, keys), daemon=True).start()


def _keep_gate(gate: zmq.Socket[bytes], keys: Keys) -> None:
    try:
        while True:
            version, number, _, peer, _, mechanism, *key = gate.recv_multipart()
            # Only a loopback socket gets this far without CURVE.
            admitted = mechanism == b"NULL" or key[0] in (keys.public, *keys.allowed().values())
            gate.send_multipart([version, number, b"200" if admitted else b"400", b"", b"", b""])
            if not admitted:
                _report(peer.decode())
    except zmq.ContextTerminated:
        gate.close()


@lru_cache(maxsize=256)  # once for each, however often it tries
def _report(peer: str) -> None:
    log.warning("Refused %s, whose key is not allowed. `rtdetect keys NAME` makes one.", peer)
