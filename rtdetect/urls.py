"""Finds the login in a camera's URL, where people type passwords without escaping them."""

import re
from urllib.parse import quote

SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.I)
# No camera's path has a #, so one before a later @ is in the password.
_PLACE = re.compile(
    r"(?:(?<=://)|(?<=@))(?P<host>[\w.-]+|\[[\w:.%]+\])(?::[0-9]{1,5})?(?=[/?#]|\Z)(?!.*#.*@)", re.S
)
_ENDS_A_LOGIN = re.compile(r"[/?#\x00-\x20]")


def escape_login(url: str) -> str:
    """Escape what would make FFmpeg take a part of the password for the host."""
    start, places = _readings(url)
    end = places[0].start() if places else start
    login = _ENDS_A_LOGIN.sub(lambda found: quote(found[0], safe=""), url[start:end])
    return url[:start] + login + url[end:]


def public_host(url: str) -> str | None:
    """None if the URL can be read in several ways, since the wrong one would show a password."""
    _, places = _readings(url)
    return places[0]["host"] if len(places) == 1 else None


def public_origin(url: str) -> str | None:
    """The scheme, host and port; or None, as above."""
    start, places = _readings(url)
    return url[:start] + places[0][0] if len(places) == 1 else None


def public_path(path: str) -> str:
    """A path that leads nowhere may be a mistyped URL."""
    return re.sub(r"((?<!^.):(?=.*@)|=).*", r"\1***", path, flags=re.S)


def _readings(url: str) -> tuple[int, list[re.Match[str]]]:
    """Where the scheme ends, and each host and port that could be the camera's."""
    scheme = SCHEME.match(url)
    if not scheme:
        return 0, []
    found = _PLACE.finditer(url)
    return scheme.end(), [
        place for place in found if place.start() == scheme.end() or url[place.start() - 1] == "@"
    ]
