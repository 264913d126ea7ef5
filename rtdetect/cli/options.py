"""Options that several commands share, and the checks on them."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rtdetect.errors import InputError
from rtdetect.sources import MAX_NAME_LENGTH, Source, check_exists, parse_source
from rtdetect.stream.jobs import Cluster

PAGE, DETECTION, OUTPUT = "Page", "Detection", "Output"


def a_number(value: float) -> float:
    if math.isnan(value):  # which passes any range
        raise typer.BadParameter("It must be a number.")
    return value


Json = Annotated[
    bool, Option("--json", help="Print every message as a line of JSON.", rich_help_panel=OUTPUT)
]
Csv = Annotated[
    Path | None, Option(metavar="FILE", help="Save finished events as CSV.", rich_help_panel=OUTPUT)
]
Output = Annotated[
    Path | None,
    Option(metavar="VIDEO", help="Write an annotated .mp4 or .webm.", rich_help_panel=OUTPUT),
]
Publish = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        envvar="RTDETECT_ADDRESS",
        help="Publish events here, not on tcp://127.0.0.1:5571.",
        rich_help_panel=OUTPUT,
    ),
]
Fast = Annotated[bool, Option("--fast", help="Run flat out, not at the recording's pace.")]
Loop = Annotated[bool, Option("--loop", help="Play until stopped.")]
ClusterAddress = Annotated[
    str | None,
    Option("--cluster", metavar="ADDRESS", help="Do the work on this Dask scheduler's nodes."),
]
Silhouettes = Annotated[bool, Option("--silhouettes", help="The pictures are masks already.")]
Name = Annotated[str | None, Option(metavar="TEXT", help="What events call this source.")]
Sensitivity = Annotated[
    float,
    Option(
        min=0,
        max=1,
        callback=a_number,
        help="Higher misses less, and raises more false alarms.",
        rich_help_panel=DETECTION,
    ),
]
Models = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Use this model file, not the shipped one.", rich_help_panel=DETECTION
    ),
]
Segmenter = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Use this .onnx or .tflite person segmenter, not the shipped one.",
        rich_help_panel=DETECTION,
    ),
]
View = Annotated[bool, Option("--view", help="Show the page.", rich_help_panel=PAGE)]
Port = Annotated[
    int | None,
    Option(min=0, max=65535, help="The page's port, if not 8571.", rich_help_panel=PAGE),
]
Host = Annotated[
    str,
    Option(help="Serve the page here. Off loopback it needs a token.", rich_help_panel=PAGE),
]
Open = Annotated[bool, Option("--open/--no-open", help="Open a browser.", rich_help_panel=PAGE)]


def check_output(path: Path, inputs: Iterable[Source] = ()) -> None:
    """Fail now, and not after the work is done."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    files = [Path(source.location) for source in inputs if source.kind == "file"]
    # A video is written as NAME.part first.
    for written in filter(Path.exists, (path, path.with_name(f"{path.name}.part"))):
        if any(_is_read_from(written, file) for file in files):
            raise InputError(f"{written} is also an input. Choose another name for the output.")


def _is_read_from(path: Path, given: Path) -> bool:
    if not given.is_dir():
        return path.samefile(given)
    from rtdetect.capture.images import is_numbered_image

    return path.resolve().parent.samefile(given) and is_numbered_image(path.resolve())


def checked_cluster(address: str | None, models: Path | None) -> Cluster | None:
    if address is None:
        return None
    if not find_spec("distributed"):
        raise InputError(
            '--cluster needs Dask. In the checkout of rtdetect, run: pip install ".[cluster]"'
        )
    return Cluster(address, models)


def checked_source(given: str, name: str | None = None) -> Source:
    source = parse_source(given)
    check_exists(source)
    if name is not None and not (name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
        raise InputError(f"--name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    return replace(source, name=name or source.name)
