"""Teaching, ranking and leave-one-person-out classification with HMMs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Parallel, cpu_count, delayed

from rtdetect.activities import ACTIVITIES, HANDED_MODELS
from rtdetect.clip import Clip, Progress
from rtdetect.errors import InputError
from rtdetect.learning.examples import (
    SHORTEST_FRAMES,
    Example,
    Variation,
    active_span,
    follow,
    nobody_in,
    prepare,
    silhouettes,
)
from rtdetect.learning.extension import extended, without_activities
from rtdetect.learning.lesson import Lesson
from rtdetect.learning.paper import fit_paper_models
from rtdetect.learning.ranking import ranked, state_probabilities
from rtdetect.learning.thresholds import with_thresholds
from rtdetect.learning.tuning import tune
from rtdetect.recognition.emissions import networks_of
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.training.dataset import describe, render
from rtdetect.training.network import Schedule

__all__ = ["Lesson", "leave_one_person_out", "rank", "teach"]

MOST_ACTIVITIES = 100
MOST_THREADS = 4  # each takes about 20 MB
REHEARSAL_ROUNDS, EPISODES_PER_ROUND = 16, 40
TEACHING = Schedule(steps=650, batch_frames=1024, learning_rate=4e-4)
# Telling clips apart needs no rehearsal, and so fewer steps.
CLASSIFYING = Schedule(steps=200, batch_frames=512, learning_rate=1e-3)


def _quiet(_doing: str, _done: float) -> None:
    pass


def _rehearsed(models: ModelSet) -> set[str]:
    """Those of the models' activities that rendered motion can keep fresh."""
    first = tuple((hmm.activity, hmm.side) for hmm in models.hmms[: len(HANDED_MODELS)])
    return set(ACTIVITIES) if first == HANDED_MODELS else set()


def _check(clips: Sequence[Clip], lesson: Lesson, base: ModelSet) -> set[str]:
    """Refuse what cannot be learned before any time is spent. Return the clips' activities."""
    activities = {clip.activity for clip in clips if clip.activity}
    activities |= {label.activity for clip in clips for label in clip.labels if label.required}
    if len(activities) > MOST_ACTIVITIES:
        raise InputError(
            f"The clips show {len(activities)} activities; the limit is {MOST_ACTIVITIES}."
        )
    if unknown := sorted(lesson.mirror - activities):
        raise InputError(f"No clip shows `{unknown[0]}`, so it cannot be mirrored. Check its name.")
    if lesson.preset == "paper":
        return activities
    if base.emission == "intersection":
        raise InputError(
            "Models of the paper preset cannot be added to. Train them again with all the clips."
        )
    known = {hmm.activity for hmm in base.hmms}
    if lesson.base == "adapt" and (unknown := sorted(activities - known)):
        raise InputError(
            f"`{unknown[0]}` is not among the activities to adapt ({', '.join(sorted(known))}). "
            "Rename it, or add it instead."
        )
    if lesson.base != "none" and (unrehearsed := sorted(known - _rehearsed(base) - activities)):
        raise InputError(
            f"The models would forget `{unrehearsed[0]}`, which they were taught before. "
            "Give its clips again, beside the new ones."
        )
    return activities


def _examples(
    clips: Sequence[Clip], lesson: Lesson, base: ModelSet, progress: Progress
) -> list[Example]:
    paper, rng = lesson.preset == "paper", np.random.default_rng(lesson.seed)
    settings = lesson.paper_features() if paper else base.features
    return prepare(clips, settings, rng, partial(progress, "Describing clips"), varied=not paper)


def teach(
    clips: Sequence[Clip],
    lesson: Lesson,
    *,
    models: ModelSet | None = None,
    progress: Progress | None = None,
) -> ModelSet:
    """Learn the clips' activities, on top of `models` or the shipped ones."""
    base, progress = models or load_models(), progress or _quiet
    activities, rng = _check(clips, lesson, base), np.random.default_rng(lesson.seed)
    examples = _examples(clips, lesson, base, progress)
    if lesson.preset == "paper":
        taught = fit_paper_models(examples, lesson.paper_features(), lesson.mirror, rng)
        return with_thresholds(taught, activities, examples, None)

    rounds = []
    for done in range(REHEARSAL_ROUNDS + 1):
        progress("Rendering other movements", done / (REHEARSAL_ROUNDS + 1))
        rounds.append(render(rng, {}, base.features, episodes=EPISODES_PER_ROUND))
    if base.emission == "extended":  # what it added is among the clips, and is learned anew
        base = networks_of(base)[0]
    keep = lesson.base != "none" and bool(_rehearsed(base))
    rehearsal = rounds[1:]
    taught = tune(
        examples,
        base,
        keep=keep,
        mirror=lesson.mirror,
        rehearsal=rehearsal if keep else without_activities(rehearsal, examples),
        schedule=TEACHING,
        rng=rng,
        progress=partial(progress, "Fitting"),
    )
    progress("Setting thresholds", 0)
    new = activities - set(ACTIVITIES if keep else ())
    if keep and activities.isdisjoint(hmm.activity for hmm in base.hmms):
        taught = extended(base, taught, examples)
    return with_thresholds(taught, new, examples, rounds[0] if keep else None)


def rank(models: ModelSet, clip: Clip) -> list[tuple[str, float]]:
    """The models' activities, most likely first, with shares that sum to 1."""
    found, times_s = silhouettes(follow(clip), clip.size, Variation())
    if len(found) < SHORTEST_FRAMES:
        raise nobody_in(clip)
    start_s, end_s = active_span(found, times_s)
    probabilities = state_probabilities(models, describe(found, models.features))
    return ranked(models, probabilities[(start_s <= times_s) & (times_s <= end_s)])


def leave_one_person_out(
    clips: Sequence[Clip], lesson: Lesson, progress: Progress | None = None
) -> list[str]:
    """Each one-action clip's activity, by models that learned only from other people's clips."""
    base, progress = load_models(), progress or _quiet
    _check(clips, replace(lesson, base="none"), base)
    examples = _examples(clips, lesson, base, progress)
    people, predicted = sorted({clip.person for clip in clips}), {}
    # Threads, since the work is in kernels and matrix products, and they can share the examples.
    folds = Parallel(min(cpu_count(), MOST_THREADS), prefer="threads", return_as="generator")
    progress("Leaving out", 0)
    answers = folds(delayed(_judge_stranger)(each, examples, lesson, base) for each in people)
    for done, answer in enumerate(answers, 1):
        progress("Leaving out", done / len(people))
        predicted.update(answer)
    return [predicted[example] for example in examples]


def _judge_stranger(
    person: str, examples: list[Example], lesson: Lesson, base: ModelSet
) -> dict[Example, str]:
    others = [example for example in examples if example.clip.person != person]
    rng = np.random.default_rng(lesson.seed)
    if lesson.preset == "paper":
        models = fit_paper_models(others, lesson.paper_features(), lesson.mirror, rng)
    else:
        models = tune(
            others, base, keep=False, mirror=lesson.mirror, rehearsal=[],
            schedule=CLASSIFYING, rng=rng, progress=lambda _: None,
        )  # fmt: skip
    predicted = {}
    for example in examples:
        if example.clip.person == person:
            probabilities = state_probabilities(models, example.plain.descriptors)
            predicted[example] = ranked(models, probabilities[example.frames(example.labels[0])])[
                0
            ][0]
    return predicted
