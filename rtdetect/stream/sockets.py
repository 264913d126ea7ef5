"""Opens ZeroMQ sockets, with messages for the ways that can fail."""

from collections.abc import Iterator

import zmq

from rtdetect.errors import InputError

ANY_LOOPBACK_PORT = "tcp://127.0.0.1:*"
Socket = zmq.Socket[bytes]


class AddressTaken(InputError):
    pass


def open_socket(kind: int, **options: int) -> Socket:
    socket: Socket = zmq.Context.instance().socket(kind)
    for name, value in {"linger": 0, **options}.items():
        setattr(socket, name, value)
    return socket


def bind(socket: Socket, address: str) -> str:
    """Return the address as bound, with its port filled in."""
    try:
        socket.bind(_complete(address).replace("//localhost:", "//127.0.0.1:"))
    except zmq.ZMQError as error:
        if error.errno == zmq.EADDRINUSE:
            raise AddressTaken(
                f"{address} is taken. Stop the other rtdetect, or choose another address."
            ) from None
        raise _unusable(address, error) from None
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def connect(socket: Socket, address: str) -> None:
    try:
        socket.connect(_complete(address))
    except zmq.ZMQError as error:
        socket.close()
        raise _unusable(address, error) from None


def waiting(socket: Socket) -> Iterator[list[bytes]]:
    """Yield the messages that have arrived."""
    while int(socket.get(zmq.EVENTS)) & int(zmq.POLLIN):
        yield socket.recv_multipart()


def _complete(address: str) -> str:
    if address.isdigit():
        return f"tcp://127.0.0.1:{address}"
    return address if "://" in address else f"tcp://{address}"


def _unusable(address: str, error: zmq.ZMQError) -> InputError:
    cause = zmq.strerror(error.errno or 0)
    return InputError(f"Cannot use {address} ({cause}). Write it like tcp://127.0.0.1:5571.")
