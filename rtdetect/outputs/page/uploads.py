"""Limits on the pictures that a browser sends, checked before anything decodes them."""

import struct

MAX_UPLOAD_BYTES = 1 << 21
MIN_SIDE, MAX_SIDE = 16, 1920
MAX_PICTURES_PER_S = 120
MAX_PIXELS_PER_S = 1920 * 1080 * 30
REFUSAL = f"Send JPEG pictures of {MIN_SIDE} to {MAX_SIDE} pixels a side."

_START = b"\xff\xd8"
_FRAME_MARKERS = {0xFFC0, 0xFFC1, 0xFFC2}  # baseline, extended, progressive
# Tables, a restart interval, a comment, metadata. A decoder may not skip any other as we would.
_SKIPPED_MARKERS = {0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)}
_MAX_SEGMENTS = 64
_SEGMENT = struct.Struct(">HHxHH")  # marker, length; and in a frame's header, height and width


def turn_s(jpeg: bytes) -> float | None:
    """How long the next picture has to wait after this one. None if this one is refused."""
    size = _declared_size(jpeg)
    if size is None or min(size) < MIN_SIDE or max(size) > MAX_SIDE:
        return None
    return max(1 / MAX_PICTURES_PER_S, size[0] * size[1] / MAX_PIXELS_PER_S)


def _declared_size(jpeg: bytes) -> tuple[int, int] | None:
    """A few bytes can declare gigabytes of pixels, and OpenCV cannot read a header alone."""
    if not jpeg.startswith(_START):
        return None
    offset = len(_START)
    for _ in range(_MAX_SEGMENTS):
        if offset + _SEGMENT.size > len(jpeg):
            break
        marker, length, height, width = _SEGMENT.unpack_from(jpeg, offset)
        if marker in _FRAME_MARKERS:
            return width, height
        if marker not in _SKIPPED_MARKERS:
            break
        offset += 2 + length
    return None
