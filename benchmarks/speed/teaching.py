"""`train` and `evaluate`, on few clips of masks and on more, start-up included.

`evaluate` leaves out each of three Weizmann people in turn. `train` adds UTD-MHAD activities to the
shipped ones.
"""

import json
import shutil
import tempfile
from pathlib import Path

from inputs import Inputs
from processes import RTDETECT, Usage, run
from report import figure

from rtdetect.recognition.model_file import load_models


def gather(inputs: Inputs, *patterns: str) -> tuple[Path, int]:
    """Copy these clips into a new folder of examples, and count them."""
    folder = Path(tempfile.mkdtemp(dir=inputs.scratch))
    clips = [clip for pattern in patterns for clip in (inputs.data / "actions").glob(pattern)]
    for clip in clips:
        (folder / clip.parent.name).mkdir(exist_ok=True)
        shutil.copy(clip, folder / clip.parent.name)
    return folder, len(clips)


def show(label: str, usage: Usage) -> None:
    figure(f"{label}: {usage.wall_s:.0f} s, {usage.peak_mb:,.0f} MB", usage.cpu_s, "s of CPU")


def measure(inputs: Inputs) -> None:
    for patterns in (["weizmann/wave*/[de]*"], ["weizmann/*/[de]*"]):
        folder, count = gather(inputs, *patterns)
        usage = run(*RTDETECT, "evaluate", folder, "--json")
        scores = json.loads(usage.output)
        assert scores["total"] == count < 2 * scores["correct"], "it classified badly"
        show(f"`evaluate`, {count} clips", usage)

    for patterns in (["utd/lunge/utd1_*"], ["utd/lunge/*", "utd/bowling/*", "utd/baseball*/*"]):
        folder, count = gather(inputs, *patterns)
        usage = run(*RTDETECT, "train", folder, "--output", models := folder / "models.npz")
        assert "lunge" in {hmm.activity for hmm in load_models(models).hmms}, "it learnt nothing"
        show(f"`train`, {count} clips", usage)
