"""Trains on clips, ranks new ones, and runs the paper's two leave-out protocols."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtdetect.arrays import Vector
from rtdetect.clip import Clip, Progress
from rtdetect.errors import InputError
from rtdetect.recurrence.actions import Action, Table
from rtdetect.recurrence.classifiers import (
    Indices,
    class_scores,
    late_fusion,
    standardised_gram,
)
from rtdetect.recurrence.context import WINDOW_FRAMES, Context, Moments
from rtdetect.recurrence.fold import Fold
from rtdetect.recurrence.frames import SFD_SIZE, single_frame_descriptors, without_idle_ends
from rtdetect.recurrence.recipe import Recipe


@dataclass(frozen=True, eq=False)
class RecurrenceModel:
    """It keeps its examples, since either classifier is fitted to them in milliseconds."""

    recipe: Recipe
    context: Context
    examples: tuple[str, ...]  # the activity of each
    vectors: tuple[Vector, ...]  # (example, feature) for each group of the combination

    def __post_init__(self) -> None:
        blank = Table([Action(np.zeros((WINDOW_FRAMES, SFD_SIZE), np.float32))], self.context)
        shapes = [(len(self.examples), row.size) for row in _vectors(blank, self.recipe)]
        if not self.examples or [vectors.shape for vectors in self.vectors] != shapes:
            raise ValueError("its examples do not fit its combination")

    @property
    def activities(self) -> list[str]:
        return sorted(set(self.examples))


@dataclass(frozen=True)
class Verdict:
    activity: str
    recipe: Recipe  # as chosen without the clip


def train(
    clips: Sequence[Clip], recipe: Recipe, progress: Progress | None = None
) -> RecurrenceModel:
    _, classes = _classes(clips)
    actions = _actions(clips, recipe.trimmed, progress)
    table = Table(actions, Context.fit(Moments.of(action.sfd for action in actions)))
    people = [clip.person for clip in clips]
    chosen = Fold(table, classes, people, np.arange(len(clips))).choose(recipe)
    examples = tuple(str(clip.activity) for clip in clips)
    return RecurrenceModel(chosen, table.context, examples, _vectors(table, chosen))


def rank(model: RecurrenceModel, clip: Clip) -> list[tuple[str, float]]:
    """Each activity with its score, the best first."""
    classes = np.searchsorted(np.array(model.activities, object), model.examples)
    known, new = np.arange(len(classes)), np.array([len(classes)])
    own = _vectors(Table(_actions([clip], model.recipe.trimmed), model.context), model.recipe)
    scores = late_fusion(
        class_scores(standardised_gram(np.vstack(pair), known), classes, known, new, model.recipe)
        for pair in zip(model.vectors, own, strict=True)
    )
    return sorted(zip(model.activities, scores[0].tolist(), strict=True), key=lambda pair: -pair[1])


def leave_out(
    clips: Sequence[Clip],
    folds: Sequence[Sequence[int]],
    recipes: Sequence[Recipe],
    progress: Progress | None = None,
) -> list[list[Verdict]]:
    """For each recipe, each clip's verdict when its fold is held out of PCA, choice and fitting."""
    names, classes = _classes(clips)
    (trimmed,) = {recipe.trimmed for recipe in recipes}  # they share their frames
    actions, people = _actions(clips, trimmed, progress), [clip.person for clip in clips]
    moments = Moments.of(action.sfd for action in actions)
    verdicts: list[dict[int, Verdict]] = [{} for _ in recipes]
    for done, held in enumerate(folds):
        if progress:
            progress("Leaving out", done / len(folds))
        context = Context.fit(moments - Moments.of(actions[row].sfd for row in held))
        kept = np.setdiff1d(np.arange(len(clips)), held)
        fold = Fold(Table(actions, context), classes, people, kept)
        for recipe, own in zip(recipes, verdicts, strict=True):
            chosen = fold.choose(recipe)
            best = fold.scores(chosen, np.array(held)).argmax(axis=1)
            own |= {row: Verdict(names[c], chosen) for row, c in zip(held, best, strict=True)}
    return [[own[row] for row in range(len(clips))] for own in verdicts]


def _classes(clips: Sequence[Clip]) -> tuple[list[str], Indices]:
    names = sorted({str(clip.activity) for clip in clips})
    if len(names) < 2:
        raise InputError(
            "The recurrence method tells activities apart, so it needs clips of at least two. "
            "Add another, or use --method hmm."
        )
    return names, np.array([names.index(str(clip.activity)) for clip in clips])


def _actions(
    clips: Sequence[Clip], trimmed: bool, progress: Progress | None = None
) -> list[Action]:
    actions = []
    for done, clip in enumerate(clips):
        if progress:
            progress("Describing frames", done / len(clips))
        sfd = single_frame_descriptors(clip)
        actions.append(Action(without_idle_ends(sfd) if trimmed else sfd))
    return actions


def _vectors(table: Table, recipe: Recipe) -> tuple[Vector, ...]:
    assert recipe.combination and recipe.descriptors
    return tuple(table.early_fusion(group, recipe.descriptors) for group in recipe.combination)
