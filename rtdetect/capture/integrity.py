"""Tells a broken file from a whole one, where FFmpeg skips a part or just reports the end.

It goes by sizes in bytes, since the durations and frame counts of whole files often lie.
"""

from pathlib import Path

HEAD_BYTES = 256
# The ids of Matroska's elements.
SEGMENT, CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")
TIMESTAMP, BLOCK, BLOCK_GROUP = b"\xe7", b"\xa3", b"\xa0"
ELEMENT_HEAD_BYTES = 20  # enough for an id, a size and a timestamp
TS_SYNC, TS_PACKET_BYTES = b"G", (188, 204)


def is_cut_off(path: Path, format_name: str) -> bool:
    if not path.is_file():  # a pipe has no size, and cannot be read twice
        return False
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        file.seek(max(0, size - max(TS_PACKET_BYTES)))
        tail = file.read()
    match format_name:
        case "matroska,webm":
            return size < _matroska_bytes(head)
        case "avi":
            return size < _riff_bytes(head)
        case "mpegts":
            return not any(tail[-length:].startswith(TS_SYNC) for length in TS_PACKET_BYTES)
    return False


def broken_stamp(path: Path, format_name: str) -> int | None:
    """The timestamp after which a Matroska file's elements first fail to follow each other."""
    if format_name != "matroska,webm" or not path.is_file():
        return None
    place = cluster_stamp = stamp = 0
    with path.open("rb") as file:
        promised = _matroska_bytes(file.read(HEAD_BYTES))
        end = promised or path.stat().st_size
        while place < end:
            file.seek(place)
            head = file.read(ELEMENT_HEAD_BYTES)
            kind = head[: _width(head)]
            length, rest = _element_length(head[len(kind) :])
            place += len(head) - len(rest)
            if kind in (SEGMENT, CLUSTER):
                continue  # into it
            if len(kind) > len(SEGMENT) or length is None or (place := place + length) > end:
                # A recording that was never closed stops wherever its last write did.
                is_last = kind in (BLOCK, BLOCK_GROUP) or len(head) < ELEMENT_HEAD_BYTES
                return None if is_last and not promised else stamp
            if kind == TIMESTAMP:
                cluster_stamp = stamp = int.from_bytes(rest[:length])
            elif kind == BLOCK:
                stamp = cluster_stamp + int.from_bytes(rest[1:3], signed=True)
    return None


def _matroska_bytes(head: bytes) -> int:
    """The size that the header promises, or 0 if it was written before that was known."""
    length, rest = _element_length(head.partition(SEGMENT)[2])
    return 0 if length is None else len(head) - len(rest) + length


def _element_length(data: bytes) -> tuple[int | None, bytes]:
    """Return the length, or None if it is unknown, and the bytes after it."""
    width = _width(data)
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(data[:width]) & unknown
    return None if length == unknown or width > len(data) else length, data[width:]


def _width(data: bytes) -> int:
    """The leading zeros say how many more bytes a Matroska number has."""
    return 9 - int.from_bytes(data[:1]).bit_length()


def _riff_bytes(head: bytes) -> int:
    # Without the 8 bytes before it, which some writers count in.
    length = int.from_bytes(head[4:8], "little")
    return 0 if length == 0xFFFFFFFF else length
