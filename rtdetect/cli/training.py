"""train."""

import logging
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rtdetect.cli import lessons, options
from rtdetect.cli.stages import stages
from rtdetect.cli.teaching import NO_LABELS, Sources, models_to_build_on
from rtdetect.errors import InputError
from rtdetect.outputs.terminal import printable
from rtdetect.sources import file_source

DEFAULT_OUTPUT = Path("my-activities.npz")

log = logging.getLogger(__name__)


def train(
    context: typer.Context,
    sources: Sources,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=f"Write here, not to {DEFAULT_OUTPUT}."),
    ] = None,
    models: Annotated[
        Path | None, Option(metavar="FILE", help="Build on this model file, not the shipped one.")
    ] = None,
    silhouettes: options.Silhouettes = False,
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
    """Learn your own activities from clips or labelled videos, and write a model file."""
    from rtdetect.recurrence.learning import RecurrenceModel
    from rtdetect.teaching import clips, methods

    known = methods.load(models)
    examples = clips.find_examples(sources, methods.activities_of(known))
    counts = clips.count_activities(examples)
    if not counts:
        raise InputError(NO_LABELS)
    plan = lessons.plan_for(method or "hmm", lessons.given_options(context.params), counts)
    start = models_to_build_on(plan, known, models) if models else None
    output = _model_output(output, [*sources, *(e.path for e in examples), *filter(None, [models])])
    with stages() as progress:
        loaded = clips.load(examples, silhouettes=silhouettes, progress=progress)
        model = methods.learn(loaded, plan, start, progress)
    methods.save(model, output)

    learnt = ", ".join(f"{printable(name)} ({count})" for name, count in counts.items())
    log.info("Learnt from these examples: %s.", learnt)
    if isinstance(model, RecurrenceModel):
        log.info("Recipe: %s.", model.recipe)
    use = "classify CLIP" if method == "recurrence" else "live"
    log.info(
        "Wrote %s; activities in it: %d. Try: rtdetect %s --models %s",
        *(output, len(methods.activities_of(model)), use, shlex.quote(str(output))),
    )


def _model_output(given: Path | None, inputs: Iterable[Path]) -> Path:
    from rtdetect.archive import method_of
    from rtdetect.recognition.model_file import SHIPPED_MODELS

    path = given or DEFAULT_OUTPUT
    options.check_output(path, map(file_source, [*inputs, SHIPPED_MODELS]))
    if path.exists() and not given:
        raise InputError(f"{path} exists. Replace it with `--output {path}`, or name another.")
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            method_of(path)
        except InputError:
            raise InputError(f"{path} exists, and is no model file. Choose another name.") from None
    return path
