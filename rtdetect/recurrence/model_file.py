"""Saves and loads a recurrence model."""

from pathlib import Path

from rtdetect.archive import read_archive, write_archive
from rtdetect.errors import InputError
from rtdetect.recurrence.context import Context
from rtdetect.recurrence.learning import RecurrenceModel
from rtdetect.recurrence.recipe import Recipe, notation, parse_combination, parse_descriptors

FORMAT_VERSION = 1


def save_model(model: RecurrenceModel, path: Path) -> None:
    recipe = model.recipe
    assert recipe.combination and recipe.descriptors
    header = {
        "method": "recurrence",
        "version": FORMAT_VERSION,
        "combination": notation(recipe.combination),
        "descriptors": "+".join(recipe.descriptors),
        "classifier": recipe.classifier,
        "penalty": recipe.penalty,
        "trimmed": recipe.trimmed,
        "examples": model.examples,
    }
    groups = {f"group{number}": vectors for number, vectors in enumerate(model.vectors)}
    write_archive(path, header, {"mean": model.context.mean, "axes": model.context.axes} | groups)


def load_model(path: Path) -> RecurrenceModel:
    with read_archive(path) as (header, arrays):
        if header["version"] != FORMAT_VERSION:
            raise InputError(
                f"{path} is a version {header['version']} recurrence model, and this rtdetect "
                f"reads version {FORMAT_VERSION}. Train it again, or upgrade rtdetect."
            )
        combination = parse_combination(header["combination"])
        recipe = Recipe(
            combination,
            parse_descriptors(header["descriptors"]),
            header["classifier"],
            header["penalty"],
            header["trimmed"],
        )
        return RecurrenceModel(
            recipe,
            Context(arrays["mean"], arrays["axes"]),
            tuple(map(str, header["examples"])),
            tuple(arrays[f"group{number}"] for number in range(len(combination))),
        )
