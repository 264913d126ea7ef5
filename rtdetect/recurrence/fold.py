"""One split into training and test clips, and the choice of a recipe from the training side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rtdetect.recurrence.actions import Table
from rtdetect.recurrence.classifiers import (
    PENALTIES,
    Gram,
    Indices,
    Scores,
    class_scores,
    late_fusion,
    standardised_gram,
)
from rtdetect.recurrence.recipe import COMBINATIONS, Group, Recipe

# In order of preference, since few clips make many ties: the richest come first.
COMBINATION_CHOICES = tuple(COMBINATIONS[number] for number in (3, 2, 4, 5, 1))
DESCRIPTOR_CHOICES = (("hol", "pad", "lag"), ("pad", "lag"), ("hol", "lag"))
INNER_FOLDS = 4


class Fold:
    """Nothing that it learns or chooses depends on a row outside `train`."""

    def __init__(
        self, table: Table, classes: Indices, people: Sequence[str], train: Indices
    ) -> None:
        self._table, self._classes, self._train = table, classes, train
        self._inner = list(_inner_splits(classes, people, train))
        self._tried: dict[tuple[Group, Recipe], list[Scores]] = {}

    def choose(self, given: Recipe) -> Recipe:
        """Fill in what is open, by cross-validation among the training clips."""
        combinations = [given.combination] if given.combination else COMBINATION_CHOICES
        descriptors = [given.descriptors] if given.descriptors else DESCRIPTOR_CHOICES
        is_open = given.classifier == "svm" and not given.penalty
        penalties = PENALTIES if is_open else (given.penalty,)
        best = self._best(
            [
                replace(given, combination=c, descriptors=d, penalty=penalties[0])
                for c in combinations
                for d in descriptors
            ]
        )
        return self._best([replace(best, penalty=penalty) for penalty in penalties])

    def scores(self, recipe: Recipe, test: Indices) -> Scores:
        assert recipe.combination
        return late_fusion(
            class_scores(self._gram(group, recipe), self._classes, self._train, test, recipe)
            for group in recipe.combination
        )

    def _best(self, recipes: list[Recipe]) -> Recipe:
        return max(recipes, key=self._validated) if len(recipes) > 1 else recipes[0]

    def _validated(self, recipe: Recipe) -> int:
        """How many training clips it gets right when they are held out."""
        assert recipe.combination
        by_split = zip(*(self._inner_scores(g, recipe) for g in recipe.combination), strict=True)
        return sum(
            int(np.sum(late_fusion(scores).argmax(axis=1) == self._classes[test]))
            for scores, (_, test) in zip(by_split, self._inner, strict=True)
        )

    def _inner_scores(self, group: Group, recipe: Recipe) -> list[Scores]:
        key = group, replace(recipe, combination=None)  # combinations share groups
        if key not in self._tried:
            gram = self._gram(group, recipe)
            self._tried[key] = [
                class_scores(gram, self._classes, *split, recipe) for split in self._inner
            ]
        return self._tried[key]

    def _gram(self, group: Group, recipe: Recipe) -> Gram:
        assert recipe.descriptors
        return standardised_gram(self._table.early_fusion(group, recipe.descriptors), self._train)


def _inner_splits(
    classes: Indices, people: Sequence[str], train: Indices
) -> Iterator[tuple[Indices, Indices]]:
    """Hold out whole people or, where there is only one, clips of each activity in turn."""
    names, turns = np.unique([people[row] for row in train], return_inverse=True)
    if len(names) == 1:
        turns = np.argsort(np.argsort(classes[train], kind="stable"))
    for turn in range(INNER_FOLDS):
        held = turns % INNER_FOLDS == turn
        if held.any() and not held.all():
            yield train[~held], train[held]
