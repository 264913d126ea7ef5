"""Rebuilds the shipped models: python -m rtdetect.training MOCAP_FOLDER"""

import argparse
from pathlib import Path

from rich.progress import Progress

from rtdetect.errors import InputError
from rtdetect.recognition.model_file import SHIPPED_MODELS, save_models
from rtdetect.training.shipped import fit, render_all


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m rtdetect.training", description="Rebuild the shipped models."
    )
    parser.add_argument("mocap", type=Path, help="the folder of motion capture takes")
    parser.add_argument("--output", type=Path, default=SHIPPED_MODELS)
    parser.add_argument("--emission", choices=["network", "intersection"], default="network")
    parser.add_argument("--episodes", type=int, default=32_000, help="of about 10 seconds each")
    parser.add_argument("--epochs", type=float, default=9)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.output.parent.is_dir():
        parser.error(f"{options.output.parent} is not a folder. Make it, or give another --output.")
    with Progress() as bar:
        task = bar.add_task("Rendering", total=1)

        def show(doing: str, done: float) -> None:
            bar.update(task, description=doing, completed=done)

        try:
            data = render_all(
                options.mocap, episodes=options.episodes, seed=options.seed, progress=show
            )
        except InputError as error:
            parser.error(str(error))
        models = fit(
            data, emission=options.emission, epochs=options.epochs, seed=options.seed, progress=show
        )
    save_models(models, options.output)


if __name__ == "__main__":
    main()
