"""Renders episodes, and describes them by the same code that serves."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, fields
from functools import cache, partial
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from rich.progress import track

from rtdetect.capture.normaliser import Normaliser
from rtdetect.features.descriptor import Describer
from rtdetect.features.settings import FeatureSettings
from rtdetect.silhouette import MODEL_RATE_HZ
from rtdetect.training.episodes import Director
from rtdetect.training.footage import Footage, film
from rtdetect.training.mocap import load_takes
from rtdetect.training.motion import Span
from rtdetect.training.targets import IGNORED, LOOKAHEAD, targets

STEPS_PER_UNIT = 90  # descriptors are kept as int8, to hold millions of frames
SHORTEST_FRAMES = 15
EPISODES_PER_JOB = 100
NOBODY_SHARE = 0.025


@dataclass(frozen=True)
class Dataset:
    """Episodes laid end to end, with one entry per frame in each array."""

    descriptors: NDArray[np.int8]
    age: NDArray[np.int32]  # frames since the episode began
    activity: NDArray[np.int8]
    state: NDArray[np.int8]
    rightness: NDArray[np.float32]


def concatenate(parts: list[Dataset]) -> Dataset:
    return Dataset(
        *(
            np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(Dataset)
        )
    )


def describe(footage: Footage, spans: tuple[Span, ...], settings: FeatureSettings) -> list[Dataset]:
    """One episode for each time that the person is in view."""
    normaliser, size = Normaliser(track=1), footage.camera.size
    silhouettes = [
        crop and normaliser.update(*crop, tick / MODEL_RATE_HZ, mask_size=size, source_size=size)
        for tick, crop in enumerate(footage.crops)
    ]
    wanted, episodes = targets(footage, spans), []
    for in_view, run in groupby(enumerate(silhouettes), key=lambda entry: entry[1] is not None):
        seen = {tick: silhouette for tick, silhouette in run if silhouette}
        if in_view and len(seen) >= SHORTEST_FRAMES:
            describer, ticks = Describer(settings), list(seen)
            # A track ends as it does in service, with its last pose held through the lookahead.
            ticks += ticks[-1:] * LOOKAHEAD
            scaled = np.array([describer.update(seen[tick]) * STEPS_PER_UNIT for tick in ticks])
            activity = wanted.activity[ticks]
            activity[-LOOKAHEAD:] = IGNORED
            episodes.append(
                Dataset(
                    np.rint(scaled).clip(-127, 127).astype(np.int8),
                    np.arange(len(ticks), dtype=np.int32),
                    activity,
                    wanted.state[ticks],
                    wanted.rightness[ticks],
                )
            )
    return episodes


_takes_of = cache(load_takes)


def _render_job(job: int, *, mocap: Path, seed: int, settings: FeatureSettings) -> Dataset:
    cv2.setNumThreads(1)
    rng = np.random.default_rng([seed, job])
    director, episodes = Director(rng, _takes_of(mocap)), []
    for _ in range(EPISODES_PER_JOB):
        motion, framing = director.episode()
        nobody = rng.random() < NOBODY_SHARE
        footage = film(rng, motion, framing, nobody=nobody)
        episodes += describe(footage, () if nobody else motion.spans, settings)
    return concatenate(episodes)


def render(mocap: Path, *, episodes: int, seed: int, settings: FeatureSettings) -> Dataset:
    """The result depends on the seed, not on how many cores share the work."""
    jobs = range(max(1, episodes // EPISODES_PER_JOB))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        parts = pool.map(partial(_render_job, mocap=mocap, seed=seed, settings=settings), jobs)
        return concatenate(list(track(parts, "Rendering", total=len(jobs))))
