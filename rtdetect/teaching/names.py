"""Names of people and activities, as users type them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from rtdetect.sources import file_source


def folded(name: str) -> str:
    """What two spellings of one name share: `Wave hand` is `wave_hand`."""
    plain = unicodedata.normalize("NFKC", name).strip().rstrip(".").casefold()
    return re.sub(r"[\s_-]+", "_", plain)


def person_of(video: Path) -> str:
    """The first part of `<person>[_<trial>]`."""
    stem = file_source(video).name
    return stem.partition("_")[0] or stem


class Spellings:
    """Gives each name the spelling that it was first seen in."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._first = {folded(name): name for name in known}

    def __call__(self, name: str) -> str:
        tidy = " ".join(unicodedata.normalize("NFC", name).split())
        return self._first.setdefault(folded(name), tidy.encode(errors="replace").decode())
