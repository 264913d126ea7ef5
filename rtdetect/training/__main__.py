"""Rebuilds the shipped models: python -m rtdetect.training MOCAP_FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from rtdetect.errors import InputError
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.emissions import EMISSIONS
from rtdetect.recognition.model_file import SHIPPED_MODELS, ModelSet, save_models
from rtdetect.training.dataset import Dataset, render
from rtdetect.training.hmms import fit_histograms, fit_hmms
from rtdetect.training.network import fit_network
from rtdetect.training.targets import LOOKAHEAD


def fit(
    data: Dataset, settings: FeatureSettings, *, emission: str, epochs: float, seed: int
) -> ModelSet:
    rng, hmms = np.random.default_rng(seed), fit_hmms(data)
    if emission == "intersection":
        return ModelSet(settings, hmms, emission, 0, fit_histograms(data, settings, rng))
    return ModelSet(
        settings, hmms, emission, LOOKAHEAD, fit_network(data, settings, rng, epochs=epochs)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m rtdetect.training", description="Rebuild the shipped models."
    )
    parser.add_argument("mocap", type=Path, help="the folder of motion capture takes")
    parser.add_argument("--output", type=Path, default=SHIPPED_MODELS)
    parser.add_argument("--emission", choices=list(EMISSIONS), default="network")
    parser.add_argument("--episodes", type=int, default=30_000, help="of about 10 seconds each")
    parser.add_argument("--epochs", type=float, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.output.parent.is_dir():
        parser.error(f"{options.output.parent} is not a folder. Make it, or give another --output.")
    settings = FeatureSettings()
    try:
        data = render(
            options.mocap, episodes=options.episodes, seed=options.seed, settings=settings
        )
    except InputError as error:
        parser.error(str(error))
    models = fit(
        data, settings, emission=options.emission, epochs=options.epochs, seed=options.seed
    )
    save_models(models, options.output)


if __name__ == "__main__":
    main()
