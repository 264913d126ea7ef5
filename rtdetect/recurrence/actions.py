"""From a clip's frames to the vectors that classifiers see."""

from collections.abc import Sequence

import numpy as np

from rtdetect.arrays import Vector
from rtdetect.recurrence.context import WINDOWS, Context
from rtdetect.recurrence.frames import CELLS, CHANNELS, SECTORS, SFD_SIZE
from rtdetect.recurrence.matrices import DESCRIPTORS, recurrence_matrix
from rtdetect.recurrence.recipe import Group

CELLED_PARTS = {"of": slice(0, 2), "sh": slice(2, 3)}  # their channels


def frame_descriptors(sfd: Vector, part: str, context: Context) -> list[Vector]:
    """A part's values: for the whole body and, for shape and flow, for each of the 2x2 cells."""
    if part in CELLED_PARTS:
        return body_and_cells(sfd, part)
    if part in WINDOWS:
        return [context.part(sfd, part)]
    columns = {"sfd": slice(SFD_SIZE), "contx": slice(SFD_SIZE, None), "mcd": slice(None)}[part]
    return [context.motion_context_descriptors(sfd)[:, columns]]


def body_and_cells(sfd: Vector, part: str) -> list[Vector]:
    values = sfd.reshape(-1, CHANNELS, CELLS, SECTORS)[:, CELLED_PARTS[part]]
    views = [values, *(values[:, :, cell] for cell in range(CELLS))]
    return [view.reshape(len(sfd), -1) for view in views]


def _described(views: list[Vector]) -> dict[str, Vector]:
    matrices = [recurrence_matrix(view) for view in views]
    return {
        name: np.concatenate([describe(matrix) for matrix in matrices])
        for name, describe in DESCRIPTORS.items()
    }


class Action:
    """One clip's frames, with those of its matrix descriptors that no training fold affects."""

    def __init__(self, sfd: Vector) -> None:
        self.sfd = sfd
        self._celled = {part: _described(body_and_cells(sfd, part)) for part in CELLED_PARTS}

    def described(self, part: str, context: Context) -> dict[str, Vector]:
        if part in CELLED_PARTS:
            return self._celled[part]
        return _described(frame_descriptors(self.sfd, part, context))


class Table:
    """The matrix descriptors of many actions under one context, each computed once."""

    def __init__(self, actions: Sequence[Action], context: Context) -> None:
        self.context = context
        self._actions = actions
        self._parts: dict[str, list[dict[str, Vector]]] = {}

    def early_fusion(self, group: Group, descriptors: Sequence[str]) -> Vector:
        """<...>: for each action, the descriptors of each part's matrices, end to end."""
        for part in set(group) - set(self._parts):
            self._parts[part] = [action.described(part, self.context) for action in self._actions]
        return np.hstack(
            [[row[name] for row in self._parts[part]] for part in group for name in descriptors]
        )
