"""This machine's CURVE keys, as a folder of ZeroMQ certificates.

own.key_secret    this machine's pair
worker.key        the worker's public key
allowed/NAME.key  on the worker's machine: the public key of each machine that may connect
"""

import os
import re
import shutil
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from zmq.auth.certs import create_certificates, load_certificate
from zmq.utils import z85

from rtdetect.errors import InputError

USUAL_FOLDER = "~/.config/rtdetect/keys"
OWN_SECRET, OWN_PUBLIC, WORKER, ALLOWED = "own.key_secret", "own.key", "worker.key", "allowed"
KEY_BYTES = 32
_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True, slots=True)
class Keys:
    folder: Path
    public: bytes
    secret: bytes = field(repr=False)
    worker: bytes

    def allowed(self) -> dict[str, bytes]:
        """Read afresh, so that a machine is added or removed without a restart."""
        found = {}
        for path in sorted((self.folder / ALLOWED).glob("*.key")):
            with suppress(OSError, ValueError):  # one damaged file must not lock the others out
                found[path.stem] = _read(path)[0]
        return found


def keys_folder() -> Path:
    return Path(os.environ.get("RTDETECT_KEYS") or USUAL_FOLDER).expanduser()


def load_keys(*, serving: bool) -> Keys:
    folder = keys_folder()
    try:
        public, secret = _read(folder / OWN_SECRET)
        worker, _ = _read(folder / WORKER)
        if secret is None:
            raise ValueError("no secret key")
    except (OSError, ValueError) as error:
        if isinstance(error, PermissionError):
            raise InputError(f"The keys in {folder} may not be read. Check their owner.") from None
        remedy = "" if serving else " on the worker's machine, and copy NAME-keys to that folder"
        raise InputError(
            f"There are no usable keys in {folder}. Run `rtdetect keys NAME`{remedy}."
        ) from None
    if serving and public != worker:
        raise InputError(
            f"The keys in {folder} are for connecting to another machine. To serve from this one, "
            "set RTDETECT_KEYS to a new folder and run `rtdetect keys NAME`."
        )
    return Keys(folder, public, secret, worker)


def admit(names: Sequence[str], outbox: Path) -> list[Path]:
    """Allow these machines, and return the folder to carry to each. Replaces no key."""
    folder = keys_folder()
    parcels = {name: outbox / f"{name}-keys" for name in names}
    for name, parcel in parcels.items():
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is no good as a name. Use letters, digits, - and _.")
        for taken in (folder / ALLOWED / f"{name}.key", parcel):
            if taken.exists():
                raise InputError(f"{taken} exists. Choose another name, or delete it first.")
    if not any((folder / name).exists() for name in (OWN_SECRET, WORKER)):
        _create(folder, worker=folder / OWN_PUBLIC)
    load_keys(serving=True)
    (folder / ALLOWED).mkdir(exist_ok=True)
    for name, parcel in parcels.items():
        _create(parcel, worker=folder / WORKER)
        shutil.copyfile(parcel / OWN_PUBLIC, folder / ALLOWED / f"{name}.key")
    return list(parcels.values())


def _create(folder: Path, *, worker: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / OWN_SECRET).touch(mode=0o600)  # private before it holds anything
    create_certificates(folder, Path(OWN_PUBLIC).stem)
    shutil.copyfile(worker, folder / WORKER)


def _read(path: Path) -> tuple[bytes, bytes | None]:
    """Raises OSError or ValueError for anything but a whole certificate."""
    path.open("rb").close()  # pyzmq calls a forbidden folder an invalid file
    try:
        public, secret = load_certificate(path)
        return _decoded(public), _decoded(secret) if secret else None
    except (LookupError, struct.error) as error:
        raise ValueError("not a certificate") from error


def _decoded(text: bytes) -> bytes:
    key: bytes = z85.decode(text)
    if len(key) != KEY_BYTES:
        raise ValueError("not a CURVE key")
    return key
