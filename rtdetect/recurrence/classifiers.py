"""Nearest neighbour and linear SVM. Both need only the inner products of standardised vectors."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rtdetect.arrays import Vector
from rtdetect.recurrence.recipe import Recipe

# The first is the likeliest. Larger ones change nothing, since the clips are separable by then.
PENALTIES = (1e-2, 1e-3, 1e-1, 1.0)
# A feature that hardly varies among a few training clips would otherwise swamp all the others.
LEAST_SPREAD = 0.005

Indices = NDArray[np.intp]
Scores = NDArray[np.float64]  # (clip, activity); higher is likelier, -inf if never seen
Gram = NDArray[np.float64]  # (clip, clip)


def standardised_gram(vectors: Vector, train: Indices) -> Gram:
    """Each feature gets zero mean and unit variance over the training clips."""
    known = vectors[train]
    scaled = (vectors - known.mean(axis=0)) / np.maximum(known.std(axis=0), LEAST_SPREAD)
    return np.asarray(scaled @ scaled.T, np.float64)


def class_scores(
    gram: Gram, classes: Indices, train: Indices, test: Indices, recipe: Recipe
) -> Scores:
    """Learn from the `train` rows and their `classes`, and score the `test` rows."""
    seen = np.unique(classes[train])
    scores = np.full((len(test), classes.max() + 1), -np.inf)
    if recipe.classifier == "nn" or len(seen) == 1:
        scores[:, seen] = _nearest_neighbour(gram, classes, train, test)
    else:
        scores[:, seen] = _linear_svm(gram, classes, train, test, recipe.penalty or PENALTIES[0])
    return scores


def late_fusion(scores: Iterable[Scores]) -> Scores:
    """{...}: each activity keeps its highest score from any classifier."""
    return np.max(list(scores), axis=0)


def _nearest_neighbour(gram: Gram, classes: Indices, train: Indices, test: Indices) -> Scores:
    """Minus the distance, in units of the usual one between neighbouring training clips.

    Per feature instead, the shortest group would nearly always be nearest and win a late fusion.
    """
    squares = np.diag(gram)
    distances = np.sqrt(np.maximum(squares[:, None] + squares[train] - 2 * gram[:, train], 0))
    usual = np.median(np.sort(distances[train], axis=1)[:, :2].max(axis=1)) or 1.0
    apart, known = distances[test] / usual, classes[train]
    return -np.stack([apart[:, known == c].min(axis=1) for c in np.unique(known)], axis=1)


def _linear_svm(
    gram: Gram, classes: Indices, train: Indices, test: Indices, penalty: float
) -> Scores:
    """One against one, as in LIBSVM. An activity scores its margin over its closest rival."""
    from sklearn.svm import SVC  # here, or whoever teaches HMMs would wait for it too

    svm = SVC(C=penalty, kernel="precomputed", decision_function_shape="ovo")
    # Sharing out the penalty keeps an activity with few clips from being outvoted.
    svm.set_params(class_weight="balanced").fit(gram[np.ix_(train, train)], classes[train])
    duels = svm.decision_function(gram[np.ix_(test, train)])
    count = len(svm.classes_)
    if count == 2:  # scikit-learn turns the sign round for two classes
        duels = -duels[:, None]
    margins = np.full((len(test), count, count), np.inf)
    first, second = np.triu_indices(count, 1)
    margins[:, first, second], margins[:, second, first] = duels, -duels
    return margins.min(axis=2)
