"""Where the page is served, and to whom."""

from dataclasses import dataclass, field

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8571


@dataclass(frozen=True, slots=True)
class PageSettings:
    host: str = DEFAULT_HOST
    port: int | None = None  # None for the usual port or, if that is taken, any other
    token: str | None = field(default=None, repr=False)  # off loopback, one is made up if None
    open_browser: bool = False
