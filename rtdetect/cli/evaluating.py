"""evaluate."""

import json as jsonlib
import logging
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from rtdetect.cli import lessons, options
from rtdetect.cli.stages import stages
from rtdetect.cli.teaching import (
    NO_LABELS,
    Json,
    Plot,
    Sources,
    check_picture,
    checked_method,
    models_to_build_on,
)
from rtdetect.errors import InputError
from rtdetect.sources import DEFAULT_SENSITIVITY

if TYPE_CHECKING:
    from rtdetect.teaching.methods import Model

log = logging.getLogger(__name__)


def evaluate(
    context: typer.Context,
    sources: Sources,
    leave_out: Annotated[
        Literal["person", "clip", "nothing"] | None,
        Option(
            help="Learn without each in turn, and test on it. `nothing` tests the models as is."
        ),
    ] = None,
    models: options.Models = None,
    sensitivity: options.Sensitivity = DEFAULT_SENSITIVITY,
    activity: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Score only this activity's events. Repeat it for others."),
    ] = None,
    silhouettes: options.Silhouettes = False,
    json: Json = False,
    plot: Plot = None,
    mistakes: Annotated[
        bool, Option("--mistakes", help="List each mistake.", rich_help_panel=options.OUTPUT)
    ] = False,
    method: lessons.Method = None,
    preset: lessons.Preset = None,
    base: lessons.Base = None,
    mirror: lessons.Mirror = None,
    seed: lessons.Seed = None,
    templates: lessons.Templates = None,
    points: lessons.Points = None,
    radius: lessons.Radius = None,
    combination: lessons.Combination = None,
    descriptors: lessons.Descriptors = None,
    classifier: lessons.Classifier = None,
) -> None:
    """Measure classification on clip folders, or event detection on labelled videos."""
    from rtdetect.recurrence.learning import RecurrenceModel
    from rtdetect.teaching import clips, evaluation, methods, reports

    model, given = methods.load(models), lessons.given_options(context.params)
    known = methods.activities_of(model)
    examples = clips.find_examples(sources, known)
    counts = clips.count_activities(examples)
    check_picture(plot, [*sources, *(e.path for e in examples), *filter(None, [models])])
    labelled = {bool(example.rows) for example in examples}
    unknown = [name for name in counts if name not in known]
    can_test_as_is = models or (labelled == {True} and not unknown and method != "recurrence")
    leave_out = leave_out or ("nothing" if can_test_as_is and not given else "person")

    judge: Model | evaluation.HeldOut = model
    if leave_out == "nothing":
        lessons.refuse(given, given, "is for learning, which needs --leave-out person or clip.")
        method = checked_method(model, models, method)
        if unknown:
            log.warning("The models cannot find %s.", ", ".join(map(repr, unknown)))
    else:
        method = method or "hmm"
        plan = lessons.plan_for(method, given, counts)
        if unknown and True in labelled:  # perhaps a typing mistake
            log.info("Learning %s, which the models lack.", ", ".join(map(repr, unknown)))
        builds = models or given.get("base") in ("add", "adapt")
        start = models_to_build_on(plan, model, models) if builds else None
        judge = evaluation.HeldOut(plan, leave_out, start)
    by_events = method == "hmm" and True in labelled
    if by_events and False in labelled:
        raise InputError("Folders and label files are scored differently. Evaluate them apart.")
    if not by_events and (activity or sensitivity != DEFAULT_SENSITIVITY):
        raise InputError("--activity and --sensitivity are for events. Use a label file and HMMs.")
    if not (by_events or counts):
        raise InputError(NO_LABELS)
    if not by_events and leave_out != "nothing" and max(counts.values()) < 2:
        raise InputError("Leaving out needs at least two examples of an activity. Record more.")
    only = lessons.named("--activity", activity or (), [*known, *unknown])

    with stages() as progress:
        loaded = clips.load(examples, silhouettes=silhouettes, progress=progress)
        if by_events:
            assert not isinstance(judge, RecurrenceModel)
            report = reports.report_events(
                evaluation.detect_events(
                    loaded, judge, progress, sensitivity=sensitivity, only=only
                )
            )
        else:
            report = reports.report_classified(
                evaluation.classify_clips(methods.single_actions(loaded), judge, progress)
            )
    how = "the models as they are" if leave_out == "nothing" else f"leaving one {leave_out} out"
    if json:
        print(jsonlib.dumps({"method": method, "leave_out": leave_out} | report.to_dict()))
    else:
        print(f"{report.text(with_mistakes=mistakes)}, {how}.")
    if plot:
        from rtdetect.teaching.pictures import draw_confusion

        draw_confusion(report.confusion, f"{report.headline},\n{how}", plot)
