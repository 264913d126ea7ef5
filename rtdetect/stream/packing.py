"""Silhouettes to and from their bit-packed form."""

import numpy as np

from rtdetect.silhouette import MAX_PEOPLE, MAX_SIDE_PX, Silhouette, SilhouetteFrame
from rtdetect.stream.protocol import PackedPerson, Tick


def pack(person: Silhouette) -> PackedPerson:
    (rows, columns), bits = person.mask.shape, np.packbits(person.mask).tobytes()
    return PackedPerson(
        person.track, (rows, columns), bits, person.origin, person.scale, person.box, person.cut
    )


def unpack(tick: Tick) -> SilhouetteFrame:
    """Raises ValueError for whatever the kernels, which check no bounds, must not see."""
    tracks = {person.track for person in tick.people}
    if len(tracks) != len(tick.people) or len(tracks) > MAX_PEOPLE:
        raise ValueError(f"a tick holds at most {MAX_PEOPLE} people, each with a track of its own")
    if tick.known < tick.time:
        raise ValueError("a tick cannot be known before its time")
    return SilhouetteFrame(tick.time, tick.known, tuple(map(_unpack_person, tick.people)))


def _unpack_person(person: PackedPerson) -> Silhouette:
    rows, columns = person.shape
    if max(rows, columns) > MAX_SIDE_PX or len(person.bits) != (rows * columns + 7) // 8:
        raise ValueError(f"{len(person.bits)} bytes are no {columns}x{rows} silhouette")
    bits = np.unpackbits(np.frombuffer(person.bits, np.uint8), count=rows * columns)
    mask = bits.reshape(rows, columns)
    return Silhouette(person.track, mask, person.origin, person.scale, person.box, person.cut)
