"""What a user asks of teaching."""

from dataclasses import dataclass
from typing import Literal

from rtdetect.errors import InputError
from rtdetect.features.settings import FeatureSettings, TemplateChoice


@dataclass(frozen=True)
class Lesson:
    base: Literal["add", "adapt", "none"] = "add"
    preset: Literal["default", "paper"] = "default"  # the paper's starts from nothing
    mirror: frozenset[str] = frozenset()  # the activities that get a left and a right twin
    templates: TemplateChoice = "both"
    points: int | None = None
    radius: float | None = None
    seed: int = 0

    def paper_features(self) -> FeatureSettings:
        try:
            return FeatureSettings(
                points=FeatureSettings.points if self.points is None else self.points,
                radius=FeatureSettings.radius if self.radius is None else self.radius,
                uniform=False,
                templates=self.templates,
            )
        except ValueError as error:
            raise InputError(f"Cannot use that LBP operator: {error}.") from None
