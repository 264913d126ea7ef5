"""Every message on the wire, and its limits. docs/protocol.md is the reference."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
from msgspec import Meta, Struct

from rtdetect.events import Event
from rtdetect.sources import MAX_NAME_LENGTH, Source

VERSION = b"v1"
EVENTS_ADDRESS = "tcp://127.0.0.1:5571"
SILHOUETTES_ADDRESS = "tcp://127.0.0.1:5570"
MAX_MESSAGE_BYTES = 1 << 20  # ZeroMQ hangs up on a larger one, unread
MAX_REQUEST_BYTES = 1 << 18  # the fullest tick takes 17 KB, so a batch fits
TICKS_PER_BATCH = 12
MAX_SECONDS = 1e10
MAX_COUNT = 2**53
MAX_ZONES = 256
MAX_DETAIL_LENGTH = 20_000

EVENT_TOPIC = VERSION + b"/event/"
STATUS_TOPIC = VERSION + b"/status/"
HEAD_TOPIC = VERSION + b"/head/"
SINCE_TOPIC = VERSION + b"/since/"

# Bounds also keep out NaN, which fails every comparison.
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_SECONDS)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Pixels = Annotated[int, Meta(ge=-(2**16), le=2**16)]
Length = Annotated[int, Meta(ge=1, le=2**16)]
State = Literal["starting", "learning", "online", "relearning", "offline", "ended"]


class Status(Struct, frozen=True, kw_only=True):
    """A camera's condition. The capture process fills most of it in, and the worker the rest."""

    source: Name
    state: State
    detail: Annotated[str, Meta(max_length=MAX_DETAIL_LENGTH)] = ""  # why it is offline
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
    worst_delay_ms: Seconds = 0.0  # since the previous status
    sensitivity: Share

    @classmethod
    def of(cls, source: Source, time_s: float = 0.0) -> "Status":
        """The status of a source that is about to start."""
        return cls(
            source=source.name,
            state="starting",
            live=source.live,
            time=time_s,
            sensitivity=source.sensitivity,
        )

    @property
    def seeing(self) -> bool:
        return self.state in ("learning", "online", "relearning")

    @property
    def condition(self) -> tuple[object, ...]:
        """A change in this is reported at once."""
        return self.state, self.detail, self.people

    def lost(self, detail: str, state: State = "offline") -> "Status":
        """What to say for a source whose capture can no longer say anything."""
        return msgspec.structs.replace(
            self, state=state, detail=detail, people=0, fps=0, worst_delay_ms=0
        )


# To the worker. A session is one capture of one source, from its first Report to `ended`.


class Report(Struct, tag="report"):
    """Sent first, and again every half second, so that a restarted worker can pick it up."""

    session: Name
    status: Status
    activities: tuple[str, ...] | None
    zones: Annotated[dict[Name, tuple[tuple[Share, Share], ...]], Meta(max_length=MAX_ZONES)]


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


class Batch(Struct, tag="batch"):
    """For a file played flat out: a message costs more than the tick in it."""

    ticks: Annotated[list[Tick], Meta(max_length=TICKS_PER_BATCH)]


class Flush(Struct, tag="flush"):
    session: Name


class Ping(Struct, tag="ping"):
    """Sent back once everything before it has been served."""

    number: Count


class Tune(Struct, tag="tune"):
    source: Name | None  # None for all
    sensitivity: Share


class Claim(Struct, tag="claim"):
    """Asks for the next file of a replay. It is sent back with that file's place in the list."""

    turn: Count | None = None  # None in the answer: ask again later


class Relay(Struct, tag="relay"):
    """From a cluster: a source's status or, if there are any, events that follow that status."""

    status: Status
    events: list[Event] = []


Request = Report | Tick | Batch | Flush | Ping | Tune | Claim | Relay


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
_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


def decode(body: bytes, kind: type[T]) -> T:
    """Raises ValueError for anything but a well-formed message of this kind."""
    try:
        return cast(T, _decoder(kind).decode(body))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)[:MAX_NAME_LENGTH]) from None  # it may quote the message


def pack_request(request: Request) -> list[bytes]:
    return [VERSION, encode(request)]


def unpack_request(parts: list[bytes]) -> Request:
    """Raises ValueError for anything but a well-formed request."""
    if len(parts) != 2 or parts[0] != VERSION:
        raise ValueError(f"not a message of protocol {VERSION.decode()}")
    if len(parts[1]) > MAX_REQUEST_BYTES:
        raise ValueError(f"{len(parts[1])} bytes are over the limit of {MAX_REQUEST_BYTES}")
    return decode(parts[1], cast(type[Request], Request))


def event_topic(event: Event, journal: str) -> bytes:
    # Or the prefix that selects the activity `sit` would select `sit/stand` too.
    activity = event.activity.replace("%", "%25").replace("/", "%2F")
    return EVENT_TOPIC + f"{activity}/{journal}".encode()


def since_topic(seq: int) -> bytes:
    return SINCE_TOPIC + b"%d/" % seq
