"""Builds the shipped models, from rendered bodies alone."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from rtdetect.clip import Progress
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.model_file import ModelSet
from rtdetect.training.dataset import Dataset, concatenate, render
from rtdetect.training.hmms import fit_histograms, fit_hmms
from rtdetect.training.mocap import load_takes
from rtdetect.training.network import Schedule, fit_network
from rtdetect.training.targets import LOOKAHEAD

SETTINGS = FeatureSettings()
EPISODES_PER_JOB = 100

_takes_of = cache(load_takes)


def _render_job(mocap: Path, seed: int, job: int) -> Dataset:
    cv2.setNumThreads(1)
    rng = np.random.default_rng([seed, job])
    return render(rng, _takes_of(mocap), SETTINGS, episodes=EPISODES_PER_JOB)


def render_all(mocap: Path, *, episodes: int, seed: int, progress: Progress) -> Dataset:
    """The result depends on the seed, not on how many cores share the work."""
    jobs, parts = max(1, episodes // EPISODES_PER_JOB), []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for part in pool.map(partial(_render_job, mocap, seed), range(jobs)):
            parts.append(part)
            progress("Rendering", len(parts) / jobs)
    return concatenate(parts)


def fit(data: Dataset, *, emission: str, epochs: float, seed: int, progress: Progress) -> ModelSet:
    rng, hmms = np.random.default_rng(seed), fit_hmms(data)
    if emission == "intersection":
        return ModelSet(SETTINGS, hmms, emission, 0, fit_histograms(data, SETTINGS, rng))
    schedule = Schedule(steps=max(1, round(epochs * len(data.age) / Schedule.batch_frames)))
    untrained = ModelSet(SETTINGS, hmms, emission, LOOKAHEAD, weights={})
    return fit_network([data], untrained, schedule, rng, partial(progress, "Training"))
