"""The two leave-out protocols."""

from collections.abc import Sequence

from rtdetect.clip import Clip
from rtdetect.errors import InputError


def folds_of(clips: Sequence[Clip], unit: str) -> list[list[int]]:
    """The clips to hold out in turn: those of each "person", or each "clip" alone."""
    folds: dict[object, list[int]] = {}
    for index, clip in enumerate(clips):
        folds.setdefault(clip.person if unit == "person" else index, []).append(index)
    if len(clips) < 2:
        raise InputError("Leaving out needs at least two videos. Record more.")
    if len(folds) < 2:
        raise InputError(
            f"Every video shows {clips[0].person!r}, so no person can be left out. Name files "
            "<person>_<trial>, or use --leave-out clip."
        )
    return list(folds.values())
