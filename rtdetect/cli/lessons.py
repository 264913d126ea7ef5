"""The options that say how to learn, which `train` and `evaluate` share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from rtdetect.cli.options import a_number
from rtdetect.errors import InputError

if TYPE_CHECKING:
    from rtdetect.teaching.methods import Plan

HMMS, MATRICES = "HMMs", "Recurrence matrices"
PAPER_HMM_OPTIONS = ("templates", "points", "radius")
OPTIONS_OF = {
    "hmm": ("base", "mirror", "seed", *PAPER_HMM_OPTIONS),
    "recurrence": ("combination", "descriptors", "classifier"),
}

Method = Annotated[
    Literal["hmm", "recurrence"] | None,
    Option(help="HMMs, the default, also detect events. Recurrence only classifies whole clips."),
]
Preset = Annotated[
    Literal["default", "paper"] | None, Option(help="`paper` is the method as it was published.")
]
Base = Annotated[
    Literal["add", "adapt", "none"] | None,
    Option(
        help="Add to the known activities (the default), adapt them to your room, or drop them.",
        rich_help_panel=HMMS,
    ),
]
Mirror = Annotated[
    list[str] | None,
    Option(
        metavar="ACTIVITY",
        help="Also learn this activity's mirror image. Repeat it for others, or give `all`.",
        rich_help_panel=HMMS,
    ),
]
Seed = Annotated[int | None, Option(min=0, help="Vary the random choices.", rich_help_panel=HMMS)]
Templates = Annotated[
    Literal["both", "mhi", "mei"] | None,
    Option(help="With --preset paper: the templates to describe.", rich_help_panel=HMMS),
]
Points = Annotated[
    int | None,
    Option(min=2, max=12, help="With --preset paper: the LBP's P.", rich_help_panel=HMMS),
]
Radius = Annotated[
    float | None,
    Option(
        min=0.5,
        max=8,
        callback=lambda value: value and a_number(value),
        help="With --preset paper: the LBP's R.",
        rich_help_panel=HMMS,
    ),
]
Combination = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="1 to 5, or as in '{<ffw>, <sh, of>}'. Chosen from the clips by default.",
        rich_help_panel=MATRICES,
    ),
]
Descriptors = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="hol, pad, lag, or as in pad+lag. Chosen from the clips by default.",
        rich_help_panel=MATRICES,
    ),
]
Classifier = Annotated[
    Literal["svm", "nn"] | None,
    Option(help="Linear SVM, the default, or nearest neighbour.", rich_help_panel=MATRICES),
]


def given_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's parameters that are about learning, and that the user gave."""
    names = ("preset", *(name for names in OPTIONS_OF.values() for name in names))
    return {name: parameters[name] for name in names if parameters[name] not in (None, (), [])}


def plan_for(method: str, given: dict[str, Any], activities: Iterable[str]) -> "Plan":
    """An option that would have no effect is refused, not ignored."""
    for other, names in OPTIONS_OF.items():
        if other != method:
            refuse(given, names, f"is for --method {other}. Add that, or leave it out.")
    return _recipe(given) if method == "recurrence" else _lesson(given, activities)


def refuse(given: dict[str, Any], names: Iterable[str], reason: str) -> None:
    for name in names:
        if name in given:
            raise InputError(f"--{name} {reason}")


def _recipe(given: dict[str, Any]) -> "Plan":
    from rtdetect.recurrence.recipe import PAPER, Recipe, parse_combination, parse_descriptors

    parsers: dict[str, Callable[[str], Any]] = {
        "combination": parse_combination,
        "descriptors": parse_descriptors,
        "classifier": str,
    }
    changes = {n: parse(given[n]) for n, parse in parsers.items() if n in given}
    return replace(PAPER if given.get("preset") == "paper" else Recipe(), **changes)


def _lesson(given: dict[str, Any], activities: Iterable[str]) -> "Plan":
    from rtdetect.learning.teach import Lesson

    if given.get("preset") != "paper":
        refuse(given, PAPER_HMM_OPTIONS, "is for --preset paper. Add that, or leave it out.")
    elif given.get("base", "none") != "none":
        refuse(given, ["base"], "cannot go with --preset paper, which starts from nothing.")
    else:
        given = given | {"base": "none"}
    return replace(Lesson(**given), mirror=named("--mirror", given.get("mirror", ()), activities))


def named(option: str, typed: Iterable[str], activities: Iterable[str]) -> frozenset[str]:
    """The activities that an option names, however it spells them."""
    from rtdetect.teaching.names import folded

    known = {folded(name): name for name in activities}
    chosen: set[str] = set()
    for text in typed:
        for name in [text] if folded(text) in known else text.split(","):
            if folded(name) not in (*known, "all"):
                choices = ", ".join(map(repr, known.values()))
                raise InputError(f"{option}: there is no activity {name!r}. Give one of {choices}.")
            chosen |= {known[folded(name)]} if folded(name) in known else set(known.values())
    return frozenset(chosen)
