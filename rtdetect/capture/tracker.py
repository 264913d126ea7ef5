"""Follows each body from mask to mask and gives it a lasting number."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from msgspec import Struct

from rtdetect.capture.people import MOSTLY, PEER_AREA, Body, find_bodies
from rtdetect.capture.pieces import Pieces, find_pieces
from rtdetect.silhouette import MAX_PEOPLE, Box, Mask

LOST_S = 1.0  # a track outlives a gap this long
ESTABLISHED_S = 0.5  # a younger track may be a stray piece, and is not worth abstaining for
HIDDEN_S = 2.0  # a merged body no larger than one person is one person after this long
MERGED_AREA = 1.25  # times the larger person's area
MAX_JUMP = 0.6  # body lengths between one sighting and the next
SPEED_MEMORY_S = 0.3
_TRACK = attrgetter("track")


class Person(Struct, frozen=True):
    track: int
    box: Box  # in the mask's pixels
    mask: Mask  # of the box, with this person's pixels only
    area: int
    overlapped: bool  # merged with another person: the box and the mask are those of both


@dataclass(slots=True)
class _Track:
    number: int
    body: Body  # when last seen alone
    born_s: float
    alone_s: float
    seen_s: float
    distinct_s: float  # when there was last evidence of this person, apart from any other
    speed_px_s: float = 0.0
    merged: Body | None = None

    @property
    def established(self) -> bool:
        return self.alone_s - self.born_s >= ESTABLISHED_S

    def distance(self, body: Body, time_s: float) -> float:
        """In body lengths, with a penalty for a change of size."""
        own, place = self.body, self.merged or self.body
        expected_x = own.centre_x + self.speed_px_s * (time_s - self.alone_s)
        expected_x = min(max(expected_x, place.left), place.right)
        offset = abs(body.centre_x - expected_x) + abs(body.bottom - own.bottom) / 2
        resize = 1 - min(body.area, own.area) / max(body.area, own.area)
        return offset / max(own.length, body.length) + resize / 2

    def reaches(self, body: Body) -> bool:
        place = self.merged or self.body
        return place.is_within(MAX_JUMP * max(place.length, body.length), body)

    def follow(self, body: Body, time_s: float) -> None:
        step_s = time_s - self.alone_s
        if step_s > 0:
            speed_px_s = (body.centre_x - self.body.centre_x) / step_s
            self.speed_px_s += (speed_px_s - self.speed_px_s) * min(step_s / SPEED_MEMORY_S, 1)
        self.body, self.merged = body, None
        self.alone_s = self.seen_s = self.distinct_s = time_s


class Tracker:
    """Turns a stream of masks into people. Track numbers start at 1 and are never reused."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._last_number = 0

    def update(self, mask: Mask, time_s: float) -> list[Person]:
        """Return the people in a (row, column) mask, in the order of their track numbers."""
        return self.follow(find_pieces(np.require(mask, np.uint8, ["C", "W"])), time_s)

    def follow(self, pieces: Pieces, time_s: float) -> list[Person]:
        """The same, for a mask that has been split already."""
        self._tracks = [track for track in self._tracks if time_s - track.seen_s <= LOST_S]
        if not pieces:
            return []
        known = [track.body for track in self._tracks if track.established and not track.merged]
        bodies = find_bodies(pieces, min(pieces.shape), known)[:MAX_PEOPLE]
        people = []
        for body, tracks in zip(bodies, self._assign(bodies, time_s), strict=True):
            box, owners = body.box, self._settle(body, tracks, time_s)
            crop = pieces.crop(body.pieces, box)
            for track in owners:
                people.append(Person(track.number, box, crop, body.area, len(owners) > 1))
        people.sort(key=_TRACK)
        return people[:MAX_PEOPLE]

    def _assign(self, bodies: list[Body], time_s: float) -> list[list[_Track]]:
        """Give each body its nearest track, then any track left over that it has swallowed."""
        if len(bodies) == len(self._tracks) == 1:  # as in most pictures: nothing to compare
            return [self._tracks[:] if self._tracks[0].reaches(bodies[0]) else []]
        pairs = sorted(
            (track.distance(body, time_s), track_index, body_index)
            for track_index, track in enumerate(self._tracks)
            for body_index, body in enumerate(bodies)
            if track.reaches(body)
        )
        assigned: list[list[_Track]] = [[] for _ in bodies]
        free = dict(enumerate(self._tracks))
        for _, track_index, body_index in pairs:
            if track_index in free and not assigned[body_index]:
                assigned[body_index].append(free.pop(track_index))
        for _, track_index, body_index in pairs:
            if (track := free.get(track_index)) is not None:
                place, body = track.merged or track.body, bodies[body_index]
                if place.covered_by(body) > MOSTLY:
                    assigned[body_index].append(free.pop(track_index))
        return assigned

    def _settle(self, body: Body, tracks: list[_Track], time_s: float) -> list[_Track]:
        """Return the tracks that a body stands for, and end those that were only parts of it."""
        if not tracks:
            if body.is_sliver:
                return []
            self._last_number += 1
            self._tracks.append(_Track(self._last_number, body, time_s, time_s, time_s, time_s))
            return self._tracks[-1:]
        if len(tracks) > 1:
            tracks.sort(key=lambda track: (not track.established, -track.body.area))
        main, owners = tracks[0], tracks[:1]
        for track in tracks[1:]:
            if body.area > MERGED_AREA * main.body.area:
                track.distinct_s = time_s
            is_person = track.established and track.body.area >= PEER_AREA * main.body.area
            if is_person and time_s - track.distinct_s <= HIDDEN_S:
                owners.append(track)
            else:
                self._tracks.remove(track)
        if len(owners) == 1:
            main.follow(body, time_s)
        else:
            for track in owners:
                track.merged, track.seen_s = body, time_s
        return owners


def warm_up() -> None:
    """Compile or load the kernels, so that the first frame does not wait for them."""
    Tracker().update(np.ones((8, 8), np.uint8), 0.0)
