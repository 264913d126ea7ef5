"""Where the page is served, and to whom."""

import os
from dataclasses import dataclass, field

from rtdetect.errors import InputError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8571
MIN_TOKEN_LENGTH = 8


@dataclass(frozen=True, slots=True)
class PageSettings:
    host: str = DEFAULT_HOST
    port: int | None = None  # None for the usual port or, if that is taken, any other
    token: str | None = field(default=None, repr=False)  # off loopback, one is made up if None
    open_browser: bool = False


def token_from_environment() -> str | None:
    token = os.environ.get("RTDETECT_TOKEN") or None
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise InputError(f"RTDETECT_TOKEN is too short. Use {MIN_TOKEN_LENGTH} or more characters.")
    return token
