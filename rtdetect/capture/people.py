"""Decides which pieces of a mask make up one body."""

import math
from dataclasses import dataclass, field

from rtdetect.capture.pieces import Pieces
from rtdetect.silhouette import Box

MIN_PIECE_PX = 3
MAX_PIECES = 96
# Shares of the picture's shorter side. Anything smaller is too coarse to recognise.
MIN_BODY_LENGTH = 0.1
MIN_BODY_ROOT_AREA = 0.04
UPRIGHT = 1.5  # height over width
SLIVER = 0.07  # area over length squared; a body seen sideways with its arms up has more
# Shares of the body's area.
SPECK_AREA = 0.004
PEER_AREA = 0.25
# Shares of the body's length.
LIMB_GAP = 0.2
SHOE_GAP = 0.05
CRACK = 0.08
# Shares of one box that lie in another.
WITHIN = 0.8
MOSTLY = 0.5


@dataclass(slots=True)
class Body:
    """Some pieces and their bounds; right and bottom are exclusive."""

    left: int
    top: int
    right: int
    bottom: int
    area: int
    pieces: list[int]
    length: int = field(init=False)  # stored, since every pair of bodies asks for it

    def __post_init__(self) -> None:
        self.length = max(self.right - self.left, self.bottom - self.top)

    @property
    def box(self) -> Box:
        return self.left, self.top, self.right - self.left, self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def centre_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_sliver(self) -> bool:
        return self.area < SLIVER * self.length**2

    def shared_width(self, other: "Body") -> int:
        """Negative for a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def gap(self, other: "Body") -> float:
        across = max(self.left - other.right, other.left - self.right, 0)
        return math.hypot(across, max(self.top - other.bottom, other.top - self.bottom, 0))

    def is_within(self, reach_px: float, other: "Body") -> bool:
        """The same as comparing the gap, but quick to refuse those who stand well aside."""
        if self.left - other.right > reach_px or other.left - self.right > reach_px:
            return False
        return self.gap(other) <= reach_px

    def covered_by(self, other: "Body") -> float:
        """The share of these bounds that lies within the other's."""
        if self.left >= other.right or other.left >= self.right:
            return 0.0
        shared_height = max(min(self.bottom, other.bottom) - max(self.top, other.top), 0)
        return self.shared_width(other) * shared_height / (self.width * self.height)

    def absorb(self, other: "Body") -> None:
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        self.area += other.area
        self.pieces += other.pieces
        self.length = max(self.width, self.height)


def is_upright_figure(width: int, height: int, area: int) -> bool:
    return height >= UPRIGHT * width and area >= SLIVER * height**2


def find_bodies(pieces: Pieces, shorter_side_px: int, known: list[Body]) -> list[Body]:
    """Return the bodies, largest first. Those `known` from before are not taken for limbs."""
    parts = [
        Body(left, top, right, bottom, area, [index])
        for index, (left, top, right, bottom, area) in enumerate(pieces.extents.tolist())
        if area >= MIN_PIECE_PX
    ]
    bodies = _join(parts, known) if len(parts) > 1 else parts
    if 1 < len(bodies) < len(parts):
        bodies = _join(bodies, known)  # a body that has grown reaches further
    return [
        body
        for body in bodies
        if body.length >= MIN_BODY_LENGTH * shorter_side_px
        and body.area >= (MIN_BODY_ROOT_AREA * shorter_side_px) ** 2
    ]


def _join(parts: list[Body], known: list[Body]) -> list[Body]:
    bodies: list[Body] = []
    for part in sorted(parts, key=lambda part: -part.area)[:MAX_PIECES]:
        owners = [body for body in bodies if _belongs(part, body, known)]
        if not owners:
            bodies.append(part)
            continue
        owner = min(owners, key=lambda body: (body.gap(part), abs(body.centre_x - part.centre_x)))
        if part.area >= SPECK_AREA * owner.area and not _lies_on_floor(part, owner):
            owner.absorb(part)
    return sorted(bodies, key=lambda body: -body.area)


def _belongs(part: Body, body: Body, known: list[Body]) -> bool:
    if not body.is_within(LIMB_GAP * (body.length + part.length / 2), part):
        return False
    if any(_is_same(part, other) and not _is_same(body, other) for other in known):
        return False
    beside = body.shared_width(part) < min(part.width, body.width) / 2
    if beside and part.area >= PEER_AREA * body.area:
        # Another person, unless one body has cracked down the middle.
        return any(
            body.gap(part) <= CRACK * other.length
            and min(part.covered_by(other), body.covered_by(other)) > WITHIN
            for other in known
        )
    return True


def _lies_on_floor(part: Body, body: Body) -> bool:
    """A shadow or a reflection, as opposed to a shoe or a leg."""
    is_leg = part.height > part.width or part.area >= PEER_AREA * body.area
    return part.top - body.bottom > SHOE_GAP * body.length and not is_leg


def _is_same(body: Body, other: Body) -> bool:
    return body.covered_by(other) > MOSTLY and other.covered_by(body) > MOSTLY
