"""Describes where pictures come from, without opening anything."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rtdetect.errors import InputError
from rtdetect.urls import SCHEME, escape_login, public_host, public_origin, public_path
from rtdetect.zones import Polygon

Kind = Literal["file", "stream", "device", "browser", "demo"]

DEFAULT_SENSITIVITY = 0.5
MAX_NAME_LENGTH = 300
_DESCRIPTOR = re.compile(r"/dev/stdin|/(dev|proc/self)/fd/[0-9]+")
_DEVICE = re.compile(r"(?:/dev/video)?([0-9]{1,3})|/dev/v4l/.+")


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    kind: Kind
    location: str = field(default="", repr=False)  # may hold a password
    silhouettes: bool = False  # the pictures are masks already
    sensitivity: float = DEFAULT_SENSITIVITY
    activities: tuple[str, ...] | None = None  # None for all
    zones: dict[str, Polygon] = field(default_factory=dict)
    ignore: tuple[Polygon, ...] = ()

    @property
    def live(self) -> bool:
        return self.kind not in ("file", "demo")

    @property
    def is_pipe(self) -> bool:
        return self.kind == "file" and Path(self.location).is_fifo()


DEMO = Source("demo", "demo")


def parse_source(given: str | int | os.PathLike[str]) -> Source:
    """Read a device number, a URL, the word `browser`, or else a file's path."""
    if isinstance(given, os.PathLike):
        return file_source(Path(given))
    text = str(given)
    if text == "browser":
        return Source("browser", "browser")
    if device := _DEVICE.fullmatch(text):
        return Source(f"camera{device[1] or ''}", "device", device[1] or text)
    if SCHEME.match(text):
        return Source(public_host(text) or "stream", "stream", escape_login(text))
    return file_source(Path(text))


def file_source(path: Path) -> Source:
    name = path.resolve().name if path.is_dir() else path.stem
    # A file's name need not be valid Unicode, but a source's name travels in messages.
    return Source(name.encode(errors="replace").decode() or "file", "file", str(path))


def check_exists(source: Source) -> None:
    if source.kind != "file":
        return
    if not Path(source.location).exists():
        shown = public_path(source.location)
        raise InputError(
            f"There is no file {shown}. Check the path; a network camera's address begins with "
            "rtsp:// or http://."
        )


def check_not_pipe(source: Source, reader: str) -> None:
    if source.is_pipe:
        raise InputError(
            f"{source.location} is a pipe, and {reader} reads it twice. Save it to a file first."
        )


def check_shareable(source: Source) -> None:
    """Refuse a path that would mean something else to another process."""
    if source.kind == "file" and _DESCRIPTOR.fullmatch(source.location):
        raise InputError(
            f"The capture process cannot read this command's {source.location}. Name a file, or a "
            "pipe made with mkfifo."
        )


def named_apart(sources: Iterable[Source]) -> list[Source]:
    """Add -2, -3 and so on where names clash."""
    sources = list(sources)
    own_names = {source.name for source in sources}
    named: dict[str, Source] = {}
    for source in sources:
        name, number = source.name, 1
        while name in named or (number > 1 and name in own_names):
            number += 1
            name = f"{source.name}-{number}"
        named[name] = replace(source, name=name)
    return list(named.values())


def public_url(url: str) -> str:
    """Keep only the scheme and host: cameras also take passwords in the path and the query."""
    return public_origin(url) or "the stream"
