"""What a node needs besides a source: the right rtdetect, and the user's model files."""

import hashlib
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from rtdetect.errors import InputError

VERSION = version("rtdetect")


@dataclass(frozen=True, slots=True)
class Kit:
    """Small enough to go with every task. A node asks for the files if it lacks them."""

    topic: str  # where the client listens
    version: str
    models: str | None  # the file's name on a node, or None for the shipped one
    segmenter: str | None


def name_for(content: bytes, suffix: str) -> str:
    return f"rtdetect-{hashlib.sha256(content).hexdigest()}{suffix}"


def store(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as part:
            part.write(content)
        Path(part.name).replace(folder / name)  # so that no task sees half of it


def check_version(who: str, found: str | None, wanted: str = VERSION) -> None:
    if found != wanted:
        has = f"rtdetect {found}" if found else "no rtdetect"
        raise InputError(f"{who} has {has}. Install rtdetect {wanted} there, and restart it.")
