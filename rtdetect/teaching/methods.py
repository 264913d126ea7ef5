"""One face for the two methods. A Lesson teaches HMMs; a Recipe trains a recurrence model."""

from collections.abc import Sequence
from pathlib import Path

from rtdetect.archive import method_of
from rtdetect.clip import Clip, Progress
from rtdetect.learning import teach as hmms
from rtdetect.learning.teach import Lesson
from rtdetect.recognition.model_file import ModelSet, load_models, save_models
from rtdetect.recurrence import learning as recurrence
from rtdetect.recurrence.learning import RecurrenceModel
from rtdetect.recurrence.model_file import load_model, save_model
from rtdetect.recurrence.recipe import Recipe

Model = ModelSet | RecurrenceModel
Plan = Lesson | Recipe

EXCERPT_MARGIN_S = 0.2  # the briefest label must still fill a matrix


def load(path: Path | None) -> Model:
    """Read a model file of either method, by default the shipped HMMs."""
    return load_model(path) if path and method_of(path) == "recurrence" else load_models(path)


def save(model: Model, path: Path) -> None:
    if isinstance(model, RecurrenceModel):
        save_model(model, path)
    else:
        save_models(model, path)


def activities_of(model: Model) -> list[str]:
    if isinstance(model, RecurrenceModel):
        return model.activities
    return list(dict.fromkeys(hmm.activity for hmm in model.hmms))


def learn(
    clips: Sequence[Clip], plan: Plan, base: ModelSet | None, progress: Progress | None = None
) -> Model:
    if isinstance(plan, Recipe):
        return recurrence.train(single_actions(clips), plan, progress)
    return hmms.teach(clips, plan, models=base, progress=progress)


def rank(model: Model, clip: Clip) -> list[tuple[str, float]]:
    """Each activity with its score, the best first."""
    if isinstance(model, RecurrenceModel):
        return recurrence.rank(model, clip)
    return hmms.rank(model, clip)


def single_actions(clips: Sequence[Clip]) -> list[Clip]:
    """Keep the one-action clips, and cut one from each label of a long video."""
    return [clip for clip in clips if clip.activity] + [
        clip.excerpt(
            label.start_s - EXCERPT_MARGIN_S, label.end_s + EXCERPT_MARGIN_S, label.activity
        )
        for clip in clips
        for label in clip.labels
        if label.required
    ]
