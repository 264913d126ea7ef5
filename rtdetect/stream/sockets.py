"""Opens ZeroMQ sockets: in the clear on loopback, and with keys anywhere else."""

import ipaddress
import re
from collections.abc import Iterator

import zmq

from rtdetect.errors import InputError
from rtdetect.stream.curve import secure_client, secure_server
from rtdetect.stream.keys import Keys, load_keys

ANY_LOOPBACK_PORT = "tcp://127.0.0.1:*"
Socket = zmq.Socket[bytes]
_POLLIN, _SNDMORE = int(zmq.POLLIN), int(zmq.SNDMORE)  # arithmetic on enums costs more than a send
_ADDRESS = re.compile(r"(?:(?P<scheme>tcp|curve)://)?(?P<host>[^/]+):(?P<port>[0-9]+|\*)")


class AddressTaken(InputError):
    pass


def open_socket(kind: int, **options: int) -> Socket:
    socket: Socket = zmq.Context.instance().socket(kind)
    for name, value in {"linger": 0, **options}.items():
        setattr(socket, name, value)
    return socket


def bind(socket: Socket, address: str) -> str:
    """Return the address as bound, with its port filled in."""
    endpoint, keys = resolve(address, serving=True)
    # This also turns away ZMTP 1.0, which is so lax that a web site's POST can pass for a peer.
    socket.zap_domain = b"rtdetect"
    socket.ipv6 = "[" in endpoint
    if keys:
        secure_server(socket, keys)
    try:
        socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
    except zmq.ZMQError as error:
        if error.errno == zmq.EADDRINUSE:
            raise AddressTaken(
                f"{address} is taken. Stop the other rtdetect, or choose another address."
            ) from None
        raise _unusable(address, zmq.strerror(error.errno or 0)) from None
    bound = socket.getsockopt_string(zmq.LAST_ENDPOINT)
    return bound.replace("tcp://", "curve://") if keys else bound


def connect(socket: Socket, address: str) -> None:
    try:
        endpoint, keys = resolve(address, serving=False)
        socket.ipv6 = "[" in endpoint
        if keys:
            secure_client(socket, keys)
        socket.connect(endpoint.replace("//0.0.0.0:", "//127.0.0.1:").replace("[::]", "[::1]"))
    except zmq.ZMQError as error:
        socket.close()
        raise _unusable(address, zmq.strerror(error.errno or 0)) from None
    except InputError:
        socket.close()
        raise


def resolve(address: str, *, serving: bool) -> tuple[str, Keys | None]:
    """Return ZeroMQ's form of an address, and the keys that it needs, or raise InputError."""
    if address.startswith(("ipc://", "inproc://")):
        return address, None
    parts = _ADDRESS.fullmatch(f"127.0.0.1:{address}" if address.isdigit() else address)
    if not parts:
        raise _unusable(address, "not a host and a port")
    endpoint = f"tcp://{parts['host']}:{parts['port']}"
    if parts["scheme"] != "curve" and is_loopback(parts["host"]):
        return endpoint, None
    try:
        return endpoint, load_keys(serving=serving)
    except InputError as error:
        raise InputError(f"{address} needs keys, as does all but loopback. {error}") from None


def waiting(socket: Socket) -> Iterator[list[bytes]]:
    """Yield the messages that have arrived. It reads no socket option, since those are slow."""
    while zmq.zmq_poll([(socket, _POLLIN)], 0):
        parts = [socket.recv(copy=False)]
        while parts[-1].more:
            parts.append(socket.recv(copy=False))
        yield [part.bytes for part in parts]


def send_parts(socket: Socket, parts: list[bytes], flags: int = 0) -> None:
    """As `send_multipart`, at a third of the cost."""
    for part in parts[:-1]:
        socket.send(part, flags | _SNDMORE)
    socket.send(parts[-1], flags)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _unusable(address: str, cause: str) -> InputError:
    return InputError(f"Cannot use {address} ({cause}). Write it like tcp://127.0.0.1:5571.")
