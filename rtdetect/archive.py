"""What every model file is: a zip of plain arrays and one JSON header, written whole or not."""

import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from rtdetect.errors import InputError

MAX_BYTES = 256 << 20  # packed or unpacked
MAX_HEADER_BYTES = 16 << 20
MAX_ARRAYS = 256
LARGEST_VALUE = 1e30
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.ValidationError,
    EOFError,
    tokenize.TokenError,  # NumPy's headers are Python literals
    SyntaxError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RuntimeError,  # encryption, zip features that Python lacks, and endless nesting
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
        arrays = _read_arrays(path)
        header = arrays.pop("header")
        if header.nbytes > MAX_HEADER_BYTES:
            raise ValueError(f"its header is over the limit of {MAX_HEADER_BYTES >> 20} MiB")
        for name, array in arrays.items():
            if array.dtype.kind != "f" or not float(np.abs(array).max()) <= LARGEST_VALUE:
                raise ValueError(f"{name!r} holds values that are not numbers, or are too large")
        yield json.loads(str(header)), arrays
    except OSError as error:
        raise InputError(
            f"Cannot read the models in {path}: {error.strerror}. Check the path."
        ) from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a usable model file ({error}). Name another, or use the shipped models."
        ) from error


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Every size is checked before memory is spent on it."""
    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise ValueError(f"it is not a file of at most {MAX_BYTES >> 20} MiB")
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARRAYS or sum(each.file_size for each in members) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MiB or {MAX_ARRAYS} arrays")
        return {Path(each.filename).stem: _read_array(archive, each) for each in members}


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    # Python unpacks the other methods without a bound, whatever size the member declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename!r} is not compressed with deflate")
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"{member.filename!r} is not a plain array")
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if not 0 < math.prod(shape) * dtype.itemsize == member.file_size - file.tell():
            raise ValueError(f"{member.filename!r} is empty, or not of the size that it declares")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def method_of(path: Path) -> str:
    """Whether a model file is "hmm" or "recurrence"."""
    with read_archive(path) as (header, _):
        return str(header.get("method", "hmm"))
