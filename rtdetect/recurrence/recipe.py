"""What to compute and how to fuse it, in the notation of the paper's section 2.4."""

import re
from dataclasses import dataclass
from typing import Literal

from rtdetect.errors import InputError

Group = tuple[str, ...]  # <...>: its parts' matrix descriptors are concatenated
Combination = tuple[Group, ...]  # {...}: each group has a classifier, and the highest score wins
Classifier = Literal["nn", "svm"]

PARTS = ("sh", "of", "sfd", "cfw", "pfw", "ffw", "contx", "mcd")
DESCRIPTOR_NAMES = ("hol", "pad", "lag")
COMBINATIONS: dict[int, Combination] = {
    1: (("sh",), ("of",)),
    2: (("sh", "of"),),
    3: (("ffw", "sh", "of"),),
    4: (("ffw",), ("sh", "of")),
    5: (("ffw",), ("sh",), ("of",)),
}
_GROUP = r"<(\w+(?:,\w+)*)>"


@dataclass(frozen=True)
class Recipe:
    """Whatever is None is chosen from the training clips."""

    combination: Combination | None = None
    descriptors: tuple[str, ...] | None = None
    classifier: Classifier = "svm"
    penalty: float | None = None  # the SVM's C
    trimmed: bool = True  # of the clips' idle ends

    def __post_init__(self) -> None:
        if self.classifier not in ("nn", "svm") or not (self.penalty is None or self.penalty > 0):
            raise ValueError(f"no classifier {self.classifier!r} has the penalty {self.penalty}")

    def __str__(self) -> str:
        combination = notation(self.combination) if self.combination else "chosen combination"
        descriptors = "+".join(self.descriptors or ["chosen descriptors"])
        return f"{combination}, {descriptors}, {self.classifier}"


PAPER = Recipe(COMBINATIONS[3], ("hol",), "nn", trimmed=False)


def notation(combination: Combination) -> str:
    return "{" + ", ".join(f"<{', '.join(group)}>" for group in combination) + "}"


def parse_combination(text: str) -> Combination:
    """Read `{<ffw>, <sh, of>}`, or the number of one of the paper's five."""
    numbered = {str(number): combination for number, combination in COMBINATIONS.items()}
    bare = "".join(text.lower().split()).replace("\u27e8", "<").replace("\u27e9", ">")
    if bare in numbered:
        return numbered[bare]
    if re.fullmatch(f"{_GROUP}(,{_GROUP})*", re.sub(r"^{(.*)}$", r"\1", bare)):
        groups = tuple(tuple(group.split(",")) for group in re.findall(_GROUP, bare))
        if all(part in PARTS for group in groups for part in group):
            return groups
    raise InputError(
        f"{text!r} is not a combination. Give 1 to 5, or groups such as '{{<ffw>, <sh, of>}}' "
        f"made of {', '.join(PARTS)}."
    )


def parse_descriptors(text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(re.findall(r"[^+,\s]+", text.lower())))
    if not names or not set(names) <= set(DESCRIPTOR_NAMES):
        raise InputError(
            f"{text!r} names no matrix descriptors. Give {', '.join(DESCRIPTOR_NAMES)}, or "
            "several, as in pad+lag."
        )
    return names
