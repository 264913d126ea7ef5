"""What a model file must say about the features that it was trained on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeatureSettings:
    tau: int = 4  # frames of history in the templates
    points: int = 8
    radius: float = 2.0
