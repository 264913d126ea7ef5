"""Measures a model as it is, or a plan by leaving out each person or clip in turn."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from rtdetect.clip import Clip, Progress
from rtdetect.learning.teach import Lesson, leave_one_person_out, teach
from rtdetect.recognition.model_file import ModelSet
from rtdetect.recurrence.learning import leave_out
from rtdetect.recurrence.recipe import Recipe
from rtdetect.teaching.events import Tally, detect
from rtdetect.teaching.folds import folds_of
from rtdetect.teaching.methods import Model, Plan, rank
from rtdetect.teaching.reports import Classified


@dataclass(frozen=True)
class HeldOut:
    """Stands for the models that `plan` makes without the person or clip under test."""

    plan: Plan
    unit: str  # "person" or "clip"
    base: ModelSet | None = None


def classify_clips(clips: Sequence[Clip], judge: Model | HeldOut, progress: Progress) -> Classified:
    if isinstance(judge, HeldOut) and isinstance(judge.plan, Recipe):
        folds = folds_of(clips, judge.unit)
        (verdicts,) = leave_out(clips, folds, [judge.plan], progress)
        chosen = [str(verdicts[fold[0]].recipe) for fold in folds]
        return Classified(clips, [verdict.activity for verdict in verdicts], chosen)
    if isinstance(judge, HeldOut) and isinstance(judge.plan, Lesson) and not judge.base:
        # The clips' activities compete only with each other, so the folds can share work.
        fold_of = {row: n for n, fold in enumerate(folds_of(clips, judge.unit)) for row in fold}
        by_fold = [replace(clip, person=str(fold_of[row])) for row, clip in enumerate(clips)]
        return Classified(clips, leave_one_person_out(by_fold, judge.plan, progress))
    answers = {clip: rank(model, clip)[0][0] for clip, model in _trials(clips, judge, progress)}
    return Classified(clips, [answers[clip] for clip in clips])


def detect_events(
    clips: Sequence[Clip],
    judge: ModelSet | HeldOut,
    progress: Progress,
    *,
    sensitivity: float,
    only: Collection[str] = (),
) -> Tally:
    tally = Tally()
    for clip, models in _trials(clips, judge, progress):
        assert isinstance(models, ModelSet)
        tally.add(clip, detect(models, clip, sensitivity), only)
    return tally


def _trials(
    clips: Sequence[Clip], judge: Model | HeldOut, progress: Progress
) -> Iterator[tuple[Clip, Model]]:
    """Each clip with the model that is to judge it."""
    if not isinstance(judge, HeldOut):
        for done, clip in enumerate(clips):
            progress("Testing", done / len(clips))
            yield clip, judge
        return
    assert isinstance(judge.plan, Lesson)
    folds = folds_of(clips, judge.unit)
    for done, fold in enumerate(folds):
        progress("Leaving out", done / len(folds))
        kept = [clip for row, clip in enumerate(clips) if row not in fold]
        models = teach(kept, judge.plan, models=judge.base)
        yield from ((clips[row], models) for row in fold)
