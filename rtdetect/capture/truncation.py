"""Tells a file that was cut off from one that is whole, where FFmpeg just reports the end.

It goes by sizes in bytes, since the durations and frame counts of whole files often lie.
"""

from pathlib import Path

HEAD_BYTES = 256
MATROSKA_SEGMENT = bytes.fromhex("18538067")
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


def _matroska_bytes(head: bytes) -> int:
    """The size that the header promises, or 0 if it was written before that was known."""
    _, _, rest = head.partition(MATROSKA_SEGMENT)
    if not rest:
        return 0
    width = 9 - rest[0].bit_length()  # the leading zeros say how many more bytes the number has
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(head) - len(rest) + width + length


def _riff_bytes(head: bytes) -> int:
    # Without the 8 bytes before it, which some writers count in.
    length = int.from_bytes(head[4:8], "little")
    return 0 if length == 0xFFFFFFFF else length
