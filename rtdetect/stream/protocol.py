"""Every message on the wire, and its limits. docs/protocol.md is the reference."""

from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from rtdetect.events import Event
from rtdetect.sources import MAX_NAME_LENGTH

VERSION = b"v1"
EVENTS_ADDRESS = "tcp://127.0.0.1:5571"
SILHOUETTES_ADDRESS = "tcp://127.0.0.1:5570"
MAX_MESSAGE_BYTES = 1 << 20

EVENT_TOPIC = VERSION + b"/event/"
STATUS_TOPIC = VERSION + b"/status/"
HEAD_TOPIC = VERSION + b"/head/"
SINCE_TOPIC = VERSION + b"/since/"

# Bounds also keep out NaN, which fails every comparison.
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Pixels = Annotated[int, Meta(ge=-(2**16), le=2**16)]
Length = Annotated[int, Meta(ge=1, le=2**16)]
State = Literal["starting", "learning", "online", "relearning", "offline", "ended"]


class Status(Struct, frozen=True, kw_only=True):
    """A camera's condition. The capture process fills most of it in, and the worker the rest."""

    source: Name
    state: State
    detail: str = ""  # why it is offline
    live: bool
    time: Seconds = 0.0
    duration: Seconds | None = None
    people: Count = 0
    legs_hidden: bool = False
    dark: bool = False
    fps: Seconds = 0.0
    frames: Count = 0
    dropped: Count = 0
    delay_ms: Seconds = 0.0
    sensitivity: Share

    @property
    def seeing(self) -> bool:
        return self.state in ("learning", "online", "relearning")


# To the worker. A session is one capture of one source, from its first Report to `ended`.


class Report(Struct, tag="report"):
    """Sent first, and again every half second, so that a restarted worker can pick it up."""

    session: Name
    status: Status
    activities: tuple[str, ...] | None
    zones: dict[str, tuple[tuple[Share, Share], ...]]


class PackedPerson(Struct):
    track: Count
    shape: tuple[Length, Length]  # rows, columns
    bits: bytes
    origin: tuple[Pixels, Pixels]
    scale: Annotated[float, Meta(ge=1e-4, le=1e3)]
    box: tuple[Pixels, Pixels, Pixels, Pixels]
    cut: tuple[bool, bool, bool, bool]


class Tick(Struct, tag="tick"):
    session: Name
    source: Name
    seq: Count
    time: Seconds
    known: Seconds
    size: tuple[Length, Length]
    sent: Seconds  # on the sender's monotonic clock
    age: Seconds  # from capture to sending
    people: list[PackedPerson]


class Flush(Struct, tag="flush"):
    session: Name


class Ping(Struct, tag="ping"):
    """Sent back once everything before it has been served."""

    number: Count


class Tune(Struct, tag="tune"):
    source: Name | None  # None for all
    sensitivity: Share


Request = Report | Tick | Flush | Ping | Tune


# From the worker, besides Event and Status.


class Head(Struct, frozen=True):
    """Where the journal stands."""

    journal: str
    last: Count
    opened: Count  # `last` when this worker started
    uptime: Seconds
    closed: bool  # the worker's last word


class Backlog(Struct, frozen=True):
    head: Head
    since: Count
    events: list[Event]


T = TypeVar("T")
encode = msgspec.msgpack.Encoder().encode
_requests = msgspec.msgpack.Decoder(Request)


def decode(body: bytes, kind: type[T]) -> T:
    """Raises ValueError for anything but a well-formed message of this kind."""
    return msgspec.msgpack.decode(body, type=kind)


def pack_request(request: Request) -> list[bytes]:
    return [VERSION, encode(request)]


def unpack_request(parts: list[bytes]) -> Request:
    """Raises ValueError for anything but a well-formed request."""
    if len(parts) != 2 or parts[0] != VERSION:
        raise ValueError(f"not a message of protocol {VERSION.decode()}")
    try:
        return _requests.decode(parts[1])
    except RecursionError:
        raise ValueError("nested too deeply") from None


def event_topic(event: Event, journal: str) -> bytes:
    return EVENT_TOPIC + f"{event.activity}/{journal}".encode()


def since_topic(seq: int) -> bytes:
    return SINCE_TOPIC + b"%d/" % seq
