"""Measures rtdetect's speed beside its peers, and says which targets are met.

    python3 -m venv .venv-pose && .venv-pose/bin/pip install mediapipe==0.10.14
    python benchmarks/speed DATA --mediapipe .venv-pose/bin/python

It needs the `test` extra, ffmpeg, Chromium and an idle machine. CPU time is user plus system, over
all of a command's processes. Each part's method is at the top of its file.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from inputs import Inputs
from processes import replay

from rtdetect.stream.child import QUIET_LIBRARIES

PARTS = (
    *("pipeline", "paced", "floors", "stages", "silhouettes", "worker", "start", "memory"),
    *("api", "crowd", "files", "videos", "page", "journal"),
    *("latency", "streams", "cameras", "teaching"),
)


def measure(part: str, inputs: Inputs) -> None:
    module = import_module(part)
    print(f"\n== {part}: {str(module.__doc__).splitlines()[0]}", flush=True)
    module.measure(inputs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds people/ and actions/")
    parser.add_argument("--mediapipe", required=True, help="a Python that has mediapipe")
    parser.add_argument("--only", metavar="PART,...", help=", ".join(PARTS))
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="reuse encoded inputs here")
    parser.add_argument("--length", type=float, default=1, help="scale the runs; 0.2 is a trial")
    options = parser.parse_args()
    parts = options.only.split(",") if options.only else PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    os.environ.update(QUIET_LIBRARIES)

    print(f"{os.cpu_count()} cores, with a load average of {os.getloadavg()[0]:.1f}", flush=True)
    failed, began_s = [], time.monotonic()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        kept = (options.keep or scratch / "inputs").absolute()
        kept.mkdir(parents=True, exist_ok=True)
        inputs = Inputs(options.data.absolute(), kept, scratch, options.mediapipe, options.length)
        replay(inputs.opening(1).path)  # compiles the kernels
        for part in parts:
            # A process each, so that neither a crash nor a warmed heap reaches the next part.
            child = multiprocessing.get_context("fork").Process(target=measure, args=(part, inputs))
            child.start()
            child.join()
            failed += [part] if child.exitcode else []
            outcome = "FAILED" if child.exitcode else "done"
            print(f"({outcome}, {time.monotonic() - began_s:.0f} s in)", flush=True)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
