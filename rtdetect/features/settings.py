"""What a model file must say about the features that it was trained on."""

from dataclasses import dataclass
from typing import Literal, get_args

TemplateChoice = Literal["both", "mhi", "mei"]
# Full codes need 8 * 2 ** points bins for every frame and state.
LIMITS = {"tau": (1, 60), "points": (2, 12), "radius": (0.5, 16)}


@dataclass(frozen=True)
class FeatureSettings:
    tau: int = 4  # frames of history in the templates
    points: int = 8
    radius: float = 2.0
    uniform: bool = True  # codes with over two 0/1 changes share one bin
    templates: TemplateChoice = "both"

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if not least <= value <= most or (name != "radius" and not isinstance(value, int)):
                raise ValueError(f"{name} must be from {least} to {most}, not {value}")
        if self.templates not in get_args(TemplateChoice):
            raise ValueError(f"templates must be both, mhi or mei, not {self.templates}")
