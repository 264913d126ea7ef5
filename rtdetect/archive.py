"""What every model file is: a zip of plain arrays and one JSON header, written whole or not."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rtdetect.errors import InputError

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    AttributeError,
    KeyError,
    TypeError,
    ValueError,
)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete."""
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        unfinished.unlink(missing_ok=True)


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez_compressed(file, header=np.array(json.dumps(header)), **arrays)


@contextmanager
def read_archive(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield the header and arrays. A missing key or wrong value in the block means a bad file."""
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {
                Path(name).stem: np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        yield json.loads(str(arrays.pop("header"))), arrays
    except OSError as error:
        raise InputError(
            f"Cannot read the models in {path}: {error.strerror}. Check the path."
        ) from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a usable model file ({error}). Name another, or use the shipped models."
        ) from error


def method_of(path: Path) -> str:
    """Whether a model file is "hmm" or "recurrence"."""
    with read_archive(path) as (header, _):
        return str(header.get("method", "hmm"))
