"""From starting a command to its first frame.

The clock stops when a subscriber gets the first status that counts frames, which under `--fast` is
once the opening second has been cut. Each figure is the median of five runs.
"""

import os
import re
import sys
from statistics import median

from inputs import Inputs
from processes import RTDETECT, Running, free_address, run
from report import figure

from rtdetect.stream.subscriber import Subscription

RUNS = 5
HEAVY = re.compile(r"\| +(numba|cv2)$", re.MULTILINE)


def first_frame_s(*arguments: object) -> float:
    address = free_address()
    command = (*RTDETECT, "replay", "--fast", "--publish", address, *arguments)
    with Subscription(address, statuses=True) as subscription, Running(*command) as running:
        return next(running.age_s for status in running.statuses(subscription) if status.frames)


def heavy_imports(*arguments: object, said: str) -> int:
    with Running(sys.executable, "-X", "importtime", "-m", "rtdetect", *arguments) as running:
        running.wait_for(lambda: said in running.output.read_text() + running.errors.read_text())
        imports = running.errors.read_text()
    assert "rtdetect.cli.main" in imports, "Python did not list its imports"
    return len(HEAVY.findall(imports))


def measure(inputs: Inputs) -> None:
    video, runs = inputs.webcam(60).path, range(max(1, round(RUNS * inputs.length)))
    figure("`replay`", median(first_frame_s(video) for _ in runs), "s", at_most=1.5)
    page = ("--view", "--port", 0, "--no-open")
    figure("with the page", median(first_frame_s(video, *page) for _ in runs), "s", at_most=1.5)
    figure("`--help`, to its end", median(run(*RTDETECT, "--help").wall_s for _ in runs), "s")
    for arguments, said in ((["--help"], "Usage"), (["subscribe", free_address()], "Waiting")):
        count = heavy_imports(*arguments, said=said)
        figure(f"of numba and OpenCV, `{arguments[0]}` imports", count, at_most=0)

    cold = os.environ | {"NUMBA_CACHE_DIR": str(inputs.scratch / "no-kernels")}
    with Running(*RTDETECT, "replay", "--publish", free_address(), video, env=cold) as running:
        running.wait_for(lambda: "compil" in running.errors.read_text().lower())
        figure("a first compile says so after", running.age_s, "s")
