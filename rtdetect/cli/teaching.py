"""What `train`, `classify` and `evaluate` share, beside the options for learning."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rtdetect.cli import options
from rtdetect.errors import InputError
from rtdetect.sources import file_source

if TYPE_CHECKING:
    from rtdetect.recognition.model_file import ModelSet
    from rtdetect.teaching.methods import Model, Plan

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
NO_LABELS = "No row has an activity and its times. Label at least one movement."

Sources = Annotated[
    list[Path],
    Argument(
        metavar="SOURCE",
        help="Folders of <activity>/<person>_<trial> videos, or label CSVs for long videos.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.", rich_help_panel=options.OUTPUT)]
Plot = Annotated[
    Path | None,
    Option(
        metavar="PICTURE",
        help="Draw the matrix to this .png, .svg or .pdf.",
        rich_help_panel=options.OUTPUT,
    ),
]


def checked_method(
    model: "Model", path: Path | None, asked: str | None
) -> Literal["hmm", "recurrence"]:
    from rtdetect.recurrence.learning import RecurrenceModel

    own: Literal["hmm", "recurrence"] = (
        "recurrence" if isinstance(model, RecurrenceModel) else "hmm"
    )
    if asked not in (None, own):
        raise InputError(
            f"{path or 'The shipped model file'} is for --method {own}. Make one with `rtdetect "
            f"train --method {asked}`, and name it with --models."
        )
    return own


def models_to_build_on(plan: "Plan", model: "Model", path: Path | None) -> "ModelSet":
    from rtdetect.recurrence.learning import RecurrenceModel

    if isinstance(model, RecurrenceModel) or getattr(plan, "base", "none") == "none":
        raise InputError(
            f"Cannot build on {path}: recurrence models, --preset paper and --base none always "
            "start from nothing. Leave out --models."
        )
    return model


def check_picture(path: Path | None, inputs: Iterable[Path]) -> None:
    if path and path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"--plot takes a picture to write, such as matrix.png, not {path}.")
    if path:
        options.check_output(path, map(file_source, inputs))
