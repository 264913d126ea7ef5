"""Renders episodes, and describes them by the same code that serves."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from rtdetect.capture.normaliser import Normaliser
from rtdetect.features.descriptor import Describer
from rtdetect.features.settings import FeatureSettings
from rtdetect.silhouette import MODEL_RATE_HZ, Silhouette
from rtdetect.training.episodes import Director
from rtdetect.training.footage import Footage, film
from rtdetect.training.mocap import Takes
from rtdetect.training.motion import Span
from rtdetect.training.targets import IGNORED, LOOKAHEAD, Targets, targets

STEPS_PER_UNIT = 90  # descriptors are kept as int8, to hold millions of frames
SHORTEST_FRAMES = 15
NOBODY_SHARE = 0.025


@dataclass(frozen=True)
class Dataset:
    """Episodes laid end to end, with one entry per frame in each array."""

    descriptors: NDArray[np.int8]
    age: NDArray[np.int32]  # frames since the episode began
    outputs: NDArray[np.int16]  # as in Targets
    rightness: NDArray[np.float32]


def concatenate(parts: list[Dataset]) -> Dataset:
    return Dataset(
        *(
            np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(Dataset)
        )
    )


def describe(silhouettes: list[Silhouette], settings: FeatureSettings) -> NDArray[np.float32]:
    """A track ends as it does in service, with its last pose held through the lookahead."""
    describer = Describer(settings)
    return np.array(
        [describer.update(one).copy() for one in silhouettes + silhouettes[-1:] * LOOKAHEAD]
    )


def quantised(descriptors: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.asarray(np.rint(descriptors * STEPS_PER_UNIT).clip(-127, 127), np.int8)


def episode(descriptors: NDArray[np.int8], wanted: Targets) -> Dataset:
    return Dataset(
        descriptors,
        np.arange(len(descriptors), dtype=np.int32),
        np.pad(wanted.outputs, ((0, LOOKAHEAD), (0, 0)), constant_values=IGNORED),
        np.pad(wanted.rightness, (0, LOOKAHEAD)),
    )


def _episodes(
    footage: Footage, spans: tuple[Span, ...], settings: FeatureSettings
) -> Iterable[Dataset]:
    """One for each time that the person is in view."""
    normaliser, size = Normaliser(track=1), footage.camera.size
    silhouettes = [
        crop and normaliser.update(*crop, tick / MODEL_RATE_HZ, mask_size=size, source_size=size)
        for tick, crop in enumerate(footage.crops)
    ]
    wanted = targets(footage, spans)
    for _, run in groupby(enumerate(silhouettes), key=lambda entry: entry[1] is not None):
        seen = {tick: silhouette for tick, silhouette in run if silhouette}
        if len(seen) >= SHORTEST_FRAMES:
            ticks, descriptors = list(seen), describe(list(seen.values()), settings)
            yield episode(
                quantised(descriptors), Targets(wanted.outputs[ticks], wanted.rightness[ticks])
            )


def render(
    rng: np.random.Generator, takes: Takes, settings: FeatureSettings, *, episodes: int
) -> Dataset:
    director, parts = Director(rng, takes), list[Dataset]()
    for _ in range(episodes):
        motion, framing = director.episode()
        nobody = rng.random() < NOBODY_SHARE
        footage = film(rng, motion, framing, nobody=nobody)
        parts += _episodes(footage, () if nobody else motion.spans, settings)
    return concatenate(parts)
