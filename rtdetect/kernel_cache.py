"""Finds numba a folder for compiled kernels: it refuses to load one without."""

import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

SHARED_MEMORY = "/dev/shm"  # all that can be written in a read-only container


def ensure_writable() -> None:
    """Turn to a temporary folder if none of numba's own choices can be written."""
    if sys.platform == "win32" or any(map(_can_write, _usual_folders())):
        return
    for base in (os.environ.get("TMPDIR"), "/tmp", "/var/tmp", SHARED_MEMORY):
        if base and os.access(base, os.W_OK):
            with suppress(OSError):
                os.environ["NUMBA_CACHE_DIR"] = _private_folder(Path(base))
                break
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _usual_folders() -> list[Path]:
    if sys.platform == "darwin":
        users = "~/Library/Caches"
    else:
        users = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    # Unlike Path's, this expanduser does not raise for a user who has no home.
    folders = [Path(__file__).with_name("__pycache__"), Path(os.path.expanduser(users), "numba")]  # noqa: PTH111
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders.append(Path(chosen))
    return folders


def _can_write(folder: Path) -> bool:
    places = (folder, *folder.parents)
    return os.access(next((each for each in places if os.access(each, os.F_OK)), folder), os.W_OK)


def _private_folder(base: Path) -> str:
    """The cache holds code, so a folder that another user could write to is not used."""
    folder = base / f"rtdetect-kernels-{os.getuid()}"
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if found.st_uid == os.getuid() and found.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700:
        return str(folder)
    return tempfile.mkdtemp(prefix="rtdetect-kernels-", dir=base)
